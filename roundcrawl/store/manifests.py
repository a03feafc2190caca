"""The JSON files that make Parquet files visible. Each is written once, create-if-absent."""

from collections.abc import Callable, Collection, Iterable
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr, ValidationError, model_validator

from roundcrawl.errors import StoreError
from roundcrawl.model.controls import Control
from roundcrawl.policy.clocks import is_ahead
from roundcrawl.settings.model import HTML_ALONE
from roundcrawl.settings.record import SettingsRecord
from roundcrawl.settings.rules import Rules
from roundcrawl.store.backends.blobs import Blobs

if TYPE_CHECKING:  # the schema imports Stage
    from roundcrawl.store.schema import Table

FORMAT = 3


class Stage(StrEnum):
    """The five stages of a round, in their order. The values are the names of their assets."""

    FRONTIER = "frontier_snapshot"
    FETCH = "fetch_batch"
    LINKS = "extracted_links"
    DEDUP = "dedup_set"
    DOCUMENTS = "stored_documents"


class Manifest(BaseModel):
    """A JSON file of the store, or a part of one."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    def encode(self) -> bytes:
        return self.model_dump_json(exclude_none=True, by_alias=True).encode()


class DataFile(Manifest):
    """A Parquet file. Files of one table with the same rounds form a layer, in which no key appears twice."""

    key: str
    table: str
    shard: int | None = None
    first_round: int
    last_round: int
    rows: int
    size: int
    sha256: str
    format: int = 1  # which says what columns it has
    hosts: tuple[str, str] | None = None  # the first and the last in the alphabet, if its table is sorted by host


class FileList(Manifest):
    """The committed files of one shard."""

    files: list[DataFile]


class Plan(Manifest):
    """The round that is open."""

    round: int
    opened_at: float
    inbox: list[str]  # the items that it takes
    rules: Rules | None = None  # to judge the known URLs by, in a round that fetches
    fetching: bool


class OlderFormat(Manifest):
    """Marks a store that `roundcrawl.upgrade` has yet to convert, and keeps the fields that only it reads."""

    rules_digest: str | None = None
    has_strays: bool = False  # hosts that lie in another shard than their owner


class Commit(Manifest):
    """The whole store at one moment. The one with the highest number counts."""

    format: int = FORMAT
    older: OlderFormat | None = None
    number: int
    store_id: str
    is_demo: bool = False
    shards: int
    round: int = -1  # the last that is committed
    plan: Plan | None = None
    lists: dict[int, str] = {}  # the key of each shard's FileList
    common: list[DataFile] = Field(default=[], alias="files")  # those in no list, which in format 1 are all
    taken: list[str] = []  # inbox items of the last round, which may not have been deleted yet
    settings: SettingsRecord | None = None  # None in a store that has come from format 1, until it is given some
    rules: Rules | None = None  # that the known URLs were last judged by
    has_stale_verdicts: bool = False  # some may have been judged otherwise, so the next round that fetches judges all
    controls: list[Control] | None = None  # the blocks, throttles and pause that have not been lifted
    revisit_price: float | None = None
    due_at: float | None = None  # when anything can next be fetched
    sitemap_due_at: float | None = None  # the same for sitemaps, and for what they hint at
    ping_due_at: float | None = None  # the same for key files, and for the URLs of accepted pings
    last_fetch_at: float | None = None
    clock_at: float | None = None  # the latest time that any clock showed during the last round
    traffic: dict[str, int] | None = None  # over all of `fetches`; None until an older store has had a round
    gauges: dict[str, int] = {}  # by the name of the metric
    _read_list: Callable[[str], list[DataFile]] = PrivateAttr()

    @model_validator(mode="before")
    @classmethod
    def _set_older_fields_aside(cls, fields: Any) -> Any:
        if isinstance(fields, dict) and fields.get("format") in range(FORMAT):
            older = {"rules_digest": fields.pop("rules_digest", None), "has_strays": bool(fields.pop("strays", None))}
            if isinstance(plan := fields.get("plan"), dict):
                plan.pop("rules_digest", None)
            if isinstance(record := fields.get("settings"), dict) and isinstance(values := record.get("values"), dict):
                values.setdefault("content", HTML_ALONE)
            return fields | {"older": older}
        return fields

    def reading_lists_with(self, read: Callable[[str], list[DataFile]]) -> Self:
        self._read_list = read
        return self

    @property
    def files(self) -> list[DataFile]:
        """All files of the store. This reads the list of every shard."""
        return self.files_for(self.lists.keys() | range(self.shards))

    def files_for(self, shards: Collection[int]) -> list[DataFile]:
        """Return all files that may hold rows of `shards`. No other shard's list is read."""
        listed = (file for shard, key in self.lists.items() if shard in shards for file in self._read_list(key))
        return [*(file for file in self.common if file.shard is None or file.shard in shards), *listed]

    def is_ahead_of(self, now: float) -> bool:
        """Whether the last round ran under a clock that has since been set back."""
        return is_ahead(self.clock_at or self.last_fetch_at, now)

    def is_judged_by(self, rules: Rules) -> bool:
        """Whether every known URL has the verdict that `rules` would give it."""
        return self.rules is not None and self.rules.judges_like(rules) and not self.has_stale_verdicts

    @property
    def brings_new_rules(self) -> bool:
        """Whether the open round has to judge known URLs again."""
        return bool(self.plan and self.plan.rules and not self.is_judged_by(self.plan.rules))

    @property
    def is_sharded_by_its_list(self) -> bool:
        """Whether the store has pinned a public suffix list, and all hosts lie in the shards that it gives."""
        return any(file.table == "suffixes" for file in self.common) and not (self.older and self.older.has_strays)

    def files_of(self, table: "Table", shards: Collection[int] | None = None) -> list[DataFile]:
        """Return the files of one table. To read its rows, give the commit or a `Snapshot` to the `Database`."""
        if not (table.written_by or table.sharded):
            return files_of(table, self.common)
        return files_of(table, self.files if shards is None else self.files_for(shards))


class Totals(Manifest):
    """A shard's part of what a commit records, so that the commit reads no URL."""

    sums: dict[str, float] = {}  # behind the columns of coverage
    due: dict[str, float] = {}  # by the name of the commit's field
    gauges: dict[str, int] = {}
    histories: list[tuple[int, list[float], list[float], float]] | None = None  # a sample, for the revisit price
    is_ahead: bool = False  # a wrong clock once had the derived tables counted up to a time that is yet to come


class FileMerge(Manifest):
    """Files that can take the place of others, with no change to any answer."""

    old: list[str]
    new: list[DataFile]


class Output(Manifest):
    """What a stage of one shard wrote. For a fetch batch, also each checkpoint on the way."""

    format: int = 1  # set where a stage's files depend on it
    files: list[DataFile] = []
    counts: dict[str, int] = {}
    worst_hosts: dict[str, int] = {}  # with their failed requests
    traffic: dict[str, int] = {}  # the sums of model/traffic.py over its requests
    waiting: dict[str, int] = {}  # from frontier_snapshot: by host, the due URLs that it has not chosen
    totals: Totals | None = None  # from stored_documents
    merge: FileMerge | None = None  # the same
    started_at: float
    finished_at: float
    is_final: bool = True

    @property
    def written(self) -> list[DataFile]:
        """Its files, with those that its merge made."""
        return [*self.files, *(self.merge.new if self.merge else ())]


def files_of(table: "Table", files: Iterable[DataFile]) -> list[DataFile]:
    """Return those of `files` that belong to the table, its updates included."""
    names = (table.name, table.updates.name) if table.updates else (table.name,)
    return [file for file in files if file.table in names]


ManifestT = TypeVar("ManifestT", bound=BaseModel)


def find_manifest(kind: type[ManifestT], blobs: Blobs, key: str) -> ManifestT | None:
    """Read a manifest, or return None if there is none."""
    data = blobs.read(key)
    return None if data is None else decode(kind, data, f"{blobs.location}/{key}")


def read_manifest(kind: type[ManifestT], blobs: Blobs, key: str) -> ManifestT:
    """Read a manifest that has to be there."""
    if (manifest := find_manifest(kind, blobs, key)) is None:
        raise StoreError(f"{blobs.location}/{key} is missing")
    return manifest


def decode(kind: type[ManifestT], data: bytes, where: str) -> ManifestT:
    """Parse a manifest, or raise a StoreError that names `where` it is damaged."""
    try:
        return kind.model_validate_json(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise StoreError(f"{where} is damaged: {'.'.join(map(str, first['loc']))} {first['msg']}") from None
