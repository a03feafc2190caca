"""Parses a response by the settings of its site, and turns the result into a row of `pages`."""

import hashlib
from collections.abc import Mapping
from typing import Any

from roundcrawl.extract.records import Options, Page, Source
from roundcrawl.extract.registry import Extractors
from roundcrawl.extract.scraping.rules import Rule
from roundcrawl.extract.workers.pool import ParserPool
from roundcrawl.model.records import Url
from roundcrawl.settings import Settings
from roundcrawl.settings.model import CHUNK_CHARACTERS
from roundcrawl.web.urls import domain_of

# The starts of header names.
_DIRECTIVES = ("content-signal", "content-usage", "tdm-", "x-robots-tag")
_BEAR_ON_PARSING = ("content-type", "content-language", "link", "refresh", *_DIRECTIVES)


class PageParser:
    """The extractors that the settings turn on, and the workers that run them."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.extractors = Extractors(settings.content)
        self.pool = ParserPool(Options(settings.agent, settings.extractor), settings.content, settings.parse_workers)

    def options(self, host: str) -> Options:
        site = self._settings.for_host(host)
        extractor = site.extractor or self._settings.extractor
        limit = self._settings.chunk_characters
        return Options(
            *(self._settings.agent, extractor, tuple(site.fields.items()), tuple(site.keep), tuple(site.drop)),
            records=tuple(Rule.of(rule.model_dump()) for rule in site.records),
            chunk_characters=None if limit == CHUNK_CHARACTERS else limit,
        )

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
            "records": [record.as_row() for record in page.records],
            "copy_key": copy_key,
            "extractor_version": self.extractors.version(source.mime_type, source.options),
        }


def answer_hash(headers: tuple[tuple[str, str], ...], body: bytes) -> str:
    """Equal for two responses that would parse alike. A mark of each directive follows, to compare a 304's with."""
    digest = hashlib.sha256(body)
    for name, value in headers:
        if name.lower().startswith(_BEAR_ON_PARSING):
            digest.update(f"\n{name.lower()}:{value}".encode())
    return ".".join([digest.hexdigest()[:32], *_directive_marks(headers)])


def new_directives(headers: tuple[tuple[str, str], ...], stored_hash: str | None) -> tuple[tuple[str, str], ...]:
    """The directives among the headers of a 304, if they change those of the stored response (RFC 9111, 4.3.4)."""
    if set(_directive_marks(headers)) <= set((stored_hash or "").split(".")):
        return ()
    return tuple((name, value) for name, value in headers if name.lower().startswith(_DIRECTIVES))


def _directive_marks(headers: tuple[tuple[str, str], ...]) -> list[str]:
    lines = [(name.lower(), value) for name, value in headers if name.lower().startswith(_DIRECTIVES)]
    fields = ([line for line in lines if line[0] == name] for name in sorted(dict(lines)))
    return [hashlib.sha256(repr(field).encode()).hexdigest()[:8] for field in fields]
