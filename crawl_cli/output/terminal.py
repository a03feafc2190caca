"""Writes for people. Crawled text may hold control characters, which a terminal would obey."""

import sys

from roundcrawl.errors import without_user_info
from roundcrawl.model.wording import printable


def say(*lines: str) -> None:
    for line in lines:
        print(printable(without_user_info(line)), file=sys.stderr, flush=True)
