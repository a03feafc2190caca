"""A file on S3 as a seekable reader, by ranged GETs."""

from typing import BinaryIO, cast

from fsspec.spec import AbstractBufferedFile

from roundcrawl.errors import StoreError
from roundcrawl.store.backends.s3_bucket import Bucket, Download

_TAIL_BYTES = 64 << 10
_READ_AHEAD = 128 << 10


def read_tail(bucket: Bucket, key: str) -> Download:
    """Read the end of a file, which gives its size and version, a Parquet footer, and all of a small file."""
    return _present(bucket.get_tail(key, _TAIL_BYTES), bucket, key)


def open_ranged(bucket: Bucket, key: str, tail: Download) -> BinaryIO:
    """Open a file of which `read_tail` has already read the end."""
    return cast(BinaryIO, _RangedFile(bucket, key, tail))


class _RangedFile(AbstractBufferedFile):  # type: ignore[misc]
    """Not pyarrow's S3FileSystem or s3fs: those take no boto3 client, and so not the one that Dagster hands us."""

    def __init__(self, bucket: Bucket, key: str, tail: Download) -> None:
        self._bucket, self._tail = bucket, tail
        super().__init__(None, key, block_size=_READ_AHEAD, cache_type="readahead", size=tail.file_size)

    def _fetch_range(self, start: int, end: int) -> bytes:
        tail_start = self.size - len(self._tail.data)
        data = b""
        if start < (until := min(end, tail_start)):
            part = self._bucket.get(self.path, Range=f"bytes={start}-{until - 1}", IfMatch=self._tail.etag)
            data = _present(part, self._bucket, self.path).data
            if len(data) != until - start:
                raise StoreError(
                    f"cannot read {self._bucket.url(self.path)}: the service sent another range than asked"
                )
        return data + self._tail.data[max(start - tail_start, 0) : max(end - tail_start, 0)]


def _present(download: Download | None, bucket: Bucket, key: str) -> Download:
    if download is None:
        raise StoreError(f"{bucket.url(key)} is missing")
    return download
