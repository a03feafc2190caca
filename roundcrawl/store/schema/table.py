"""How a table is declared. Commit, compaction, expiry, purge and `verify` all follow from the declaration."""

from dataclasses import KW_ONLY, dataclass
from enum import Enum

from roundcrawl.store.manifests import Stage

TABLES: dict[str, "Table"] = {}  # every table that has been declared, by name


class Retention(Enum):
    """How long a table's rows are kept. The values are for docs/tables.md."""

    ROUND = "Not kept after the round."
    FOREVER = "Kept for good."
    LATEST = "A row is dropped once a newer one has replaced it."
    ARCHIVE = "A URL's older versions are kept for `archive_days`."
    UNTIL_MERGED = "Kept until it is merged into the table that it updates."
    UNTIL_REBUILT = "Kept until `compact` builds the table anew."


@dataclass(frozen=True)
class Column:
    """A column of a stored table."""

    name: str
    type: str  # DuckDB's name for it
    description: str
    since: int = 1  # the format that added it to its table
    default: str | float | None = None  # in the files from before that


@dataclass(frozen=True)
class Expiry:
    """Says when compaction drops even the latest row of a key."""

    condition: str  # in SQL. It may use $now, in seconds since the epoch, and the committed tables in `reads`
    reads: tuple["Table", ...] = ()
    # Whether it holds for all rows of a key or none. If not, a merge of some layers would bring an older row back.
    is_fixed_for_key: bool = False


@dataclass(frozen=True)
class Table:
    """A stored table. Making one enters it in `TABLES`."""

    name: str
    description: str
    columns: tuple[Column, ...]
    _: KW_ONLY
    written_by: tuple[Stage, ...]  # the stages whose files count; none if the commit or upkeep writes it
    retention: Retention
    page_text: bool | tuple[str, ...]  # `purge` deletes a host's rows if True, or empties the columns named
    key: str | None = None  # of the rows with one key, that of the highest round counts
    expiry: Expiry | None = None
    pinned_by: str | None = None  # a column of `catalog`, with the round of a version that does not expire
    sharded: bool = False  # its rows move with their hosts, where other tables' files lose their shard in a reshard
    is_exchanged: bool = False  # sent from each shard to the others, within a round
    is_derived: bool = False  # from `urls`, to spare a large shard the scan; made again where a shard has none
    updates: "Table | None" = None  # changes some columns of its rows; those files count among this table's
    order: str | None = None  # of the rows in a file, in SQL
    group_rows: int = 100_000  # most rows in a row group, and moved at once; few where they are large
    page_rows: int | None = None  # small, indexed pages let DuckDB read few for a list of hosts
    uncompressed: tuple[str, ...] = ()  # columns of hashes, of which look-ups read very many
    ascending: tuple[str, ...] = ()  # columns that are stored as differences

    def __post_init__(self) -> None:
        needed = {self.key} if self.key else set()
        if self.page_text:
            needed |= {"host", *self.text_columns}
        if self.has_versions:
            needed |= {"url_id", "fetched_at", "round"}
        if missing := needed - set(self.names):
            raise ValueError(f"the table {self.name} needs the columns {', '.join(sorted(missing))}")
        if self.key and not (self.sharded and self.retention is Retention.LATEST):
            raise ValueError(f"the table {self.name} has a key, so it needs sharded=True and Retention.LATEST")
        if TABLES.setdefault(self.name, self) is not self:
            raise ValueError(f"the table {self.name} is declared twice")

    @property
    def names(self) -> list[str]:
        """The names of its columns."""
        return [column.name for column in self.columns]

    @property
    def text_columns(self) -> tuple[str, ...]:
        """The columns that `purge` empties, where it keeps the rows."""
        return self.page_text if isinstance(self.page_text, tuple) else ()

    @property
    def has_versions(self) -> bool:
        """Whether it holds a version for each fetch of a URL, of which the older ones expire."""
        return not self.key and self.retention in (Retention.LATEST, Retention.ARCHIVE)

    @property
    def has_view(self) -> bool:
        """Whether queries see it, in the schema `internal`. The rest only serve the engine."""
        return not self.is_derived and self.retention in (Retention.FOREVER, Retention.LATEST, Retention.ARCHIVE)
