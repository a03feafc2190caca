"""Tells the routes that an app's page links to from its own sections, whose links look the same.

    #/docs/api?id=options    a parameter names a heading of the page. It then names a section on every route.
    #/pet/addPet             the link labels a fold, in an element whose id ends with the same words.
    #/pets                   an element has the whole fragment as its id, as with any anchor.

A mistake here loses a page, so anything less certain is a route, and is left to the search for copies.
"""

import re
from dataclasses import replace
from urllib.parse import parse_qsl, unquote

from turbohtml import Element

from roundcrawl.extract.parts import Part
from roundcrawl.extract.records import Content
from roundcrawl.web.html import Document
from roundcrawl.web.urls import normalize_with_route, route_of, without_route

_HEADINGS = "h1, h2, h3, h4, h5, h6"
_NO_LETTER = re.compile(r"[\W_]")
_NAME = re.compile(r"[/!]*([^?]*?)(?:\.\w+|/)?(?:\?|$)").match  # of a route, without its extension and parameters


class AppSections:
    """The sections of a page, as its links name them. Make this before the extractor changes the tree."""

    def __init__(self, document: Document, url: str) -> None:
        self._url, self._base = url, document.base_url(url)
        self._has_router = bool(route_of(url))
        self._parameters: set[str] = set()
        self._routes: dict[str, str] = {}  # by the id of the element that each leads to
        headings = {heading.attr("id") for heading in document.tree.select(_HEADINGS)}
        anchors = {each.attr("id") for each in document.tree.select("[id^='/'], [id^='!']")}
        for link in document.tree.select("a[href*='#/'], a[href*='#!']"):
            href = link.attr("href") or ""
            if not (route := self._own_route(href)):
                continue
            if name := unquote(route) if unquote(route) in anchors else _fold_of(link, route):
                self._routes[name] = route
                continue
            self._has_router = True
            for parameter, value in parse_qsl(route.partition("?")[2]):
                if value in headings and not value.isdigit() and _name_of(route) == _name_of(route_of(url)):
                    self._parameters.add(parameter)
                    self._routes[value] = route
        self._section_routes = set(self._routes.values())

    def apply(self, content: Content) -> Content:
        """Return `content` with links that name pages, and with anchors that the app's router understands."""
        canonical = content.canonical_url
        if route := route_of(self._url):
            # All routes share the canonical link of their shell, so it counts only if a script gave it a route.
            canonical = canonical if "#" in (canonical or "") else None
            if (whole_page := self._without_section(route)) != self._url:
                canonical = whole_page
        return replace(
            content,
            canonical_url=canonical,
            links=[link._replace(url=self._page_of(link.url)) for link in content.links],
            parts=list(map(self._with_anchor, content.parts)),
            comments=list(map(self._with_anchor, content.comments)),
        )

    def _own_route(self, href: str) -> str:
        """The route of a link that stays within this app, or else ""."""
        target = normalize_with_route(href, self._base) if "#" in href else None
        return route_of(target) if target and without_route(target) == without_route(self._url) else ""

    def _page_of(self, href: str) -> str:
        route = self._own_route(href)
        return self._url if route in self._section_routes else self._without_section(route) if route else href

    def _without_section(self, route: str) -> str:
        path, _, query = route.partition("?")
        kept = "&".join(pair for pair in query.split("&") if pair.partition("=")[0] not in self._parameters)
        return f"{without_route(self._url)}#{path}{'?' * bool(kept)}{kept}"

    def _with_anchor(self, part: Part) -> Part:
        """A router would take a plain anchor for a route, and show another page."""
        return part._replace(anchor=self._routes.get(part.anchor, "" if self._has_router else part.anchor))


def _name_of(route: str) -> str:
    return found[1] if (found := _NAME(route)) else route


def _fold_of(link: Element, route: str) -> str | None:
    """Return the id of the element that the link unfolds, if it is the label of one."""
    heading = link.closest(_HEADINGS)
    if not (link.closest("button[aria-expanded]") or (heading and heading.select_one("button[aria-expanded]"))):
        return None
    fold = link.closest("[id]")
    name, words = (fold.attr("id") or "") if fold else "", _NO_LETTER.sub("", unquote(route))
    is_named = words and not _name_of(route).rpartition("/")[2].isdigit() and _NO_LETTER.sub("", name).endswith(words)
    return name if is_named and not link.closest("nav, aside, header") else None
