"""Queries as values, and the queries that read a table from a list of its files. Nothing here runs one."""

import itertools
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from roundcrawl.store.manifests import FORMAT, DataFile, files_of
from roundcrawl.store.schema import Column, Table

Uri = Callable[[str], str]
_OPENING = re.compile(r"(?:\s*--.*\n)*\s*(WITH\s)?")
_serial = itertools.count()
_UPDATED = Path(__file__).with_name("updated_urls.sql").read_text()
_LATEST_UPDATES = Path(__file__).with_name("latest_updates.sql").read_text()


@dataclass(frozen=True)
class Relation:
    """A query with the values of its parameters."""

    text: str
    parameters: Mapping[str, Any] = field(default_factory=dict)


def query(text: str, /, **arguments: Any) -> Relation:
    """Compose a query.

    `text` reads each argument that is a Relation as a table of that name, and any other as `$name`.
    """
    inputs: list[str] = []
    parameters: dict[str, Any] = {}
    for name, value in arguments.items():
        if isinstance(value, Relation):
            inputs.append(f"{name} AS NOT MATERIALIZED ({value.text}\n)")
            parameters |= value.parameters
        else:
            own = f"{name}_{next(_serial)}"  # an input may have a parameter of the same name
            text, uses = re.subn(rf"\${name}\b", f"${own}", text)
            if not uses:
                raise TypeError(f"the query has no parameter ${name}")
            parameters[own] = list(value) if isinstance(value, set | frozenset | tuple | range) else value
    if inputs and (opening := _OPENING.match(text)):
        text = f"WITH {', '.join(inputs)}{',' if opening[1] else ''}\n{text[opening.end() :]}"
    return Relation(text, parameters)


def queries_beside(module_file: str) -> Callable[..., Relation]:
    """Return a function like `query` that takes the name of a file in the folder `sql` beside the module."""
    read = cache(lambda name: (Path(module_file).parent / "sql" / f"{name}.sql").read_text())
    return lambda name, /, **arguments: query(read(name), **arguments)


def union(*relations: Relation) -> Relation:
    """The rows of them all, with columns matched by name."""
    inputs = {f"part_{number}": relation for number, relation in enumerate(relations)}
    return query(" UNION ALL BY NAME ".join(f"FROM {name}" for name in inputs), **inputs)


def literal(value: str | float | None) -> str:
    """Write a value as SQL."""
    if isinstance(value, str):
        return "'" + value.replace("'", "''") + "'"
    return "NULL" if value is None else str(value)


def cause(error: Exception) -> str:
    """DuckDB's message in one line. A failure of the S3 reader comes wrapped in a traceback."""
    ours = re.search(r"StoreError: (.*)", str(error))
    return ours[1] if ours else " ".join(str(error).partition("\n\nLINE ")[0].split())


def all_rows(table: Table, files: Sequence[DataFile], uri: Uri) -> Relation:
    """Every row of `files` as it was written, without updates. It has no parameters, so it can be a view."""
    files = _without_updates(table, files)
    if not files:
        return Relation(f"SELECT {', '.join(map(_absent, table.columns))} WHERE false")
    scans = []
    for version in sorted({file.format for file in files}):
        own = [file for file in files if file.format == version]
        paths = ", ".join(literal(uri(file.key)) for file in own)
        columns = "*" if version == FORMAT else ", ".join(_upgraded(column, version) for column in table.columns)
        # DuckDB would guess the count from one file, which may be a small delta, and hold the wrong side of a join.
        options = f"hive_partitioning = false, explicit_cardinality = {sum(file.rows for file in own)}"
        scans.append(f"SELECT {columns} FROM read_parquet([{paths}], {options})")
    return Relation(" UNION ALL ".join(scans))


def current_rows(table: Table, files: Sequence[DataFile], uri: Uri, where: str = "true") -> Relation:
    """The latest row of each key, with its updates. `where` may test only what never changes for a key."""
    return updated(table, _latest_rows(table, _without_updates(table, files), uri, where), files, uri, where)


def updated(table: Table, rows: Relation, files: Sequence[DataFile], uri: Uri, where: str = "true") -> Relation:
    """`rows` of the table, with those updates among `files` that are newer."""
    if not table.updates or not (updates := files_of(table.updates, files)):
        return rows
    latest = latest_updates(query(f"FROM stored WHERE {where}", stored=all_rows(table.updates, updates, uri)))
    return query(_UPDATED, whole_rows=rows, updates=latest)


def latest_updates(updates: Relation) -> Relation:
    """Combine the rows of `link_updates` into one for each URL."""
    return query(_LATEST_UPDATES, all_updates=updates)


def _without_updates(table: Table, files: Sequence[DataFile]) -> Sequence[DataFile]:
    return [file for file in files if file.table != table.updates.name] if table.updates else files


def _latest_rows(table: Table, files: Sequence[DataFile], uri: Uri, where: str) -> Relation:
    """The oldest layer holds most rows and supersedes none, so only the keys of the others are held in memory."""
    oldest: dict[int | None, int] = {}
    for file in files:
        oldest[file.shard] = min(file.last_round, oldest.get(file.shard, file.last_round))
    newer = [file for file in files if file.last_round > oldest[file.shard]]
    rows = f"FROM ({all_rows(table, files, uri).text}) WHERE {where}"
    if not newer:
        return Relation(rows)
    key, newer_rows = table.key, all_rows(table, newer, uri)
    latest = f"SELECT {key} AS id, max(round) AS round FROM ({newer_rows.text}) WHERE {where} GROUP BY 1"
    return Relation(f"FROM ({rows}) r ANTI JOIN ({latest}) n ON r.{key} = n.id AND r.round < n.round")


def _absent(column: Column) -> str:
    return f'({literal(column.default)})::{column.type} AS "{column.name}"'


def _upgraded(column: Column, version: int) -> str:
    """The column as it is now, from a file of an older format. A struct may have gained fields."""
    if column.since > version:
        return _absent(column)
    return f'"{column.name}"::{column.type} AS "{column.name}"' if "STRUCT" in column.type else f'"{column.name}"'
