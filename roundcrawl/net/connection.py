"""One HTTP/1.1 connection, on aiohttp's client protocol and parser.

aiohttp's ClientSession (3.14) is left out, since it fails cases of tests/net for which it has no public hook. It takes
a reset for the end of a body with no length, waits for ever on a bad chunk, loses an answer that has junk after it,
drops the bytes of an ETag that are not UTF-8, refuses headers that browsers read, and cannot cap idle connections.
"""

import asyncio
import re

from aiohttp import ClientError, StreamReader
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError, RawResponseMessage

from roundcrawl.net.exchange import STALE_CONNECTION, Failure, FetchError
from roundcrawl.net.heads import repair_head

_MAX_HEADER_BYTES = 256 * 1024  # for all of a response's headers, as in Chromium
_MAX_HEADERS = 1000
_NEVER_PAUSE = 1 << 30  # aiohttp would pause its parser too, so the socket is paused here
_MOST_UNREAD_BYTES = 128 * 1024
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_INTERIM = re.compile(rb"HTTP/\S+ +1(?!01)")


class Connection(ResponseHandler):
    def __init__(self) -> None:
        super().__init__(asyncio.get_running_loop())
        self.route: tuple[str, str] | None = None  # the origin and address that it was opened for
        self.idle_until: float | None = None  # set while it waits in the pool
        self.received_bytes = 0  # since the last request
        self.was_kept = False  # whether it has been reused from the pool
        self._head: bytearray | None = None  # the response head so far, while one is awaited
        self._unread_bytes = 0

    async def ask(self, request_head: bytes, *, expect_body: bool) -> tuple[RawResponseMessage, StreamReader]:
        """Send a request, and wait for the headers of its final answer."""
        if self.transport is None:
            raise FetchError(Failure.connection, "the server closed the connection at once")
        self.set_response_params(
            skip_payload=not expect_body,
            read_until_eof=True,
            auto_decompress=False,
            read_bufsize=_NEVER_PAUSE,
            max_field_size=_MAX_HEADER_BYTES,
            max_headers=_MAX_HEADERS,
        )
        self.received_bytes, self._unread_bytes, self._head = 0, 0, bytearray()
        self.transport.write(request_head)
        try:
            message, body = await self.read()
            while 100 <= message.code < 200 and message.code != 101:
                message, body = await self.read()
        except HttpProcessingError as error:
            reason = " ".join(error.message.split())[:200]
            raise FetchError(Failure.bad_response, f"not valid HTTP: {reason!a}") from error
        except (ClientError, OSError) as error:
            if self.received_bytes:
                raise FetchError(Failure.truncated, "the connection ended within the headers") from error
            detail = STALE_CONNECTION if self.was_kept else "the server closed the connection without answering"
            raise FetchError(Failure.connection, detail) from error
        return message, body

    async def read_some(self, body: StreamReader) -> bytes:
        """Return the next bytes of a body, or b"" at its end."""
        try:
            data = await body.readany()
        except (ClientError, HttpProcessingError, OSError) as error:
            raise FetchError(Failure.truncated, f"the body broke off after {body.total_bytes} bytes") from error
        self._unread_bytes = 0
        return data

    def data_received(self, data: bytes) -> None:
        if data and self.idle_until is not None:
            self.abort()  # unrequested bytes must not be taken for the next response
            return
        self.received_bytes += len(data)
        try:
            while data and self._head is not None:
                data = self._take_head(self._head, data)
        except FetchError as error:
            self.set_exception(error)
        if data and self.exception() is None:
            super().data_received(data)
            self._unread_bytes += len(data)
            is_midway = self._payload is not None and not self._payload.is_eof() and self.is_connected()
            if self.transport and is_midway and self._unread_bytes > _MOST_UNREAD_BYTES:
                self.transport.pause_reading()  # the reader may be waiting for memory; its next read resumes this

    def _take_head(self, head: bytearray, data: bytes) -> bytes:
        """Collect the head and return what follows. It is parsed alone, so junk after the body cannot fail it."""
        searched = max(0, len(head) - 2)
        head += data if head else data.lstrip(b"\r\n")
        end = _END_OF_HEAD.search(head, searched)
        if not b"HTTP/".startswith(head[:5]):
            raise FetchError(Failure.bad_response, f"not valid HTTP: it begins {bytes(head[:40])!r}")
        if self.received_bytes - (len(head) - end.end() if end else 0) > _MAX_HEADER_BYTES:
            raise FetchError(Failure.bad_response, f"not valid HTTP: over {_MAX_HEADER_BYTES} bytes of headers")
        if end is None:
            return b""
        given, rest = bytes(head[: end.end()]), bytes(head[end.end() :])
        self._head = bytearray() if _INTERIM.match(given) else None
        if (regular := repair_head(given)) is not given:
            self.force_close()  # it is not certain where such a server's response ends
        super().data_received(regular)
        return rest

    def connection_lost(self, exc: BaseException | None) -> None:
        # aiohttp takes a reset for the end of a body with no length, and leaves the reader of a bad chunk waiting.
        body = self._payload
        if body is not None and not body.is_eof() and (exc or self.exception()) is not None:
            body.set_exception(ConnectionResetError())
        super().connection_lost(exc)
