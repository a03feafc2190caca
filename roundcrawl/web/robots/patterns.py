"""Path patterns of robots.txt (RFC 9309 2.2.2 and 2.2.3), matched by Protego.

Protego re-escapes what it is given, which changes a rule's length and confuses octets, and it does not say which
rule matched. So it sees patterns and paths spelled in hex, which it leaves alone, and is asked only whether any
of a set of patterns matches. Precedence is the order of the list, and is settled by the caller.
"""

import re
import string
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import quote

from protego import Protego

# "/" and "?" are missing because they give a URL its structure, so their escapes mean something else.
_SAME_WHEN_ESCAPED = frozenset(string.ascii_letters + string.digits + "-._~:[]@!$&'()*+,;=")
_NEEDS_RESPELLING = re.compile(r"%([0-9A-Fa-f]{2})|[^A-Za-z0-9._~:\[\]@!$&'()*+,;=/?%-]+")
_BRANCHES = 8


def specificity(pattern: str) -> int:
    """The octets in a pattern, the same however it is escaped."""
    return len(_comparable(pattern))


class Patterns:
    """An ordered list of patterns, searched as a tree whose branches are built when first needed."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = patterns
        lines = (f"Disallow: {_hex_pattern(each)}" for pattern in patterns for each in _spellings(pattern))
        self._any = Protego.parse("\n".join(["User-agent: *", *lines]))

    def first_match(self, target: str) -> int | None:
        """The index of the first pattern that matches a path and query."""
        return self._search("/" + _hex(target)) if self._patterns else None

    def _search(self, hex_target: str) -> int | None:
        if self._any.can_fetch(hex_target, "*"):
            return None
        if len(self._patterns) == 1:
            return 0
        return next(
            start + index for start, branch in self._branches if (index := branch._search(hex_target)) is not None
        )

    @cached_property
    def _branches(self) -> list[tuple[int, "Patterns"]]:
        step = -(-len(self._patterns) // _BRANCHES)
        return [(at, Patterns(self._patterns[at : at + step])) for at in range(0, len(self._patterns), step)]


def _spellings(pattern: str) -> set[str]:
    """Within a query, "/" and "%2F" are the same (the table in 2.2.2)."""
    path, mark, query = pattern.replace("%2f", "%2F").partition("?")
    return {pattern, path + mark + query.replace("/", "%2F"), path + mark + query.replace("%2F", "/")}


def _hex_pattern(pattern: str) -> str:
    anchor = "$" if pattern.endswith("$") else ""
    return "/" + "*".join(map(_hex, pattern.removesuffix("$").split("*"))) + anchor


def _hex(text: str) -> str:
    """A dot before each octet keeps a wildcard from matching half of one."""
    return "." + _comparable(text).encode().hex(".") if text else ""


def _comparable(text: str) -> str:
    return _NEEDS_RESPELLING.sub(_respell, text)


def _respell(found: re.Match[str]) -> str:
    if found[1] is None:
        return quote(found[0], errors="replace")
    character = chr(int(found[1], 16))
    return character if character in _SAME_WHEN_ESCAPED else found[0].upper()
