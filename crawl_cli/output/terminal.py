"""Writes for people. Crawled text may hold control characters, which a terminal would obey."""

import sys

from roundcrawl.model.wording import counted, printable, span

__all__ = ["counted", "printable", "say", "span"]


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), file=sys.stderr, flush=True)
