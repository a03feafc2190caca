"""The tables as of one moment, so that their readers need not know which files hold them.

db.current(URLS, head)                                           # as committed
db.current(URLS, round_.committed(shards), only=wanted)          # the same, for some shards and some keys
db.current(HOSTS, round_.as_of(Stage.FETCH, shards))             # with what the open round has added so far
db.all(PAGES, round_.written(Stage.LINKS, shards))               # only what one stage wrote
db.all(PAGES, files)                                             # from files of any tables, not yet published
"""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from typing import TypeAlias

from roundcrawl.store.manifests import Commit, DataFile, files_of
from roundcrawl.store.schema import Table


class Snapshot:
    """Says which files hold each table. No list or manifest is read until a table is asked for."""

    def __init__(self, files: Callable[[Table], list[DataFile]]) -> None:
        self.files = files

    @staticmethod
    def of(source: "Source", shards: Collection[int] | None = None) -> "Snapshot":
        """Return the tables of `source`, or their parts in `shards`. No other shard's list of files is read."""
        if isinstance(source, Commit):
            return Snapshot(lambda table: source.files_of(table, shards))
        whole = source if isinstance(source, Snapshot) else Snapshot(lambda table: files_of(table, source))
        return whole if shards is None else whole.where(lambda file: file.shard is None or file.shard in shards)

    def has(self, table: Table) -> bool:
        """Return whether the table has any rows."""
        return bool(self.files(table))

    def count(self, table: Table) -> int:
        """Return the number of stored rows, superseded ones included."""
        return sum(file.rows for file in self.files(table))

    def count_by_shard(self, table: Table) -> Counter[int | None]:
        """Return the number of stored rows in the files of each shard."""
        counts: Counter[int | None] = Counter()
        for file in self.files(table):
            counts[file.shard] += file.rows
        return counts

    def plus(self, newer: "Source") -> "Snapshot":
        """Return these tables with the rows of `newer` added."""
        return Snapshot(lambda table: [*self.files(table), *Snapshot.of(newer).files(table)])

    def of_rounds(self, rounds: Collection[int]) -> "Snapshot":
        """Leave out the files that can hold no row of `rounds`."""
        return self.where(lambda file: any(file.first_round <= number <= file.last_round for number in rounds))

    def where(self, is_wanted: Callable[[DataFile], bool]) -> "Snapshot":
        """Leave out the files that are not wanted."""
        return Snapshot(lambda table: list(filter(is_wanted, self.files(table))))


Source: TypeAlias = Snapshot | Commit | Sequence[DataFile]  # wherever tables can be read from
