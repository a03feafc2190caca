"""SQL that reads a table from a list of its files."""

import re
from collections.abc import Callable, Iterable, Sequence

from roundcrawl.store.manifests import DataFile
from roundcrawl.store.schema import Table

Uri = Callable[[str], str]


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def listed(values: Iterable[str]) -> str:
    return f"({', '.join(map(literal, values))})"


def cause(error: Exception) -> str:
    """DuckDB's message in one line. A failure of the S3 reader comes wrapped in a traceback."""
    ours = re.search(r"StoreError: (.*)", str(error))
    return ours[1] if ours else " ".join(str(error).partition("\n\nLINE ")[0].split())


def all_rows(table: Table, files: Sequence[DataFile], uri: Uri) -> str:
    """Every row of `files`, as a subquery."""
    if not files:
        columns = ", ".join(f'NULL::{column.type} AS "{column.name}"' for column in table.columns)
        return f"(SELECT {columns} WHERE false)"
    paths = ", ".join(literal(uri(file.key)) for file in files)
    # DuckDB would guess the count from one file, which may be a small delta, and hold the wrong side of a join.
    rows = sum(file.rows for file in files)
    return f"(FROM read_parquet([{paths}], hive_partitioning = false, explicit_cardinality = {rows}))"


def current_rows(table: Table, files: Sequence[DataFile], uri: Uri, where: str = "true") -> str:
    """The latest row of each key, as a subquery. `where` may test only what never changes for a key.

    The oldest layer holds most rows and supersedes none, so only the keys of the others are held in memory.
    """
    oldest: dict[int | None, int] = {}
    for file in files:
        oldest[file.shard] = min(file.last_round, oldest.get(file.shard, file.last_round))
    newer = [file for file in files if file.last_round > oldest[file.shard]]
    rows = f"(FROM {all_rows(table, files, uri)} WHERE {where})"
    if not newer:
        return rows
    key = table.key
    latest = f"SELECT {key} AS id, max(round) AS round FROM {all_rows(table, newer, uri)} WHERE {where} GROUP BY 1"
    return f"(FROM {rows} r ANTI JOIN ({latest}) n ON r.{key} = n.id AND r.round < n.round)"
