"""Reads each fact from the page's main entity, else from its meta tags, else from its byline."""

import html
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

from roundcrawl.extract.facts.bylines import Byline
from roundcrawl.extract.facts.entities import Entity, as_list, as_rows, read_entities
from roundcrawl.extract.facts.headlines import find_headline, fold, names_of_site
from roundcrawl.extract.facts.moments import read_moment
from roundcrawl.extract.facts.names import read_names
from roundcrawl.extract.inferring import split_tags
from roundcrawl.extract.records import Content
from roundcrawl.web.html import Document

_WRITING = re.compile(r"Article|(?<!Job)Posting|BlogPost|Report|Recipe", re.IGNORECASE)
_OTHER_WORK = re.compile(r"Question|Review|HowTo$|VideoObject|Episode|Dataset|CreativeWork")
_PUBLISHED = (
    *("article:published_time", "og:article:published_time", "og:published_time", "citation_publication_date"),
    *("citation_date", "dcterms.issued", "dc.date.issued", "parsely-pub-date", "datepublished"),
)
_VAGUELY_PUBLISHED = (
    *("pubdate", "publishdate", "publish-date", "publish_date", "publication_date", "article:published"),
    *("og:release_date", "og:time", "dcterms.created", "dcterms.date", "dc.date", "sailthru.date", "date"),
)
_MODIFIED = ("article:modified_time", "og:updated_time", "dcterms.modified", "datemodified", "last-modified")
_AUTHORS = ("citation_author", "author", "article:author", "dc.creator", "dcterms.creator", "parsely-author", "byl")
_PATH = re.compile(r"(?:(?:\w+:)?//[^/?#]*)?([^#]*)")
_DAY_IN_PATH = re.compile(r"/((?:19|20)\d\d)(?:[-/](\d\d?)[-/](\d\d?)[-/]|/?(\d\d)/?(\d\d)/)(?!page/)[^/?]")


def add_facts(content: Content, document: Document, url: str, json_ld: list[Any]) -> Content:
    """Return `content` with the page's entities, headline, authors, dates and tags."""
    entities = read_entities(document, json_ld, content.base_url or url)
    meta = _own_meta(document)
    titles = [title for title in (*meta.get("og:title", ())[:1], content.title) if title]
    main = _main_entities(entities, document, titles, [url, content.canonical_url or url])
    site_names = [
        name
        for each in entities
        if "WebSite" in each.types
        for name in _texts(each.data.get("name"))
        if each.source != "opengraph"
    ]
    site_names += [*meta.get("og:site_name", ()), *(name for each in main for name in _texts(each.get("publisher")))]
    site, language = names_of_site(site_names, url), content.language or ""

    def stated(*keys: str) -> list[str]:
        return [text for each in main for key in keys for text in _texts(each.get(key))]

    def tagged(*names: str) -> list[str]:
        return [value for name in names for value in meta.get(name, ())]

    def first_moment(values: Iterable[str]) -> datetime | None:
        return next(filter(None, (read_moment(value, language) for value in values)), None)

    headline, heading = find_headline(document, next(iter(stated("headline")), None), titles, site)
    start = heading or document.tree.select_one("main") or document.tree.root
    assert start is not None  # the parser always makes a root
    # Further down a page of products, names and dates are those of reviews.
    is_shop = not stated("headline") and any("Product" in each.types for each in entities)
    byline = Byline(start, language, is_near_only=is_shop)
    published = first_moment(stated("datePublished", "dateCreated", "uploadDate") + tagged(*_PUBLISHED))
    published = published or first_moment(tagged(*_VAGUELY_PUBLISHED))
    shown_published, shown_modified = (None, None) if published else byline.dates()
    days_in_path = ("-".join(filter(None, numbers)) for numbers in _DAY_IN_PATH.findall(url))
    return replace(
        content,
        entities=as_rows(entities),
        headline=headline,
        authors=_choose_authors(_credits(main, meta, byline), site),
        published_at=published or shown_published or first_moment(days_in_path),
        modified_at=first_moment(stated("dateModified") + tagged(*_MODIFIED)) or shown_modified,
        tags=split_tags(stated("keywords") or tagged("article:tag"))
        or byline.tags(document.tree)
        or split_tags(tagged("news_keywords") or tagged("keywords")),
    )


def _own_meta(document: Document) -> dict[str, list[str]]:
    """Return the values of the meta tags by name, without those that belong to an item, such as a review."""
    values: dict[str, list[str]] = {}
    for name, value in document.meta:
        values.setdefault(name, []).append(value)
    for element in document.tree.select("meta"):
        name = (element.attr("itemprop") or "").strip().lower()
        if (value := element.attr("content") or "") in values.get(name, ()) and element.closest("body"):
            values[name].remove(value)
    return values


def _main_entities(
    entities: Sequence[Entity], document: Document, titles: Sequence[str], urls: Sequence[str]
) -> list[dict[str, Any]]:
    """Return what describes the page's own content, and then what describes the page."""
    typed = [
        (" ".join(each.types), each.data) for each in entities if each.source != "opengraph" and not each.is_listed
    ]
    writings = [data for types, data in typed if _WRITING.search(types)]
    is_product = any("Product" in types for types, _ in typed)
    others = [data for types, data in typed if _OTHER_WORK.search(types) and not is_product]
    pages = [data for types, data in typed if types.endswith("Page") or not types]
    if not (writings or others or pages):
        return []
    shown = [fold(text) for text in (*titles, *(heading.text for heading in document.tree.select("h1")[:1]))]
    here = set(map(_path, urls))

    def places(data: dict[str, Any]) -> set[str]:
        return {_path(text) for key in ("url", "mainEntityOfPage") for text in _texts(data.get(key), "@id")} - {""}

    def is_named(data: dict[str, Any]) -> bool:
        names = map(fold, _texts(data.get("headline") or data.get("name")))
        return any(name in title and 3 * len(name) > len(title) for name in names for title in shown)

    own = [data for data in writings if is_named(data)] or [data for data in writings if places(data) & here][:1]
    if not own and writings and (len(writings) == 1 or "Forum" in str(writings[0].get("@type"))):
        own = [] if places(writings[0]) else writings[:1]
    return own + list(filter(is_named, others)) + pages


def _credits(main: Sequence[dict[str, Any]], meta: dict[str, list[str]], byline: Byline) -> Iterator[list[str]]:
    """Yield the authors that each source names, the most reliable first."""
    for data in main:
        names = []
        for author in as_list(data.get("author") or data.get("creator")):
            is_body = isinstance(author, dict) and "Organization" in str(author.get("@type"))
            names += [name for text in _texts(author) for name in ([text] if is_body else read_names(text))]
        yield names
    for key in _AUTHORS:
        yield [name for value in meta.get(key, ()) for name in read_names(html.unescape(value))]
    yield byline.authors()


def _choose_authors(sources: Iterable[list[str]], site: set[str]) -> list[str]:
    """The site counts as the author only where nobody else is named."""
    fallback: list[str] = []
    for names in sources:
        if others := [name for name in names if fold(name) not in site]:
            return others
        fallback = fallback or names
    return fallback


def _texts(value: Any, key: str = "name") -> list[str]:
    """Return a property's values as text. A thing stands for its `key`. Sites escape JSON-LD as if it were HTML."""
    values = [each.get(key) or each.get("@value") if isinstance(each, dict) else each for each in as_list(value)]
    return [html.unescape(text) for each in values for text in as_list(each)[:1] if isinstance(text, str) and text]


def _path(url: str) -> str:
    return _PATH.findall(url)[0].strip("/")  # type: ignore[no-any-return]
