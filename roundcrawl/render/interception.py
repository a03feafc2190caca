"""Answers the requests of one render. None is ever let through to the network."""

import asyncio
import re
import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from roundcrawl.render.devtools import Message
from roundcrawl.render.jobs import BrowserRequest, BrowserResponse, Job, Navigation, RenderFailure
from roundcrawl.web.urls import origin_of

_KINDS: dict[str, Any] = {"Script": "script", "Other": "script", "XHR": "data", "Fetch": "data", "Document": "frame"}
_BROWSER_HEADER = re.compile("user-agent|referer|origin|cookie|sec-.*|upgrade-insecure-requests")
_KEPT = {"cache-control": "max-age=31536000, immutable"}  # for as long as the tab lives
_NO_MEDIA = {"content-security-policy": "img-src data: blob:; font-src 'none'; media-src 'none'; object-src 'none'"}
_CLOSED_ROOT = re.compile(rb"(<template\s[^<>]*shadowrootmode=[\"']?)closed", re.IGNORECASE)
_MOST_FRAMES = 50
_RANDOM = re.compile(r"\b0\.\d{12,}")
_SELECTING_HEADERS = ("accept", "authorization", "range")  # others, such as a trace's id, may differ for one resource

_Key = tuple[str | bytes | None, ...]


class Interceptor:
    """Also keeps the time limit, which stands still while the page waits for an answer."""

    def __init__(self, job: Job, send: Callable[..., None], seconds: float) -> None:
        self.ended: asyncio.Future[Navigation | RenderFailure] = asyncio.Future()  # set if the page does not finish
        self._job = job
        self._loads = self._frames = 0  # documents asked for by the top frame, and by the others
        self._send = send
        self._tasks: set[asyncio.Task[Any]] = set()
        self._answers: dict[_Key, asyncio.Task[BrowserResponse | None]] = {}
        self._redirected: dict[tuple[str, str], BrowserResponse] = {}  # by URL and kind, as CORS spares scripts
        self._waiting = 0
        self._seconds_left = seconds
        self._late = RenderFailure(f"it did not finish in {seconds:g} s (setting: render_seconds)")
        self._start_timer()

    def take(self, event: Message, *, is_top: bool) -> None:
        """Start to answer a paused request."""
        self._tasks.add(task := asyncio.create_task(self._reply(event, is_top)))
        task.add_done_callback(self._tasks.discard)

    def end(self, result: Navigation | RenderFailure) -> None:
        if not self.ended.done():
            self.ended.set_result(result)

    async def answer_all(self) -> None:
        """Wait for the open requests, as those of a worker do not stop the page's time."""
        if self._tasks:
            await asyncio.wait(self._tasks)

    def seconds_left(self) -> float:
        return self._seconds_left - (0 if self._waiting else time.monotonic() - self._timer_started)

    async def aclose(self) -> None:
        tasks = [*self._tasks, *self._answers.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        self._timer.cancel()

    async def _reply(self, event: Message, is_top: bool) -> None:
        sent = {name.lower(): value for name, value in event["request"]["headers"].items()}
        try:
            response = await self._respond(event, sent, is_top)
        except Exception as error:  # the crawl's fault, not the page's
            if not self.ended.done():
                self.ended.set_exception(error)
            return
        if response is None:
            self._send("Fetch.failRequest", requestId=event["requestId"], errorReason="Aborted")
            return
        headers = {name.lower(): value for name, value in response.headers.items()} | _shared_with(sent)
        listed = [{"name": name, "value": value} for name, value in headers.items()]
        status = {"responseCode": response.status, "responsePhrase": "OK", "responseHeaders": listed}
        self._send(
            "Fetch.fulfillRequest", requestId=event["requestId"], body=b64encode(response.body).decode(), **status
        )

    async def _respond(self, event: Message, sent: Mapping[str, str], is_top: bool) -> BrowserResponse | None:
        asked, kind = event["request"], _KINDS.get(event["resourceType"])
        if kind == "frame" and is_top:
            return self._open_page(asked["url"] + asked.get("urlFragment", ""))
        if not self._loads:  # it is from the tab's previous page
            return None
        if kind == "frame":
            self._frames += 1
            if origin_of(asked["url"]) != origin_of(self._job.url) or self._frames > _MOST_FRAMES:
                return None
        if event["resourceType"] == "Stylesheet":  # adds no text, but apps wait for it to load
            return BrowserResponse(200, {"content-type": "text/css"} | _KEPT)
        if "access-control-request-method" in sent:
            return BrowserResponse(204, {})
        if not kind or "sec-purpose" in sent or sent.get("accept") == "text/event-stream":  # a prefetch, or endless
            return None
        own = {name: value for name, value in sent.items() if not _BROWSER_HEADER.fullmatch(name) and value != "*/*"}
        body = b"".join(b64decode(part.get("bytes", "")) for part in asked.get("postDataEntries", ()))
        request = BrowserRequest(asked["url"], asked["method"], own if kind == "data" else {}, body, kind)
        followed = self._redirected.get((request.url, kind)) if request.method == "GET" else None
        if not (response := followed or await self._answer_once(request)):
            return None
        if response.url and (target := response.url.partition("#")[0]) != asked["url"]:  # for its relative URLs
            self._redirected[target, kind] = replace(response, url=None)
            return BrowserResponse(303, {"location": target})
        return _prepare(response, kind)

    def _open_page(self, url: str) -> BrowserResponse:
        """The page may reload once, as some do after they have stored a preference."""
        self._loads += 1
        if self._loads > 1 and url.partition("#")[0] != self._job.url.partition("#")[0]:
            self.end(Navigation(url))
        elif self._loads <= 2:
            return _prepare(self._job.page, "frame")
        return BrowserResponse(204, {})  # which leaves the page where it is

    async def _answer_once(self, request: BrowserRequest) -> BrowserResponse | None:
        selecting = map(request.headers.get, _SELECTING_HEADERS)
        key = (request.method, _RANDOM.sub("", request.url), request.body, request.kind, *selecting)
        if key not in self._answers:
            self._answers[key] = asyncio.create_task(self._answer(request))
        return await self._answers[key]

    async def _answer(self, request: BrowserRequest) -> BrowserResponse | None:
        self._timer.cancel()
        self._seconds_left = self.seconds_left()
        self._waiting += 1
        try:
            return await self._job.answer(request)
        finally:
            self._waiting -= 1
            if not self._waiting:
                self._start_timer()

    def _start_timer(self) -> None:
        self._timer_started = time.monotonic()
        self._timer = asyncio.get_running_loop().call_later(self._seconds_left, self.end, self._late)


def _prepare(response: BrowserResponse, kind: str) -> BrowserResponse:
    if kind == "frame":  # a script can reach no root that the markup has closed
        return BrowserResponse(
            response.status, {**response.headers, **_NO_MEDIA}, _CLOSED_ROOT.sub(rb"\1open", response.body)
        )
    return replace(response, headers={**response.headers, **_KEPT}) if kind == "script" else response


def _shared_with(sent: Mapping[str, str]) -> dict[str, str]:
    return {
        "access-control-allow-origin": sent.get("origin", "*"),
        "access-control-allow-credentials": "true",
        "access-control-allow-methods": sent.get("access-control-request-method", "GET"),
        "access-control-allow-headers": sent.get("access-control-request-headers", "*"),
        "access-control-expose-headers": "*",
    }
