"""A stage's DuckDB, which reads only the files and relations that it is given."""

import itertools
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb
import pyarrow as pa

from roundcrawl.errors import StoreError
from roundcrawl.store import instances, parquet, sql
from roundcrawl.store.arrow import RecordT, arrow_schema, to_records
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.schema import Table
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, query
from roundcrawl.store.store import Store
from roundcrawl.store.suffixes import sharding_of
from roundcrawl.web.suffixes import SuffixList
from roundcrawl.web.urls import host_of, url_id

_LEAST_GROUPS = 8
_MOST_HOSTS_NAMED = 10_000  # for a shard


@dataclass(frozen=True)
class TempTable(Relation):
    """Rows that have been computed once, and last as long as their Database."""

    name: str = ""
    count: int = 0


class Database:
    """Runs a stage's queries. A method that gives results takes a relation, or else what `query` takes."""

    def __init__(self, store: Store, connection: duckdb.DuckDBPyConnection) -> None:
        self.store = store
        self.settings = store.settings
        self._connection = connection
        self._names = (f"work.temp_{number}" for number in itertools.count())

    @cached_property
    def suffixes(self) -> SuffixList:
        """The store's own public suffix list."""
        return sharding_of(self.store, self.store.head()).suffixes

    def all(self, table: Table, source: Source) -> Relation:
        """Return every row of a table as it was written, superseded ones included."""
        return sql.all_rows(table, Snapshot.of(source).files(table), self.store.blobs.uri)

    def file(self, file: DataFile) -> Relation:
        """Return the rows of one file as they were written, with the column file_row_number."""
        path = sql.literal(self.store.blobs.uri(file.key))
        return Relation(f"SELECT *, file_row_number FROM read_parquet({path}, hive_partitioning = false)")

    def current(self, table: Table, source: Source, only: Relation | None = None, by: str | None = None) -> Relation:
        """Return the latest row of each key, or of those that `only` has in the column `by`, which is fixed for a key.

        If `only` has a column `host`, a table that is sorted by host is read only where those hosts lie.
        """
        files, uri = Snapshot.of(source).files(table), self.store.blobs.uri
        if only is None or not files:
            return sql.current_rows(table, files, uri)
        column = by or table.key
        is_wanted = f"{column} IN (SELECT {column} FROM wanted)"
        named = self._hosts_to_name(table, files, only)
        rest = [file for file in files if file.shard not in named]
        parts = [query(sql.current_rows(table, rest, uri, is_wanted).text, wanted=only)]
        for shard, hosts in named.items():
            if hosts:
                where = "host IN $hosts" if column == "host" else f"host IN $hosts AND {is_wanted}"
                own = sql.current_rows(table, [file for file in files if _may_have(file, shard, hosts)], uri, where)
                parts.append(query(own.text, wanted=only, hosts=hosts))
        return sql.union(*parts) if named else parts[0]

    def versions(self, table: Table, source: Source, wanted: Relation, columns: Sequence[str]) -> TempTable:
        """Load url_id, round and `columns` of the rows that `wanted` names by its two columns, url_id and a round.

        DuckDB itself would read the large columns of every row.
        """
        schema = arrow_schema(table, ["url_id", "round", *columns])
        batches = parquet.versions(self.store, table, source, self.arrow(wanted), columns)
        return self.load(pa.RecordBatchReader.from_batches(schema, batches))

    def _hosts_to_name(self, table: Table, files: Sequence[DataFile], only: Relation) -> dict[int | None, list[str]]:
        """For each shard with many row groups, its hosts in `only`. DuckDB skips groups for a list, but not a join."""
        sizes = Snapshot.of(files).count_by_shard(table)
        large = [shard for shard, rows in sizes.items() if rows > _LEAST_GROUPS * table.group_rows]
        if not (large and parquet.is_sorted_by_host(table) and "host" in self.column_names(only)):
            return {}
        most = _MOST_HOSTS_NAMED * len(large)
        hosts = self.column(f"SELECT DISTINCT host FROM wanted WHERE host IS NOT NULL LIMIT {most}", wanted=only)
        if len(hosts) == most or not (head := self.store.head()).is_sharded_by_its_list:
            return {}
        sharding, owned = sharding_of(self.store, head), defaultdict(list)
        for host in hosts:
            owned[sharding.shard_of(host)].append(host)
        return {shard: sorted(owned[shard]) for shard in large if shard is not None}

    def materialize(self, rows: Relation | str, /, **arguments: Any) -> TempTable:
        """Run a query once, and keep its rows in a temporary table."""
        name, rows = next(self._names), _relation(rows, arguments)
        count = self.value(Relation(f"CREATE TABLE {name} AS {rows.text}", rows.parameters))
        return TempTable(f"FROM {name}", name=name, count=count)

    def load(self, rows: pa.Table | pa.RecordBatch | pa.RecordBatchReader | Mapping[str, Any]) -> TempTable:
        """Copy Arrow data, or a mapping of columns, into a temporary table."""
        self._connection.register("loaded", rows if isinstance(rows, pa.RecordBatchReader) else pa.table(rows))
        try:
            return self.materialize("FROM loaded")
        finally:
            self._connection.unregister("loaded")

    def texts(self, column: str, values: Iterable[str]) -> TempTable:
        """Load strings as a table with one column."""
        return self.load({column: pa.array(list(values), pa.string())})

    def ids(self, ids: Iterable[int]) -> TempTable:
        """Load the ids of URLs as a table with one column."""
        return self.load({"url_id": pa.array(list(ids), pa.uint64())})

    def ids_with_hosts(self, hosts: Mapping[int, str]) -> TempTable:
        """Load the ids of URLs with their hosts, by which `current` finds them."""
        return self.load({"url_id": pa.array(hosts.keys(), pa.uint64()), "host": pa.array(hosts.values(), pa.string())})

    def url_ids(self, urls: Iterable[str]) -> TempTable:
        """Load the ids and hosts of `urls`."""
        return self.ids_with_hosts({url_id(url): host_of(url) for url in urls})

    def insert(self, into: TempTable, rows: Relation) -> int:
        """Add rows to a temporary table, and return how many. The table's `count` is not updated.

        `rows` must not read that table: on one thread, DuckDB lets such a query see the rows that it has just added.
        """
        return int(self.value(Relation(f"INSERT INTO {into.name} BY NAME ({rows.text}\n)", rows.parameters)))

    def replace_rows(self, table: TempTable, rows: Relation) -> int:
        """Give a temporary table these rows for its own, which they may read, and return how many they are."""
        fresh = self.materialize("FROM old LIMIT 0", old=table)
        count = self.insert(fresh, rows)
        self.rows(f"DROP TABLE {table.name}; ALTER TABLE {fresh.name} RENAME TO {table.name.removeprefix('work.')}")
        return count

    def upsert(self, into: TempTable, rows: TempTable, key: str) -> None:
        """Move `rows` into another table, in place of those with the same key. Its `count` does not follow."""
        self.rows(f"DELETE FROM {into.name} old USING {rows.name} new WHERE old.{key} = new.{key}")
        self.rows(f"INSERT INTO {into.name} BY NAME FROM {rows.name}")
        self.release(rows)

    def release(self, *tables: TempTable) -> None:
        """Give back the memory of large tables early."""
        for table in tables:
            self.rows(f"DROP TABLE {table.name}")

    def column_names(self, rows: Relation) -> list[str]:
        return self._connection.sql(rows.text, params=rows.parameters).columns

    def rows(self, rows: Relation | str, /, **arguments: Any) -> list[tuple[Any, ...]]:
        rows = _relation(rows, arguments)
        return self._connection.execute(rows.text, rows.parameters).fetchall()

    def column(self, rows: Relation | str, /, **arguments: Any) -> list[Any]:
        """Return the values of a query's first column."""
        values: list[Any] = self.arrow(rows, **arguments).column(0).to_pylist()
        return values

    def value(self, rows: Relation | str, /, **arguments: Any) -> Any:
        """Return the first value of a query's first row."""
        return self.rows(rows, **arguments)[0][0]

    def counts(self, rows: Relation, shards: Iterable[int], /, **aggregates: str) -> dict[int, dict[str, int]]:
        """Return for each shard the value of each of `aggregates` over its rows, or 0 if it has none."""
        found = self.rows(f"SELECT shard, [{', '.join(aggregates.values())}] FROM given GROUP BY shard", given=rows)
        counts = {shard: dict(zip(aggregates, values, strict=True)) for shard, values in found}
        return {shard: counts.get(shard, dict.fromkeys(aggregates, 0)) for shard in shards}

    def arrow(self, rows: Relation | str, /, **arguments: Any) -> pa.Table:
        rows = _relation(rows, arguments)
        return self._connection.sql(rows.text, params=rows.parameters).to_arrow_table()

    def records(self, kind: Callable[..., RecordT], rows: Relation | str, /, **arguments: Any) -> list[RecordT]:
        """Return a dataclass for each row, as `to_records` does."""
        return to_records(kind, self.arrow(rows, **arguments))

    def batches(self, rows: Relation, size: int) -> Iterator[pa.RecordBatch]:
        """Stream rows on a cursor of their own, so that other queries may run meanwhile."""
        with self._connection.cursor() as cursor:
            yield from cursor.sql(rows.text, params=rows.parameters).to_arrow_reader(size)

    def write(
        self, table: Table, rows: Relation, round_: int, *, first_round: int | None = None, by_shard: bool = False
    ) -> list[DataFile]:
        """Write a query's rows as new files of a table, in the table's order, as `parquet.write` does."""
        if table.order:
            rows = query(f"FROM unsorted ORDER BY shard, {table.order}", unsorted=rows)
        batches = self.batches(rows, table.group_rows)
        return parquet.write(self.store, table, batches, round_, first_round=first_round, by_shard=by_shard)


def _may_have(file: DataFile, shard: int | None, hosts: Sequence[str]) -> bool:
    """Return whether the file may hold rows of any of the shard's sorted `hosts`."""
    if file.shard != shard or not file.hosts:
        return file.shard == shard
    return bisect_left(hosts, file.hosts[0]) < bisect_right(hosts, file.hosts[1])


def _relation(rows: Relation | str, arguments: Mapping[str, Any]) -> Relation:
    return query(rows, **arguments) if isinstance(rows, str) else rows


@contextmanager
def database(store: Store, spill_in: Path | None = None) -> Iterator[Database]:
    """Borrow a DuckDB that can read the store, and report its I/O and memory errors as a StoreError."""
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
