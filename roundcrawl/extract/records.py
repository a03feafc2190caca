"""What goes into an extractor and what comes out. Plugins import this module, so it stays light."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol

from roundcrawl.extract.parts import Dropped, Part
from roundcrawl.extract.scraping.rules import PageRecord, Rule
from roundcrawl.web.links import Link
from roundcrawl.web.uses import Statement

__all__ = ["Content", "Extractor", "Link", "Options", "Page", "ParseFailure", "Source"]


@dataclass(frozen=True)
class Options:
    """The settings that bear on parsing."""

    agent: str
    extractor: str  # "blocks", "trafilatura" or "fast"
    fields: tuple[tuple[str, str], ...] = ()  # name, CSS selector
    keep: tuple[str, ...] = ()
    drop: tuple[str, ...] = ()
    lists_dropped: bool = False  # for `try`; a crawl has no use for the blocks that were left out
    records: tuple[Rule, ...] = ()
    chunk_characters: int | None = None  # where not the default; in the version, so that `reprocess` cuts anew
    ocr: bool = False
    ocr_languages: tuple[str, ...] = ()  # none: all that are installed


@dataclass(frozen=True)
class Source:
    """A response, its body already decompressed."""

    url: str
    body: bytes
    mime_type: str
    headers: tuple[tuple[str, str], ...]
    options: Options
    is_rendered: bool = False  # the body is the HTML after its scripts have run

    def header(self, name: str) -> str | None:
        """The first value of a header, whatever its case."""
        name = name.lower()
        return next((value for key, value in self.headers if key.lower() == name), None)


@dataclass(frozen=True)
class Content:
    """What an extractor found, as the file has it. URLs may be relative, repeated or invalid.

    The content itself is `parts`. An extractor that has none gives `markdown`, or else `text`, to make them from.
    """

    title: str | None = None
    text: str = ""
    links: Sequence[Link] = ()
    details: Mapping[str, str] = field(default_factory=dict)
    language: str | None = None
    description: str | None = None
    published_at: datetime | None = None
    canonical_url: str | None = None
    translations: Sequence[tuple[str, str]] = ()  # each `hreflang` tag, with its URL
    base_url: str | None = None  # what URLs are relative to, if not the source's URL
    json_ld: Sequence[str] = ()
    fields: Mapping[str, str] = field(default_factory=dict)
    meta: Sequence[tuple[str, str]] = ()  # <meta> names in lower case, and values: "robots", "refresh" and so on
    is_boilerplate: bool = False  # the text is menus and the like, so pages that share it are no copies
    is_shell: bool = False  # it has scripts and little text of its own
    is_blank: bool = False  # it is a shell with no text of its own at all
    markdown: str | None = None
    parts: Sequence[Part] = ()
    takes_template: bool = False  # its host's template may be cut out of it
    has_rich_markdown: bool = False  # its extractor writes Markdown that says more than the text, such as links
    dropped: Sequence[Dropped] = ()
    records: Sequence[PageRecord] = ()
    rule_matches: Mapping[str, int] = field(default_factory=dict)
    headline: str | None = None
    authors: Sequence[str] = ()
    modified_at: datetime | None = None
    tags: Sequence[str] = ()
    entities: Sequence[Mapping[str, str | None]] = ()  # each with `type`, `source` and `data`, as in the view
    kind: str | None = None
    comments: Sequence[Part] = ()  # for each, a heading that names its author, and then its words
    feeds: Sequence[str] = ()  # the main one first
    images: Sequence[Link] = ()
    anchor_ids: Sequence[str] | None = None  # all that a fragment can name in it, if that is known


class Extractor(Protocol):
    """Reads one family of file types.

    A plugin names a class that takes no arguments in the entry point group `roundcrawl.extractors`.
    The crawler's own process makes one too, so heavy imports belong inside `extract`.
    """

    @property
    def mime_types(self) -> Collection[str]:
        """Types in lower case, such as `text/csv` or `image/*`."""

    @property
    def version(self) -> str:
        """Stored pages are parsed again when this differs from the one they were parsed with."""

    def extract(self, source: Source) -> Content:
        """Runs in a worker process. To raise, hang or crash costs this page alone."""


@dataclass(frozen=True)
class Page:
    """A parsed response. URLs are in normal form, and every string encodes as UTF-8."""

    title: str | None = None
    text: str = ""
    language: str | None = None
    description: str | None = None
    published_at: datetime | None = None
    canonical_url: str | None = None
    language_fit: int = 0  # a LanguageFit
    word_count: int = 0
    json_ld: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    details: dict[str, str] = field(default_factory=dict)
    signals: dict[str, str] = field(default_factory=dict)
    statements: list[Statement] = field(default_factory=list)
    noindex: bool = False
    refresh_url: str | None = None
    is_shell: bool = False  # it has scripts and little text of its own
    is_blank: bool = False  # it is a shell with no text of its own at all
    link_urls: list[str] = field(default_factory=list)
    link_texts: list[str] = field(default_factory=list)
    link_follows: list[bool] = field(default_factory=list)
    links_in_content: list[bool | None] = field(default_factory=list)
    links_cut: bool = False
    feed_urls: list[str] = field(default_factory=list)
    images: dict[str, str] = field(default_factory=dict)  # the `alt` of each, by its URL
    anchors: dict[str, str] = field(default_factory=dict)  # the text of each link to an element, by its URL
    anchor_ids: list[str] | None = None
    content_hash: str = ""
    signature: bytes | None = None
    markdown: str = ""
    heading_anchors: list[str] = field(default_factory=list)  # for each heading of the Markdown; "" if it has none
    layout: bytes | None = None
    part_details: list[dict[str, Any]] = field(default_factory=list)
    takes_template: bool = False
    has_rich_markdown: bool = False
    dropped: list[Dropped] = field(default_factory=list)
    records: list[PageRecord] = field(default_factory=list)
    rule_matches: dict[str, int] = field(default_factory=dict)
    headline: str | None = None
    authors: list[str] = field(default_factory=list)
    modified_at: datetime | None = None
    tags: list[str] = field(default_factory=list)
    entities: list[dict[str, str | None]] = field(default_factory=list)
    kind: str | None = None
    comments: str | None = None
    comment_parts: list[dict[str, Any]] = field(default_factory=list)


@dataclass(frozen=True)
class ParseFailure:
    """Why a response could not be parsed."""

    reason: Literal["parse_timeout", "parse_memory", "parse_error", "locked"]
    detail: str
