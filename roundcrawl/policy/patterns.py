"""What the look of a URL says: which pattern it belongs to, and whether traps tend to look like it."""

import re
from dataclasses import dataclass
from functools import lru_cache

from roundcrawl.web.urls import target_of

_MAX_DEPTH = 4  # deeper paths share one pattern, so a growing path runs out of new ones
_MAX_NAME_LENGTH = 40
_MAX_PARAMETERS = 8
# On sites that are one script, the values of these parameters play the part of a path.
_ROUTING = frozenset({"action", "controller", "do", "mode", "module", "option", "page", "route", "task", "view"})
_TOKEN = re.compile(r"(?<![a-z0-9])(?=[a-z]*[0-9]+[a-z]+[0-9])[a-z0-9]{8,}|[a-z0-9]{24,}|[0-9]{10,}", re.I)
_DATE = re.compile(
    r"(?<![a-z])(?:calendar|cal|year|month|week|day|date)[=/_-][0-9-]+(?:[/&.]|$)"
    r"|(?<![0-9])[12][0-9]{3}[/-][01]?[0-9](?:[/-][0-3]?[0-9])?/?(?:[&?]|\.[a-z]+$|$)",
    re.I,
)
_PAGING = re.compile(r"(?<![a-z])(?:page|paged|offset|start)[=/_-]?[0-9]", re.I)


@dataclass(frozen=True, slots=True)
class Shape:
    pattern: str  # such as /shop/*/* or /list?page&sort
    section: str  # the pattern's family, such as /shop/** or /list?**
    parameters: frozenset[str]
    is_view: bool  # a date, a page number or a path that repeats itself: a way to look at things, not a thing
    has_token: bool  # something like a session id or a hash


@lru_cache(maxsize=4096)
def shape_of(url: str) -> Shape:
    target = target_of(url)
    path, _, query = target.partition("?")
    segments = [segment for segment in path.split("/") if segment]
    words = [segment for segment in segments if not segment.isdigit()]
    is_view = len(set(words)) < len(words) or bool(_DATE.search(target) or _PAGING.search(target))
    has_token = bool(_TOKEN.search(target))

    top = "/" + _name(segments[0]) if len(segments) > 1 else ""
    below = len(segments) - bool(top)
    pattern = top + "/*" * min(below, _MAX_DEPTH - 1) + ("/*..." if below >= _MAX_DEPTH else "") or "/"
    if not query:
        return Shape(pattern, top + "/**", frozenset(), is_view, has_token)

    if len(segments) == 1 and not any(character.isdigit() for character in segments[0]):
        pattern = "/" + _name(segments[0])
    parameters = frozenset(_parameter(pair) for pair in query.split("&"))
    names = "&".join(sorted(parameters)[:_MAX_PARAMETERS])
    return Shape(f"{pattern}?{names}", f"{top + '/**' if top else pattern}?**", parameters, is_view, has_token)


def _name(text: str) -> str:
    return "*" if text.isdigit() or len(text) > _MAX_NAME_LENGTH or _TOKEN.search(text) else text


def _parameter(pair: str) -> str:
    name, _, value = pair.partition("=")
    return f"{name}={_name(value)}" if name in _ROUTING and value and not value.isdigit() else _name(name)
