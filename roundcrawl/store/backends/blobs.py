"""What the store asks of the place that holds its files, be it a folder or a bucket.

A key is a relative path with "/" between its parts. Every method may be called from any thread, and every
failure of the disk or the service is a StoreError that names the cause and the place.
"""

from __future__ import annotations

import time
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, Protocol, Self

from roundcrawl.errors import StoreError

if TYPE_CHECKING:
    import duckdb

LEASES = "leases/"
SCRATCH = "tmp/"
UNLISTED = (LEASES, SCRATCH)


@dataclass(frozen=True)
class Blob:
    """A whole file. `modified_at` is in seconds since the epoch, by the clock of the disk or the service."""

    key: str
    size: int
    modified_at: float


class Lease(Protocol):
    """The sole right to some work. It ends with its holder's process, and on leaving a `with` block."""

    def is_certain(self) -> bool:
        """False while it may have been taken over, and LeaseLostError once it is lost. Neither waits nor does I/O."""

    def check(self) -> None:
        """Wait until the lease is certain, or lost."""
        while not self.is_certain():
            time.sleep(0.05)

    def idle(self) -> AbstractContextManager[None]:
        """While its holder only waits for work, the lease may be kept at less cost."""
        return nullcontext()

    def release(self) -> None:
        """Give the lease up. Never fails, and may be called twice."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()


class Blobs(Protocol):
    """The files of a store, by key. `LocalBlobs` and `S3Blobs` implement it."""

    location: str
    poll_seconds: float  # between the looks of a process that has nothing to do

    def read(self, key: str) -> bytes | None:
        """The file's bytes, or None if and only if it does not exist."""

    def open(self, key: str) -> BinaryIO:
        """A seekable reader. A missing file is a StoreError."""

    def write(self, key: str, data: bytes) -> None:
        """Create or replace a file, atomically and durably."""

    def create(self, key: str, data: bytes) -> bool:
        """Create a file, atomically and durably, unless it exists. Of all who try, exactly one gets True."""

    def upload(self, key: str, path: Path) -> None:
        """Like `write`, from a finished local file, which is gone afterwards."""

    def scratch(self) -> Path:
        """A local folder for temporary files, shared with other processes: pick names that are unique."""

    def list(self, prefix: str) -> list[Blob]:
        """Every file below a folder ("commits/", or "" for all), by key. Leases and scratch files are left out."""

    def delete(self, keys: Iterable[str]) -> None:
        """Delete those of the files that exist."""

    def uri(self, key: str) -> str:
        """The name by which DuckDB reads this file alone, on a connection that was given to `attach`."""

    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        """Let the connection read what `uri` names."""

    def try_lease(self, name: str) -> Lease | None:
        """The lease, or None while another holds it. Does not wait: ask again to take over from a dead holder."""

    def is_leased(self, name: str) -> bool:
        """Whether anybody holds the lease. Writes nothing."""

    def check_writable(self) -> None:
        """Raise StoreError unless files can be written here with the guarantees above."""


def checked_key(key: str) -> str:
    """Return `key`, unless it could reach a file outside the store, as one from a damaged manifest might."""
    if "\0" in key or not {"", ".", ".."}.isdisjoint(key.split("/")):
        raise StoreError(f"{key!r} is not the name of a file in a store")
    return key


def checked_folder(prefix: str) -> str:
    """Check a folder's name as `checked_key` does, and return it with a closing slash."""
    return checked_key(prefix.removesuffix("/")) + "/" if prefix else ""
