"""Makes each request wait until the scheduler, the operator's controls and back-pressure all allow it."""

import asyncio
import math
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.unresponsive_hosts import UnresponsiveHosts, has_only_failed, was_silent
from roundcrawl.model.controls import Controls
from roundcrawl.model.failures import INTERRUPTED
from roundcrawl.net.open_files import fit_connections
from roundcrawl.policy.scheduler import Scheduler
from roundcrawl.settings import Settings
from roundcrawl.store.loans import Note, Step, open_loans

_BUSY_POLL_SECONDS = 0.02
_LEASE_POLL_SECONDS = 0.5
_TIMER_SECONDS = 0.001  # the resolution of the event loop's timers
_CROWDED_SECONDS = 2  # an address is crowded when its queue of hosts takes longer


class HostClosed(Exception):
    """The host gets no further request in this batch. What it has queued carries over."""


@dataclass(eq=False)
class RequestLimiter:
    settings: Settings
    scheduler: Scheduler
    controls: Controls
    results: BatchResults
    has_leases: Callable[[], bool]

    def __post_init__(self) -> None:
        self.connections, _ = fit_connections(self.settings.max_connections)
        self._connections = asyncio.Semaphore(self.connections)
        self._for_silent_hosts = asyncio.Semaphore(math.ceil(self.connections / 2))
        self._address_queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._openings = asyncio.Semaphore(math.ceil(self.connections / 4))
        self._openings_by_address: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._queued: Counter[str] = Counter()  # by address
        self._lent: set[str] = set()  # hosts whose turn somebody has borrowed
        self._returned: dict[str, list[Note]] = {}  # by host
        self.wanted_connections = 0
        self.retries_dead_hosts = True  # those that have only ever failed; otherwise they wait for the next batch
        self.silence = UnresponsiveHosts(self.results, self.now)
        self._clock_offset = time.time() - time.monotonic()
        self.deadline = self.now() + self.settings.round_seconds
        self.sleepers: dict[asyncio.Task[Any] | None, float] = {}  # sleeping tasks, with the time at which each wakes

    def now(self) -> float:
        """Return the time since the epoch, from a clock that does not jump when the system's is set."""
        return time.monotonic() + self._clock_offset

    @asynccontextmanager
    async def turn(self, host: HostState, address: str, *, follows_up: bool, is_opening: bool) -> AsyncIterator[float]:
        """Wait until the request may start, and yield that time. The caller must send it without awaiting first.

        A request that `follows_up` on another keeps the batch open, since a new batch would start the chain again. A
        host's first request (`is_opening`) queues a few at a time, or every robots.txt would go before any page.
        """
        if is_silent := was_silent(host.record):
            await self.wait_for_host(host)
            with self.silence.resting():
                await self._for_silent_hosts.acquire()
        try:
            started_at = await self._acquire(host, address, follows_up, is_opening)
            try:
                yield started_at
            finally:
                self.scheduler.finish(host.name)
                self._connections.release()
        finally:
            if is_silent:
                self._for_silent_hosts.release()

    def apply_loan_notes(self, notes: list[Note]) -> None:
        """Update from the loan notes which hosts are lent out, and which requests their borrowers have made."""
        self._lent = {note.host for note in open_loans(notes)}
        self._returned = defaultdict(list)
        for note in notes:
            if note.step is Step.RETURNED:
                self._returned[note.host].append(note)

    def crowded_addresses(self) -> set[str]:
        most = max(2, _CROWDED_SECONDS * self.settings.ip_requests_per_second)
        return {address for address, count in self._queued.items() if count > most}

    async def wait_out_abandoned(self, host: HostState) -> None:
        """Wait until an abandoned request would have timed out. If this wait were stored, a crawl could end on it."""
        if host.record.problem == INTERRUPTED:
            with self.silence.resting():
                await asyncio.sleep((host.record.last_request_at or 0) + self.settings.timeout_seconds - self.now())

    async def _acquire(self, host: HostState, address: str, follows_up: bool, is_opening: bool) -> float:
        while True:
            while not self.has_leases():  # the store is out of reach
                await self.sleep_until(self.now() + _LEASE_POLL_SECONDS)
            await self.wait_for_host(host, follows_up=follows_up)
            self._queued[address] += 1
            try:
                if is_opening:
                    async with self._openings_by_address[address], self._openings:
                        started_at = await self._start_at_address(host, address)
                else:
                    started_at = await self._start_at_address(host, address)
            finally:
                self._queued[address] -= 1
            if started_at is not None:
                return started_at

    async def _start_at_address(self, host: HostState, address: str) -> float | None:
        # Hosts queue for their address, and take no connection until they are at the front.
        async with self._address_queues[address]:
            while (at := self.scheduler.address_ready_at(address, now := self.now())) > now:
                await self.sleep_until(at)
            await self._take_connection()
            if self._is_clear(host, address, now := self.now()):
                self.scheduler.start(host.name, address, now)
                return now
            self._connections.release()
            return None

    async def sleep_until(self, at: float, *, keeps_open: bool = False) -> None:
        """Sleep until `at`, or raise HostClosed if that is past the deadline. With `keeps_open`, count as busy."""
        if at >= self.deadline:
            raise HostClosed
        task = asyncio.current_task()
        self.sleepers[task] = 0 if keeps_open else at
        try:
            await asyncio.sleep(max(at - self.now(), _TIMER_SECONDS))
        finally:
            del self.sleepers[task]

    def require_open(self, host: HostState) -> None:
        """Raise HostClosed if the host is blocked, the crawl is paused or the batch has no more time for it."""
        if not self._is_open(host, self.now()):
            raise HostClosed

    def _is_open(self, host: HostState, now: float) -> bool:
        if not self.retries_dead_hosts and has_only_failed(host.record):
            return False
        return max(self.controls.blocked_until(host.name), self.controls.paused_until()) <= now < self.deadline

    async def wait_for_host(self, host: HostState, *, follows_up: bool = False) -> None:
        """Wait until the host's pace allows a request, or raise HostClosed if it will not in this batch."""
        while True:
            self.require_open(host)
            now = self.now()
            self._update_pace(host, now)
            at = math.inf if self._is_lent(host) else self.scheduler.host_ready_at(host.record, host.limits)
            if at <= now:
                return
            await self.sleep_until(now + _BUSY_POLL_SECONDS if at == math.inf else at, keeps_open=follows_up)

    async def _take_connection(self) -> None:
        self.wanted_connections += 1
        try:
            await self._connections.acquire()
        finally:
            self.wanted_connections -= 1
        try:
            while not self.results.has_room.is_set():
                await self.results.has_room.wait()
        except asyncio.CancelledError:
            self._connections.release()
            raise

    def _is_clear(self, host: HostState, address: str, now: float) -> bool:
        """Check every condition once more, since any may have changed during the wait."""
        if not self.has_leases() or self._is_lent(host):
            return False
        self._update_pace(host, now)
        return self._is_open(host, now) and self.scheduler.earliest(host.record, host.limits, address, now) <= now

    def _is_lent(self, host: HostState) -> bool:
        return host.name in self._lent and not host.is_borrowed

    def _update_pace(self, host: HostState, now: float) -> None:
        for note in self._returned.get(host.name, ()):
            host.adopt_waits(note)
            self.results.touched.add(host)
        if self.controls.throttles:
            throttle = self.controls.throttle_seconds(host.name, now)
            usual = host.usual_limits
            host.limits = replace(usual, floor=max(throttle, usual.floor), connections=1) if throttle else usual
