"""Opens or creates the table, and records in its log how far it has followed the store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import boto3
import duckdb
import pyarrow as pa
from botocore import UNSIGNED
from botocore.config import Config
from deltalake import CommitProperties, DeltaTable, Transaction

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.query.feed.positions import BEGINNING, Position
from roundcrawl.store import leases
from roundcrawl.store.backends.blobs import Blobs
from roundcrawl.store.backends.local import LocalBlobs
from roundcrawl.store.delta_tables import note_table
from roundcrawl.store.privacy import close_to_others, is_private
from roundcrawl.store.store import Store

_LOCK_FOLDER = "_roundcrawl"  # readers and vacuum pass over names that start with an underscore
_OWNER = "roundcrawl.storeId"
_PROPERTIES = {
    "delta.enableChangeDataFeed": "true",
    "delta.dataSkippingStatsColumns": "url,host,first_seen_at,last_changed_at",  # so that no text gets into the log
}


@dataclass(frozen=True)
class Bookmark:
    """A position of the store that the table's log keeps, as the versions of two application transactions."""

    round_id: str
    stamp_id: str

    def read(self, table: DeltaTable) -> Position:
        number, stamp = table.transaction_version(self.round_id), table.transaction_version(self.stamp_id)
        return BEGINNING if number is None or stamp is None else Position(number, stamp)

    def at(self, position: Position) -> list[Transaction]:
        return [Transaction(self.round_id, position.round), Transaction(self.stamp_id, position.stamp)]


# The table has every change up to FINISHED, and none from after STARTED. They differ while an update is unfinished.
FINISHED = Bookmark("roundcrawl-round", "roundcrawl-committed-at")
STARTED = Bookmark("roundcrawl-started-round", "roundcrawl-started-stamp")


def commit_marks(table: DeltaTable, marks: list[Transaction]) -> None:
    """Make a commit that changes no row, unless the log has these versions already."""
    if any(table.transaction_version(mark.app_id) != mark.version for mark in marks):
        properties = CommitProperties(app_transactions=marks)
        table.create_write_transaction([], "append", table.schema(), commit_properties=properties)
        table.update_incremental()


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


@contextmanager
def locked_table(store: Store, location: str, schema: pa.Schema) -> Iterator[DeltaTable]:
    """One writer at a time, since a purge deletes every file that the log does not name."""
    try:
        blobs = Store.at(location).blobs
    except InputError:
        raise InputError(f"a Delta table is a folder or s3://bucket/prefix, not {location!r}") from None
    uri, owner = blobs.location, store.head().store_id
    with reporting_failures(location):
        options = storage_options(uri)
        exists = _exists(blobs, options)
        if not exists and any(not blob.key.startswith((_LOCK_FOLDER, "_delta_log/")) for blob in blobs.list("")):
            raise InputError(f"{location} holds other files: a Delta table needs a folder of its own")
        if isinstance(blobs, LocalBlobs) and is_private(store):
            Path(uri).mkdir(parents=True, exist_ok=True)
            close_to_others(Path(uri))
        with leases.wait_for(Store.at(f"{uri}/{_LOCK_FOLDER}", store.settings), "writer"):
            table = DeltaTable.create(
                uri,
                schema,
                mode="ignore",
                description="The documents of a roundcrawl store.",
                configuration=_PROPERTIES | {_OWNER: owner},
                storage_options=options,
                raise_if_key_not_exists=False,
            )
            if table.metadata().configuration.get(_OWNER) != owner:
                raise InputError(f"the Delta table {location} was not made from this store: choose another folder")
            note_table(store, uri)
            yield table


def is_table_of(store: Store, uri: str) -> bool:
    """Whether a table that was made from this store is there. It writes nothing."""
    with reporting_failures(uri):
        options = storage_options(uri)
        if not _exists(Store.at(uri).blobs, options):
            return False
        return DeltaTable(uri, storage_options=options).metadata().configuration.get(_OWNER) == store.head().store_id


def _exists(blobs: Blobs, options: dict[str, str] | None) -> bool:
    return bool(blobs.list("_delta_log/")) and DeltaTable.is_deltatable(blobs.location, options)


@contextmanager
def reporting_failures(location: str) -> Iterator[None]:
    try:
        yield
    except (CrawlError, duckdb.Error):
        raise
    except Exception as error:  # deltalake raises its own types, OSError, ValueError and plain Exception
        raise CrawlError(f"cannot update the Delta table {location}: {' '.join(str(error).split())}") from error
