"""The HTTP side of the IndexNow receiver."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus

from aiohttp import web

from roundcrawl.errors import CrawlError
from roundcrawl.pings.limits import PingLimits, RateLimit
from roundcrawl.pings.submissions import Submissions
from roundcrawl.store.store import Store
from roundcrawl.web.indexnow import Ping, PingError, read_get, read_post

PATH = "/indexnow"
_BODY_SECONDS = 60
_RETRY_SECONDS = 60
_LINE_BYTES = 32_768  # a GET carries two URLs, escaped
_STORED = {HTTPStatus.OK: "stored", HTTPStatus.ACCEPTED: "stored; the key has yet to be checked"}


@asynccontextmanager
async def serve_pings(
    store: Store, host: str, port: int, limits: PingLimits, on_trouble: Callable[[str], None]
) -> AsyncIterator[None]:
    """Serve IndexNow while the block runs. `on_trouble` is told why the store could not take a ping."""
    with ThreadPoolExecutor(1) as thread:
        receiver = _Receiver(Submissions(store, limits), limits, thread, on_trouble)
        app = web.Application()
        app.add_routes([web.get(PATH, receiver.answer, allow_head=False), web.post(PATH, receiver.answer)])
        runner = web.AppRunner(
            app,
            access_log=None,
            auto_decompress=False,
            max_line_size=_LINE_BYTES,
            keepalive_timeout=15,
            shutdown_timeout=2,
        )
        await runner.setup()
        try:
            await web.TCPSite(runner, host, port).start()
            yield
        finally:
            await runner.cleanup()


@dataclass(eq=False)
class _Receiver:
    submissions: Submissions
    limits: PingLimits
    thread: ThreadPoolExecutor
    on_trouble: Callable[[str], None]

    def __post_init__(self) -> None:
        self._rate = RateLimit(self.limits.rate)
        self._buffered = 0

    async def answer(self, request: web.Request) -> web.Response:
        body = bytearray()
        try:
            if not self._rate.allows(None, time.monotonic()):
                raise PingError(HTTPStatus.TOO_MANY_REQUESTS, "too many requests")
            if request.method == "POST":
                await self._read(request, body)
            read = partial(read_post, bytes(body)) if request.method == "POST" else partial(read_get, request.query)
            status = await asyncio.get_running_loop().run_in_executor(self.thread, self._submit, read)
            return _response(status, _STORED[status])
        except PingError as error:
            return _response(error.status, str(error))
        except CrawlError as error:
            self.on_trouble(str(error))
            return _response(HTTPStatus.SERVICE_UNAVAILABLE, "the ping could not be stored")
        finally:
            self._buffered -= len(body)

    def _submit(self, read: Callable[[], list[Ping]]) -> HTTPStatus:
        return self.submissions.submit(read(), time.time())

    async def _read(self, request: web.Request, body: bytearray) -> None:
        too_large = PingError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the limit is {self.limits.body_bytes:,} bytes")
        if (request.content_length or 0) > self.limits.body_bytes:
            raise too_large
        try:
            async with asyncio.timeout(_BODY_SECONDS):
                async for chunk in request.content.iter_any():
                    body += chunk
                    self._buffered += len(chunk)
                    if len(body) > self.limits.body_bytes:
                        raise too_large
                    if self._buffered > self.limits.buffered_bytes:
                        raise PingError(HTTPStatus.TOO_MANY_REQUESTS, "too many large requests at once")
        except (OSError, web.RequestPayloadError):  # a timeout is an OSError too
            raise PingError(HTTPStatus.BAD_REQUEST, "the body did not arrive whole") from None


def _response(status: int, message: str) -> web.Response:
    headers = {"X-Content-Type-Options": "nosniff"}  # the message may quote the request
    if status in (HTTPStatus.TOO_MANY_REQUESTS, HTTPStatus.SERVICE_UNAVAILABLE):
        headers["Retry-After"] = str(_RETRY_SECONDS)
    body = f"{message}\n".encode(errors="replace")
    return web.Response(status=status, body=body, content_type="text/plain", charset="utf-8", headers=headers)
