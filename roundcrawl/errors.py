"""Failures that are reported to the user as one line, with no traceback."""

import re

# A password that was not percent-encoded may hold any character. Digits before a slash are a port, as in `:80/@ada`.
_USER_INFO = re.compile(r"(?<=://)(?:[^\s/@:\[]*:(?!\d+/)\S*|[^\s/]+)@")


def without_user_info(text: str) -> str:
    """`text` with the `user:password` of each URL in it hidden."""
    return _USER_INFO.sub("***@", text)


class CrawlError(Exception):
    """The job could not be done. The message names the cause, and never shows the password of a URL."""

    def __init__(self, message: str = "") -> None:
        super().__init__(without_user_info(message))


class InputError(CrawlError):
    """A flag, setting, seed or query is wrong."""


def missing_extra(needed_by: str, extra: str) -> InputError:
    """The advice names the clone, since an index of packages may have a stranger's under this project's name."""
    return InputError(f'{needed_by} needs the extra `{extra}`: in a clone of roundcrawl, run pip install ".[{extra}]"')


class LockedFileError(CrawlError):
    """A file opens only with a password or a key."""

    def __init__(self, message: str = "the file is locked: ask its publisher for a copy without a password") -> None:
        super().__init__(message)


class StoreError(CrawlError):
    """The store cannot be read or written."""


class LeaseLostError(StoreError):
    """Another process has taken over the work, so this one has to stop."""
