"""The XML entries of an office file that is a zip archive."""

import io
from collections.abc import Iterator
from zipfile import ZipFile

from roundcrawl.errors import CrawlError

_MOST_UNPACKED_BYTES = 512 << 20


def read_entries(body: bytes, *endings: str) -> Iterator[tuple[str, bytes]]:
    """Yield the name and bytes of each entry whose name has one of the endings. Other files have no entries."""
    if not body.startswith(b"PK"):
        return
    with ZipFile(io.BytesIO(body)) as archive:
        entries = [entry for entry in archive.infolist() if entry.filename.endswith(endings)]
        if sum(entry.file_size for entry in entries) > _MOST_UNPACKED_BYTES:
            raise CrawlError(f"the file unpacks to more than {_MOST_UNPACKED_BYTES >> 20} MB")
        for entry in entries:
            with archive.open(entry) as file:
                yield entry.filename, file.read(entry.file_size)  # no more than it declares
