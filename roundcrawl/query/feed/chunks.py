"""The feed of the chunks that came and went. A document's deletes come first, then its upserts in the page's order."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import zip_longest

from roundcrawl.query.feed.reading import Row, Since, read_feed, sql
from roundcrawl.store.store import Store
from roundcrawl.web.urls import without_route


@dataclass(frozen=True)
class ChunkChange:
    """A row of the view `chunk_changes`. An upsert has its chunk, unless that has gone and is no longer stored."""

    cursor: str
    op: str
    chunk_id: str
    doc_id: str
    url: str
    host: str
    round: int
    committed_at: datetime
    headings: list[str] | None = None
    link: str | None = None
    markdown: str | None = None
    page: int | None = None  # as of this event: a chunk that only moves to another page gets no new one
    is_comment: bool | None = None


def chunk_changes(store: Store, after: str | None = None, *, since: Since = None) -> Iterator[ChunkChange]:
    """Yield the chunks' events in order, from the start, from after a cursor or since a time."""
    events = partial(sql, "chunk_events", after=str(after or "").rpartition("-")[0])
    rows = read_feed(store, "chunk_changes", after, since, events, ["chunk_texts"])
    changes = (change for row, found in rows for change in _expand(row, found["chunk_texts"]))
    return (change for change in changes if change.cursor > (after or ""))


def _expand(row: Row, versions: list[Row]) -> Iterator[ChunkChange]:
    """Turn a document's row, which lists the ids of its chunks, into one event for each chunk."""
    start, deletes, upserts = row.pop("cursor"), row.pop("deletes"), row.pop("upserts")
    contents = {
        chunk_id: {
            "headings": headings,
            "link": link_to(row["url"], anchor, page),
            "markdown": text,
            "page": page,
            "is_comment": bool(is_comment),
        }
        for version in versions
        for chunk_id, headings, anchor, text, page, is_comment in zip_longest(
            *(each or () for each in version.values())
        )
    }
    for number, chunk_id in enumerate([*deletes, *upserts]):
        op, content = ("delete", {}) if number < len(deletes) else ("upsert", contents.get(chunk_id, {}))
        yield ChunkChange(f"{start}-{number:06x}", op, chunk_id, **row, **content)


def link_to(url: str, anchor: str, page: int | None) -> str:
    """Return the link to a chunk: to its page of a file, or else to its heading."""
    fragment = f"page={page}" if page else anchor
    return f"{without_route(url)}#{fragment}" if fragment else url
