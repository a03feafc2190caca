"""Runs a batch: a task for each host, under one supervisor that saves checkpoints and winds it down."""

import asyncio
import math
from collections import deque
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, Protocol

from roundcrawl.fetch.ending import STOP_GRACE_SECONDS, Ending, is_on
from roundcrawl.fetch.following import Following
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.limiter import HostClosed, RequestLimiter
from roundcrawl.fetch.pings.check import PingCheck
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.results import CHECKPOINT_BYTES, BatchResults, Rows
from roundcrawl.fetch.visit.steps import Visits
from roundcrawl.model.controls import Control
from roundcrawl.model.records import Outlinks
from roundcrawl.settings import Settings
from roundcrawl.web.urls import domain_of, host_of

_TICK_SECONDS = 0.1
_INBOX_SECONDS = 1
_LINKS_SECONDS = 2
_SOONEST_LINKS_SECONDS = 0.3


class BatchStore(Protocol):
    """The store, as the loop sees it. Each method runs on a thread of its own."""

    def save(self, rows: Rows) -> None: ...

    def new_controls(self) -> tuple[list[Control], bool]:
        """The controls posted since the last call, and whether anything in the inbox needs a new round."""

    def links_wait(self, foreign: Mapping[str, Outlinks]) -> bool:
        """Whether any of these links, or of another process's, would give the next round work."""


class FetchLoop:
    def __init__(
        self,
        settings: Settings,
        hosts: Sequence[HostState],
        store: BatchStore,
        limiter: RequestLimiter,
        results: BatchResults,
        following: Following,
        visits: Visits,
        pings: PingCheck,
        progress: Progress,
        ending: Ending,
    ) -> None:
        self._settings = settings
        self._hosts = {host.name: host for host in hosts}
        self._store = store
        self._limiter = limiter
        self._results = results
        self._following = following
        self._visits = visits
        self._pings = pings
        self._progress = progress
        self._ending = ending
        self._workers: dict[asyncio.Task[None], HostState] = {}
        self._out_of_pages: deque[HostState] = deque()
        self._failure: BaseException | None = None
        self._closing = asyncio.Event()

    async def run(self) -> Rows:
        """Return the rows that no checkpoint has saved yet."""
        chores = [asyncio.create_task(chore) for chore in (self._save(), self._read_inbox(), self._watch_links())]
        for chore in chores:
            chore.add_done_callback(self._note_failure)
        try:
            for host in self._hosts.values():
                self._start_worker(host)
            while (grace := 0 if self._failure else self._ending.grace(self._workers)) is None:
                self._limiter.silence.free_connections(self._limiter.wanted_connections)
                await asyncio.sleep(_TICK_SECONDS)
            await self._wind_down(grace)
        finally:
            for task in (*self._workers, *chores[1:]):
                task.cancel()
            self._closing.set()
            await asyncio.gather(*self._workers, *chores, return_exceptions=True)
        if self._failure:
            raise self._failure
        return self._results.take()

    def _start_worker(self, host: HostState) -> None:
        host.workers += 1
        worker = asyncio.create_task(self._work(host))
        self._workers[worker] = host
        worker.add_done_callback(self._workers.pop)
        worker.add_done_callback(self._note_failure)

    def _note_failure(self, task: asyncio.Task[Any]) -> None:
        if not task.cancelled():
            self._failure = self._failure or task.exception()

    async def _work(self, host: HostState) -> None:
        try:
            while host.pings:
                await self._pings.check(host, host.pings[0])
                host.pings.popleft()
            while host.queue:
                self._limiter.require_open(host)
                if not host.queue.is_ready(self._limiter.now()):
                    await self._limiter.sleep_until(host.queue.ready_at())
                    continue
                if self._progress.pages_left < math.inf:  # a host that waits must not hold one of the last pages
                    await self._limiter.wait_for_host(host)
                if self._progress.pages_left < 1:
                    self._out_of_pages.append(host)
                    return
                if host.queue.is_ready(self._limiter.now()):
                    await self._visit_next(host)
            self._ending.more_is_due |= not host.follows_links  # it was given only a part of its URLs
        except HostClosed:
            self._results.touched.add(host)
        finally:
            host.workers -= 1

    async def _visit_next(self, host: HostState) -> None:
        url = host.queue.pop(elsewhere=host.just_failed)
        if self._results.latest.get(url.url_id, url) is not url:
            return  # a ping has queued it too
        if host.queue and host.workers < host.site.connections:
            self._start_worker(host)
        self._progress.pages_left -= 1
        counts = False
        try:
            counts = await self._visits.visit(host, url)
        finally:
            self._progress.pages_left += not counts
        if not counts:
            if self._out_of_pages and not host.queue.is_ready(self._limiter.now()):
                self._start_worker(self._out_of_pages.popleft())
            await asyncio.sleep(0)  # refusals await nothing, and there may be thousands

    async def _wind_down(self, grace: float) -> None:
        cuts_work_short = not self._ending.would_end_for_links(self._workers)
        self._limiter.deadline = now = self._limiter.now()
        end = now + grace
        while self._workers and (now := self._limiter.now()) < end and not self._failure:
            for sleeper in list(self._limiter.sleepers):
                if sleeper:
                    sleeper.cancel()
            self._limiter.silence.end_rests()
            if cuts_work_short or self._ending.other_work_waits:
                self._limiter.silence.abandon_all()
            if self._progress.stop.is_set():
                end = min(end, now + STOP_GRACE_SECONDS)
            await asyncio.wait(self._workers, timeout=_TICK_SECONDS)

    async def _save(self) -> None:
        """One checkpoint at a time. Never cancelled, so that the next one knows whether this one exists."""
        due_at = self._limiter.now() + self._settings.checkpoint_seconds
        while not self._closing.is_set():
            if self._limiter.now() >= due_at or self._results.unsaved_bytes > CHECKPOINT_BYTES:
                due_at = self._limiter.now() + self._settings.checkpoint_seconds
                await asyncio.to_thread(self._store.save, self._results.take())
            elif self._results.waiting:
                await asyncio.to_thread(self._store.save, self._results.take_waits())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), _TICK_SECONDS / 2)

    async def _read_inbox(self) -> None:
        while True:
            controls, self._ending.inbox_waits = await asyncio.to_thread(self._store.new_controls)
            for control in controls:
                self._limiter.controls.apply(control)
            await asyncio.sleep(_INBOX_SECONDS)

    async def _watch_links(self) -> None:
        """A round ends early when most of its capacity is idle while links for other hosts wait."""
        ending, looked_at = self._ending, self._limiter.now()
        while not ending.links_wait:
            await asyncio.sleep(_SOONEST_LINKS_SECONDS)
            is_urgent = self._following.foreign and ending.would_end_for_links(self._workers)
            if is_urgent or self._limiter.now() > looked_at + _LINKS_SECONDS:
                looked_at = self._limiter.now()
                if ending.busy(self._workers) < self._limiter.connections / 2:
                    ending.links_wait = await asyncio.to_thread(self._store.links_wait, self._take_foreign_links())

    def _take_foreign_links(self) -> dict[str, Outlinks]:
        """But for those to more hosts of a crowded domain, which a new round would only add to its queue."""
        sample, self._following.foreign = self._following.foreign, {}
        crowded = self._limiter.crowded_addresses()
        domains = {domain_of(host.name) for host in self._workers.values() if is_on(host, crowded)}
        unseen = {url: links for url, links in sample.items() if not self._is_in_hand(url)}
        elsewhere = {url: links for url, links in unseen.items() if domain_of(host_of(url)) not in domains}
        self._ending.more_is_due |= len(elsewhere) < len(unseen)
        return elsewhere

    def _is_in_hand(self, url: str) -> bool:
        host = self._hosts.get(host_of(url))
        # A host that is still at work may well come to the page by its own links.
        return host is not None and (url in host.seen or (host.workers > 0 and host.follows_links))
