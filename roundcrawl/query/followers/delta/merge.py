"""Merges changed documents into the table. Only a row that differs is written, so a repeated merge leaves no trace."""

from collections import Counter
from itertools import chain, pairwise

import pyarrow as pa
import pyarrow.compute as pc
from deltalake import CommitProperties, DeltaTable, WriterProperties, write_deltalake
from duckdb import DuckDBPyConnection

from roundcrawl.query.connection import first_row
from roundcrawl.query.followers.delta import batches
from roundcrawl.store.sql import queries_beside

_sql = queries_beside(__file__)
_FIRST_PAGE = "SELECT min(page_round) AS first_page_round FROM internal.catalog WHERE round > ? AND standing = 'kept'"
_SPILL_BYTES = 512 * 2**20
_SMALL_BYTES, _MOST_SMALL_FILES = 2**20, 64
_WRITER = WriterProperties(compression="ZSTD", compression_level=1)


def merge_changes(
    table: DeltaTable, connection: DuckDBPyConnection, after: int, columns: list[str], last_commit: CommitProperties
) -> Counter[str]:
    """Write the documents that changed after a round, in one commit for each range of URLs."""
    first_page = first_row(connection, _FIRST_PAGE, after)
    changed = _sql("changed", after=after, columns=columns, part_words=batches.PART_WORDS, **first_page)
    unsorted = connection.sql(changed.text, params=changed.parameters).to_arrow_reader(batches.ROWS_AT_ONCE)
    files = pa.table(table.get_add_actions(flatten=True)).to_pylist()
    ranges = batches.split_at(batches.in_url_order(unsorted), batches.merge_cuts(files))
    counts = Counter[str]()
    for rows, following in pairwise(chain(ranges, [None])):
        counts.update((_merge if files else _append)(table, rows, last_commit if following is None else None))
    return counts


def _append(table: DeltaTable, rows: pa.Table, commit: CommitProperties | None) -> dict[str, int]:
    rows = rows.filter(pc.invert(rows["is_gone"])).drop_columns("is_gone")
    # The schemas are merged, since users may have added columns that the rows lack.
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


def tidy_files(table: DeltaTable) -> None:
    """Join the small files that rounds leave, and delete the files that have passed the table's retention."""
    sizes = pa.table(table.get_add_actions())["size_bytes"].to_pylist()
    if sum(size < _SMALL_BYTES for size in sizes) > _MOST_SMALL_FILES:
        table.optimize.compact(target_size=4 * _SMALL_BYTES, max_concurrent_tasks=1, writer_properties=_WRITER)
    table.vacuum(dry_run=False, full=True)  # only a full one finds the change data, and what a killed update left
