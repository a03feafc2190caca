"""One tab, with a process, cookies and storage of its own.

Its time is virtual: it jumps to the next timer, and stands still while a request is open. A render lets some of that
time pass, has page.js look at the page and scroll or press it, and repeats this for as long as page.js asks.
"""

import asyncio
import itertools
import json
from importlib.resources import files
from typing import Any

from roundcrawl.render.devtools import BrowserError, DevTools, Message
from roundcrawl.render.interception import Interceptor
from roundcrawl.render.jobs import Job, Navigation, Rendered, RenderFailure
from roundcrawl.settings import Settings

_SCRIPT = "".join((files(__package__) / name).read_text() for name in ("environment.js", "content.js", "page.js"))
_FIRST_MILLISECONDS = 2000
_HEAD_START = 86_400_000  # milliseconds. Chromium draws no frame while virtual time is behind the real one
_MOST_PAGES = 100  # after which a tab is replaced, as its memory grows
_STORAGE = "local_storage,indexeddb,cache_storage,file_systems"
_MOST_TASKS = 1000  # after this many in a row time moves on, so that a page that is never idle still ends
# The page is laid out for a tall screen. Only the small window that shows a corner of it has to be drawn.
_SCREEN = {"width": 1280, "height": 2400, "deviceScaleFactor": 1, "mobile": False, "dontSetVisibleSize": True}


class Tab:
    """Renders pages of one origin, one after another."""

    def __init__(self, devtools: DevTools, origin: str, settings: Settings) -> None:
        self.origin = origin
        self.is_reusable = False
        self._devtools = devtools
        self._settings = settings
        self._context = self._session = self._frame = self._location = ""
        self._interceptor: Interceptor | None = None
        self._pages = itertools.count(1)
        self._awaited: dict[str, asyncio.Event] = {}

    async def render(self, job: Job) -> Rendered | Navigation | RenderFailure:
        """Render a page. Unless `is_reusable` afterwards, the tab has to be closed."""
        self.is_reusable = False
        interceptor = self._interceptor = Interceptor(job, self._send, self._settings.render_seconds)
        running = asyncio.create_task(self._run(job, interceptor))
        outcomes: list[asyncio.Future[Any]] = [running, interceptor.ended]
        try:
            await asyncio.wait(outcomes, return_when=asyncio.FIRST_COMPLETED)
            self.is_reusable = running.done() and not running.exception() and next(self._pages) < _MOST_PAGES
            return interceptor.ended.result() if interceptor.ended.done() else running.result()
        finally:
            self._interceptor = None
            running.cancel()
            await interceptor.aclose()

    def close(self) -> None:
        self._devtools.listeners.pop(self._session, None)
        self._devtools.send("", "Target.disposeBrowserContext", browserContextId=self._context)

    async def _open(self) -> None:
        self._context = (await self._call("Target.createBrowserContext"))["browserContextId"]
        self._send("Browser.setDownloadBehavior", behavior="deny", browserContextId=self._context)
        window = {"url": "about:blank", "browserContextId": self._context, "width": 200, "height": 200}
        self._frame = (await self._call("Target.createTarget", **window))["targetId"]
        self._session = (await self._call("Target.attachToTarget", targetId=self._frame, flatten=True))["sessionId"]
        self._devtools.listeners[self._session] = self._on_event
        self._send("Page.enable")
        self._send("Fetch.enable")
        self._send("Emulation.setUserAgentOverride", userAgent=self._settings.agent)
        self._send("Emulation.setDeviceMetricsOverride", **_SCREEN)
        self._send("Emulation.setFocusEmulationEnabled", enabled=True)
        await self._pass_time(_HEAD_START)

    async def _run(self, job: Job, interceptor: Interceptor) -> Rendered | RenderFailure:
        if not self._session:
            await self._open()
        if "#" in job.url or job.url == self._location.partition("#")[0]:  # or the old document, or its state, may stay
            await self._call_until("Page.frameNavigated", "Page.navigate", url="about:blank")
        self._send("Page.resetNavigationHistory")
        self._send("Emulation.setScriptExecutionDisabled", value=False)
        source = (
            f"(({{clock, selectors}}) => {{{_SCRIPT}}})({json.dumps({'clock': job.clock, 'selectors': job.click})})"
        )
        script = await self._call("Page.addScriptToEvaluateOnNewDocument", source=source)
        if error := (await self._call("Page.navigate", url=job.url)).get("errorText"):
            raise BrowserError(f"the browser did not open it ({error})")
        milliseconds = _FIRST_MILLISECONDS
        while milliseconds:
            await self._pass_time(milliseconds)
            await interceptor.answer_all()
            milliseconds = await self._evaluate("__roundcrawl.step()", int)
            if interceptor.seconds_left() < self._settings.render_seconds / 4:  # better a long list's start than none
                break
        most = self._settings.max_bytes("html")
        self._location, url, is_cut, text = (await self._evaluate(f"__roundcrawl.read({most})", str)).split("\n", 3)
        await self._forget(script)
        if len(html := text.encode(errors="replace")) > most:
            return RenderFailure("its HTML is too large (setting: max_megabytes)")
        return Rendered(html, url, is_cut == "true")

    async def _pass_time(self, milliseconds: int) -> None:
        policy = {"policy": "pauseIfNetworkFetchesPending", "maxVirtualTimeTaskStarvationCount": _MOST_TASKS}
        passed = "Emulation.virtualTimeBudgetExpired"
        await self._call_until(passed, "Emulation.setVirtualTimePolicy", budget=milliseconds, **policy)

    async def _forget(self, script: Message) -> None:
        """Silence the page, and remove all that the next one could learn from it."""
        self._send("Page.removeScriptToEvaluateOnNewDocument", **script)
        await self._call("Emulation.setScriptExecutionDisabled", value=True)
        self._send("Network.clearBrowserCookies")
        await self._call("Storage.clearDataForOrigin", origin=self.origin, storageTypes=_STORAGE)

    async def _evaluate(self, expression: str, kind: type) -> Any:
        reply = await self._call("Runtime.evaluate", expression=expression, awaitPromise=True)
        if not isinstance(value := reply["result"].get("value"), kind):
            said = reply["result"].get("description", "").partition("\n")[0][:200]
            raise BrowserError(f"it could not be read: {said.encode(errors='replace').decode()}")
        return value

    def _on_event(self, name: str, event: Message) -> None:
        if name in self._awaited:
            self._awaited.pop(name).set()
        elif name == "Page.javascriptDialogOpening":
            self._send("Page.handleJavaScriptDialog", accept=False)
        elif name == "Fetch.requestPaused" and self._interceptor:
            self._interceptor.take(event, is_top=event.get("frameId") == self._frame)
        elif name in ("Inspector.targetCrashed", "Inspector.detached"):
            self.is_reusable = False
            if self._interceptor:
                self._interceptor.end(RenderFailure("the browser crashed on it, or ran out of memory"))

    def _send(self, method: str, **params: Any) -> None:
        self._devtools.send(self._session, method, **params)

    async def _call_until(self, event: str, method: str, **params: Any) -> None:
        happened = self._awaited[event] = asyncio.Event()
        await self._call(method, **params)
        await happened.wait()

    async def _call(self, method: str, **params: Any) -> Message:
        return await self._devtools.call(self._session, method, **params)
