"""A stage's DuckDB: capped in memory, and reading only the files that it is given."""

import os
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from roundcrawl.errors import StoreError
from roundcrawl.store import parquet, sql
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.schema import Table
from roundcrawl.store.store import Store

_MEGABYTES_A_THREAD = 250


class Database:
    def __init__(self, store: Store, connection: duckdb.DuckDBPyConnection) -> None:
        self.store = store
        self._connection = connection

    def all(self, table: Table, files: Sequence[DataFile]) -> str:
        return sql.all_rows(table, files, self.store.blobs.uri)

    def file(self, file: DataFile) -> str:
        """One file, with DuckDB's virtual columns such as file_row_number."""
        return f"read_parquet({sql.literal(self.store.blobs.uri(file.key))}, hive_partitioning = false)"

    def current(self, table: Table, files: Sequence[DataFile], where: str = "true") -> str:
        return sql.current_rows(table, files, self.store.blobs.uri, where)

    def run(self, query: str) -> None:
        self._connection.execute(query)

    def create_table(self, name: str, query: str) -> int:
        """Hold the rows of `query` as the table `name`, and count them."""
        return int(self.value(f"CREATE OR REPLACE TABLE {name} AS {query}"))

    def provide(self, name: str, rows: pa.Table | pa.RecordBatch | Mapping[str, Any], *, more: bool = False) -> None:
        """Hold rows that Python has made as the table `name`, or as `more` rows of it."""
        self._connection.register("provided", pa.table(rows))
        self.run(f"INSERT INTO {name} FROM provided" if more else f"CREATE OR REPLACE TABLE {name} AS FROM provided")
        self._connection.unregister("provided")

    def provide_texts(self, name: str, column: str, values: Iterable[str]) -> None:
        self.provide(name, {column: pa.array(list(values), pa.string())})

    def rows(self, query: str) -> list[tuple[Any, ...]]:
        return self._connection.execute(query).fetchall()

    def column(self, query: str) -> list[Any]:
        values: list[Any] = self.arrow(query).column(0).to_pylist()
        return values

    def value(self, query: str) -> Any:
        return self.rows(query)[0][0]

    def arrow(self, query: str) -> pa.Table:
        return self._connection.sql(query).to_arrow_table()

    def batches(self, query: str, rows: int) -> Iterator[pa.RecordBatch]:
        """Streamed on a cursor of its own, so that other queries may run meanwhile."""
        with self._connection.cursor() as cursor:
            yield from cursor.sql(query).to_arrow_reader(rows)

    def write(
        self, table: Table, query: str, round_: int, *, first_round: int | None = None, by_shard: bool = False
    ) -> list[DataFile]:
        rows = self.batches(query, table.group_rows)
        return parquet.write(self.store, table, rows, round_, first_round=first_round, by_shard=by_shard)


@contextmanager
def database(store: Store, spill_in: Path | None = None) -> Iterator[Database]:
    megabytes = store.settings.memory_megabytes
    config: dict[str, Any] = {
        "memory_limit": f"{megabytes}MiB",
        "temp_directory": str((spill_in or store.blobs.scratch()) / f"spill-{uuid.uuid4().hex}"),
        "threads": max(1, min(os.cpu_count() or 1, megabytes // _MEGABYTES_A_THREAD)),
        "preserve_insertion_order": False,
        "checkpoint_threshold": "1TB",  # or DuckDB tidies up tables that are about to be thrown away
        "autoinstall_known_extensions": False,
    }
    try:
        with duckdb.connect(config=config) as connection:
            connection.execute("SET GLOBAL parquet_metadata_cache = true")
            store.blobs.attach(connection)
            yield Database(store, connection)
    except duckdb.OutOfMemoryException as error:
        raise StoreError(f"raise memory_megabytes, or free some disk: {sql.cause(error)}") from error
    except (duckdb.Error, OSError) as error:
        if isinstance(error, duckdb.BinderException | duckdb.CatalogException | duckdb.ParserException):
            raise  # a fault of ours
        raise StoreError(f"cannot use {store.blobs.location}: {sql.cause(error)}") from error
