"""Takes a purged host's text out of the table's files, past and present."""

import json
import time
import uuid
from collections.abc import Collection
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable
from deltalake.fs import DeltaStorageHandler
from deltalake.transaction import AddAction, RemoveAction
from pyarrow.fs import FileSystem, PyFileSystem

_KEYS = ("doc_id", "url", "host")
_ROWS_AT_ONCE = 1_000


def erase_text(table: DeltaTable, storage_options: dict[str, str] | None, hosts: Collection[str]) -> None:
    """Empty the rows of `hosts` except for their keys, and delete all older files. The next merge deletes the rows.

    A plain delete would copy the text into the change data feed, and to vacuum that copy would hide the delete from
    those who follow the feed. So the rows are first emptied by a commit that the feed passes over.
    """
    files = PyFileSystem(DeltaStorageHandler(table.table_uri, storage_options))
    purged, now = pa.array(list(hosts), pa.string()), time.time_ns() // 10**6
    actions: list[AddAction | RemoveAction] = []
    for old in pa.table(table.get_add_actions(flatten=True)).to_pylist():
        if old.get("min.host") and not any(old["min.host"] <= host <= (old["max.host"] or host) for host in hosts):
            continue
        path = f"part-{uuid.uuid4()}.zstd.parquet"
        _copy_without_text(files, unquote(old["path"]), path, purged, pa.schema(table.schema().to_arrow()))
        stats = {"numRecords": old["num_records"]} | {
            f"{end}Values": {name: old.get(f"{end}.{name}") for name in ("url", "host")} for end in ("min", "max")
        }
        actions.append(RemoveAction(old["path"], False, now, old["size_bytes"], {}))
        actions.append(AddAction(path, files.get_file_info(path).size, {}, now, False, json.dumps(stats)))
    if actions:
        table.create_write_transaction(actions, "append", table.schema())
        table.update_incremental()
    table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False, full=True)


def _copy_without_text(files: FileSystem, old: str, new: str, hosts: pa.Array, table_schema: pa.Schema) -> None:
    """The columns that users have added are emptied too. A file that is older than such a column does not have it."""
    with pq.ParquetFile(old, filesystem=files) as source:
        schema = pa.schema(field for field in table_schema if field.name in source.schema_arrow.names)
        with pq.ParquetWriter(new, schema, filesystem=files, compression="zstd") as copy:
            for batch in source.iter_batches(_ROWS_AT_ONCE, columns=schema.names):
                rows = batch.cast(schema)  # a merge leaves string views, which Arrow cannot filter
                is_purged = pc.is_in(rows["host"], hosts)
                keys = rows.select(_KEYS).filter(is_purged).to_pylist()
                copy.write_batch(rows.filter(pc.invert(is_purged)))
                copy.write_batch(pa.RecordBatch.from_pylist(keys, schema))
