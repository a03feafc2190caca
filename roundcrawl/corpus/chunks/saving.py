"""Cuts the documents that a round has touched, and writes their chunks and the events of the chunk feed."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import repeat
from typing import Any

import pyarrow as pa

from roundcrawl.corpus.chunks.cutting import Chunk, cut
from roundcrawl.corpus.chunks.ids import with_earlier_ids
from roundcrawl.extract.comments.columns import comment_parts_of
from roundcrawl.extract.layout import parts_of
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow, to_batches
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.schema import CHUNK_CHANGES, CHUNKS, PAGES
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)
_ENTRIES = "SELECT url_id, shard, standing = 'kept' AS is_kept, page_round, reason FROM catalog"
_LATEST = """SELECT url_id, max(round) AS round FROM chunks
    SEMI JOIN (FROM entries WHERE reason IS DISTINCT FROM 'new') USING (url_id) GROUP BY url_id"""
_EARLIER = [name for name in CHUNKS.names if name not in ("url_id", "round")]
_PAGES_AT_ONCE = 100


@dataclass
class SavedChunks:
    """The files that were written, and the number of upserts and deletes in them."""

    files: list[DataFile] = field(default_factory=list)
    counts: dict[int, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))  # by shard


def save_chunks(db: Database, catalog: Relation, tables: Snapshot, round_: int) -> SavedChunks:
    """Cut the round's documents into chunks, and write the chunks and their events.

    `catalog` has the round's entries. `tables` has all pages, the round's too, and the committed chunks.
    """
    saved, entries = SavedChunks(), db.materialize(_ENTRIES, catalog=catalog)
    if not entries.count:
        return saved
    limit, events = db.store.settings.chunk_characters, list[dict[str, Any]]()
    shards = dict(db.rows("SELECT url_id, shard FROM entries", entries=entries))

    def versions() -> Iterator[pa.RecordBatch]:
        for batch in db.batches(_versions(db, entries, tables), _PAGES_AT_ONCE):
            rows = []
            for row in batch.to_pylist():
                row["shard"] = shards[row["url_id"]]
                before = _chunks_of(row)
                after = with_earlier_ids(before, _cut(row, limit))
                columns = _columns_of(after)
                if (after and row["chunk_characters"] != limit) or columns != _columns_of(before):
                    rows.append(row | columns | {"chunk_characters": limit})
                if any((difference := _difference(before, after)).values()):
                    events.append({name: row[name] for name in ("url_id", "url", "host", "shard")} | difference)
            yield from to_arrow(CHUNKS, rows, fetched_at=time.time(), round=round_).to_batches()

    saved.files += parquet.write(db.store, CHUNKS, versions(), round_, by_shard=True)
    batches = to_batches(CHUNK_CHANGES, events, round=round_)
    saved.files += parquet.write(db.store, CHUNK_CHANGES, batches, round_, by_shard=True)
    for event in events:
        saved.counts[event["shard"]].update(chunk_upserts=len(event["upserts"]), chunk_deletes=len(event["deletes"]))
    return saved


def _versions(db: Database, entries: TempTable, tables: Snapshot) -> Relation:
    """Opens no file that it can do without: a new document has no chunks yet, and most pages are the round's own."""
    rounds = db.column("SELECT DISTINCT page_round FROM entries WHERE is_kept", entries=entries)
    are_new = db.value("SELECT bool_and(reason IS NOT DISTINCT FROM 'new') FROM entries", entries=entries)
    latest = query(_LATEST, chunks=db.all(CHUNKS, tables), entries=entries)
    earlier = db.all(CHUNKS, []) if are_new else db.versions(CHUNKS, tables, latest, _EARLIER)
    return _sql("versions", entries=entries, pages=db.all(PAGES, tables.of_rounds(rounds)), earlier=earlier)


def _cut(row: dict[str, Any], limit: int) -> list[Chunk]:
    earlier = row["markdowns"] if row["chunk_characters"] == limit else ()
    return cut(row["url"], parts_of(row), limit, earlier, comment_parts_of(row))


def _chunks_of(row: dict[str, Any]) -> list[Chunk]:
    if not row["chunk_ids"]:
        return []
    later = row["pages"] or repeat(None), row["are_comments"] or repeat(False)  # columns that format 2 lacks
    return list(map(Chunk, row["chunk_ids"], map(tuple, row["headings"]), row["anchors"], row["markdowns"], *later))


def _columns_of(chunks: Sequence[Chunk]) -> dict[str, list[Any]]:
    return {
        "chunk_ids": [chunk.chunk_id for chunk in chunks],
        "headings": [chunk.headings for chunk in chunks],
        "anchors": [chunk.anchor for chunk in chunks],
        "markdowns": [chunk.markdown for chunk in chunks],
        "pages": [chunk.page for chunk in chunks],
        "are_comments": [chunk.is_comment for chunk in chunks],
    }


def _difference(before: Sequence[Chunk], after: Sequence[Chunk]) -> dict[str, list[str]]:
    """A chunk that now stands under other headings keeps its id, and is sent again. One that only moved is not."""
    same, staying = set(before), {chunk.chunk_id for chunk in after}
    return {
        "deletes": [chunk.chunk_id for chunk in before if chunk.chunk_id not in staying],
        "upserts": [chunk.chunk_id for chunk in after if chunk not in same],
    }
