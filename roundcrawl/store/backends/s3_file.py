"""A file on S3 as a seekable reader, by ranged GETs."""

import io
from typing import Any, BinaryIO

from roundcrawl.errors import StoreError
from roundcrawl.store.backends.s3_bucket import Bucket, Download

_TAIL_BYTES = 64 << 10
_LEAST_READ_AHEAD = 128 << 10
_MOST_READ_AHEAD = 8 << 20


def read_tail(bucket: Bucket, key: str) -> Download:
    """One request gives a file's size and version, a Parquet footer, and the whole of a small file."""
    return _present(bucket.get_tail(key, _TAIL_BYTES), bucket, key)


def open_ranged(bucket: Bucket, key: str, tail: Download) -> BinaryIO:
    return io.BufferedReader(_RangedFile(bucket, key, tail))


class _RangedFile(io.RawIOBase):
    """Reads further ahead for as long as it is read in order: few requests for a scan, few bytes for one column."""

    def __init__(self, bucket: Bucket, key: str, tail: Download) -> None:
        self._bucket, self._key, self._tail = bucket, key, tail
        self._tail_start = tail.file_size - len(tail.data)
        self._position = 0
        self._window_start, self._window = 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._tail.file_size)[whence]
        if position < 0:
            raise StoreError(f"cannot read before the start of {self._bucket.url(self._key)}")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._tail_start:
            source, offset = self._tail.data, self._position - self._tail_start
        else:
            if not 0 <= self._position - self._window_start < len(self._window):
                self._move_window(len(buffer))
            source, offset = self._window, self._position - self._window_start
        data = memoryview(source)[offset : offset + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)

    def _move_window(self, wanted: int) -> None:
        in_order = self._position == self._window_start + len(self._window)
        ahead = min(2 * len(self._window), _MOST_READ_AHEAD) if in_order else 0
        end = min(self._position + max(wanted, ahead, _LEAST_READ_AHEAD), self._tail_start)
        part = self._bucket.get(self._key, Range=f"bytes={self._position}-{end - 1}", IfMatch=self._tail.etag)
        data = _present(part, self._bucket, self._key).data
        if len(data) != end - self._position:
            raise StoreError(f"cannot read {self._bucket.url(self._key)}: the service sent another range than asked")
        self._window_start, self._window = self._position, data


def _present(download: Download | None, bucket: Bucket, key: str) -> Download:
    if download is None:
        raise StoreError(f"{bucket.url(key)} is missing")
    return download
