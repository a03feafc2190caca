"""How a table is declared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # DuckDB's name for it
    description: str
    since: int = 1  # the format that added it to its table
    default: str | float | None = None  # in the files from before that


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    key: str | None = None
    sharded: bool = False  # its rows move with their hosts, where other tables' files lose their shard in a reshard
    is_common: bool = False  # the commit writes it, and it belongs to no shard
    is_exchanged: bool = False  # sent from each shard to the others, within a round
    order: str | None = None
    group_rows: int = 100_000  # most rows in a row group, and moved at once; few where they are large
    page_rows: int | None = None  # small, indexed pages let DuckDB read few for a list of hosts
    updates: "Table | None" = None  # changes some columns of its rows; those files count among this table's
    is_derived: bool = False  # from `urls`, to spare a large shard the scan; made again where a shard has none

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]
