"""Rewinds a round that an older release left open. What it fetched is kept, and the engine derives the rest again."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Output, Stage
from roundcrawl.store.owners import owners_of
from roundcrawl.store.rounds import ALL_LINKS, MATCHED, OpenRound
from roundcrawl.store.schema import FETCHES, TABLES, Table
from roundcrawl.store.sql import query, union
from roundcrawl.store.store import round_folder
from roundcrawl.upgrade.renders import without_renders

# What follows the fetch, last first, as the beginnings of keys in the round's folder. Format 1 had `catalog.json`.
_DERIVED = (Stage.DOCUMENTS, Stage.DEDUP, "catalog", MATCHED, ALL_LINKS, Stage.LINKS, "rendered")
_BY_OLD_SHARDS = (Stage.FETCH, "address_askers", Stage.FRONTIER)
_MOVED = "moved_checkpoints"


def discard_derived_stages(round_: OpenRound) -> None:
    """Delete the manifests of the stages that follow the fetch."""
    _delete_manifests(round_, _DERIVED)


def has_begun_to_move(round_: OpenRound) -> bool:
    """Whether an earlier attempt at `move_checkpoints` may have been interrupted."""
    return round_.shared(_MOVED) is not None


def move_checkpoints(db: Database, round_: OpenRound) -> None:
    """Start the round over, with all that it has fetched as the first checkpoint of the shards that now own it.

    The moved rows are recorded in one manifest before any old one is deleted, so a crash in between loses nothing.
    """
    moved = round_.shared(_MOVED) or round_.share(_MOVED, _fetched_by_owner(db, round_))
    _delete_manifests(round_, (*_DERIVED, *_BY_OLD_SHARDS))
    for shard in round_.shards:
        own = {"files": [file for file in moved.files if file.shard == shard], "counts": {} if shard else moved.counts}
        round_.add_checkpoint(shard, 0, moved.model_copy(update=own))


def _delete_manifests(round_: OpenRound, names: Iterable[str]) -> None:
    """Delete one at a time and last first, so that a crash leaves the round as it once stood."""
    store, folder = round_.store, round_folder(round_.number)
    keys = sorted((blob.key for blob in store.blobs.list(folder)), reverse=True)
    for key in (key for name in names for key in keys if key.startswith(folder + name)):
        store.check_leases()
        store.blobs.delete([key])


def _fetched_by_owner(db: Database, round_: OpenRound) -> Output:
    outputs = round_.saved_batches()
    by_table: dict[str, list[DataFile]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for output in outputs:
        counts.update(output.counts)
        for file in output.files:
            by_table[file.table].append(file)
    files = by_table.pop(FETCHES.name, [])  # the log of requests may lie in any shard
    for name, old in by_table.items():
        files += _write_by_owner(db, round_, TABLES[name], old)
    finished_at = max((output.finished_at for output in outputs), default=round_.plan.opened_at)
    return Output(files=files, counts=counts, started_at=round_.plan.opened_at, finished_at=finished_at, is_final=False)


def _write_by_owner(db: Database, round_: OpenRound, table: Table, files: Sequence[DataFile]) -> list[DataFile]:
    """Of the rows for one key or URL, those of the last file are kept."""
    parts = (query(f"SELECT *, {n} AS position FROM part", part=db.all(table, [file])) for n, file in enumerate(files))
    rows = db.materialize(without_renders(db, round_.head, table, union(*parts)))
    moved = f"""SELECT stored.* EXCLUDE (position) REPLACE (owner AS shard) FROM stored JOIN owners USING (host)
        QUALIFY rank() OVER (PARTITION BY stored.{table.key or "url_id"} ORDER BY position DESC) = 1"""
    owners = owners_of(db, rows, round_.sharding)
    return db.write(table, query(moved, stored=rows, owners=owners), round_.number, by_shard=True)
