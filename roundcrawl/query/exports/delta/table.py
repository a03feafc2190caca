"""Opens or creates the table, and records in its log how far it has followed the store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import duckdb
import pyarrow as pa
from deltalake import CommitProperties, DeltaTable, Transaction

from roundcrawl.errors import CrawlError, InputError
from roundcrawl.store import leases
from roundcrawl.store.backends.local import LocalBlobs
from roundcrawl.store.privacy import close_to_others, is_private
from roundcrawl.store.store import Store

_LOCK_FOLDER = "_roundcrawl"  # readers and vacuum pass over names that start with an underscore
_OWNER = "roundcrawl.storeId"
_ROUND, _COMMITTED_AT = "roundcrawl-round", "roundcrawl-committed-at"
_PROPERTIES = {
    "delta.enableChangeDataFeed": "true",
    "delta.dataSkippingStatsColumns": "url,host,first_seen_at,last_changed_at",  # so that no text gets into the log
}


@dataclass(frozen=True)
class Position:
    """A round of the store. A restored backup may reach the same number again, but not at the same time."""

    round: int
    committed_at_microseconds: int

    @classmethod
    def of(cls, table: DeltaTable) -> "Position | None":
        number, moment = table.transaction_version(_ROUND), table.transaction_version(_COMMITTED_AT)
        return None if number is None or moment is None else cls(number, moment)

    def as_commit(self) -> CommitProperties:
        marks = [Transaction(_ROUND, self.round), Transaction(_COMMITTED_AT, self.committed_at_microseconds)]
        return CommitProperties(app_transactions=marks)


def storage_options() -> dict[str, str]:
    """deltalake reads the AWS variables itself, but for this one, and has to be told that plain HTTP is meant."""
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    return {"AWS_ENDPOINT_URL": endpoint, "AWS_ALLOW_HTTP": "true"} if endpoint else {}


@contextmanager
def locked_table(store: Store, location: str, schema: pa.Schema) -> Iterator[DeltaTable]:
    """One writer at a time, since a purge deletes every file that the log does not name."""
    try:
        blobs = Store.at(location).blobs
    except InputError:
        raise InputError(f"a Delta table is a folder or s3://bucket/prefix, not {location!r}") from None
    uri, owner = blobs.location, store.head().store_id
    with reporting_failures(location):
        exists = DeltaTable.is_deltatable(uri, storage_options()) if blobs.list("_delta_log/") else False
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
                storage_options=storage_options(),
                raise_if_key_not_exists=False,
            )
            if table.metadata().configuration.get(_OWNER) != owner:
                raise InputError(f"the Delta table {location} was not made from this store: choose another folder")
            yield table


@contextmanager
def reporting_failures(location: str) -> Iterator[None]:
    try:
        yield
    except (CrawlError, duckdb.Error):
        raise
    except Exception as error:  # deltalake raises its own types, OSError, ValueError and plain Exception
        raise CrawlError(f"cannot update the Delta table {location}: {' '.join(str(error).split())}") from error
