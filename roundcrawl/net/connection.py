"""One HTTP/1.1 connection, on aiohttp's client protocol and parser.

aiohttp's ClientSession (3.14) is left out, since it fails cases of tests/net for which it has no public hook. It takes
a reset for the end of a body with no length, waits for ever on a bad chunk, loses an answer that has junk after it,
drops the bytes of an ETag that are not UTF-8, refuses headers that browsers read, and cannot cap idle connections.
"""

import asyncio

from aiohttp import ClientError, StreamReader
from aiohttp.client_proto import ResponseHandler
from aiohttp.http import HttpProcessingError, RawResponseMessage

from roundcrawl.net.exchange import STALE_CONNECTION, Failure, FetchError

_MAX_HEADER_BYTES = 256 * 1024  # for all of a response's headers, as in Chromium
_MAX_HEADERS = 1000
_NEVER_PAUSE = 1 << 30  # the reader empties the buffer at every turn of the event loop


class Connection(ResponseHandler):
    def __init__(self) -> None:
        super().__init__(asyncio.get_running_loop())
        self.route: tuple[str, str] | None = None  # the origin and address that it was opened for
        self.idle_until: float | None = None  # set while it waits in the pool
        self.received_bytes = 0  # since the last request
        self.was_kept = False
        self._awaits_headers = False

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
        self.received_bytes, self._awaits_headers = 0, True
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
        self._awaits_headers = False
        return message, body

    def data_received(self, data: bytes) -> None:
        if not data:
            return
        if self.idle_until is not None:
            self.abort()  # nothing was asked, so this must not pass for the next answer
            return
        self.received_bytes += len(data)
        if self._awaits_headers:
            # Parsed apart, or junk after the end of a body would cost the whole answer.
            headers, blank_line, data = data.partition(b"\r\n\r\n")
            super().data_received(headers + blank_line)
            if not len(self) and self.received_bytes - len(data) > _MAX_HEADER_BYTES:
                self.set_exception(HttpProcessingError(message=f"over {_MAX_HEADER_BYTES} bytes of headers"))
        if data and self.exception() is None:
            super().data_received(data)

    def connection_lost(self, exc: BaseException | None) -> None:
        # aiohttp takes a reset for the end of a body with no length, and leaves the reader of a bad chunk waiting.
        body = self._payload
        if body is not None and not body.is_eof() and (exc or self.exception()) is not None:
            body.set_exception(ConnectionResetError())
        super().connection_lost(exc)


async def read_some(body: StreamReader) -> bytes:
    """The next bytes of a body, or none at its end."""
    try:
        return await body.readany()
    except (ClientError, HttpProcessingError, OSError) as error:
        raise FetchError(Failure.truncated, f"the body broke off after {body.total_bytes} bytes") from error
