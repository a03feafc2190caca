"""Runs a page's scripts in a Chromium that has no network. Whatever the page asks for, a function answers."""

import asyncio
import os
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial

from playwright import async_api as pw

from roundcrawl.errors import CrawlError
from roundcrawl.render.chromium import NO_NETWORK, browser_launch, find_chromium
from roundcrawl.settings import Settings

_FLAGS = (*NO_NETWORK, "--disable-gpu", "--js-flags=--max-old-space-size=512")
_DATA_TYPES = ("xhr", "fetch")
_POLL_SECONDS = 0.1
_QUIET_POLLS = 5
_MOST_POLLS = 50  # a ticker never comes to rest
_CLOSE_SECONDS = 20
_READ_HTML = "most => (document.documentElement?.outerHTML ?? '').slice(0, most + 1)"
# Random numbers repeat from pass to pass, and so do the URLs that are made from them.
_PRELUDE = """(() => {
    let state = 1;
    Math.random = () => (state = (state * 48271) % 2147483647) / 2147483647;
    for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];
    window.open = () => null;
})()"""


@dataclass(frozen=True)
class BrowserResponse:
    """What the browser is given in answer to one of its requests."""

    status: int
    headers: Mapping[str, str]
    body: bytes = b""


@dataclass(frozen=True)
class Job:
    """A page to render, with the function that answers its requests."""

    url: str
    page: BrowserResponse
    clock: float  # what the page takes for the time, so that it too repeats
    answer: Callable[[str, bool], BrowserResponse | None]  # given a URL, and whether it is loaded as a script


@dataclass(frozen=True)
class RenderFailure:
    """Why a page could not be rendered."""

    detail: str


class Browser:
    """Runs Chromium. Each page gets a context of its own, and the page after a failure gets a new browser."""

    def __init__(self, playwright: pw.Playwright, settings: Settings) -> None:
        self._playwright = playwright
        self._settings = settings
        self._running: pw.Browser | None = None
        self._launched = ExitStack()  # removes the browser's files

    async def render(self, job: Job) -> bytes | RenderFailure:
        """Run the page's scripts, and return its HTML in UTF-8."""
        if self._running is None or not self._running.is_connected():
            self._running = await self._launch()
        try:
            async with asyncio.timeout(self._settings.render_seconds):
                html = (await self._render(self._running, job)).encode(errors="replace")
        except TimeoutError:
            detail = f"it did not finish in {self._settings.render_seconds:g} s (setting: render_seconds)"
        except pw.Error as error:
            detail = _first_line(error)
        else:
            is_too_large = len(html) > self._settings.max_bytes("html")
            return RenderFailure("its HTML is too large (setting: max_megabytes)") if is_too_large else html
        await self.aclose()
        return RenderFailure(detail)

    async def aclose(self) -> None:
        running, self._running = self._running, None
        if running:
            with suppress(pw.Error, TimeoutError):  # Playwright kills what is left when it stops
                await asyncio.wait_for(running.close(), _CLOSE_SECONDS)
        self._launched.close()

    async def _launch(self) -> pw.Browser:
        program = find_chromium(self._settings)
        options = self._launched.enter_context(browser_launch(program))
        launch = partial(self._playwright.chromium.launch, args=_FLAGS, handle_sigint=False, **options)
        try:
            if os.geteuid() != 0:
                return await launch(chromium_sandbox=True)
            with suppress(pw.Error):
                return await launch(chromium_sandbox=True)
            return await launch(chromium_sandbox=False)  # root is usual in containers, most of which allow no sandbox
        except pw.Error as error:
            hint = ". It cannot set up its sandbox here" if "sandboxing failed" in error.message else ""
            if "PermissionError" in error.message:
                hint = ". Under root it runs as the user nobody: install it where every user can run it"
            raise CrawlError(f"cannot start {program} to render pages: {_first_line(error)}{hint}") from None

    async def _render(self, browser: pw.Browser, job: Job) -> str:
        context = await browser.new_context(
            service_workers="block", accept_downloads=False, user_agent=self._settings.agent
        )
        context.set_default_timeout(0)
        requests = _Requests(job)
        await context.route("**/*", requests.handle)
        await context.add_init_script(_PRELUDE)
        await context.clock.set_fixed_time(job.clock)
        page = await context.new_page()
        await page.goto(job.url, wait_until="commit")
        html, quiet, seen = "", 0, 0
        for _ in range(_MOST_POLLS):
            await asyncio.sleep(_POLL_SECONDS)
            # A script that navigates stops the loading for good, so the load event is no sign to wait for.
            before, html = html, await page.evaluate(_READ_HTML, self._settings.max_bytes("html"))
            is_loading = requests.unanswered or await page.evaluate("document.readyState") == "loading"
            quiet = quiet + 1 if (html, requests.count) == (before, seen) and not is_loading else 0
            seen = requests.count
            if quiet >= _QUIET_POLLS:
                break
        await context.close()
        if requests.error:
            raise requests.error
        return f"<!DOCTYPE html>{html}"


class _Requests:
    """None is ever let through to the network."""

    def __init__(self, job: Job) -> None:
        self._job = job
        self.count = self.unanswered = 0
        self.error: Exception | None = None

    async def handle(self, route: pw.Route) -> None:
        self.count += 1
        self.unanswered += 1
        with suppress(pw.Error):  # the page has been closed
            if answer := self._answer(route.request):
                await route.fulfill(status=answer.status, headers=dict(answer.headers), body=answer.body)
            else:
                await route.abort()
        self.unanswered -= 1

    def _answer(self, request: pw.Request) -> BrowserResponse | None:
        kind = request.resource_type
        if kind == "document":  # 204 leaves the page where it is
            return self._job.page if self.count == 1 else BrowserResponse(204, {})
        if kind == "stylesheet":  # adds no text, but apps wait for it to load
            return BrowserResponse(200, {"content-type": "text/css"})
        if request.method != "GET" or kind not in ("script", *_DATA_TYPES):
            return None
        try:
            return self._job.answer(request.url, kind == "script")
        except Exception as error:  # the store's fault, not the page's: raised once the page is closed
            self.error = error
            return None


@asynccontextmanager
async def browser_for(settings: Settings) -> AsyncIterator[Browser]:
    """Provide a browser, and end it afterwards."""
    async with pw.async_playwright() as playwright, aclosing(Browser(playwright, settings)) as browser:
        yield browser


def _first_line(error: pw.Error) -> str:
    return error.message.strip().partition("\n")[0][:300].encode(errors="replace").decode()
