"""The Delta table as a follower. Its log keeps the bookmarks, as the versions of application transactions."""

import os
import re
from collections import Counter
from collections.abc import Collection

import boto3
import pyarrow as pa
from botocore import UNSIGNED
from botocore.config import Config
from deltalake import CommitProperties, DeltaTable, Schema, Transaction
from duckdb import DuckDBPyConnection

from roundcrawl.errors import InputError
from roundcrawl.query.feed.positions import BEGINNING, Position
from roundcrawl.query.followers.delta.erase import erase_text
from roundcrawl.query.followers.delta.merge import merge_changes, tidy_files
from roundcrawl.query.followers.follower import Bookmarks
from roundcrawl.store.schema import PAGES
from roundcrawl.store.store import Store

# last_checked_at moves with every visit, and would make a change of each.
_COLUMNS = "SELECT * EXCLUDE (last_checked_at) FROM documents LIMIT 0"
# Users may have given an older table columns of these names, so ours carry a mark.
_LATER_COLUMNS = {column.name for column in PAGES.columns if column.since > 2}
_MARK = "roundcrawl.column"
_OWNER = "roundcrawl.storeId"
_PROPERTIES = {
    "delta.enableChangeDataFeed": "true",
    "delta.dataSkippingStatsColumns": "url,host,first_seen_at,last_changed_at",  # so that no text gets into the log
}
# The ids of the transactions. A position takes two: its round and its stamp.
_FINISHED = ("roundcrawl-round", "roundcrawl-committed-at")
_STARTED = ("roundcrawl-started-round", "roundcrawl-started-stamp")
_CLEARED, _ERASED = "roundcrawl-emptied", "roundcrawl-purge"
_MISREAD_IN_PATHS = re.compile(r"%[0-9A-Fa-f]{2}|[\[\]|\\]")  # deltalake 1.7 panics, or looks in another folder


class DeltaFollower:
    """Implements `Follower`, which says what each method is for."""

    _table: DeltaTable  # once `owner` has found it, or `create` has run

    def __init__(self, uri: str) -> None:
        self._uri, self._options = uri, storage_options(uri)

    def owner(self) -> str | None:
        if not hasattr(self, "_table"):
            has_log = bool(Store.at(self._uri).blobs.list("_delta_log/"))  # deltalake would create a missing folder
            if not (has_log and DeltaTable.is_deltatable(self._uri, self._options)):
                return None
            self._table = DeltaTable(self._uri, storage_options=self._options)
        return self._table.metadata().configuration.get(_OWNER, "")

    def bookmarks(self) -> Bookmarks:
        was_cleared = bool(self._table.transaction_version(_CLEARED))
        return Bookmarks(self._position(_FINISHED), self._position(_STARTED), was_cleared)

    def version(self) -> int:
        return self._table.version()

    def create(self, connection: DuckDBPyConnection, owner: str) -> None:
        if misread := _MISREAD_IN_PATHS.search(self._uri):
            raise InputError(f"deltalake cannot use a path with {misread[0]} in it: choose another than {self._uri}")
        self._table = DeltaTable.create(
            self._uri,
            pa.schema(_fields(connection)),
            mode="ignore",
            description="The documents of a roundcrawl store.",
            configuration=_PROPERTIES | {_OWNER: owner},
            storage_options=self._options,
            raise_if_key_not_exists=False,
        )

    def clear(self) -> None:
        records = [*_transactions(_FINISHED, BEGINNING), *_transactions(_STARTED, BEGINNING), Transaction(_CLEARED, 1)]
        self._table.delete(commit_properties=CommitProperties(app_transactions=records))
        self._record(records)  # if there was no row to delete

    def start(self, position: Position) -> None:
        self._record(_transactions(_STARTED, position))

    def erase(self, hosts: Collection[str], purge_id: int) -> None:
        # To erase twice would vacuum the deletes that a killed update has put in the change data feed.
        if self._table.transaction_version(_ERASED) != purge_id:
            erase_text(self._table, self._options, hosts)
            self._record([Transaction(_ERASED, purge_id)])

    def apply(self, connection: DuckDBPyConnection, after: int, position: Position) -> Counter[str]:
        columns, finished = self._provide_columns(_fields(connection)), _transactions(_FINISHED, position)
        counts = merge_changes(self._table, connection, after, columns, CommitProperties(app_transactions=finished))
        self._record(finished)  # if the last merge found nothing to write
        tidy_files(self._table)
        return counts

    def _provide_columns(self, ours: list[pa.Field]) -> list[str]:
        """Add those of our columns that the table lacks, and return the names of all that are ours to write."""
        taken = {field.name.lower() for field in self._table.schema().fields}
        if missing := [field for field in ours if field.name not in taken]:
            self._table.alter.add_columns(Schema.from_arrow(pa.schema(missing)).fields)
        names = {field.name for field in ours}
        return [
            field.name
            for field in self._table.schema().fields
            if field.name in names and (field.name not in _LATER_COLUMNS or _MARK in field.metadata)
        ]

    def _position(self, ids: tuple[str, str]) -> Position:
        number, stamp = map(self._table.transaction_version, ids)
        return BEGINNING if number is None or stamp is None else Position(number, stamp)

    def _record(self, transactions: list[Transaction]) -> None:
        """Make a commit that changes no row, unless the log has these versions already."""
        if any(self._table.transaction_version(each.app_id) != each.version for each in transactions):
            properties = CommitProperties(app_transactions=transactions)
            self._table.create_write_transaction([], "append", self._table.schema(), commit_properties=properties)
            self._table.update_incremental()


def _fields(connection: DuckDBPyConnection) -> list[pa.Field]:
    schema = connection.sql(_COLUMNS).to_arrow_table().schema
    return [field.with_metadata({_MARK: "yes"}) if field.name in _LATER_COLUMNS else field for field in schema]


def _transactions(ids: tuple[str, str], position: Position) -> list[Transaction]:
    return [Transaction(ids[0], position.round), Transaction(ids[1], position.stamp)]


def storage_options(uri: str) -> dict[str, str] | None:
    """Point deltalake to the service and region that boto3 finds. Left alone, it reads neither from a profile."""
    if not uri.startswith("s3://"):
        return None
    session = boto3.Session()
    found, usual = (
        session.client("s3", config=Config(signature_version=UNSIGNED, ignore_configured_endpoint_urls=ignores)).meta
        for ignores in (False, True)
    )
    options = {"AWS_REGION": os.environ.get("AWS_REGION") or found.region_name}
    if found.endpoint_url != usual.endpoint_url:
        options |= {"AWS_ENDPOINT_URL": found.endpoint_url, "AWS_ALLOW_HTTP": "true"}
        if "AWS_ACCESS_KEY_ID" not in os.environ:  # given an endpoint, it would pass over the profiles
            options["AWS_FORCE_CREDENTIAL_LOAD"] = "true"
    return options
