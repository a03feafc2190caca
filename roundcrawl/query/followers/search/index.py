"""Writes the index. Each chunk lies under a hash of all that is indexed of it, so only what differs is written."""

import json
import os
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from importlib.metadata import version
from itertools import zip_longest
from pathlib import Path
from typing import Any

import tantivy
from duckdb import DuckDBPyConnection
from pydantic import BaseModel
from xxhash import xxh3_64_intdigest

from roundcrawl.query.connection import stream_rows
from roundcrawl.query.feed.chunks import link_to
from roundcrawl.query.feed.positions import BEGINNING, Position
from roundcrawl.query.followers.follower import Bookmarks
from roundcrawl.query.followers.search import FILES, delete_files
from roundcrawl.query.followers.search.words import TermCutter, plain_text, stemmer_of
from roundcrawl.store.sql import queries_beside

_sql = queries_beside(__file__)
_RELEASE = f"4 {version('tantivy')}"  # raise the number with any change to the fields or the terms
_STATE, _WRITER_BYTES = "state", 64 * 2**20
_REFUSALS = "FROM internal.changes WHERE reason = 'use' AND round > ? LIMIT 1"
SCHEMA = (
    tantivy.SchemaBuilder()
    .add_unsigned_field("key", indexed=True, fast=True)
    .add_unsigned_field("url_id", indexed=True, fast=True)
    .add_text_field("labels", tokenizer_name="raw", index_option="basic")  # such as `kind:forum`, for filters
    .add_text_field("words", tokenizer_name="whitespace")
    .add_text_field("stems", tokenizer_name="whitespace", index_option="freq")
    .add_bytes_field("chunk", stored=True)
    .build()
)


class _State(BaseModel):
    release: str = _RELEASE
    owner: str | None = None
    bookmarks: Bookmarks = Bookmarks(BEGINNING, BEGINNING, was_cleared=False)
    seal: tuple[str, str] | None = None  # the store's and the index's files after the last update, if that finished


class SearchFollower:
    """Implements `Follower`, which says what each method is for. The caller has the lock."""

    def __init__(self, folder: Path) -> None:
        self.files = folder / FILES
        try:
            self._state = _State.model_validate_json((self.files / _STATE).read_bytes())
            is_whole = not self._state.seal or self._state.seal[1] == describe_files(self.files)
            self.index = tantivy.Index.open(str(self.files))
        except (OSError, ValueError):
            is_whole = False
        if not is_whole or self._state.release != _RELEASE:
            self._state = _State()

    def is_sealed_at(self, store_files: str) -> bool:
        """Whether it was last updated from these very files of the store, which takes no query to tell."""
        return self._state.seal is not None and self._state.seal[0] == store_files

    def seal(self, store_files: str) -> None:
        """Record that an update has finished. A file that changes from now on is damaged."""
        self._save(seal=(store_files, describe_files(self.files)))

    def drop_if_refused(self, connection: DuckDBPyConnection) -> None:
        """Delete the index if it may hold a page that has since refused a use, since tantivy only hides a text."""
        if connection.execute(_REFUSALS, [self.version()]).fetchall():
            delete_files(self.files.parent)
            self._state = _State()

    def owner(self) -> str | None:
        return self._state.owner

    def bookmarks(self) -> Bookmarks:
        return self._state.bookmarks

    def version(self) -> int:
        return self._state.bookmarks.finished.round

    def create(self, connection: DuckDBPyConnection, owner: str) -> None:
        if self._state.owner != owner:
            self._state = _State(owner=owner)
            self.clear()
        self._save(seal=None)

    def clear(self) -> None:
        delete_files(self.files.parent)
        self.files.mkdir()
        self.index = tantivy.Index(SCHEMA, str(self.files))
        self._save(bookmarks=_State().bookmarks)

    def start(self, position: Position) -> None:
        self._save(bookmarks=replace(self.bookmarks(), started=position))

    def erase(self, hosts: Collection[str], purge_id: int) -> None:
        heading_for = self.bookmarks().started
        self.clear()
        self.start(heading_for)

    def apply(self, connection: DuckDBPyConnection, after: int, position: Position) -> Counter[str]:
        searcher, counts, cutter = self.index.searcher(), Counter[str](), TermCutter()
        writer = self.index.writer(_WRITER_BYTES, num_threads=1)
        try:
            for page in stream_rows(connection, _sql("changed", after=after)):
                held, chunks = _keys_of(searcher, page["url_id"]), dict(_chunks_of(page))
                for key in held - chunks.keys():
                    writer.delete_documents_by_query(tantivy.Query.term_query(SCHEMA, "key", key))
                for key in chunks.keys() - held:
                    writer.add_document(_document(key, page, chunks[key], cutter))
                counts.update(deletes=len(held - chunks.keys()), upserts=len(chunks.keys() - held))
            writer.commit()
        finally:
            writer.wait_merging_threads()  # which also gives up tantivy's own lock
        self._save(bookmarks=replace(self.bookmarks(), finished=position))
        return counts

    def _save(self, **changes: Any) -> None:
        self._state, staged = self._state.model_copy(update=changes), self.files / f"{_STATE}.part"
        staged.write_text(self._state.model_dump_json())
        staged.replace(self.files / _STATE)


def describe_files(files: Path) -> str:
    """Return a text that changes whenever a file of the index does."""
    found = [(each.name, each.stat()) for each in os.scandir(files) if not each.name.endswith((".lock", _STATE))]
    return str(sorted((name, status.st_size, status.st_mtime_ns) for name, status in found))


def _keys_of(searcher: tantivy.Searcher, url_id: int) -> set[Any]:
    if not (count := searcher.doc_freq("url_id", url_id)):
        return set()
    hits = searcher.search(tantivy.Query.term_query(SCHEMA, "url_id", url_id), count).hits
    return set(searcher.fast_field_values("key", [address for _, address in hits]))


def _chunks_of(page: dict[str, Any]) -> Iterator[tuple[int, dict[str, Any]]]:
    facts = {name: page[name] for name in ("url", "title", "kind", "language")}
    lists = (page[name] or () for name in ("chunk_ids", "headings", "anchors", "pages", "markdowns"))
    for chunk_id, headings, anchor, number, markdown in zip_longest(*lists):
        chunk = facts | {"chunk_id": chunk_id, "headings": headings or [], "link": link_to(page["url"], anchor, number)}
        yield xxh3_64_intdigest(f"{chunk}{markdown}".encode()), chunk | {"markdown": markdown}


def _document(key: int, page: dict[str, Any], chunk: dict[str, Any], cutter: TermCutter) -> tantivy.Document:
    text, stemmer, names = plain_text(chunk.pop("markdown")), stemmer_of(page["language"]), page["host"].split(".")
    texts = [text, page["title"] or "", *chunk["headings"] * 2]  # so that a word in a heading counts for more
    words, stems = zip(*(cutter.cut(each, stemmer) for each in texts), strict=True)
    labels = [f"{name}:{page[name]}" for name in ("host", "kind", "language") if page[name]]
    labels += [f"stemmer:{stemmer}", *(f"site:{'.'.join(names[start:])}" for start in range(len(names)))]
    fields = {
        "key": key,
        "url_id": page["url_id"],
        "labels": labels,
        "words": list(words),
        "stems": " ".join(stems),
        "chunk": json.dumps(chunk | {"text": text}, ensure_ascii=False).encode(),
    }
    return tantivy.Document.from_dict(fields, SCHEMA)
