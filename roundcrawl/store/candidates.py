"""Rows that a source offers for publication, and the one pass that publishes the winner for each URL.

A batch and a new parse each write candidates. A step that finds fault with one records a rejection, and
leaves the files alone. The stage that commits a table publishes it, and writes a file anew only if its rows change.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol

import pyarrow as pa

from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import REJECTIONS, Table
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, query


class Version(NamedTuple):
    """Names the rows that one visit to a URL has given."""

    url_id: int
    fetched_at: datetime
    shard: int


class RowEditor(Protocol):
    """Changes the rows of some URLs as they are published."""

    ids: frozenset[int]

    def edit(self, rows: pa.RecordBatch) -> Iterable[pa.RecordBatch]:
        """Return all of `rows`, with those of `ids` changed."""


def write_rows(round_: OpenRound, table: Table, rows: Sequence[Any], **columns: Any) -> list[DataFile]:
    """Write records or dictionaries for the open round, each in the shard of its host. See `to_arrow` for `columns`."""

    def shard_of(row: Any) -> int:
        return round_.shard_of(row["host"] if isinstance(row, dict) else row.host)

    arrow = to_arrow(table, rows, shard=shard_of, round=round_.number, **columns)
    return parquet.write(round_.store, table, arrow, round_.number, by_shard=True)


class Candidates:
    """The files of one source, and the versions in them that have been rejected."""

    def __init__(self, round_: OpenRound, source: Source) -> None:
        """The rejections that an earlier stage has recorded in `source` hold."""
        self.tables = Snapshot.of(source)
        self._round = round_
        self._rejected: dict[str, set[Version]] = defaultdict(set)
        for row in parquet.read(round_.store, REJECTIONS, source).to_pylist():
            self._rejected[row["of_table"]].add(Version(*(row[name] for name in Version._fields)))

    def versions(self, table: Table, ids: Collection[int]) -> set[Version]:
        """Return the versions of the URLs `ids` that still stand."""
        return self._versions_in(table, self.tables, ids) - self._rejected[table.name]

    def reject(self, table: Table, ids: Collection[int]) -> None:
        """Keep all that the source has of these URLs out of a table."""
        self._rejected[table.name] |= self.versions(table, ids)

    def reject_as_in(self, table: Table, other: Table) -> None:
        """Keep the versions out of a table that are kept out of another."""
        self._rejected[table.name] |= self._rejected[other.name]

    def keep_latest(self, table: Table, ids: Collection[int], until: Mapping[int, datetime] | None = None) -> None:
        """Reject all versions of these URLs but the latest, or the latest as of a URL's time in `until`."""
        versions, until = self.versions(table, ids), until or {}
        in_time = (each for each in versions if each.fetched_at <= until.get(each.url_id, each.fetched_at))
        latest = {each.url_id: each for each in sorted(in_time)}
        self._rejected[table.name] |= versions - set(latest.values())

    def rows(self, db: Database, table: Table) -> Relation:
        """Return the rows that still stand."""
        offered = db.all(table, self.tables)
        if not self._rejected[table.name]:
            return offered
        standing = "FROM offered ANTI JOIN rejected USING (url_id, fetched_at)"
        return query(standing, offered=offered, rejected=db.load(self._rejections([table.name])))

    def record_rejections(self, *tables: Table) -> list[DataFile]:
        """Write down the rejections in `tables`, for the later stage that publishes those."""
        rows = self._rejections([table.name for table in tables])
        return parquet.write(self._round.store, REJECTIONS, rows, self._round.number, by_shard=True)

    def count_rejected(self, table: Table) -> Counter[int]:
        """Return the number of rejected versions in each shard."""
        return Counter(version.shard for version in self._rejected[table.name])

    def publish(self, table: Table, editor: RowEditor | None = None) -> list[DataFile]:
        """Return files with the rows that stand, as `editor` leaves them. A file that would not change is passed on."""
        store, rejected = self._round.store, self._rejected[table.name]
        edited = editor.ids if editor else frozenset()
        concerned = {version.url_id for version in rejected} | edited

        def standing(file: DataFile) -> Iterator[pa.RecordBatch]:
            for batch in parquet.batches(store, table, [file]):
                rows = batch.filter(pa.array([version not in rejected for version in _versions_of(batch)], pa.bool_()))
                yield from editor.edit(rows) if editor else [rows]

        published = []
        for file in self.tables.files(table):
            if any(each in rejected or each.url_id in edited for each in self._versions_in(table, [file], concerned)):
                published += parquet.write(store, table, standing(file), self._round.number, by_shard=True)
            else:
                published.append(file)
        return published

    def _versions_in(self, table: Table, source: Source, ids: Collection[int]) -> set[Version]:
        if not ids:
            return set()
        batches = parquet.batches(self._round.store, table, source, Version._fields, pa.array(list(ids), pa.uint64()))
        return {version for batch in batches for version in _versions_of(batch)}

    def _rejections(self, names: Sequence[str]) -> pa.Table:
        rows = [each._asdict() | {"of_table": name} for name in names for each in sorted(self._rejected[name])]
        return to_arrow(REJECTIONS, rows, round=self._round.number)


def _versions_of(rows: pa.RecordBatch) -> Iterator[Version]:
    return map(Version, *(rows[name].to_pylist() for name in Version._fields))
