"""Undoes Content-Encoding (RFC 9110, 8.4) in small pieces, so that the reader can stop a bomb at its limit."""

import sys
from collections.abc import Iterator
from typing import Any

import brotli

from roundcrawl.net.exchange import Failure, FetchError
from roundcrawl.web.inflate import PIECE_BYTES, InflateError, Inflater, count_stream

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ACCEPTED_ENCODINGS = "gzip, deflate, br, zstd"

_ZSTD_WINDOW_LOG = 25  # RFC 9659 lets a server use 23
# These limits, with that on streams, bound the time spent on input that yields no output.
_MAX_LAYERS = 2
_MAX_BYTES_BETWEEN_LAYERS = 1 << 26


class _Brotli:
    def __init__(self) -> None:
        self.complete = True  # the input so far is a whole stream, or nothing
        self._stream = brotli.Decompressor()

    def inflate(self, data: bytes) -> Iterator[bytes]:
        while not self._stream.is_finished():
            piece, data = self._stream.process(data, output_buffer_limit=PIECE_BYTES), b""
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
                self._frames = count_stream(self._frames)
                self._stream = zstd.ZstdDecompressor(
                    options={zstd.DecompressionParameter.window_log_max: _ZSTD_WINDOW_LOG}
                )
            piece = self._stream.decompress(data, PIECE_BYTES)
            self.complete = self._stream.eof
            data = self._stream.unused_data
            if piece:
                yield piece


_LAYERS: dict[str, type[_Brotli | _Zstd | Inflater]] = {"br": _Brotli, "zstd": _Zstd}
_LAYERS |= dict.fromkeys(("gzip", "x-gzip", "deflate"), Inflater)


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
        except (InflateError, brotli.error, zstd.ZstdError) as error:
            raise FetchError(Failure.bad_response, f"the body does not match its Content-Encoding: {error}") from error

    def finish(self) -> bool:
        """Raise if the body is cut off. Return False if only its checksum is missing, which browsers accept."""
        unfinished = [layer for layer in self._layers if not layer.complete]
        if not all(isinstance(layer, Inflater) and layer.lacks_only_its_trailer() for layer in unfinished):
            raise FetchError(Failure.truncated, "the compressed body stops before its end")
        return not unfinished
