"""Whether two titles name the same page, whatever a site adds to them."""

import re
from functools import lru_cache

_SEPARATOR = re.compile(r"\s[-\u2013\u2014/\u00b7\u2022\u00ab\u00bb]\s|::|:\s|[|()\[\]\uff5c]")
_WORD = re.compile(r"\w+")


def titles_match(one: str, other: str, *, on_one_site: bool) -> bool:
    """Whether two titles mean one page.

    One may add a short part such as "(print)", and a copy on another site may add that site's name.
    """
    ours, theirs = title_parts(one), title_parts(other)
    if not on_one_site:
        return max(ours, key=len, default="") in theirs or max(theirs, key=len, default="") in ours or ours == theirs
    fewer, more = sorted((set(ours), set(theirs)), key=len)
    return fewer <= more and sum(map(len, more - fewer)) <= sum(map(len, fewer))


@lru_cache(maxsize=4096)
def title_parts(title: str) -> tuple[str, ...]:
    """Return what stands between the separators of a title, as words in lower case."""
    parts = (" ".join(_WORD.findall(part)) for part in _SEPARATOR.split(title.casefold()))
    return tuple(filter(None, parts))
