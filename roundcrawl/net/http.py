"""The fetcher for http and https. Each call puts one request on the wire, with the URL as it was given."""

import asyncio
import re

from aiohttp import StreamReader
from aiohttp.http import RawResponseMessage

from roundcrawl.net.body import Body
from roundcrawl.net.connection import Connection
from roundcrawl.net.cookies import Cookies
from roundcrawl.net.decoding import ACCEPTED_ENCODINGS, Decoder
from roundcrawl.net.exchange import Failure, FetcherOptions, FetchError, Request, Response
from roundcrawl.net.heads import LINE_BREAKS, header_text
from roundcrawl.net.pool import Pool
from roundcrawl.web.mime import SNIFF_LENGTH
from roundcrawl.web.urls import host_of, origin_of, target_of

_DRAIN_BYTES = 64 * 1024  # an error page is read only to keep its connection
_DRAIN_SECONDS = 1.0
_SNIFF_SECONDS = 0.5
_IDLE_SECONDS = 4.0  # many servers close after 5, and a request that crosses the close is lost
_MAX_IDLE_SECONDS = 30.0
_KEEP_ALIVE_TIMEOUT = re.compile(r"timeout=([0-9]{1,6})")
_CONDITIONS = ("if-none-match", "if-modified-since")


class HttpFetcher:
    def __init__(self, options: FetcherOptions) -> None:
        self._pool = Pool(options)
        self._cookies = Cookies()
        self._sign = options.sign
        self._default_lines = {
            name.lower(): _line(name, value.encode())
            for name, value in (
                ("User-Agent", options.user_agent),
                ("Accept", "text/html,application/xhtml+xml,*/*;q=0.8"),
                ("Accept-Encoding", ACCEPTED_ENCODINGS),
            )
        }

    async def fetch(self, request: Request) -> Response:
        head = self._request_head(request) + (request.body or b"")
        connection = await self._pool.acquire(request)
        try:
            message, stream = await connection.ask(head, expect_body=request.method != "HEAD")
            if message.code == 407 and self._pool.proxy:
                raise FetchError(
                    Failure.connection, "the proxy answered 407: it wants other credentials", was_sent=False
                )
            cookies = [raw.decode("latin-1") for name, raw in message.raw_headers if name.lower() == b"set-cookie"]
            if cookies and request.sends_cookies:  # or a stranger's session could replace that of a login
                self._cookies.store(request.url, cookies)
            response = await _read_response(request, connection, message, stream)
        except BaseException:
            connection.abort()
            raise
        if stream.is_eof() and not connection.should_close:
            self._pool.keep(host_of(request.url), connection, _idle_seconds(message))
        else:
            connection.abort()
        return response

    async def close(self) -> None:
        self._pool.close()
        await asyncio.sleep(0)  # a transport closes its socket at the loop's next turn

    def _request_head(self, request: Request) -> bytes:
        origin, target, secure = origin_of(request.url), target_of(request.url), request.url.startswith("https:")
        authority = origin.partition("://")[2]
        lines = {"host": _line("Host", authority.encode()), **self._default_lines}
        cookies = self._cookies.header(request.url).encode("latin-1") if request.sends_cookies else b""
        for name, value in request.headers.items():
            key = name.lower()
            raw = value.encode("latin-1" if key in _CONDITIONS else "utf-8", "replace")
            if key == "cookie":
                cookies = raw + b"; " + cookies if cookies else raw
            else:
                lines[key] = _line(name, raw)
        if self._sign:
            lines |= {name.lower(): _line(name, value.encode()) for name, value in self._sign(authority).items()}
        if cookies:
            lines["cookie"] = _line("Cookie", cookies)
        if request.body is not None:
            lines["content-length"] = _line("Content-Length", b"%d" % len(request.body))
        if self._pool.proxy and not secure:
            target, lines["proxy-authorization"] = origin + target, self._pool.proxy_credentials
        first_line = f"{request.method} {target} HTTP/1.1".encode().translate(LINE_BREAKS)
        return b"%s\r\n%s\r\n" % (first_line, b"".join(lines.values()))


def _line(name: str, value: bytes) -> bytes:
    return (name.encode() + b": " + value).translate(LINE_BREAKS) + b"\r\n"


async def _read_response(
    request: Request, connection: Connection, message: RawResponseMessage, stream: StreamReader
) -> Response:
    status = message.code
    headers = tuple([(name.decode("latin-1"), header_text(name, value)) for name, value in message.raw_headers])
    if not 200 <= status < 300:
        await _drain(connection, stream)
        return Response(status, headers, wire_bytes=connection.received_bytes)
    length = message.headers.get("Content-Length", "")
    content_type = next((value for name, value in reversed(headers) if name.lower() == "content-type"), None)
    disposition = message.headers.get("Content-Disposition")
    body = Body(request, content_type, int(length) if length.isdecimal() else None, disposition)
    try:
        if request.method == "HEAD":
            body.check_headers()
            content = b""
        else:
            decoder = Decoder(",".join(message.headers.getall("Content-Encoding", ())))
            content = await _read_body(connection, stream, decoder, body)
    except FetchError as error:
        return Response(status, headers, b"", body.mime_type, connection.received_bytes, error.failure, str(error))
    return Response(status, headers, content, body.mime_type, connection.received_bytes)


async def _read_body(connection: Connection, stream: StreamReader, decoder: Decoder, body: Body) -> bytes:
    read_bytes = decoded_bytes = 0
    data = await _read_start(connection, stream, body)
    while data:
        for piece in decoder.decode(data):
            decoded_bytes += len(piece)
            if not body.add(piece):
                return body.finish()
            await body.make_room()
        read_bytes += len(data)
        if read_bytes > 2 * decoded_bytes + (1 << 20):
            raise FetchError(Failure.bad_response, "the compressed body goes on without yielding anything")
        data = await connection.read_some(stream)
    if not decoder.finish():
        connection.force_close()
    return body.finish()


async def _read_start(connection: Connection, stream: StreamReader, body: Body) -> bytes:
    """Read the first bytes. If the headers say that the body is unwanted, wait briefly to sniff its real type."""
    try:
        body.check_headers()
    except FetchError as verdict:
        start = b""
        try:
            async with asyncio.timeout(_SNIFF_SECONDS):
                while len(start) < SNIFF_LENGTH and (data := await connection.read_some(stream)):
                    start += data
        except (TimeoutError, FetchError):
            raise verdict from None
        return start
    return await connection.read_some(stream)


async def _drain(connection: Connection, stream: StreamReader) -> None:
    if stream.is_eof():
        return
    try:
        async with asyncio.timeout(_DRAIN_SECONDS):
            while stream.total_bytes <= _DRAIN_BYTES and await connection.read_some(stream):
                pass
    except (TimeoutError, FetchError):
        return  # the status stands, and only the connection is lost


def _idle_seconds(message: RawResponseMessage) -> float:
    announced = _KEEP_ALIVE_TIMEOUT.search(message.headers.get("Keep-Alive", ""))
    return min(0.8 * int(announced[1]), _MAX_IDLE_SECONDS) if announced else _IDLE_SECONDS
