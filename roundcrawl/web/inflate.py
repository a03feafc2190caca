"""Undoes gzip in pieces and up to a limit, for HTTP bodies and for files that may be gzipped."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any, cast

from zlib_ng import zlib_ng as zlib  # twice as fast as the system's

PIECE_BYTES = 1 << 17
_ZlibError = cast(type[Exception], zlib.error)  # its stubs take the class for an instance
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_LAYERS = 3
_MAX_STREAMS = 10_000
_CHUNK_BYTES = 1 << 20


class InflateError(Exception):
    """The rest of the file cannot be had. The message says why."""


class Inflater:
    """Undoes gzip of one or more members, or deflate with or without its zlib wrapper, as the first bytes say."""

    def __init__(self) -> None:
        self.complete = True  # the input so far is a whole stream, or nothing
        self._stream: Any = None
        self._start = b""
        self._members = 0

    def inflate(self, data: bytes) -> Iterator[bytes]:
        """Yield the content in small pieces, so that the reader can stop a bomb at its limit."""
        while data:
            if self._stream is None:
                data = self._start + data
                self._start = data[:2]
                if self._members and not _GZIP_MAGIC.startswith(self._start):
                    return  # padding after the stream, which browsers ignore
                self.complete = False
                if len(data) < 2:
                    return
                self._members = count_stream(self._members)
                self._stream, self._start = zlib.decompressobj(_window_bits(data)), b""
            while not self._stream.eof and (piece := self._next_piece(data)):
                data = self._stream.unconsumed_tail
                yield piece
            if not self._stream.eof:
                return
            data, self._stream, self.complete = self._stream.unused_data, None, True

    def lacks_only_its_trailer(self) -> bool:
        """Whether only the checksum is missing. If so, zlib reports a bad checksum when fed four more bytes."""
        for junk in (b"\0" * 4, b"\xff" * 4) if self._stream else ():  # one of them may happen to complete the sum
            try:
                self._stream.copy().decompress(junk)
            except _ZlibError as error:
                return str(error).endswith(("incorrect data check", "incorrect length check"))
        return False

    def _next_piece(self, data: bytes) -> bytes:
        try:
            return bytes(self._stream.decompress(data, PIECE_BYTES))
        except _ZlibError:
            raise InflateError("its gzip data is damaged") from None


def _window_bits(start: bytes) -> int:
    if start.startswith(_GZIP_MAGIC):
        return 16 + zlib.MAX_WBITS
    wrapped = start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0  # RFC 1950, 2.2
    return zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS


def count_stream(streams: int) -> int:
    """Add one to the count of compressed streams in a body. Empty ones yield nothing, but each takes time."""
    if streams >= _MAX_STREAMS:
        raise InflateError(f"its compressed data has more than {_MAX_STREAMS:,} parts")
    return streams + 1


def inflate(data: bytes, max_bytes: int) -> Iterator[bytes]:
    """Yield the content under every layer of gzip. What precedes damage or the limit comes before the error."""
    return inflate_pieces((data[at : at + _CHUNK_BYTES] for at in range(0, len(data), _CHUNK_BYTES)), max_bytes)


def inflate_pieces(pieces: Iterable[bytes], max_bytes: int, layers: int = _MAX_LAYERS) -> Iterator[bytes]:
    chunks = _limit(iter(pieces), max_bytes)
    first = next(chunks, b"")
    chunks = itertools.chain([first], chunks)
    if not first.startswith(_GZIP_MAGIC):
        yield from chunks
    elif layers:
        yield from inflate_pieces(_gunzip(chunks), max_bytes, layers - 1)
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
    inflater = Inflater()
    for chunk in chunks:
        yield from inflater.inflate(chunk)
    if not inflater.complete:
        raise InflateError("its gzip data is cut off")
