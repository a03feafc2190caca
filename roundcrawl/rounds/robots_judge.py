"""Has Protego judge requests against the stored robots rules, as an opinion that is not our own.

Protego departs from RFC 9309 in a few ways, each of which would raise false alarms. They are worked around here.
"""

import re
from collections.abc import Iterable
from functools import cache
from urllib.parse import quote

from protego import Protego

from roundcrawl.web.robots.patterns import specificity

_RULE = re.compile(r"^(?:(allow)|di\w+)\s*:?\s*([/*].*)", re.IGNORECASE | re.MULTILINE)  # `di` covers misspellings
_NOT_PRINTABLE_ASCII = re.compile("[^!-~]+")
# Protego takes %3F for "?", and all bytes that are not UTF-8 for the same one. A second escape keeps them apart.
_CONFUSED_ESCAPE = re.compile("%(3F|2[45]|[89A-F][0-9A-F])", re.IGNORECASE)
# Protego escapes "?", "&" and their like, and a rule such as /*% or /*3 would match a part of such an escape.
_PART_OF_AN_ESCAPE = re.compile(r"%(?![0-9A-Fa-f]{2})|\*[0-9A-F]")
_SLASH_IN_QUERY = re.compile(r"\?.*(/|%2F)", re.IGNORECASE)  # the RFC equates the two there, and Protego does not


def forbidden_urls(rules: str, urls: Iterable[str]) -> list[str]:
    """Return those of an origin's `urls` that Protego finds forbidden by `rules`, our part of its robots.txt."""
    patterns = [
        (each, bool(allow)) for allow, each in _RULE.findall(rules) if allow or not _PART_OF_AN_ESCAPE.search(each)
    ]
    judge = _parse(patterns)

    @cache
    def judge_of(pattern: str) -> Protego:
        return _parse([(pattern, False)])

    def is_forbidden(url: str) -> bool:
        if judge.can_fetch(url, "*"):
            return False
        # Protego counts "?" and its like as three octets. So it says which rules match, and the RFC which one wins.
        ranked = sorted(patterns, key=lambda rule: (specificity(rule[0]), rule[1]), reverse=True)
        return not next(allows for pattern, allows in ranked if not judge_of(pattern).can_fetch(url, "*"))

    return [url for url in urls if not _SLASH_IN_QUERY.search(url) and is_forbidden(_respell(url))]


def _parse(patterns: list[tuple[str, bool]]) -> Protego:
    lines = ["User-agent: *"]
    for pattern, allows in patterns:
        anchor = "$" if pattern.endswith("$") else ""
        lines.append(f"{'Allow' if allows else 'Disallow'}: {_respell(pattern.removesuffix('$'))}{anchor}")
    return Protego.parse("\n".join(lines))


def _respell(text: str) -> str:
    """Escape what Protego would confuse. It also lets the "$" that ends a pattern match a "$" in a URL."""
    escaped = _NOT_PRINTABLE_ASCII.sub(lambda found: quote(found[0], errors="replace"), text).replace("$", "%24")
    return _CONFUSED_ESCAPE.sub(lambda found: f"%25{found[1].upper()}", escaped)
