"""A stage's DuckDB, which reads only the files and relations that it is given."""

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from roundcrawl.errors import StoreError
from roundcrawl.store import instances, parquet, sql
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.schema import Table
from roundcrawl.store.sql import Relation, query
from roundcrawl.store.store import Store
from roundcrawl.store.suffixes import sharding_of
from roundcrawl.web.suffixes import SuffixList
from roundcrawl.web.urls import url_id


@dataclass(frozen=True)
class Held(Relation):
    """Rows that have been computed once, and last as long as their Database."""

    name: str = ""
    count: int = 0


class Database:
    """A method that gives results takes a relation, or else what `query` takes."""

    def __init__(self, store: Store, connection: duckdb.DuckDBPyConnection) -> None:
        self.store = store
        self.settings = store.settings
        self._connection = connection
        self._names = (f"work.held_{number}" for number in itertools.count())

    @cached_property
    def suffixes(self) -> SuffixList:
        return sharding_of(self.store, self.store.head()).suffixes

    def all(self, table: Table, files: Sequence[DataFile]) -> Relation:
        return sql.all_rows(table, files, self.store.blobs.uri)

    def file(self, file: DataFile) -> Relation:
        """One file as it was written, with the column file_row_number."""
        path = sql.literal(self.store.blobs.uri(file.key))
        return Relation(f"SELECT *, file_row_number FROM read_parquet({path}, hive_partitioning = false)")

    def current(
        self, table: Table, files: Sequence[DataFile], only: Relation | None = None, by: str | None = None
    ) -> Relation:
        """The latest row of each key, or of those that `only` has in the column `by`, which is fixed for a key."""
        if only is None:
            return sql.current_rows(table, files, self.store.blobs.uri)
        column = by or table.key
        rows = sql.current_rows(table, files, self.store.blobs.uri, f"{column} IN (SELECT {column} FROM wanted)")
        return query(rows.text, wanted=only)

    def hold(self, rows: Relation | str, /, **arguments: Any) -> Held:
        name, rows = next(self._names), _relation(rows, arguments)
        count = self.value(Relation(f"CREATE TABLE {name} AS {rows.text}", rows.parameters))
        return Held(f"FROM {name}", name=name, count=count)

    def load(self, rows: pa.Table | pa.RecordBatch | Mapping[str, Any]) -> Held:
        self._connection.register("loaded", pa.table(rows))
        try:
            return self.hold("FROM loaded")
        finally:
            self._connection.unregister("loaded")

    def texts(self, column: str, values: Iterable[str]) -> Held:
        return self.load({column: pa.array(list(values), pa.string())})

    def url_ids(self, urls: Iterable[str]) -> Held:
        return self.load({"url_id": pa.array(map(url_id, urls), pa.uint64())})

    def upsert(self, into: Held, rows: Held, key: str) -> None:
        """Move `rows` into another table, in place of those with the same key. Its `count` does not follow."""
        self.rows(f"DELETE FROM {into.name} old USING {rows.name} new WHERE old.{key} = new.{key}")
        self.rows(f"INSERT INTO {into.name} BY NAME FROM {rows.name}")
        self.release(rows)

    def release(self, *tables: Held) -> None:
        """Give back the memory of large tables early."""
        for table in tables:
            self.rows(f"DROP TABLE {table.name}")

    def column_names(self, rows: Relation) -> list[str]:
        return self._connection.sql(rows.text, params=rows.parameters).columns

    def rows(self, rows: Relation | str, /, **arguments: Any) -> list[tuple[Any, ...]]:
        rows = _relation(rows, arguments)
        return self._connection.execute(rows.text, rows.parameters).fetchall()

    def column(self, rows: Relation | str, /, **arguments: Any) -> list[Any]:
        values: list[Any] = self.arrow(rows, **arguments).column(0).to_pylist()
        return values

    def value(self, rows: Relation | str, /, **arguments: Any) -> Any:
        return self.rows(rows, **arguments)[0][0]

    def counts(self, rows: Relation, shards: Iterable[int], /, **aggregates: str) -> dict[int, dict[str, int]]:
        """For each shard, the value of each of `aggregates` over its rows, or else 0."""
        found = self.rows(f"SELECT shard, [{', '.join(aggregates.values())}] FROM given GROUP BY shard", given=rows)
        counts = {shard: dict(zip(aggregates, values, strict=True)) for shard, values in found}
        return {shard: counts.get(shard, dict.fromkeys(aggregates, 0)) for shard in shards}

    def arrow(self, rows: Relation | str, /, **arguments: Any) -> pa.Table:
        rows = _relation(rows, arguments)
        return self._connection.sql(rows.text, params=rows.parameters).to_arrow_table()

    def batches(self, rows: Relation, size: int) -> Iterator[pa.RecordBatch]:
        """Streamed on a cursor of its own, so that other queries may run meanwhile."""
        with self._connection.cursor() as cursor:
            yield from cursor.sql(rows.text, params=rows.parameters).to_arrow_reader(size)

    def write(
        self, table: Table, rows: Relation, round_: int, *, first_round: int | None = None, by_shard: bool = False
    ) -> list[DataFile]:
        batches = self.batches(rows, table.group_rows)
        return parquet.write(self.store, table, batches, round_, first_round=first_round, by_shard=by_shard)


def _relation(rows: Relation | str, arguments: Mapping[str, Any]) -> Relation:
    return query(rows, **arguments) if isinstance(rows, str) else rows


@contextmanager
def database(store: Store, spill_in: Path | None = None) -> Iterator[Database]:
    try:
        with instances.borrowed(store.settings.memory_megabytes, spill_in or store.blobs.scratch()) as connection:
            store.blobs.attach(connection)
            yield Database(store, connection)
    except duckdb.OutOfMemoryException as error:
        raise StoreError(f"raise memory_megabytes, or free some disk: {sql.cause(error)}") from error
    except (duckdb.Error, OSError) as error:
        if isinstance(error, duckdb.BinderException | duckdb.CatalogException | duckdb.ParserException):
            raise  # a fault of ours
        raise StoreError(f"cannot use {store.blobs.location}: {sql.cause(error)}") from error
