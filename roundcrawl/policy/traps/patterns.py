"""Groups URLs into patterns, and recognises the features that are typical of traps."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from urllib.parse import unquote

from roundcrawl.web.urls import host_of, origin_of, route_of, target_with_route, without_route

_MAX_DEPTH = 4  # deeper paths share one pattern, so a growing path runs out of new ones
_MAX_NAME_LENGTH = 40
_MAX_PARAMETERS = 8
_MAX_PATTERN_LENGTH = 160
# On sites that are one script, the values of these parameters play the part of a path.
_ROUTING = frozenset({"action", "controller", "do", "mode", "module", "option", "page", "route", "task", "view"})
_TOKEN = re.compile(r"(?<![a-z0-9])(?=[a-z]*[0-9]+[a-z]+[0-9])[a-z0-9]{8,}|[a-z0-9]{24,}|[0-9]{10,}", re.I)
_DATE = re.compile(
    r"(?<![a-z])(?:calendar|cal|year|month|week|day|date)[=/_-][0-9-]+(?:[/&.]|$)"
    r"|(?<![0-9])[12][0-9]{3}[/-][01]?[0-9](?:[/-][0-3]?[0-9])?/?(?:[&?]|\.[a-z]+$|$)",
    re.I,
)
_VIEW_NAME = re.compile(r"[a-z]{2,12}(?:\.(?:php|cgi|aspx?|jsp))?")
_NUMBER = re.compile(r"(?<=[/=])(?:[0-9]+|[0-9a-f]{7,})(?=[/&?]|$)")
_SPACES = str.maketrans("_+", "  ")
_PAGING = re.compile(r"(?<![a-z])(?:page|paged|offset|start)[=/_-]?[0-9]", re.I)


@dataclass(frozen=True, slots=True)
class Shape:
    """The pattern that a URL belongs to, and its trap-like features."""

    pattern: str  # such as /shop/*/* or /list?page&sort
    section: str  # the pattern's family, such as /shop/** or /list?**
    parameters: frozenset[str]
    is_view: bool  # it has a date, a page number or a repeating path, so it probably shows other pages' content
    token: str | None  # something like a session id or a hash


@lru_cache(maxsize=4096)
def shape_of(url: str) -> Shape:
    """Reduce a URL to its pattern, by replacing the parts that vary with `*`."""
    if route := route_of(url):
        app, own = shape_of(without_route(url)), shape_of(f"{origin_of(url)}/{route.lstrip('!/')}")
        own = replace(own, pattern=f"{app.pattern}#{own.pattern}", section=f"{app.section}#{own.section}")
        return replace(own, is_view=own.is_view or app.is_view, token=own.token or app.token)
    target = target_with_route(url)
    path, _, query = target.partition("?")
    segments = [segment for segment in path.split("/") if segment]
    words = [segment for segment in segments if not segment.isdigit()]
    is_view = len(set(words)) < len(words) or bool(_DATE.search(target) or _PAGING.search(target))
    token = found[0] if (found := _TOKEN.search(target)) else None

    top = "/" + _name(segments[0]) if len(segments) > 1 else ""
    below = len(segments) - bool(top)
    pattern = top + "/*" * min(below, _MAX_DEPTH - 1) + ("/*..." if below >= _MAX_DEPTH else "") or "/"
    if not query:
        return Shape(pattern, top + "/**", frozenset(), is_view, token)

    if len(segments) == 1 and not any(character.isdigit() for character in segments[0]):
        pattern = "/" + _name(segments[0])
    elif len(segments) > 1:  # /repo/commit?id and /repo/log?id are not alike
        parts = pattern.split("/")
        if _VIEW_NAME.fullmatch(segments[1]):
            parts[2] = segments[1]
        elif _VIEW_NAME.fullmatch(segments[-1]):
            parts[-1] = segments[-1]
        pattern = "/".join(parts)
    parameters = frozenset(_parameter(pair) for pair in query.split("&"))
    names = "&".join(sorted(parameters)[:_MAX_PARAMETERS])
    return Shape(f"{pattern}?{names}", f"{top + '/**' if top else pattern}?**", parameters, is_view, token)


def relative_pattern(url: str, found_on: str) -> str | None:
    """Return `url` as a template if it has the name of the page that links to it: `/w?title={page}&action=edit`."""
    shape = shape_of(url)
    is_next_of_a_list = bool(shape.parameters) and shape.pattern == shape_of(found_on).pattern
    if is_next_of_a_list or _PAGING.search(url) or host_of(url) != host_of(found_on):
        return None
    target = unquote(target_with_route(url))
    plain = target.translate(_SPACES)
    for name in _names_of(found_on):
        start = plain.find(name)
        while start > 0:
            end = start + len(name)
            if plain[start - 1] in "/=:" and plain[end : end + 1] in ("", "/", "?", "&", "."):
                return _NUMBER.sub("{n}", f"{target[:start]}{{page}}{target[end:]}")[:_MAX_PATTERN_LENGTH]
            start = plain.find(name, end)
    return None


def distinctive_part(url: str) -> str:
    """Return the most distinctive part of a URL: its longest parameter value, or else the end of its path."""
    return next(iter(_names_of(url)), "")


@lru_cache(maxsize=256)
def _names_of(url: str) -> tuple[str, ...]:
    path, _, query = target_with_route(url).partition("?")
    values = sorted((pair.partition("=")[2] for pair in query.split("&")), key=len, reverse=True)
    file = path.rstrip("/").rpartition("/")[2]
    stem = file.rpartition(".")[0]
    names = (*values[:2], "" if stem and query else stem or file)  # a script's file name is shared by all its pages
    return tuple(unquote(name).translate(_SPACES) for name in names if name)


def _name(text: str) -> str:
    return "*" if text.isdigit() or len(text) > _MAX_NAME_LENGTH or _TOKEN.search(text) else text


def _parameter(pair: str) -> str:
    name, _, value = pair.partition("=")
    return f"{name}={_name(value)}" if name in _ROUTING and value and not value.isdigit() else _name(name)
