"""Rewrites committed files: for a purge, for a reshard, and to merge them without their expired rows."""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from roundcrawl.policy.sharding import ShardMap
from roundcrawl.store import parquet, schema
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, files_of
from roundcrawl.store.owners import owners_of
from roundcrawl.store.sql import query
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.integrity import require_whole


def copy_without(
    store: Store,
    files: Sequence[DataFile],
    dropped: Mapping[str, NDArray[np.intp]],
    round_: int,
    columns: Collection[str] = (),
) -> list[DataFile]:
    """Copy files of one table into new ones, without the rows whose numbers `dropped` has for each file's key.

    With `columns`, the rows stay, and only those columns of them are emptied.
    """
    table = schema.TABLES[files[0].table]

    def remaining(file: DataFile) -> Iterator[pa.RecordBatch]:
        is_dropped = np.zeros(file.rows, bool)
        is_dropped[dropped.get(file.key, [])] = True
        for batch in parquet.batches(store, table, [file]):
            mask, is_dropped = np.split(is_dropped, [batch.num_rows])
            for name in columns:
                emptied = pc.if_else(mask, pa.scalar(None, batch[name].type), batch[name])
                batch = batch.set_column(table.names.index(name), name, emptied)
            yield batch if columns or not mask.any() else batch.filter(~mask)

    oldest_first = sorted(files, key=lambda file: file.first_round)
    rows = (batch for file in oldest_first for batch in remaining(file))
    written = parquet.write(store, table, rows, round_, first_round=oldest_first[0].first_round)
    shard = files[0].shard if len(parquet.by_shard(files)) == 1 else None
    return [file.model_copy(update={"shard": shard}) for file in written]


def without_hosts(store: Store, files: Sequence[DataFile], hosts: Collection[str], round_: int) -> list[DataFile]:
    """Return `files`, with all that the tables declare as `page_text` taken out for `hosts`."""
    return _without_text(store, files, hosts, round_, "host", pa.array(list(hosts), pa.string()))


def without_pages(store: Store, files: Sequence[DataFile], hosts: Mapping[int, str], round_: int) -> list[DataFile]:
    """Return `files` without some pages' rows in the tables that are wholly text. `hosts` has the host of each id."""
    return _without_text(store, files, set(hosts.values()), round_, "url_id", pa.array(list(hosts), pa.uint64()))


def _without_text(
    store: Store, files: Sequence[DataFile], hosts: Collection[str], round_: int, column: str, values: pa.Array
) -> list[DataFile]:
    """Take the text out of the rows that have one of `values` in `column`. They all belong to `hosts`."""

    def cleaned(file: DataFile) -> list[DataFile]:
        table = schema.TABLES[file.table]
        may_have_host = not file.hosts or any(file.hosts[0] <= host <= file.hosts[1] for host in hosts)
        has_text = table.page_text if column == "host" else table.page_text is True
        if not (has_text and may_have_host and column in table.names):
            return [file]
        rows = np.flatnonzero(pc.is_in(parquet.read(store, table, [file], [column])[column], values).to_numpy())
        if not len(rows):
            return [file]
        # The copy keeps the file's rounds, by which newer rows are told from older ones.
        written = copy_without(store, [file], {file.key: rows}, round_, table.text_columns)
        return [each.model_copy(update={"last_round": file.last_round}) for each in written]

    return [each for file in files for each in cleaned(file)]


def resharded(db: Database, files: Sequence[DataFile], sharding: ShardMap, round_: int) -> list[DataFile]:
    """Return `files`, with the state of each host in the files of its new shard.

    The derived tables are left out, for the next round to make again.
    """
    result = [file.model_copy(update={"shard": None}) for file in files if not schema.TABLES[file.table].sharded]
    for table in schema.TABLES.values():
        if table.sharded and table.key and not table.is_derived and (old := files_of(table, files)):
            require_whole(db.store, old)
            rows = db.current(table, old)
            replaced = "owner AS shard, o.domain AS domain" if table is schema.SEEDS else "owner AS shard"
            moved = f"SELECT stored.* REPLACE ({replaced}) FROM stored JOIN owners o USING (host)"
            rows = query(moved, stored=rows, owners=owners_of(db, db.all(table, old), sharding))
            result += db.write(table, rows, round_, first_round=0)
    return result
