"""Path patterns of robots.txt (RFC 9309 2.2.2 and 2.2.3). The caller settles precedence, by the order of the list."""

import re
import string
from collections.abc import Sequence
from urllib.parse import quote

# "/" and "?" are missing because they give a URL its structure, so their escapes mean something else.
_SAME_WHEN_ESCAPED = frozenset(string.ascii_letters + string.digits + "-._~:[]@!$&'()*+,;=")
_NEEDS_RESPELLING = re.compile(r"%([0-9A-Fa-f]{2})|[^A-Za-z0-9._~:\[\]@!$&'()*+,;=/?%-]+")
_END = "\n"  # stands for "$" in a pattern and follows each target; `_comparable` lets no other through


def specificity(pattern: str) -> int:
    """The octets in a pattern, the same however it is escaped."""
    return len(_comparable(pattern))


class Patterns:
    """An ordered list of patterns."""

    def __init__(self, patterns: Sequence[str]) -> None:
        pieces = ((index, _pieces(each)) for index, pattern in enumerate(patterns) for each in _spellings(pattern))
        self._patterns = [(index, start, rest) for index, (start, *rest) in pieces]
        self._starts = tuple({start for _, start, _ in self._patterns})

    def first_match(self, target: str) -> int | None:
        """The index of the first pattern that matches a path and query."""
        target = _comparable(target) + _END
        for index, start, rest in self._patterns if target.startswith(self._starts) else ():
            if target.startswith(start) and (not rest or _has_in_order(target, len(start), rest)):
                return index
        return None


def _has_in_order(target: str, at: int, pieces: Sequence[str]) -> bool:
    """Whether `pieces` occur in order from `at`. Taking the first match of each means that nothing backtracks."""
    for piece in pieces:
        if (found := target.find(piece, at)) < 0:
            return False
        at = found + len(piece)
    return True


def _spellings(pattern: str) -> set[str]:
    """Return the equivalent forms of a pattern: in a query, "/" and "%2F" are the same (the table in 2.2.2)."""
    path, mark, query = pattern.replace("%2f", "%2F").partition("?")
    return {pattern, path + mark + query.replace("/", "%2F"), path + mark + query.replace("%2F", "/")}


def _pieces(pattern: str) -> list[str]:
    """What stands before, between and after the wildcards."""
    pieces = [_comparable(piece) for piece in pattern.removesuffix("$").split("*")]
    pieces[-1] += _END if pattern.endswith("$") else ""
    return [pieces[0], *filter(None, pieces[1:])]


def _comparable(text: str) -> str:
    return _NEEDS_RESPELLING.sub(_respell, text)


def _respell(found: re.Match[str]) -> str:
    if found[1] is None:
        return quote(found[0], errors="replace")
    character = chr(int(found[1], 16))
    return character if character in _SAME_WHEN_ESCAPED else found[0].upper()
