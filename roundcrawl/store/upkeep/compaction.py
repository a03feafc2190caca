"""Merges small files into larger ones, and drops what is superseded or expired.

A merge changes no answer, so it may commit at any time. The files that it replaces stay for a grace period.
"""

import json
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roundcrawl.model.records import DAY
from roundcrawl.store import leases, parquet, schema
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import Commit, DataFile, FileMerge, files_of
from roundcrawl.store.schema import Expiry, Retention, Table
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, latest_updates, queries_beside, query
from roundcrawl.store.store import RETIRED, Store
from roundcrawl.store.upkeep.integrity import require_whole
from roundcrawl.store.upkeep.rewrite import copy_without

_sql = queries_beside(__file__)
_MOST_LAYERS = 8
_MOST_UPDATED = 0.25  # of the rows; a reader of them all holds the updates in memory
_MOST_SMALL_FILES = 8
_MOST_FULL_FILES = 128
_SMALL_BYTES = 32 * 2**20
_FULL_BYTES = 2**18
_CHEAP_BYTES = 2**20  # to rewrite, however little is added


def merge_piled_up(db: Database, files: Sequence[DataFile], round_: int) -> FileMerge | None:
    """Merge where small files have piled up among `files`, for the commit of `round_`. Cheap enough for each round."""
    chosen = [each for table, group in _groups(files) for each in _merges(table, group)]
    if not chosen or db.store.blobs.is_leased(leases.UPKEEP):  # or `compact` would do its work in vain
        return None
    # Under the open round's number, by which a sweep knows that they have yet to be committed.
    new = [file for table, old in chosen for file in _merge(db, table, old, last=round_)]
    return FileMerge(old=[file.key for _, old in chosen for file in old], new=new)


def with_merges(files: Iterable[DataFile], merges: Iterable[FileMerge]) -> list[DataFile]:
    """Return `files` after `merges`. A merge is passed over if one of its files has gone meanwhile, as by `compact`."""
    by_key = {file.key: file for file in files}
    for merge in merges:
        if by_key.keys() >= set(merge.old):
            for key in merge.old:
                del by_key[key]
            by_key |= {file.key: file for file in merge.new}
    return list(by_key.values())


def compact(store: Store) -> int:
    """Merge all that can be merged and drop all that has expired. Return how many files were replaced."""
    replaced = 0
    for table, files in _groups(store.head().files, joins_small_tables=True):
        if table.retention is Retention.UNTIL_REBUILT:
            continue
        with database(store) as db:
            expired = _expired_versions(db, table, files) if table.has_versions else {}
            if table.key:
                has_updates = any(file.table != table.name for file in files)
                chosen = files if len(_layers(files)) > 1 or has_updates or _has_expired_keys(db, table, files) else []
            else:
                small = [file for file in files if file.size < _SMALL_BYTES]
                chosen = [file for file in files if file.key in expired or (file in small and len(small) > 1)]
            if chosen:
                replaced += replace(store, chosen, _merge(db, table, chosen, expired, is_whole=True))
    return replaced


def retire(store: Store, files: Sequence[DataFile]) -> None:
    """Start the grace period of `files`. This comes before the commit that drops them."""
    key = f"{RETIRED}{time.time_ns():020}-{uuid.uuid4().hex[:12]}.json"
    store.blobs.create(key, json.dumps([file.key for file in files]).encode())


def _groups(files: Sequence[DataFile], *, joins_small_tables: bool = False) -> Iterator[tuple[Table, list[DataFile]]]:
    """The files that may be merged with each other: those of one shard, or all of a small table of history."""
    for table in schema.TABLES.values():
        if table.retention is Retention.UNTIL_MERGED:
            continue  # its files come with those of the table that it updates
        own = files_of(table, files)
        is_joined = own and joins_small_tables and not table.sharded and _size(own) < _CHEAP_BYTES
        yield from ((table, group) for group in ([own] if is_joined else parquet.by_shard(own).values()))


def _merges(table: Table, files: list[DataFile]) -> list[tuple[Table, list[DataFile]]]:
    """Updates go into a table's rows when all of those are merged, which they bring about once they are many."""
    own = [file for file in files if file.table == table.name]
    merges = [(table, _worth_merging(table, own))]
    if table.updates:
        updates = files_of(table.updates, files)
        merges.append((table.updates, _worth_merging(table.updates, updates)))
        are_many = sum(file.rows for file in updates) > _MOST_UPDATED * sum(file.rows for file in own)
        if len(merges[0][1]) == len(own) or (merges[1][1] and are_many):
            return [(table, files)]
    return [(table, chosen) for table, chosen in merges if chosen]


def _layers(files: Sequence[DataFile]) -> list[list[DataFile]]:
    """The newest first."""
    layers: dict[int, list[DataFile]] = defaultdict(list)
    for file in files:
        layers[file.last_round].append(file)
    return [layers[last] for last in sorted(layers, reverse=True)]


def _worth_merging(table: Table, files: Sequence[DataFile]) -> list[DataFile]:
    """A row is rewritten only when about as much has been added, so a logarithmic number of times."""
    if table.key or table.order:
        candidates, most = _layers(files), _MOST_LAYERS
    else:
        small = sorted((file for file in files if file.size < _SMALL_BYTES), key=lambda file: file.size)
        # A large checkpoint reads well as it is, and merging it compresses its bodies a second time.
        large = (file for file in small if file.rows >= table.group_rows or file.size >= _FULL_BYTES)
        full = {file.key for file in large if file.first_round == file.last_round}
        if len(full) <= _MOST_FULL_FILES:
            small = [file for file in small if file.key not in full]
        candidates, most = [[file] for file in small], _MOST_SMALL_FILES
    if len(candidates) <= most:
        return []
    chosen: list[DataFile] = []
    for index, candidate in enumerate(candidates):
        if index >= most // 2 and _size(candidate) > 2 * _size(chosen) + _CHEAP_BYTES:
            break
        chosen += candidate
    return chosen


def _size(files: Sequence[DataFile]) -> int:
    return sum(file.size for file in files)


def _merge(
    db: Database,
    table: Table,
    files: Sequence[DataFile],
    expired: dict[str, NDArray[np.intp]] | None = None,
    *,
    last: int = 0,
    is_whole: bool = False,
) -> list[DataFile]:
    require_whole(db.store, files)  # or the damage would get a good checksum
    first, last = min(file.first_round for file in files), max(last, *(file.last_round for file in files))
    if table.key:
        rows = db.current(table, files)
        if table.expiry and (is_whole or table.expiry.is_fixed_for_key):
            rows = _by_expiry(db, table.expiry, rows, files[0].shard, expired=False)
    elif table.retention is Retention.UNTIL_MERGED:
        rows = latest_updates(db.all(table, files))
    elif table.retention is Retention.UNTIL_REBUILT:
        rows = db.all(table, files)
    else:
        return copy_without(db.store, files, expired or {}, last)
    return db.write(table, rows, last, first_round=first, by_shard=True)


def _has_expired_keys(db: Database, table: Table, files: Sequence[DataFile]) -> bool:
    if not table.expiry:
        return False
    rows = _by_expiry(db, table.expiry, db.current(table, files), files[0].shard, expired=True)
    return bool(db.value("SELECT count(*) FROM expired", expired=rows))


def _by_expiry(db: Database, expiry: Expiry, rows: Relation, shard: int | None, *, expired: bool) -> Relation:
    """Return those of a shard's `rows` that have expired, or those that have not."""
    inputs = {table.name: db.all(table, Snapshot.of(db.store.head(), [shard or 0])) for table in expiry.reads}
    condition = expiry.condition.replace("$now", str(time.time()))
    return query(f"FROM stored WHERE coalesce({condition}, false) = {expired}", stored=rows, **inputs)


def _expired_versions(db: Database, table: Table, files: Sequence[DataFile]) -> dict[str, NDArray[np.intp]]:
    """Return the row numbers, by file, of the versions that were superseded for long enough."""
    head = db.store.head()
    until = time.time() - (db.settings.archive_days * DAY if table.retention is Retention.ARCHIVE else 0)
    # Files that have no shard are older than those that have, whose versions may have replaced theirs.
    is_one_shard = all(file.shard is not None and file.shard == files[0].shard for file in files)
    versions, coverage = db.all(table, files if is_one_shard else head), db.all(schema.COVERAGE, head)
    latest = db.materialize(_sql("latest_versions", versions=versions, coverage=coverage, until=until))
    catalog = db.current(schema.CATALOG, head if table.pinned_by else [], latest)
    needed = db.materialize(f"SELECT url_id, {table.pinned_by or 'round'} AS round FROM entries", entries=catalog)
    found = {
        file.key: db.column(_sql("expired_rows", file=db.file(file), latest=latest, needed=needed)) for file in files
    }
    return {key: np.array(rows) for key, rows in found.items() if rows}


def replace(store: Store, old: Sequence[DataFile], new: Sequence[DataFile]) -> int:
    """Commit `new` in place of `old`, and return how many files that replaced."""
    replaced = set(old)

    def change(head: Commit) -> dict[str, Any] | None:
        kept = [file for file in head.files if file not in replaced]
        overtaken = len(kept) + len(replaced) != len(head.files)  # by a round's merges, a purge or a reshard
        return None if overtaken else {"files": [*kept, *new]}

    retire(store, old)
    return len(old) if store.commit(change) else 0
