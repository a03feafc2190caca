"""The two controls that rewrite committed files. Each gives a new list of files, for the round's commit."""

from collections.abc import Collection, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from roundcrawl.policy.sharding import ShardMap
from roundcrawl.store import parquet, schema
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, files_of
from roundcrawl.store.owners import owners_of
from roundcrawl.store.schema import Table
from roundcrawl.store.sql import in_order, query, updated
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.integrity import require_whole

_HOLDS_CONTENT = (schema.RESPONSES, schema.RENDERED, schema.PAGES, schema.CHUNKS, schema.OUTLINKS)
_LAST_USED = {schema.URLS: "last_fetched_at", schema.HOSTS: "last_request_at"}


def without_hosts(store: Store, files: Sequence[DataFile], hosts: Collection[str], round_: int) -> list[DataFile]:
    """`files`, with the bodies, text and links of `hosts` taken out."""
    purged = pa.array(list(hosts), pa.string())
    result = []
    for file in files:
        table = schema.TABLES[file.table]
        if table in _HOLDS_CONTENT and _mentions(store, table, file, purged):
            batches = parquet.batches(store, table, [file])
            rest = (batch.filter(pc.invert(pc.is_in(batch["host"], purged))) for batch in batches)
            written = parquet.write(store, table, rest, round_, first_round=file.first_round)
            result += [each.model_copy(update={"shard": file.shard}) for each in written]
        elif table is schema.CATALOG and _mentions(store, table, file, purged):
            result += _without_titles(store, file, purged, round_)
        else:
            result.append(file)
    return result


def resharded(
    db: Database, files: Sequence[DataFile], sharding: ShardMap, strays: Collection[str], round_: int
) -> list[DataFile]:
    """`files`, with the state of each host in the files of its new shard. A stray may have rows in several.

    The derived tables are left out, for the next round to make again.
    """
    result = [file.model_copy(update={"shard": None}) for file in files if not schema.TABLES[file.table].sharded]
    for table in schema.TABLES.values():
        if table.sharded and table.key and not table.is_derived and (old := files_of(table, files)):
            require_whole(db.store, old)
            rows, versions = db.current(table, old), updated(table, db.all(table, old), old, db.store.blobs.uri)
            if strays:
                order = (
                    f"PARTITION BY {table.key} ORDER BY {_LAST_USED.get(table, 'round')} DESC NULLS LAST, round DESC"
                )
                text = f"""FROM stored ANTI JOIN strays USING (host) UNION ALL
                           FROM versions SEMI JOIN strays USING (host) QUALIFY row_number() OVER ({order}) = 1"""
                rows = query(text, stored=rows, versions=versions, strays=db.texts("host", strays))
            replaced = "owner AS shard, o.domain AS domain" if table is schema.SEEDS else "owner AS shard"
            moved = f"SELECT stored.* REPLACE ({replaced}) FROM stored JOIN owners o USING (host)"
            rows = query(moved, stored=rows, owners=owners_of(db, versions, sharding))
            result += db.write(table, in_order(table, rows), round_, first_round=0)
    return result


def _without_titles(store: Store, file: DataFile, hosts: pa.Array, round_: int) -> list[DataFile]:
    """The entries stay, and so do the file's rounds, by which newer rows are told from older ones."""

    def blanked(batch: pa.RecordBatch) -> pa.RecordBatch:
        titles = pc.if_else(pc.is_in(batch["host"], hosts), pa.scalar(None, batch["title"].type), batch["title"])
        return batch.set_column(batch.schema.get_field_index("title"), "title", titles)

    rows = map(blanked, parquet.batches(store, schema.CATALOG, [file]))
    written = parquet.write(store, schema.CATALOG, rows, round_, first_round=file.first_round)
    return [each.model_copy(update={"last_round": file.last_round}) for each in written]


def _mentions(store: Store, table: Table, file: DataFile, hosts: pa.Array) -> bool:
    return bool(pc.any(pc.is_in(parquet.read(store, table, [file], ["host"])["host"], hosts)).as_py())
