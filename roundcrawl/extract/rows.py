"""Parses a response by the settings of its site, and turns the result into rows for the store."""

import hashlib
from collections.abc import Mapping
from itertools import compress
from typing import Any

from roundcrawl.extract.pool import ParserPool
from roundcrawl.extract.records import Options, Page, Source
from roundcrawl.extract.registry import Extractors
from roundcrawl.model.records import LinkKind, Outlinks, Purpose, Url
from roundcrawl.settings import Settings
from roundcrawl.web.sitemaps import Sitemap, may_list
from roundcrawl.web.urls import domain_of

_BEAR_ON_PARSING = ("content-type", "content-language", "content-signal", "content-usage", "link", "refresh")
_BEAR_ON_PARSING_PREFIXES = (*_BEAR_ON_PARSING, "tdm-", "x-robots-tag")


class Parsing:
    """The extractors that the settings turn on, and the workers that run them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.extractors = Extractors(settings.content)
        self.pool = ParserPool(Options(settings.agent, settings.extractor), settings.content, settings.parse_workers)

    def options(self, host: str) -> Options:
        fields = self._settings.for_host(host).fields
        return Options(self._settings.agent, self._settings.extractor, tuple(fields.items()))

    def version(self, host: str, mime_type: str) -> str:
        return self.extractors.version(mime_type, self.options(host))

    def size_limit(self, mime_type: str) -> int:
        kind = self.extractors.kind_of(mime_type)
        return self._settings.max_bytes(kind) if kind else 0

    def page_row(
        self, url: Url, source: Source, page: Page, fetched_at: float, robots_signals: Mapping[str, str]
    ) -> dict[str, Any]:
        if page.signature:
            copy_key = page.content_hash
        elif page.text or self.extractors.kind_of(source.mime_type) != "html":
            copy_key = hashlib.sha256(source.body).hexdigest()[:32]
        else:  # the same empty shell may stand for any number of different pages
            copy_key = None
        return vars(page) | {
            "url_id": url.url_id,
            "url": url.url,
            "host": url.host,
            "domain": domain_of(url.host),
            "depth": url.depth,
            "fetched_at": fetched_at,
            "mime_type": source.mime_type,
            "signals": {**robots_signals, **page.signals},
            "copy_key": copy_key,
            "extractor_version": self.extractors.version(source.mime_type, source.options),
        }


def answer_hash(headers: tuple[tuple[str, str], ...], body: bytes) -> str:
    """Equal for two responses that would parse alike."""
    digest = hashlib.sha256(body)
    for name, value in headers:
        if name.lower().startswith(_BEAR_ON_PARSING_PREFIXES):
            digest.update(f"\n{name.lower()}:{value}".encode())
    return digest.hexdigest()[:32]


def no_links(url: Url, fetched_at: float) -> list[Outlinks]:
    """Takes the place of the links of an earlier fetch."""
    return [_links(url, fetched_at, LinkKind.LINK, [])]


def page_links(url: Url, page: Page, fetched_at: float) -> list[Outlinks]:
    found = []
    refused = [not follows for follows in page.link_follows]
    for kind, chosen in ((LinkKind.LINK, page.link_follows), (LinkKind.NOFOLLOW, refused)):
        if any(chosen):
            targets, texts = (list(compress(values, chosen)) for values in (page.link_urls, page.link_texts))
            found.append(_links(url, fetched_at, kind, targets, texts=texts))
    if page.canonical_url not in (None, url.url) and not page.noindex and (any(page.link_follows) or not found):
        found.append(_links(url, fetched_at, LinkKind.CANONICAL, [page.canonical_url]))
    return found or no_links(url, fetched_at)


def redirect_link(url: Url, target: str, fetched_at: float) -> list[Outlinks]:
    return [_hop(url, fetched_at, LinkKind.REDIRECT, [target])]


def sitemap_links(url: Url, sitemap: Sitemap, fetched_at: float) -> list[Outlinks]:
    pages, parts = (
        [entry for entry in entries if may_list(url.url, entry.url, url.named_by)]
        for entries in (sitemap.pages, sitemap.sitemaps)
    )
    lastmods = [entry.modified_at for entry in pages]
    listed, is_reread = [entry.url for entry in pages], url.last_checked_at is not None
    found = [_links(url, fetched_at, LinkKind.LISTED, listed, lastmods=lastmods, is_reread=is_reread)]
    if parts:
        lastmods = [entry.modified_at for entry in parts]
        found.append(_hop(url, fetched_at, LinkKind.SITEMAP, [entry.url for entry in parts], lastmods=lastmods))
    return found


def robots_links(robots_url: str, sitemaps: list[str], depth: int, fetched_at: float) -> list[Outlinks]:
    robots = Url.new(robots_url, fetched_at, depth=depth, purpose=Purpose.SITEMAP)
    return [_hop(robots.but(named_by=robots.host), fetched_at, LinkKind.SITEMAP, sitemaps)]


def _links(url: Url, fetched_at: float, kind: LinkKind, targets: list[Any], **more: Any) -> Outlinks:
    return Outlinks(url.url_id, url.url, url.host, fetched_at, kind, targets, Purpose.PAGE, url.depth + 1, **more)


def _hop(url: Url, fetched_at: float, kind: LinkKind, targets: list[str], **more: Any) -> Outlinks:
    """The targets stand in for `url` itself, so they are no deeper."""
    inherited = (url.purpose, url.depth, url.hops + 1, url.named_by)
    return Outlinks(url.url_id, url.url, url.host, fetched_at, kind, targets, *inherited, **more)
