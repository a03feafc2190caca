"""The one way from a response to a page, for a crawl, a render, `reprocess`, `plan` and `try`."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from roundcrawl.extract.page import document_hash
from roundcrawl.extract.records import Options, Page, ParseFailure, Source
from roundcrawl.extract.registry import Extractors
from roundcrawl.extract.scraping.rules import Rule
from roundcrawl.extract.workers.pool import ParserPool
from roundcrawl.model.records import Url
from roundcrawl.model.renders import CUT_MARK
from roundcrawl.policy.admission import page_url
from roundcrawl.policy.stand_ins.marks import StandInMark, mark_of
from roundcrawl.settings import Settings
from roundcrawl.settings.model import CHUNK_CHARACTERS
from roundcrawl.web.links import Link, resolve_links
from roundcrawl.web.urls import domain_of, host_of

# Prefixes of header names: those that say how a page may be used, and all that can change how it is parsed.
_DIRECTIVES = ("content-signal", "content-usage", "tdm-", "x-robots-tag")
_BEAR_ON_PARSING = ("content-type", "content-language", "link", "refresh", *_DIRECTIVES)


@dataclass(frozen=True, kw_only=True)
class ParsedPage(Page):
    """A page, with what follows from the response that it came in."""

    mime_type: str
    extractor_version: str
    copy_key: str | None  # equal for exact copies
    stand_in: StandInMark | None  # what shows it to be served in place of the real page

    @property
    def is_publishable(self) -> bool:
        """Whether it may become a document: it is no stand-in, no redirect, and does not say noindex."""
        return not (self.stand_in or self.refresh_url or self.noindex)

    def as_row(self, url: Url, fetched_at: float, robots_signals: Mapping[str, str]) -> dict[str, Any]:
        """Return its row of `pages`."""
        return vars(self) | {
            "url_id": url.url_id,
            "url": url.url,
            "host": url.host,
            "domain": domain_of(url.host),
            "depth": url.depth,
            "fetched_at": fetched_at,
            "signals": {**robots_signals, **self.signals},
            "records": [record.as_row() for record in self.records],
        }


class PageParser:
    """The extractors that the settings turn on, and the workers that run them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.extractors = Extractors(settings.content)
        self.pool = ParserPool(Options(settings.agent, settings.extractor), settings.content, settings.parse_workers)

    def options(self, host: str, *, lists_dropped: bool = False) -> Options:
        """Return the settings that bear on parsing the pages of a host."""
        site = self._settings.for_host(host)
        limit = self._settings.chunk_characters
        return Options(
            agent=self._settings.agent,
            extractor=site.extractor or self._settings.extractor,
            fields=tuple(site.fields.items()),
            keep=tuple(site.keep),
            drop=tuple(site.drop),
            lists_dropped=lists_dropped,
            records=tuple(Rule.of(rule.model_dump()) for rule in site.records),
            chunk_characters=None if limit == CHUNK_CHARACTERS else limit,
            ocr=self._settings.ocr,
            ocr_languages=tuple(self._settings.ocr_languages),
        )

    def version(self, host: str, mime_type: str) -> str:
        """Return the `extractor_version` that a page of this host and type would get now."""
        return self.extractors.version(mime_type, self.options(host))

    def size_limit(self, mime_type: str) -> int:
        """Return the most bytes that a body of this type may have: 0 if the type is not turned on."""
        kind = self.extractors.kind_of(mime_type)
        return self._settings.max_bytes(kind) if kind else 0

    async def make_page(
        self,
        url: str,
        body: bytes,
        mime_type: str,
        headers: tuple[tuple[str, str], ...] = (),
        *,
        is_rendered: bool = False,
        lists_dropped: bool = False,
    ) -> ParsedPage | ParseFailure:
        """Turn a response into a page. Its host's template is cut out later, once the round has learned it."""
        if is_rendered:  # the response's headers still count, except for its charset
            kept = [(name, value) for name, value in headers if name.lower() != "content-type"]
            headers = (("Content-Type", "text/html; charset=utf-8"), *kept)
        options = self.options(host_of(url), lists_dropped=lists_dropped)
        page = await self.pool.parse_page(Source(url, body, mime_type, headers, options, is_rendered))
        if isinstance(page, ParseFailure):
            return page
        if is_rendered:  # it may link to routes of a host that is not rendered
            targets = (page_url(target, self._settings) for target in page.link_urls)
            written = map(Link, targets, page.link_texts, page.link_follows, page.links_in_content)
            links = resolve_links(written, url, keeps_routes=True)
            page = replace(page, link_urls=links.urls, link_texts=links.texts, link_follows=links.follows)
            page = replace(page, links_in_content=links.in_content)
            if body.endswith(CUT_MARK):
                page.details["incomplete"] = "it was still growing when its render reached a limit"
        is_html, mark = "html" in mime_type, None
        if is_html or mime_type in ("text/plain", "text/markdown"):  # in which servers word their errors too
            mark = mark_of(url, page.title, page.text, page.word_count, body if is_html else b"", len(page.link_urls))
        if mark:
            page.details["stand_in"] = f"{mark.reason}: {mark.detail}"
        version = self.extractors.version(mime_type, options)
        copy_key = self._copy_key(page, body, mime_type)
        return ParsedPage(
            **vars(page), mime_type=mime_type, extractor_version=version, copy_key=copy_key, stand_in=mark
        )

    def _copy_key(self, page: Page, body: bytes, mime_type: str) -> str | None:
        if page.signature:
            return document_hash(page.title, page.text) if page.comments else page.content_hash
        if page.text or self.extractors.kind_of(mime_type) != "html":
            return hashlib.sha256(body).hexdigest()[:32]
        return None  # the same empty shell may stand for any number of different pages


def answer_hash(headers: tuple[tuple[str, str], ...], body: bytes) -> str:
    """Return a hash that is equal for two responses that would parse alike.

    A short hash of each directive header follows it, so that `new_directives` can tell whether a 304 changes one.
    """
    digest = hashlib.sha256(body)
    for name, value in headers:
        if name.lower().startswith(_BEAR_ON_PARSING):
            digest.update(f"\n{name.lower()}:{value}".encode())
    return ".".join([digest.hexdigest()[:32], *_directive_hashes(headers)])


def new_directives(headers: tuple[tuple[str, str], ...], stored_hash: str | None) -> tuple[tuple[str, str], ...]:
    """The directives among the headers of a 304, if they change those of the stored response (RFC 9111, 4.3.4)."""
    if set(_directive_hashes(headers)) <= set((stored_hash or "").split(".")):
        return ()
    return tuple((name, value) for name, value in headers if name.lower().startswith(_DIRECTIVES))


def _directive_hashes(headers: tuple[tuple[str, str], ...]) -> list[str]:
    lines = [(name.lower(), value) for name, value in headers if name.lower().startswith(_DIRECTIVES)]
    fields = ([line for line in lines if line[0] == name] for name in sorted(dict(lines)))
    return [hashlib.sha256(repr(field).encode()).hexdigest()[:8] for field in fields]
