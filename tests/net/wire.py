"""A scripted HTTP server on loopback, which logs the bytes it gets, and a way to fetch from it."""

import asyncio
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from roundcrawl.net.exchange import FetcherOptions, Request
from roundcrawl.net.fetchers import Fetchers

LIMIT = 2_000_000
PAGE = b"<!doctype html><title>Harbour</title>" + b"".join(b"<p>Boat %d</p>" % n for n in range(2000))


def html_only(mime_type):
    return LIMIT if mime_type == "text/html" else 0


def request(url, *, address="127.0.0.1", method="GET", headers=None, timeout=20, limit=html_only, keep_start=False):
    return Request(url, address, method, headers or {}, timeout, limit, keep_start)


def reply(body=PAGE, *lines, status=200, content_type=b"text/html", length=None):
    head = [b"HTTP/1.1 %d X" % status, b"Content-Length: %d" % (len(body) if length is None else length), *lines]
    return b"\r\n".join(head + ([b"Content-Type: " + content_type] if content_type else [])) + b"\r\n\r\n" + body


def then_close(data):
    async def act(reader, writer):
        writer.write(data)
        writer.close()

    return act


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


@dataclass
class Server:
    port: int = 0
    heads: list = field(default_factory=list)
    opened: int = 0
    closed: int = 0

    def url(self, target="/", host="site.test", scheme="http"):
        return f"{scheme}://{host}:{self.port}{target}"


@asynccontextmanager
async def serving(*script, tls=None):
    """Answers with each step in turn, then the last again. A step is bytes, or a coroutine function of the streams."""
    server = Server()

    async def converse(reader, writer):
        server.opened += 1
        with suppress(OSError, EOFError, asyncio.CancelledError):
            while True:
                server.heads.append(await reader.readuntil(b"\r\n\r\n"))
                step = script[min(len(server.heads), len(script)) - 1]
                if isinstance(step, bytes):
                    writer.write(step)
                else:
                    await step(reader, writer)
        writer.close()
        server.closed += 1

    listener = await asyncio.start_server(converse, "127.0.0.1", 0, ssl=tls, backlog=1024)
    server.port = listener.sockets[0].getsockname()[1]
    try:
        yield server
    finally:
        listener.close()


@asynccontextmanager
async def fetching(schemes=("http", "https"), **options):
    fetchers = Fetchers(schemes, FetcherOptions("tester/1.0", **options))
    try:
        yield fetchers
    finally:
        await fetchers.close()


def fetch_once(step, **request_fields):
    async def scenario():
        async with serving(step) as server, fetching() as fetchers:
            return await fetchers.fetch(request(server.url(), **request_fields))

    return asyncio.run(scenario())
