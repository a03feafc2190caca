"""Describes each view and its columns. A column that comes from a table inherits the table's description."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from roundcrawl.store import schema
from roundcrawl.store.schema import Table


@dataclass(frozen=True)
class View:
    description: str
    names: str  # of its columns, in order
    tables: tuple[Table, ...] = ()
    own: Mapping[str, str] = field(default_factory=dict)

    @property
    def columns(self) -> dict[str, str]:
        inherited = {column.name: column.description for table in reversed(self.tables) for column in table.columns}
        return {name: self.own.get(name) or inherited[name] for name in self.names.split()}


_DOC_ID = {"doc_id": "`md5(url)`: the document's id, here, in the feed and in exports."}
_CHUNK_ID = {"chunk_id": "An id that stays while the chunk's words are the same, wherever on its page it moves."}
_COMMITTED_AT = {"committed_at": "When the round was committed."}
_CONTENT = """doc_id url host domain title text language description published_at canonical_url word_count json_ld
    fields details signals mime_type content_hash"""
_FACTS = "headline authors modified_at tags kind comments"

# Each view may use only those before it.
VIEWS = {
    "documents": View(
        "One row for each live, distinct document. Copies are in `duplicates`.",
        f"{_CONTENT} first_seen_at last_changed_at last_checked_at markdown {_FACTS}",
        (schema.PAGES, schema.CATALOG, schema.URLS),
        _DOC_ID,
    ),
    "chunks": View(
        "One row for each chunk of a live document.",
        "chunk_id doc_id url host position headings link markdown page is_comment",
        (schema.CHUNKS,),
        _DOC_ID
        | _CHUNK_ID
        | {
            "position": "Its place in the document, from 0.",
            "headings": "The headings that it stands under, the outermost first, as plain text.",
            "link": "The URL, with `#page=N`, or else the anchor of the nearest of those headings that has one.",
            "markdown": "Its part of the document's Markdown. Part of a long table has the header again.",
            "page": "The page of a PDF, or the slide, that it starts on, from 1. Null for other documents.",
            "is_comment": "Whether it is from the document's `comments`, and not from its `markdown`.",
        },
    ),
    "records": View(
        "One row for each record that a `[[site.records]]` rule reads from a live page. Copies are left out.",
        "doc_id url host name position data unreadable",
        (schema.PAGES,),
        _DOC_ID
        | {
            "name": "The name of the rule.",
            "position": "Its place among the page's records of that name, from 0.",
            "data": "The values by field, as in `data->>'title'`.",
            "unreadable": "By field, the texts that could not be read as its type; null if there are none.",
        },
    ),
    "entities": View(
        "One row for each thing that a live page describes in its markup. Copies are left out.",
        "doc_id url host type source data",
        (schema.PAGES,),
        _DOC_ID
        | {
            "type": "Its first type, without the address of schema.org, such as `Product`. For OpenGraph, `og:type`.",
            "source": "`json-ld`, `microdata`, `rdfa` or `opengraph`.",
            "data": "Its properties, as in `data->>'name'`. Things within it stay nested.",
        },
    ),
    "uses": View(
        "One row for each document and use: what its site says of that use, whatever the setting `use` is.",
        "doc_id url host use answer source rule tdmrep_checked_at",
        (schema.PAGES,),
        _DOC_ID
        | {
            "use": "`search`, `ai-input` or `ai-train`.",
            "answer": "`allowed`, `refused` or `not_said`. In an older store it may be null until the next crawl.",
            "source": "Where that is said: `robots.txt`, `tdmrep.json`, `header`, `meta` or `recorded`.",
            "rule": "The rule that says it.",
            "tdmrep_checked_at": "When the site's TDMRep file was last asked for. If null, the answer lacks that file.",
        },
    ),
    "fetches": View(
        "One row for each request, robots.txt and failures included.",
        "url host purpose method address started_at duration_ms status error detail mime_type wire_bytes round shard",
        (schema.FETCHES,),
    ),
    "hosts": View(
        "One row for each host that has been tried, or that a control in force names.",
        """host state problem pages crawl_delay_seconds throttle_seconds backoff_seconds latency_seconds
           last_request_at ready_at addresses lastmod_trust shard""",
        (schema.HOSTS,),
        {
            "state": "`healthy`, `throttled` by an operator, `slowed` by back-off, `parked` as unreachable or "
            "wholly held, or `blocked`.",
            "throttle_seconds": "The delay that an operator has set.",
            "ready_at": "When it may next be contacted, by its pace, its parking and any throttle.",
        },
    ),
    "urls": View(
        "One row for each known URL, fetched or not.",
        """url host purpose state reason detail status depth priority discovered_from in_sitemap lastmod_at hint
           first_seen_at last_fetched_at next_due_at change_rate_per_day""",
        (schema.URLS,),
        {"priority": "Its importance, from depth, links by other domains, the site's priority and its rank."},
    ),
    "responses": View(
        "The latest stored response of each URL, with its headers and body. Earlier ones are in `archive`.",
        "url host fetched_at status mime_type headers body round",
        (schema.RESPONSES,),
    ),
    "links": View(
        "One row for each link, redirect and sitemap entry, as of the latest fetch of its source.",
        "source_url target_url kind anchor_text in_content",
        (schema.OUTLINKS,),
        {
            "source_url": "The page, sitemap or robots.txt that carries the link.",
            "target_url": "Where it leads, in normal form.",
            "kind": "`link`, `nofollow`, `canonical`, `redirect`, `sitemap`, `feed` or `listed` (in one).",
            "anchor_text": "The text of the link.",
            "in_content": "Whether it stands in the content that the extractor kept, and not only in a menu or the "
            "like. Null under the extractors `fast` and `trafilatura`, and for a page of an older format until "
            "`reprocess`.",
        },
    ),
    "ranks": View(
        "One row for each document, as of the last ranking. It is empty before the first.",
        "url rank inlinks doc_id",
        (schema.RANKS, schema.CATALOG),
        _DOC_ID,
    ),
    "duplicates": View(
        "One row for each live page that is left out of `documents` as a copy.",
        "url host copy_of similarity",
        (schema.CATALOG,),
    ),
    "held": View(
        "One row for each page whose change is held. Its document stays as it was, and the feed says nothing.",
        "url host reason held_at detail last_fetched_at next_due_at",
        (schema.URLS,),
        {
            "reason": "What it has turned into: `not_found`, `redirect`, `empty`, `bot_check`, `sign_in`, "
            "`error_page`, `shell`, or `stand_in` for any other text that is not its own.",
            "held_at": "When the hold began.",
        },
    ),
    "broken_links": View(
        "One row for each live page and each link, image or anchor on it that is [broken](broken-links.md).",
        "source_url target_url kind problem status anchor_text final_url",
        own={
            "source_url": "The page that carries it.",
            "target_url": "Where it leads, in normal form. That of an anchor has its fragment, decoded.",
            "kind": "`link`, `image` or `anchor`.",
            "problem": "What is wrong, such as `not_found`, `server_error`, `dns` or `missing_anchor`.",
            "status": "The HTTP status at `final_url`, if one came. Null for an anchor.",
            "anchor_text": "The text of the link, or the `alt` of the image.",
            "final_url": "Where its redirects end, or else its own URL. Null for a loop.",
        },
    ),
    "traps": View(
        "One row for each URL pattern of a host that is being counted, whether or not it has proved a trap.",
        "host pattern fetched novel allowance",
        (schema.HOSTS,),
        {
            "pattern": "The shape of the URLs, or the section or host that holds several shapes.",
            "fetched": "First fetches of URLs that fit it.",
            "novel": "Those that gave new content.",
            "allowance": "The number of first fetches that it has earned.",
        },
    ),
    "rounds": View(
        "One row for each committed round.",
        "round shards started_at committed_at requests pages wire_bytes errors upserts deletes",
        own=_COMMITTED_AT
        | {
            "round": "Its number, from 0.",
            "shards": "The shards that it ran on.",
            "started_at": "When its first stage started.",
            "requests": "Its rows in `fetches`.",
            "pages": "Pages that servers gave, or said were the same.",
            "wire_bytes": "Bytes of bodies that were received, before decompression.",
            "errors": "Requests that failed. A missing robots.txt or sitemap is no error.",
            "upserts": "Documents that it added or changed.",
            "deletes": "Documents that it removed.",
        },
    ),
    "coverage": View(
        schema.COVERAGE.description,
        """round host measured_at known fetched listed listed_fetched live mean_age_hours overdue hot_overdue
           share_current""",
        (schema.COVERAGE,),
    ),
    "changes": View(
        "The feed: one row for each time that a document was added, changed or removed.",
        "cursor op doc_id url host reason content_hash round committed_at kind",
        (schema.CHANGES,),
        _DOC_ID | _COMMITTED_AT | {"cursor": "The event's place in the feed. Cursors sort in the feed's order."},
    ),
    "chunk_changes": View(
        "The chunk feed, without its text: one row for each time that a chunk came or went.",
        "cursor op chunk_id doc_id url host round committed_at",
        (schema.CHANGES,),
        _DOC_ID | _CHUNK_ID | _COMMITTED_AT | {"cursor": "The event's place in the chunk feed."},
    ),
    "controls": View(
        "One row for each thing that an operator asked for, once a round has taken it from the inbox.",
        "action host urls delay_seconds shards who created_at reason until_at round",
        (schema.CONTROLS,),
    ),
    "archive": View(
        "One row for each response that a newer one has replaced, kept for `archive_days`.",
        "doc_id url host fetched_at superseded_at title text content_hash status mime_type headers body round",
        (schema.RESPONSES, schema.PAGES),
        _DOC_ID | {"superseded_at": "When the next version arrived."},
    ),
}

DOCUMENTS_AT = View(
    "`documents_at(round)`: the documents as they stood after that round, as far back as the archive goes.",
    f"{_CONTENT} fetched_at markdown {_FACTS}",
    (schema.PAGES,),
    _DOC_ID,
)
