"""Turns the links that a page contains into distinct, normalized URLs."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from ada_url import join_url

from roundcrawl.web.urls import normalize, normalize_with_route, origin_of

MAX_LINKS = 50_000
MAX_ANCHOR_LENGTH = 200
_LONGEST_CACHED = 400  # of a link and its base together
_PATH = r"/(?:[\w~-][\w~.-]*+/?)*+"  # no escape, parameter, empty segment or dot segment
_RELATIVE_PATH = re.compile(r"[\w.][^:]*+", re.ASCII).fullmatch
_PLAIN_PATH = re.compile(_PATH, re.ASCII).fullmatch
_PLAIN_URL = re.compile(rf"https?://(?:(?!xn--)[a-z0-9-]++\.)++[a-z]++{_PATH}", re.ASCII).fullmatch


class Link(NamedTuple):
    """A link as it is written."""

    url: str
    text: str = ""
    follow: bool = True
    in_content: bool | None = True  # None if the extractor does not tell


class Links(NamedTuple):
    """Parallel lists, in the order of first appearance."""

    urls: list[str]
    texts: list[str]
    follows: list[bool]
    in_content: list[bool | None]
    cut: bool
    fragments: dict[tuple[str, str], str]  # the text of each link that has a fragment, by its URL and that fragment


Resolver = Callable[[str, str], str | None]  # a pure function of a link and its base


def resolve_once(resolve: Resolver, href: str, base: str) -> str | None:
    """Return `resolve(href, base)`. The pages of a host, or of a folder, share it if the link means the same on all."""
    if href.startswith(("/", "https://", "http://")):
        base = _part_of(base, "/")
    elif _RELATIVE_PATH(href):
        base = _part_of(base, "./")
    return _remembered(resolve, href, base) if len(href) + len(base) <= _LONGEST_CACHED else resolve(href, base)


@lru_cache(maxsize=32_768)
def _remembered(resolve: Resolver, href: str, base: str) -> str | None:
    return resolve(href, base)


@lru_cache(maxsize=2)
def _part_of(base: str, path: str) -> str:
    try:
        return str(join_url(base, path))
    except ValueError:
        return base


def join_if_normal(href: str, origin: str) -> str | None:
    """Resolve a link that is already in normal form, as most are, without the URL parser. Return None for others."""
    if _PLAIN_PATH(href):
        return origin + href if origin.startswith("http") else None
    return href if _PLAIN_URL(href) else None


def resolve_links(links: Iterable[Link], base: str, *, keeps_routes: bool = False) -> Links:
    """Normalize and deduplicate links. A URL keeps its first text, and is followed, or content, if any link is."""
    origin = origin_of(base)
    positions: dict[str, int] = {}
    texts: list[str] = []
    follows: list[bool] = []
    fragments: dict[tuple[str, str], str] = {}
    in_content: list[bool | None] = []
    for href, text, follow, is_content in links:
        address, mark, fragment = href.partition("#")
        if keeps_routes and fragment.startswith(("/", "!")):
            url = normalize_with_route(href, base)
        elif (url := join_if_normal(address, origin)) is None:
            url = resolve_once(normalize, address + mark, base)  # a table of contents names one file many times
        if url is None:
            continue
        if fragment and len(fragments) < MAX_LINKS:
            fragments.setdefault((url, fragment), text)
        position = positions.get(url)
        if position is None:
            if len(texts) == MAX_LINKS:
                return Links(list(positions), texts, follows, in_content, cut=True, fragments=fragments)
            positions[url] = len(texts)
            texts.append(trim_text(text))
            follows.append(follow)
            in_content.append(is_content)
        else:
            texts[position] = texts[position] or trim_text(text)
            follows[position] |= follow
            in_content[position] = is_content or in_content[position]
    return Links(list(positions), texts, follows, in_content, cut=False, fragments=fragments)


def trim_text(text: str) -> str:
    """Return the text of a link as one short line."""
    return " ".join(text.split())[:MAX_ANCHOR_LENGTH].rstrip()
