"""Files that may be gzipped, read in pieces and up to a limit."""

import itertools
import zlib
from collections.abc import Iterable, Iterator

_GZIP_MAGIC = b"\x1f\x8b"
_GZIP_FORMAT = zlib.MAX_WBITS | 16
_MAX_LAYERS = 3
_MAX_MEMBERS = 10_000
_CHUNK_BYTES = 1 << 20


class InflateError(Exception):
    """The rest of the file cannot be had. The message says why."""


def inflate(data: bytes, max_bytes: int) -> Iterator[bytes]:
    """Yield the content under every layer of gzip. What precedes damage or the limit comes before the error."""
    return inflate_pieces((data[at : at + _CHUNK_BYTES] for at in range(0, len(data), _CHUNK_BYTES)), max_bytes)


def inflate_pieces(pieces: Iterable[bytes], max_bytes: int) -> Iterator[bytes]:
    return _unwrap(iter(pieces), max_bytes, _MAX_LAYERS)


def _unwrap(chunks: Iterator[bytes], max_bytes: int, layers: int) -> Iterator[bytes]:
    chunks = _limit(chunks, max_bytes)
    first = next(chunks, b"")
    chunks = itertools.chain([first], chunks)
    if not first.startswith(_GZIP_MAGIC):
        yield from chunks
    elif layers:
        yield from _unwrap(_gunzip(chunks), max_bytes, layers - 1)
    else:
        raise InflateError(f"it is gzipped more than {_MAX_LAYERS} times")


def _limit(chunks: Iterator[bytes], max_bytes: int) -> Iterator[bytes]:
    room = max_bytes
    for chunk in chunks:
        yield chunk[:room]
        room -= len(chunk)
        if room < 0:
            raise InflateError(f"it is larger than {max_bytes >> 20} MiB")


def _gunzip(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Reads member after member (RFC 1952 2.2), and ignores padding behind the last."""
    member = zlib.decompressobj(_GZIP_FORMAT)
    members = 1
    for pending in chunks:
        while True:
            if member.eof:
                if not pending:
                    break
                if not _GZIP_MAGIC.startswith(pending[:2]):
                    return
                members += 1
                if members > _MAX_MEMBERS:
                    raise InflateError(f"its gzip data has more than {_MAX_MEMBERS:,} parts")
                member = zlib.decompressobj(_GZIP_FORMAT)
            try:
                piece = member.decompress(pending, _CHUNK_BYTES)
            except zlib.error:
                raise InflateError("its gzip data is damaged") from None
            pending = member.unused_data if member.eof else member.unconsumed_tail
            if piece:
                yield piece
            elif not pending:
                break
    if not member.eof:
        raise InflateError("its gzip data is cut off")
