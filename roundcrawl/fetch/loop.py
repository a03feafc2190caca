"""Runs a batch: a task for each host, under one supervisor that saves checkpoints and winds it down."""

import asyncio
import math
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

from roundcrawl.fetch.ending.links import LinkWatch
from roundcrawl.fetch.ending.rules import STOP_GRACE_SECONDS, BatchDeadline
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.inbox import BatchInbox
from roundcrawl.fetch.loans import Lender
from roundcrawl.fetch.pings.check import PingCheck
from roundcrawl.fetch.pings.intake import PingIntake
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.results import CHECKPOINT_BYTES, BatchResults, Rows
from roundcrawl.fetch.sending.limiter import HostClosed, RequestLimiter
from roundcrawl.fetch.visit.steps import Visits
from roundcrawl.policy import pace
from roundcrawl.settings import Settings

_TICK_SECONDS = 0.1
_INBOX_SECONDS = 1
_HOSTS_STARTED_AT_ONCE = 50
_LAST_CHECKPOINT_BYTES = 16 * 2**20  # as a batch nears its end, since nothing is fetched during the final one
# Pages that are parsed or rendered beside later visits. A host with one more gets no request for a page meanwhile.
_MOST_BESIDE_A_HOST = 8
_MOST_RENDERS = 32
_LEAD_SECONDS = 2  # a host has no more of them than turns in this time, or renders would idle in the browser's tabs


@dataclass(eq=False)
class FetchLoop:
    settings: Settings
    hosts: dict[str, HostState]  # pinged hosts are added as they come
    save: Callable[[Rows], None]  # writes a checkpoint, and is called on a thread
    inbox: BatchInbox
    lender: Lender
    limiter: RequestLimiter
    results: BatchResults
    visits: Visits
    pings: PingCheck
    ping_intake: PingIntake
    progress: Progress
    ending: BatchDeadline
    links: LinkWatch

    def __post_init__(self) -> None:
        self._workers: dict[asyncio.Task[None], HostState] = {}
        self._awaiting_retries: dict[HostState, asyncio.Task[Any] | None] = {}
        self._out_of_pages: deque[HostState] = deque()
        self._renders = asyncio.Semaphore(_MOST_RENDERS)
        self._beside_by_host: dict[HostState, asyncio.Semaphore] = {}
        self._failure: BaseException | None = None
        self._closing = asyncio.Event()

    async def run(self) -> Rows:
        """Return the rows that no checkpoint has saved yet."""
        await self.lender.answer_notes()
        files = self.visits.slow_files
        watch_links = self.links.run(self.hosts, self._workers)
        chores = [asyncio.create_task(chore) for chore in (self._save(), self._read_inbox(), watch_links)]
        for chore in chores:
            chore.add_done_callback(self._note_failure)
        try:
            await self._start_workers()
            while (grace := 0 if self._failure else self.ending.grace_if_over(self._workers | files.tasks)) is None:
                self.limiter.silence.free_connections(self.limiter.wanted_connections)
                await asyncio.sleep(_TICK_SECONDS)
                for host in files.take_finished():
                    if host.queue:  # with the file's links
                        self._wake(host)
            await self._wind_down(grace)
            await self._finish_files()
        finally:
            for task in (*self._workers, *files.tasks, *chores[1:]):
                task.cancel()
            self._closing.set()
            await asyncio.gather(*self._workers, *files.tasks, *chores, return_exceptions=True)
            await self.visits.rendering.renderer.loader.cancel_requests()
        if self._failure:
            raise self._failure
        return self.results.take()

    async def _start_workers(self) -> None:
        """Start a few at a time, so that the first requests do not wait while thousands of hosts are set up."""
        for number, host in enumerate(list(self.hosts.values()), 1):
            if self._failure or self.progress.stop.is_set():
                return
            if not host.workers:  # a ping may have come first
                self._start_worker(host)
            if number % _HOSTS_STARTED_AT_ONCE == 0:
                await asyncio.sleep(0)

    def _start_worker(self, host: HostState) -> None:
        host.workers += 1
        worker = asyncio.create_task(self._work(host))
        self._workers[worker] = host
        worker.add_done_callback(self._workers.pop)
        worker.add_done_callback(self._note_failure)

    def _note_failure(self, task: asyncio.Task[Any]) -> None:
        failure = None if task.cancelled() else task.exception()  # asyncio prints one that nobody has asked for
        self._failure = self._failure or failure

    async def _work(self, host: HostState) -> None:
        try:
            while host.pings or host.queue:
                self.limiter.require_open(host)
                if host.workers > host.site.connections:  # another has taken over during a parse or a render
                    self._wake(host)
                    return
                if host.parses and (host.pings or host.queue.ready_at()):
                    await host.finish_parses()  # a ping may name these pages, and their links go before any retry
                    continue
                if host.pings:
                    await self.pings.check(host, host.pings.popleft())
                    continue
                if not host.queue.is_ready(self.limiter.now()):
                    await self._await_retry(host)
                    continue
                if self.progress.pages_left < math.inf:  # a waiting host must not reserve one of the last pages
                    await self.limiter.wait_for_host(host)
                if self.progress.pages_left < 1:
                    self._out_of_pages.append(host)
                    return
                if host.queue.is_ready(self.limiter.now()):
                    await self._visit_next(host)
            self.ending.more_is_due |= host.is_partly_chosen
        except HostClosed:
            self.results.touched.add(host)
        finally:
            host.workers -= 1

    async def _await_retry(self, host: HostState) -> None:
        self._awaiting_retries[host] = asyncio.current_task()
        try:
            await self.limiter.sleep_until(host.queue.ready_at())
        finally:
            self._awaiting_retries.pop(host, None)

    async def _visit_next(self, host: HostState) -> None:
        url = host.queue.pop(elsewhere=host.just_failed)
        if self.results.latest.get(url.url_id, url) is not url:
            return  # a ping has queued it too
        if host.queue and host.workers < host.site.connections:
            self._start_worker(host)
        self.progress.pages_left -= 1
        counts, times_pinged = False, self.pings.times_queued[url.url]
        try:
            counts = await self.visits.visit(host, url, self._beside)
        finally:
            self.progress.pages_left += not counts
        if self.pings.times_queued[url.url] > times_pinged:  # pinged during the visit, so the answer is too old
            self.pings.queue(host, url.url)
        if not counts:
            if self._out_of_pages and not host.queue.is_ready(self.limiter.now()):
                self._start_worker(self._out_of_pages.popleft())
            await asyncio.sleep(0)  # refusals await nothing, and there may be thousands

    @asynccontextmanager
    async def _beside(self, host: HostState) -> AsyncIterator[None]:
        """Hand the host's queue to another worker while this one parses or renders its page."""
        turns = _LEAD_SECONDS / max(pace.delay(host.record, host.limits), _TICK_SECONDS)
        own = self._beside_by_host.setdefault(host, asyncio.Semaphore(min(math.ceil(turns), _MOST_BESIDE_A_HOST)))
        async with own, self._renders if host.renders else nullcontext():
            host.workers -= 1
            if not host.workers:
                self._start_worker(host)
            try:
                yield
            finally:
                host.workers += 1

    async def _wind_down(self, grace: float) -> None:
        cuts_work_short = not self.ending.would_end_if_links_waited(self._workers)
        self.limiter.deadline = now = self.limiter.now()
        end = now + grace
        while self._workers and (now := self.limiter.now()) < end and not self._failure:
            for sleeper in list(self.limiter.sleepers):
                if sleeper:
                    sleeper.cancel()
            self.limiter.silence.end_rests()
            if cuts_work_short or self.ending.other_work_waits:
                self.limiter.silence.abandon_all()
            if self.progress.stop.is_set():
                end = min(end, now + STOP_GRACE_SECONDS)
            await asyncio.wait(self._workers, timeout=_TICK_SECONDS)

    async def _finish_files(self) -> None:
        """Wait for the stored files to be parsed. If the crawl is stopped first, their URLs stay due."""
        files = self.visits.slow_files
        for worker in self._workers:
            worker.cancel()
        while files.tasks and not (self._failure or self.progress.stop.is_set()):
            await asyncio.wait(files.tasks, timeout=_TICK_SECONDS)
            files.take_finished()

    async def _save(self) -> None:
        """Write checkpoints, one at a time. This is never cancelled, so it is always known whether one was written."""
        due_at = self.limiter.now() + self.settings.checkpoint_seconds
        while not self._closing.is_set():
            most_bytes = _LAST_CHECKPOINT_BYTES if self.ending.links_wait else CHECKPOINT_BYTES
            if self.limiter.now() >= due_at or self.results.unsaved_bytes > most_bytes:
                due_at = self.limiter.now() + self.settings.checkpoint_seconds
                await asyncio.to_thread(self.save, self.results.take())
                self.results.note_saved()
            elif self.results.waiting:
                await asyncio.to_thread(self.save, self.results.take_waits())
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), _TICK_SECONDS / 2)

    async def _read_inbox(self) -> None:
        while True:
            news = await asyncio.to_thread(self.inbox.read)
            self.ending.inbox_waits = news.needs_round or self.pings.fills_backlog
            self.ending.pings_wait = news.others_are_pinged or bool(self.pings.accepted)
            self.ending.more_is_due |= news.others_miss_pings
            for control in news.controls:
                self.limiter.controls.apply(control)
            for host in dict.fromkeys(await self.ping_intake.take(news.pings)):
                self._wake(host)
            await asyncio.sleep(_INBOX_SECONDS)
            await self.lender.answer_notes()

    def _wake(self, host: HostState) -> None:
        self.hosts[host.name] = host
        if sleeper := self._awaiting_retries.pop(host, None):
            sleeper.cancel()
        if sleeper or not host.workers:
            self._start_worker(host)
