"""Merges what has changed in the store since the table's position.

Only a row that differs is written, so a merge can be repeated without a trace. The position moves with the last
commit of an update, and an update that was killed before that is simply done again.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import CommitProperties, DeltaTable, WriterProperties, write_deltalake
from duckdb import DuckDBPyConnection

from roundcrawl.query.connection import first_row, querying
from roundcrawl.query.exports.delta import TableUpdate, batching
from roundcrawl.query.exports.delta.purging import erase_text
from roundcrawl.query.exports.delta.table import Position, locked_table, reporting_failures
from roundcrawl.store.sql import queries_beside
from roundcrawl.store.store import Store

_sql = queries_beside(__file__)
# last_checked_at moves with every visit, and would make a change of each.
_COLUMNS = "SELECT * EXCLUDE (last_checked_at) FROM documents LIMIT 0"
_POSITION = """SELECT round, epoch_us(measured_at) AS committed_at_microseconds FROM internal.coverage
    WHERE host IS NULL AND ($1 IS NULL OR round = $1) ORDER BY round DESC LIMIT 1"""
_TOUCHED = """SELECT count(*) AS entries, min(page_round) FILTER (standing = 'kept') AS first_page_round
    FROM internal.catalog WHERE round > ?"""
_SPILL_BYTES = 512 * 2**20
_SMALL_BYTES, _MOST_SMALL_FILES = 2**20, 64
_WRITER = WriterProperties(compression="ZSTD", compression_level=1)


def update(store: Store, location: str) -> TableUpdate:
    with querying(store) as connection:
        schema = connection.sql(_COLUMNS).to_arrow_table().schema
    # In this order, so that whoever has the lock never reads an older commit than the table shows.
    with (
        locked_table(store, location, schema) as table,
        querying(store, bounded=True) as connection,
        reporting_failures(location),
    ):
        shown, latest = Position.of(table), _position(connection)
        if shown and shown != _position(connection, shown.round):  # the store has been restored from a backup
            table.delete()
            shown = None
        after, counts = shown.round if shown else -1, Counter[str]()
        purged, touched = first_row(connection, _sql("purged", after=after)), first_row(connection, _TOUCHED, after)
        if latest and (purged["hosts"] or touched["entries"]):
            if purged["hosts"]:
                erase_text(table, purged["hosts"], purged["mark"])
            columns = [field.name for field in table.schema().fields]
            changed = _sql(
                "changed",
                after=after,
                columns=columns,
                first_page_round=touched["first_page_round"],
                part_words=batching.PART_WORDS,
            )
            rows = connection.sql(changed.text, params=changed.parameters).to_arrow_reader(batching.ROWS_AT_ONCE)
            counts = _apply(table, batching.in_url_order(rows), latest)
            _tidy(table)
        return TableUpdate(table.version(), latest.round if latest else -1, counts["upserts"], counts["deletes"])


def _position(connection: DuckDBPyConnection, number: int | None = None) -> Position | None:
    row = first_row(connection, _POSITION, number)
    return Position(**row) if row else None


def _apply(table: DeltaTable, changed: Iterable[pa.RecordBatch], position: Position) -> Counter[str]:
    files = pa.table(table.get_add_actions(flatten=True)).to_pylist()
    counts = Counter[str]()
    for rows, following in pairwise(chain(batching.batches(changed, batching.merge_cuts(files)), [None])):
        commit = position.as_commit() if following is None else None
        counts.update((_merge if files else _append)(table, rows, commit))
    if Position.of(table) != position:  # the last merge found nothing to write
        table.create_write_transaction([], "append", table.schema(), commit_properties=position.as_commit())
        table.update_incremental()
    return counts


def _append(table: DeltaTable, rows: pa.Table, commit: CommitProperties | None) -> dict[str, int]:
    rows = rows.filter(pc.invert(rows["is_gone"])).drop_columns("is_gone")
    write_deltalake(table, rows, mode="append", writer_properties=_WRITER, commit_properties=commit)
    return {"upserts": rows.num_rows}


def _merge(table: DeltaTable, rows: pa.Table, commit: CommitProperties | None) -> dict[str, int]:
    values = {name: f"new.{name}" for name in rows.column_names if name != "is_gone"}
    differs = " OR ".join(f"(old.{name} IS DISTINCT FROM new.{name})" for name in values)
    merge = table.merge(
        rows,
        "old.url = new.url",
        source_alias="new",
        target_alias="old",
        writer_properties=_WRITER,
        max_spill_size=_SPILL_BYTES,
        commit_properties=commit,
    )
    merge = merge.when_matched_delete("new.is_gone").when_matched_update(values, differs)
    done = merge.when_not_matched_insert(values, "NOT new.is_gone").execute()
    upserts = done["num_target_rows_inserted"] + done["num_target_rows_updated"]
    return {"upserts": upserts, "deletes": done["num_target_rows_deleted"]}


def _tidy(table: DeltaTable) -> None:
    """Join the small files that rounds leave, and delete the files that have passed the table's retention."""
    sizes = pa.table(table.get_add_actions())["size_bytes"].to_pylist()
    if sum(size < _SMALL_BYTES for size in sizes) > _MOST_SMALL_FILES:
        table.optimize.compact(target_size=4 * _SMALL_BYTES, max_concurrent_tasks=1, writer_properties=_WRITER)
    table.vacuum(dry_run=False)
