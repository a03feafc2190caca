"""Compares a round's pages with their stored versions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import pyarrow as pa

from roundcrawl.corpus.reparse import parse_stored, stored_bodies
from roundcrawl.extract.parsing import PageParser
from roundcrawl.model.controls import Action
from roundcrawl.model.records import Url
from roundcrawl.policy.noise import NEWS, Difference, Version, find_differences
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import PAGES
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, query

VALUES = ("title", "fields", "records")  # any change of these is news
_COMPARED = ("mime_type", "content_hash", "markdown", "comments", "rule_matches", *VALUES)
TO_COMPARE = (*_COMPARED, "fetched_at", "published_at", "modified_at")  # the columns needed of a stored page
_ROWS_AT_ONCE = 200
_SETTINGS = re.compile(r" [0-9a-f]{8,16}\b.*")  # all of an `extractor_version` from the digest of the settings on
_EXTRACTOR = re.compile(r" (blocks|trafilatura|fast)/")
_Row = Mapping[str, Any]


class Comparison(NamedTuple):
    """How the pages of a round differ from their stored versions."""

    differences: dict[int, list[Difference]]
    reread: set[int]  # the pages whose stored body was parsed again for this, since an older release had read it


def stored_pages(db: Database, committed: Snapshot, entries: Relation, columns: Sequence[str]) -> TempTable:
    """Return `columns` of the pages that some entries of the catalog name."""
    return db.versions(PAGES, committed, query("SELECT url_id, page_round FROM entries", entries=entries), columns)


def compare_versions(
    db: Database,
    round_: OpenRound,
    parsing: PageParser,
    entries: TempTable,
    stored: TempTable,
    *,
    cut: Relation,
    uncut: Relation,
) -> Comparison:
    """Compare the pages of `entries`, which are given with and without their templates, with those that are `stored`.

    What an older release has read cannot be compared with what this one reads, so its stored body is read again.
    """
    listed = db.rows(
        "SELECT url_id, extractor_version, new_version, epoch(last_changed_at) FROM entries", entries=entries
    )
    older = {url_id for url_id, was, now, _ in listed if _is_upgrade(was, now)}
    changed_at = {url_id: at for url_id, _, _, at in listed}
    comparison = Comparison({}, set())
    for old, new in _pairs(db, db.batches(_compared(stored), _ROWS_AT_ONCE), _compared(cut), entries):
        key = new["url_id"]
        if _says_the_same(old, new) and old["markdown"] in (None, new["markdown"]):
            continue
        comparison.differences[key] = _differences(old | {"at": changed_at[key]}, new)
        has_same_rules = dict(old["rule_matches"] or ()).keys() == dict(new["rule_matches"]).keys()
        if key in older and has_same_rules and not round_.controls(Action.REPROCESS):
            comparison.reread.add(key)
    if comparison.reread:
        wanted = query("FROM entries SEMI JOIN ids USING (url_id)", entries=entries, ids=db.ids(comparison.reread))
        for old, new in _pairs(db, _read_again(db, round_, parsing, wanted), _compared(uncut), wanted):
            comparison.differences[new["url_id"]] = [] if _says_the_same(old, new) else _differences(old, new)
    return comparison


def _compared(pages: Relation) -> Relation:
    dates = "list_distinct([epoch(published_at), epoch(modified_at)]) AS dates"
    return query(f"SELECT url_id, {', '.join(_COMPARED)}, epoch(fetched_at) AS at, {dates} FROM pages", pages=pages)


def _pairs(
    db: Database, old: Iterator[pa.RecordBatch], new: Relation, wanted: Relation
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    new = db.materialize("FROM pages SEMI JOIN wanted USING (url_id)", pages=new, wanted=wanted)
    for batch in old:
        rows = {row["url_id"]: row for row in batch.to_pylist()}
        theirs = db.arrow("FROM pages SEMI JOIN ids USING (url_id)", pages=new, ids=db.ids(rows))
        yield from ((rows[row["url_id"]], row) for row in theirs.to_pylist())
    db.release(new)


def _read_again(db: Database, round_: OpenRound, parsing: PageParser, wanted: Relation) -> Iterator[pa.RecordBatch]:
    parsed = parse_stored(parsing, stored_bodies(db, round_.head, wanted))
    while some := list(islice(parsed, _ROWS_AT_ONCE)):
        rows = [page.as_row(Url.new(body["url"], 0), body["fetched_at"], {}) for body, page in some]
        pages = db.load(to_arrow(PAGES, rows, fetched_round=0, shard=0, round=0))
        yield from db.arrow(_compared(pages)).to_batches()
        db.release(pages)


def _is_upgrade(was: str, now: str) -> bool:
    """Whether the extractor that the settings name is the same, in another version."""
    return _SETTINGS.sub("", was) != _SETTINGS.sub("", now) and _EXTRACTOR.findall(was) == _EXTRACTOR.findall(now)


def _has_same_values(old: _Row, new: _Row) -> bool:
    return all((old[name] or None) == (new[name] or None) for name in VALUES)


def _says_the_same(old: _Row, new: _Row) -> bool:
    return old["content_hash"] == new["content_hash"] and _has_same_values(old, new)


def _differences(old: _Row, new: _Row) -> list[Difference]:
    is_comparable = old["markdown"] and "html" in new["mime_type"]
    if not (is_comparable and _has_same_values(old, new) and old["comments"] == new["comments"]):
        return [NEWS]
    return find_differences(*(Version(row["markdown"], row["at"], row["dates"]) for row in (old, new))) or [NEWS]
