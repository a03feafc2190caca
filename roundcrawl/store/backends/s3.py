"""A store's files in an S3 bucket."""

from __future__ import annotations

import os
import tempfile
import uuid
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import quote

from roundcrawl.errors import StoreError
from roundcrawl.store.backends.blobs import SCRATCH, UNLISTED, Blob, Lease, checked_key
from roundcrawl.store.backends.local import reporting_os_errors, sweep_abandoned
from roundcrawl.store.backends.s3_bucket import Bucket
from roundcrawl.store.backends.s3_duckdb import StoreFileSystem
from roundcrawl.store.backends.s3_file import open_ranged, read_tail
from roundcrawl.store.backends.s3_lease import S3Leases

if TYPE_CHECKING:
    import duckdb


class S3Blobs:
    """Implements `Blobs`, which documents the methods, for a prefix in an S3 bucket."""

    poll_seconds = 7.0  # every request is paid for

    def __init__(self, bucket: Bucket, lease_seconds: float) -> None:
        self.location = bucket.location
        self._bucket = bucket
        self._leases = S3Leases(bucket, lease_seconds)
        self._swept = False
        # A scheme of its own lets one connection read two stores, and keeps DuckDB from looking for httpfs.
        self._scheme = "store-" + uuid.uuid4().hex[:12]

    def read(self, key: str) -> bytes | None:
        download = self._bucket.get(key)
        return download.data if download else None

    def open(self, key: str) -> BinaryIO:
        return open_ranged(self._bucket, key, read_tail(self._bucket, key))

    def write(self, key: str, data: bytes) -> None:
        self._bucket.put(key, data)

    def create(self, key: str, data: bytes) -> bool:
        return self._bucket.put_if(key, data, None) is not None

    def upload(self, key: str, path: Path) -> None:
        self._bucket.put_file(key, path)
        with reporting_os_errors("delete", path):
            path.unlink()

    def scratch(self) -> Path:
        with reporting_os_errors("write in", "the folder for temporary files (TMPDIR)"):
            folder = Path(tempfile.gettempdir(), f"roundcrawl-{os.getuid()}")
            folder.mkdir(mode=0o700, exist_ok=True)
            if folder.lstat().st_uid != os.getuid():
                raise StoreError(f"{folder} belongs to another user: set TMPDIR to a folder of your own")
        if not self._swept:
            self._swept = True
            sweep_abandoned(folder)
        return folder

    def list(self, prefix: str) -> list[Blob]:
        blobs = (blob for blob in self._bucket.walk(prefix) if not blob.key.startswith(UNLISTED))
        return sorted(blobs, key=lambda blob: blob.key)

    def delete(self, keys: Iterable[str]) -> None:
        self._bucket.delete(list(keys))

    def uri(self, key: str) -> str:
        return f"{self._scheme}://{quote(checked_key(key), safe='/=')}"

    def attach(self, connection: duckdb.DuckDBPyConnection) -> None:
        if not connection.filesystem_is_registered(self._scheme):
            connection.register_filesystem(self._file_system)

    @cached_property
    def _file_system(self) -> StoreFileSystem:
        """One for all connections, since it remembers the footers of files."""
        return StoreFileSystem(self._scheme, self._bucket)

    def try_lease(self, name: str) -> Lease | None:
        return self._leases.try_lease(name)

    def is_leased(self, name: str) -> bool:
        return self._leases.is_leased(name)

    def check_writable(self) -> None:
        key = f"{SCRATCH}probe-{uuid.uuid4().hex}"
        first = self._bucket.put_if(key, b"first", None)
        unfit = None
        if not first or self._bucket.put_if(key, b"second", None):
            unfit = "If-None-Match"
        elif not self._bucket.put_if(key, b"third", first) or self._bucket.put_if(key, b"fourth", first):
            unfit = "If-Match"
        self._bucket.delete([key])  # a crawl needs that right too, to empty the inbox
        if unfit:
            raise StoreError(
                f"cannot use {self.location}: the service does not honour {unfit} on writes, "
                "so two crawls could overwrite each other's work"
            )
