"""Undoes Content-Encoding (RFC 9110, 8.4) in small pieces, so that the reader can stop a bomb at its limit."""

import sys
from collections.abc import Iterator
from typing import Any, Protocol, cast

import brotli
from zlib_ng import zlib_ng as zlib  # twice as fast as the system's

from roundcrawl.net.exchange import Failure, FetchError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED_ENCODINGS = "gzip, deflate, br, zstd"

_ZlibError = cast(type[Exception], zlib.error)  # its stubs take the class for an instance
_PIECE_BYTES = 1 << 17
_ZSTD_WINDOW_LOG = 25  # RFC 9659 lets a server use 23
# These three limits bound the time spent on input that yields no output.
_MAX_LAYERS = 2
_MAX_MEMBERS = 10_000
_MAX_BYTES_BETWEEN_LAYERS = 1 << 26


class _Layer(Protocol):
    complete: bool  # the input so far is a whole stream, or nothing

    def inflate(self, data: bytes) -> Iterator[bytes]: ...


class _Zlib:
    """gzip of one or more members, or deflate with or without its zlib wrapper, told apart by the first bytes."""

    def __init__(self) -> None:
        self.complete = True
        self._stream: Any = None
        self._start = b""
        self._members = 0

    def inflate(self, data: bytes) -> Iterator[bytes]:
        while data:
            if self._stream is None:
                data = self._start + data
                self._start = data[:2]
                if self._members and not b"\x1f\x8b".startswith(self._start):
                    return  # padding after the stream, which browsers ignore
                self.complete = False
                if len(data) < 2:
                    return
                self._members = _one_more(self._members)
                self._stream, self._start = zlib.decompressobj(_window_bits(data)), b""
            while not self._stream.eof and (piece := self._stream.decompress(data, _PIECE_BYTES)):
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


def _window_bits(start: bytes) -> int:
    if start.startswith(b"\x1f\x8b"):
        return 16 + zlib.MAX_WBITS
    wrapped = start[0] & 0x0F == 8 and int.from_bytes(start[:2]) % 31 == 0  # RFC 1950, 2.2
    return zlib.MAX_WBITS if wrapped else -zlib.MAX_WBITS


class _Brotli:
    def __init__(self) -> None:
        self.complete = True
        self._stream = brotli.Decompressor()

    def inflate(self, data: bytes) -> Iterator[bytes]:
        while not self._stream.is_finished():
            piece, data = self._stream.process(data, output_buffer_limit=_PIECE_BYTES), b""
            self.complete = self._stream.is_finished()
            if piece:
                yield piece
            elif self._stream.can_accept_more_data():
                return


class _Zstd:
    def __init__(self) -> None:
        self.complete = True
        self._stream: Any = None
        self._frames = 0

    def inflate(self, data: bytes) -> Iterator[bytes]:
        while data or not (self.complete or self._stream.needs_input):
            if self.complete:
                self._frames = _one_more(self._frames)
                self._stream = zstd.ZstdDecompressor(
                    options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
                )
            piece = self._stream.decompress(data, _PIECE_BYTES)
            self.complete = self._stream.eof
            data = self._stream.unused_data
            if piece:
                yield piece


def _one_more(members: int) -> int:
    if members >= _MAX_MEMBERS:
        raise FetchError(Failure.bad_response, f"more than {_MAX_MEMBERS} compressed streams in one body")
    return members + 1


_LAYERS: dict[str, type[_Layer]] = {"gzip": _Zlib, "x-gzip": _Zlib, "deflate": _Zlib, "br": _Brotli, "zstd": _Zstd}


class Decoder:
    """Decodes one body. As in browsers, a coding that does not exist ("utf-8", "none") means no coding."""

    def __init__(self, content_encoding: str) -> None:
        names = reversed(content_encoding.lower().replace(",", " ").split())
        codings = [_LAYERS[name] for name in names if name in _LAYERS]
        if len(codings) > _MAX_LAYERS:
            raise FetchError(Failure.bad_response, f"the body is compressed {len(codings)} times")
        self._layers = [coding() for coding in codings]
        self._bytes_between_layers = 0

    def decode(self, data: bytes, depth: int = 0) -> Iterator[bytes]:
        if depth == len(self._layers):
            yield data
            return
        if depth:
            self._bytes_between_layers += len(data)
            if self._bytes_between_layers > _MAX_BYTES_BETWEEN_LAYERS:
                raise FetchError(Failure.too_large, "the body is too large even while still compressed")
        try:
            for piece in self._layers[depth].inflate(data):
                yield from self.decode(piece, depth + 1)
        except (_ZlibError, brotli.error, zstd.ZstdError) as error:
            raise FetchError(Failure.bad_response, f"the body does not match its Content-Encoding: {error}") from error

    def finish(self) -> bool:
        """Raise if the body is cut off. Return False if only its checksum is missing, which browsers accept."""
        unfinished = [layer for layer in self._layers if not layer.complete]
        if not all(isinstance(layer, _Zlib) and layer.lacks_only_its_trailer() for layer in unfinished):
            raise FetchError(Failure.truncated, "the compressed body stops before its end")
        return not unfinished
