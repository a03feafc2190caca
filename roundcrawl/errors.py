"""Failures that are reported to the user as one line, with no traceback."""


class CrawlError(Exception):
    """The job could not be done. The message names the cause."""


class InputError(CrawlError):
    """A flag, setting, seed or query is wrong."""


class StoreError(CrawlError):
    """The store cannot be read or written."""


class LeaseLostError(StoreError):
    """Another process has taken over the work, so this one has to stop."""
