"""Merges what has changed in the store since the table's position.

Only a row that differs is written, so a merge can be repeated without a trace. The position moves with the last
commit of an update, and an update that was killed before that is simply done again. Each update first records where
it is going, so that the rows of a killed one are not taken for good if a restore has since undone their round.
"""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, pairwise
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import CommitProperties, DeltaTable, Transaction, WriterProperties, write_deltalake
from duckdb import DuckDBPyConnection

from roundcrawl.query.connection import first_row, querying
from roundcrawl.query.exports.delta import TableUpdate, batching
from roundcrawl.query.exports.delta.purging import erase_text
from roundcrawl.query.exports.delta.table import FINISHED, STARTED, commit_marks, locked_table, reporting_failures
from roundcrawl.query.feed.positions import BEGINNING, Position, is_in_history, read_position
from roundcrawl.store.sql import queries_beside
from roundcrawl.store.store import Store

_sql = queries_beside(__file__)
# last_checked_at moves with every visit, and would make a change of each.
_COLUMNS = "SELECT * EXCLUDE (last_checked_at) FROM documents LIMIT 0"
_TOUCHED = """SELECT count(*) AS entries, min(page_round) FILTER (standing = 'kept') AS first_page_round
    FROM internal.catalog WHERE round > ?"""
_LAST_PURGE = "SELECT epoch_us(max(created_at)) AS mark FROM controls WHERE action = 'purge' AND round > ?"
_EMPTIED = "roundcrawl-emptied"  # in the log of a table whose older versions hold rounds that the store has lost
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
        latest = read_position(connection)
        if not all(is_in_history(connection, bookmark.read(table)) for bookmark in (FINISHED, STARTED)):
            _empty(table)
        after, counts = FINISHED.read(table).round, Counter[str]()
        purged, touched = _purged(connection, table, after), first_row(connection, _TOUCHED, after)
        if purged["mark"] is not None or touched["entries"]:
            commit_marks(table, STARTED.at(latest))
            if purged["mark"] is not None:
                erase_text(table, purged["hosts"] or (), purged["mark"])
            columns = [field.name for field in table.schema().fields if field.name in schema.names]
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
        return TableUpdate(table.version(), latest.round, counts["upserts"], counts["deletes"])


def _empty(table: DeltaTable) -> None:
    """Start over, for a store that has been restored from a backup. The rows and the bookmarks go in one commit."""
    marks = [*FINISHED.at(BEGINNING), *STARTED.at(BEGINNING), Transaction(_EMPTIED, 1)]
    table.delete(commit_properties=CommitProperties(app_transactions=marks))
    commit_marks(table, marks)  # if there was no row to delete


def _purged(connection: DuckDBPyConnection, table: DeltaTable, after: int) -> dict[str, Any]:
    """The `hosts` to erase, and a `mark` if the older versions have to go. Those may hold hosts that the store lost."""
    purged = first_row(connection, _sql("purged", after=after))
    if not purged["hosts"] and table.transaction_version(_EMPTIED):
        return purged | first_row(connection, _LAST_PURGE, after)
    return purged


def _apply(table: DeltaTable, changed: Iterable[pa.RecordBatch], position: Position) -> Counter[str]:
    files = pa.table(table.get_add_actions(flatten=True)).to_pylist()
    counts = Counter[str]()
    for rows, following in pairwise(chain(batching.batches(changed, batching.merge_cuts(files)), [None])):
        commit = CommitProperties(app_transactions=FINISHED.at(position)) if following is None else None
        counts.update((_merge if files else _append)(table, rows, commit))
    commit_marks(table, FINISHED.at(position))  # if the last merge found nothing to write
    return counts


def _append(table: DeltaTable, rows: pa.Table, commit: CommitProperties | None) -> dict[str, int]:
    rows = rows.filter(pc.invert(rows["is_gone"])).drop_columns("is_gone")
    # To merge the schemas lets the table have columns of its users, which the rows lack.
    write_deltalake(
        table, rows, mode="append", schema_mode="merge", writer_properties=_WRITER, commit_properties=commit
    )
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
    table.vacuum(dry_run=False, full=True)  # only a full one finds the change data, and what a killed update left
