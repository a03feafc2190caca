"""Writes for people. Crawled text may hold control characters, which a terminal would obey."""

import sys

from roundcrawl.errors import without_user_info
from roundcrawl.model.wording import printable


def say(*lines: str) -> None:
    """Print lines on the error stream, with passwords hidden and control characters spelled out."""
    for line in lines:
        print(printable(without_user_info(line)), file=sys.stderr, flush=True)


def use_utf8() -> None:
    """Write data to the output stream as UTF-8, whatever the locale says."""
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
