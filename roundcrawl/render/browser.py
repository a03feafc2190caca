"""Runs pages' scripts in a Chromium that has no network. Whatever a page asks for, a function answers."""

import asyncio
from contextlib import AsyncExitStack

from roundcrawl.render.chromium import find_chromium, start_chromium
from roundcrawl.render.devtools import BrowserError, DevTools
from roundcrawl.render.jobs import Job, Navigation, Rendered, RenderFailure
from roundcrawl.render.tab import Tab
from roundcrawl.settings import Settings
from roundcrawl.web.urls import origin_of

MOST_TABS = 4


class Browser:
    """Starts Chromium for the first page, and again if it dies. A tab serves one origin, and keeps its scripts."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._running = AsyncExitStack()
        self._devtools: DevTools | None = None
        self._starting = asyncio.Lock()
        self._room = asyncio.Semaphore(MOST_TABS)
        self._idle: list[Tab] = []  # the one that has been idle longest comes first

    async def render(self, job: Job) -> Rendered | Navigation | RenderFailure:
        """Run the page's scripts. Many tasks may call this at once. An exception from `job.answer` is raised."""
        async with self._room:
            tab = self._tab_for(origin_of(job.url), await self._connect())
            try:
                return await tab.render(job)
            except BrowserError as error:
                return RenderFailure(str(error))
            finally:
                if tab.is_reusable:
                    self._idle.append(tab)
                else:
                    tab.close()

    async def aclose(self) -> None:
        await self._running.aclose()

    async def _connect(self) -> DevTools:
        async with self._starting:
            if self._devtools is None or self._devtools.reading.done():
                await self.aclose()
                self._devtools = await start_chromium(find_chromium(self._settings), self._running)
            return self._devtools

    def _tab_for(self, origin: str, devtools: DevTools) -> Tab:
        for tab in reversed(self._idle):
            if tab.origin == origin and tab.is_reusable:
                self._idle.remove(tab)
                return tab
        if len(self._idle) >= MOST_TABS:
            self._idle.pop(0).close()
        return Tab(devtools, origin, self._settings)
