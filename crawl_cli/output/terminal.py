"""Writes for people. Crawled text may hold control characters, which a terminal would obey."""

import re
import sys

from roundcrawl.model.wording import counted, span

__all__ = ["counted", "printable", "say", "span"]

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line, with every control character spelled out."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr, flush=True)
