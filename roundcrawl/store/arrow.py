"""Between the registry's tables, Arrow and the engine's records."""

import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import fields
from functools import cache
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from roundcrawl.store.schema import TIME, Table

_TIME = pa.timestamp("us", "UTC")
_SCALARS = {
    "VARCHAR": pa.string(),
    "BLOB": pa.binary(),
    "BOOLEAN": pa.bool_(),
    "INTEGER": pa.int32(),
    "BIGINT": pa.int64(),
    "UBIGINT": pa.uint64(),
    "DOUBLE": pa.float64(),
    TIME: _TIME,
}
_BATCH_BYTES = 8 * 2**20  # of bodies
RecordT = TypeVar("RecordT")


def _arrow_type(name: str) -> pa.DataType:
    if name.endswith("[]"):
        return pa.list_(_arrow_type(name[:-2]))
    if nested := re.fullmatch(r"(MAP|STRUCT)\((.*)\)", name):
        parts = nested[2].split(", ")
        if nested[1] == "MAP":
            return pa.map_(*map(_arrow_type, parts))
        return pa.struct([(field, _arrow_type(kind)) for field, kind in map(str.split, parts)])
    return _SCALARS[name]


def arrow_schema(table: Table, columns: Sequence[str] | None = None) -> pa.Schema:
    """Return the schema of a table, or of some of its columns."""
    return _whole_schema(table) if columns is None else pa.schema(map(_whole_schema(table).field, columns))


@cache
def _whole_schema(table: Table) -> pa.Schema:
    return pa.schema([(column.name, _arrow_type(column.type)) for column in table.columns])


def conformed(table: Table, rows: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """Cast `rows` to `schema`, which is all or part of the table's. A column of a later format gets its default."""
    if missing := set(schema.names).difference(rows.schema.names):
        for column in table.columns:
            if column.since > 1 and column.name in missing:
                default = pa.scalar(column.default, schema.field(column.name).type)
                rows = rows.append_column(column.name, pa.repeat(default, rows.num_rows))
    return pa.RecordBatch.from_arrays(rows.select(schema.names).columns, schema=schema)  # casts only what differs


def to_arrow(table: Table, rows: Sequence[Any], **columns: Any) -> pa.Table:
    """Make a table of records or dictionaries. Each of `columns` is a value for all rows, or a function of the row."""
    dicts: list[Mapping[str, Any]] = [row if isinstance(row, dict) else vars(row) for row in rows]
    are_records = bool(rows) and not any(isinstance(row, dict) for row in rows)
    ready = _columns_of_records(table, dicts) if are_records else {}
    arrays = []
    for column, field in zip(table.columns, arrow_schema(table), strict=True):
        if field.name in columns:
            given = columns[field.name]
            values = list(map(given, rows)) if callable(given) else [given] * len(rows)
        elif field.name in ready:
            arrays.append(ready[field.name])
            continue
        elif column.since > 1:
            values = [row.get(field.name, column.default) for row in dicts]
        else:
            values = [row[field.name] for row in dicts]
        if field.type == _TIME:
            # Rounded up, so that a wait never comes back shorter.
            values = [math.ceil(value * 1e6) if isinstance(value, (int, float)) else value for value in values]
        arrays.append(pa.array(values, field.type))
    return pa.Table.from_arrays(arrays, schema=arrow_schema(table))


def _columns_of_records(table: Table, records: Sequence[Mapping[str, Any]]) -> dict[str, pa.Array]:
    """Arrow reads each record once. A pass over them for each column takes ten times as long."""
    types = {field.name: field.type for field in arrow_schema(table) if field.name in records[0]}
    given = pa.struct({name: pa.float64() if kind == _TIME else kind for name, kind in types.items()})
    return {
        name: pc.ceil(pc.multiply(values, 1e6)).cast(pa.int64()).cast(_TIME) if kind == _TIME else values
        for (name, kind), values in zip(types.items(), pa.array(records, given).flatten(), strict=True)
    }


def to_batches(table: Table, rows: Sequence[Any], **columns: Any) -> Iterator[pa.RecordBatch]:
    """As `to_arrow`, a row group at a time, so that a checkpoint's bodies are never all in memory twice."""
    start = size = 0
    for end, row in enumerate(rows, 1):
        size += len(row.get("body") or b"") if isinstance(row, dict) else 0
        if end - start == table.group_rows or size > _BATCH_BYTES or end == len(rows):
            yield from to_arrow(table, rows[start:end], **columns).to_batches()
            start, size = end, 0


def to_records(kind: Callable[..., RecordT], rows: pa.Table | pa.RecordBatch) -> list[RecordT]:
    """Make one `kind`, a dataclass, of each row. Columns that it has no field for are left out."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    columns = []
    for name in names:
        column = rows[name]
        if pa.types.is_timestamp(column.type):
            columns.append([None if value is None else value / 1e6 for value in column.cast(pa.int64()).to_pylist()])
        else:
            columns.append(column.to_pylist())
    return [kind(**dict(zip(names, values, strict=True))) for values in zip(*columns, strict=True)]
