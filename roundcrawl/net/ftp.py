"""The fetcher for anonymous FTP (RFC 959), which answers as an HTTP server would."""

import asyncio
import html
import mimetypes
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, suppress
from urllib.parse import quote, unquote, unquote_to_bytes

import aioftp

from roundcrawl.errors import InputError
from roundcrawl.net.body import Body
from roundcrawl.net.exchange import Failure, FetcherOptions, FetchError, Request, Response
from roundcrawl.net.pool import describe
from roundcrawl.web.urls import origin_of, port_of, target_of

_FIRST_UNPRIVILEGED_PORT = 1024
_MAX_REPLY_LINES = 1000  # in one session
_MAX_LISTING_BYTES = 4 << 20
_READ_BYTES = 1 << 16
_LISTING_TYPE = "text/html; charset=utf-8"
_STATUSES = {"530": 403, "532": 403, "550": 404, "553": 404, "501": 400}
# Control characters and Telnet's IAC could start another command; a slash would dodge the rules for a path.
_UNSAFE_IN_NAME = re.compile(rb"[\x00-\x1f\x7f\xff/\\]")


class _Client(aioftp.Client):
    """One session. Its text is Latin-1, so that names pass as the bytes they are."""

    def __init__(self) -> None:
        super().__init__(encoding="latin-1")
        self.received_bytes = 0
        self._reply_lines = 0

    async def parse_line(self) -> tuple[aioftp.Code, str]:
        self._reply_lines += 1
        if self._reply_lines > _MAX_REPLY_LINES:
            raise FetchError(Failure.bad_response, f"more than {_MAX_REPLY_LINES} lines of FTP replies")
        return await super().parse_line()

    async def attempt(self, command: str, expected: str) -> str | None:
        """Send a command and return the reply's last line, or None if the server refuses it permanently."""
        try:
            reply = await self.command(command, expected)
        except aioftp.StatusCodeError as error:
            if error.received_codes[-1].startswith("5"):
                return None
            raise
        return reply[1][-1].strip() if reply else None

    @asynccontextmanager
    async def transfer(self, command: str) -> AsyncIterator[asyncio.StreamReader]:
        # The address in a PASV reply is ignored, or a server could point us at any machine.
        if reply := await self.attempt("EPSV", "229"):
            port = self.parse_epsv_response(reply)[1]
        elif reply := await self.attempt("PASV", "227"):
            port = self.parse_pasv_response(reply)[1]
        else:
            raise FetchError(Failure.bad_response, "the server has no passive mode")
        if not _FIRST_UNPRIVILEGED_PORT <= port < 65536:
            raise FetchError(Failure.address_refused, f"the server named port {port} for the data connection")
        reader, writer = await asyncio.open_connection(self.server_host, port)
        try:
            await self.command(command, "1xx")
            yield reader
        finally:
            writer.transport.abort()

    async def read_some(self, reader: asyncio.StreamReader) -> bytes:
        """Return the next bytes of a transfer, or b"" once the server has confirmed its end."""
        try:
            data = await reader.read(_READ_BYTES)
            if not data:
                await self.command(None, "2xx")
        except (aioftp.StatusCodeError, OSError) as error:
            raise FetchError(Failure.truncated, f"the transfer broke off after {self.received_bytes} bytes") from error
        self.received_bytes += len(data)
        return data


class FtpFetcher:
    """Each request is a session of its own, since FTP servers allow few and count the idle ones."""

    def __init__(self, options: FetcherOptions) -> None:
        if options.proxy:
            raise InputError("ftp URLs cannot be fetched through a proxy: turn off one or the other")
        self._password = re.sub(r"[^!-~]+", "_", options.user_agent) + "@"  # by custom, who is asking (RFC 1635)

    async def fetch(self, request: Request) -> Response:
        url_path = target_of(request.url).partition("?")[0]
        names = [unquote_to_bytes(name) for name in url_path.split("/")]
        if any(_UNSAFE_IN_NAME.search(name) or name == b".." for name in names):
            return Response(400, detail="the path cannot be sent over FTP")
        path, client = b"/".join(names).decode("latin-1"), _Client()
        try:
            await client.connect(request.address, port_of(request.url))
            await client.login("anonymous", self._password)
            await client.command("TYPE I", "2xx")
            if path.endswith("/"):
                return await _directory(client, request, path, url_path)
            size = await client.attempt(f"SIZE {path}", "213")
            if size is None and await client.attempt(f"CWD {path}", "2xx") is not None:
                return Response(301, (("Location", f"{origin_of(request.url)}{url_path}/"),))
            return await _file(client, request, path, int(size) if size and size.isdecimal() else None)
        except aioftp.StatusCodeError as error:
            code = error.received_codes[-1]
            status = _STATUSES.get(code, 503 if code.startswith("4") else 502)
            return Response(status, detail=f"FTP {code + ''.join(error.info)[:200]!a}")
        except OSError as error:
            raise FetchError(Failure.connection, f"FTP to {request.address} failed: {describe(error)}") from error
        except (ValueError, IndexError) as error:
            raise FetchError(Failure.bad_response, "the server's reply is not valid FTP") from error
        finally:
            client.close()

    async def close(self) -> None:
        """No connection outlives its request."""


async def _file(client: _Client, request: Request, path: str, size: int | None) -> Response:
    guess, compression = mimetypes.guess_type(path)
    content_type = guess if guess and not compression else "application/octet-stream"
    headers = (("Content-Type", content_type), *([("Content-Length", str(size))] if size is not None else []))
    body, content = Body(request, content_type, size), b""
    try:
        if size is not None:  # without a size the file may not exist, and a 404 says more than a wrong type
            body.check_headers()
        if request.method != "HEAD" or size is None:
            async with client.transfer(f"RETR {path}") as reader:
                body.check_headers()
                if request.method != "HEAD":
                    while (data := await client.read_some(reader)) and body.add(data):
                        await body.make_room()
                    content = body.finish()
    except FetchError as error:
        status = None if error.failure in (Failure.address_refused, Failure.bad_response) else 200
        return Response(status, headers, b"", body.mime_type, client.received_bytes, error.failure, str(error))
    return Response(200, headers, content, body.mime_type, client.received_bytes)


async def _directory(client: _Client, request: Request, path: str, url_path: str) -> Response:
    await client.command(f"CWD {path}", "2xx")
    headers = (("Content-Type", _LISTING_TYPE),)
    body, content = Body(request, _LISTING_TYPE, None), b""
    try:
        body.check_headers()
        if request.method != "HEAD":
            body.add(_listing_page(url_path, await _entries(client)))
            content = body.finish()
    except FetchError as error:
        return Response(200, headers, b"", body.mime_type, client.received_bytes, error.failure, str(error))
    return Response(200, headers, content, body.mime_type, client.received_bytes)


async def _entries(client: _Client) -> list[bytes]:
    """The names in the current directory, those of directories with a closing slash."""
    machine_readable = await client.attempt("MLST", "250") is not None  # it comes with MLSD (RFC 3659, 7)
    listing = bytearray()
    async with client.transfer("MLSD" if machine_readable else "LIST") as reader:
        while data := await client.read_some(reader):
            listing += data
            if len(listing) > _MAX_LISTING_BYTES:
                raise FetchError(Failure.too_large, f"a directory listing of more than {_MAX_LISTING_BYTES} bytes")
    return sorted(_names(client, bytes(listing), machine_readable))


def _names(client: _Client, listing: bytes, machine_readable: bool) -> Iterator[bytes]:
    for line in listing.splitlines():
        with suppress(ValueError):  # a line such as "total 12"
            path, facts = client.parse_mlsx_line(line) if machine_readable else client.parse_list_line(line)
            kind = str(facts.get("type")).lower()
            if path.name not in ("", "..") and kind not in ("cdir", "pdir"):
                yield path.name.encode("latin-1") + (b"/" if kind == "dir" else b"")


def _listing_page(url_path: str, names: list[bytes]) -> bytes:
    title = f"Index of {html.escape(unquote(url_path))}"
    items = "".join(
        f'<li><a href="./{quote(name)}">{html.escape(name.decode(errors="replace"))}</a></li>\n' for name in names
    )
    return f"<!doctype html>\n<title>{title}</title>\n<h1>{title}</h1>\n<ul>\n{items}</ul>\n".encode()
