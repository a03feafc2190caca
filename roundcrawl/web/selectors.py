"""CSS selectors with an ending as in Scrapy, `::text` or `::attr(name)`, that says what to take from the element."""

import re
from functools import cache
from typing import NamedTuple

from roundcrawl.errors import InputError

_ENDING = re.compile(r"""(.*?)\s*::(?:text|attr\(\s*["']?([^\s"'()]+)["']?\s*\))\s*""", re.DOTALL)
_STRINGS = re.compile(r""""[^"]*"|'[^']*'|\\.""")


class Selector(NamedTuple):
    css: str  # empty for the element that the search starts from
    attribute: str | None  # None for the text


@cache
def split_selector(selector: str) -> Selector:
    match = _ENDING.fullmatch(selector)
    return Selector(match[1], match[2]) if match else Selector(selector, None)


def check_value_selector(selector: str) -> None:
    """Raise InputError unless `selector` is valid CSS with at most one of the two endings."""
    from roundcrawl.web.html import check_selector

    css = split_selector(selector).css
    if "::" in _STRINGS.sub("", css):
        raise InputError(f"{selector!r} may only end in ::text or ::attr(name)")
    if css or not selector:
        check_selector(css)
