"""Lets DuckDB read a store on S3 through our own client, so that it needs no extension and no second credentials."""

import threading
from collections import defaultdict
from collections.abc import Callable
from datetime import UTC, datetime
from functools import lru_cache, partial
from typing import Any, BinaryIO
from urllib.parse import unquote

from fsspec import AbstractFileSystem

from roundcrawl.store.backends.s3_bucket import Bucket
from roundcrawl.store.backends.s3_file import open_ranged, read_tail

_CACHED_TAILS = 512


class StoreFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """Answers for `scheme://key`, where the key is percent-encoded. Files are taken to be immutable."""

    cachable = False

    def __init__(self, scheme: str, bucket: Bucket) -> None:
        super().__init__()
        self.protocol = scheme
        self._bucket = bucket
        self._tail = lru_cache(_CACHED_TAILS)(partial(read_tail, bucket))

    def glob(self, path: str, *_: Any, **__: Any) -> list[str]:
        """A name is never a pattern. If its file is missing, opening it says so."""
        return [path]

    def isfile(self, path: str) -> bool:
        return True

    def isdir(self, path: str) -> bool:
        return False

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "type": "file", "size": self._tail(self._key(path)).file_size}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)

    def _open(self, path: str, *_: Any, **__: Any) -> "_SharedFile":
        key = self._key(path)
        return _SharedFile(partial(open_ranged, self._bucket, key, self._tail(key)))

    def _key(self, path: str) -> str:
        return unquote(path.removeprefix(f"{self.protocol}://"))


class _SharedFile:
    """DuckDB's threads each seek and then read on one handle, with no lock, so each gets a position of its own."""

    def __init__(self, open_file: Callable[[], BinaryIO]) -> None:
        # Not threading.local, which forgets a thread of DuckDB's each time that it leaves Python.
        self._files: dict[int, BinaryIO] = defaultdict(open_file)

    def seek(self, offset: int) -> int:
        return self._files[threading.get_ident()].seek(offset)

    def tell(self) -> int:
        return self._files[threading.get_ident()].tell()

    def read(self, size: int) -> bytes:
        return self._files[threading.get_ident()].read(size)

    def close(self) -> None:
        self._files.clear()
