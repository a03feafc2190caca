"""Makes each request wait until the scheduler, the operator's controls and back-pressure all allow it."""

import asyncio
import math
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.results import BatchResults
from roundcrawl.model.controls import Controls
from roundcrawl.policy.scheduler import Scheduler
from roundcrawl.settings import Settings

_BUSY_POLL_SECONDS = 0.02
_TIMER_SECONDS = 0.001  # the resolution of the event loop's timers


class HostClosed(Exception):
    """The host gets no further request in this batch. What it has queued carries over."""


class RequestLimiter:
    def __init__(
        self,
        settings: Settings,
        scheduler: Scheduler,
        controls: Controls,
        results: BatchResults,
        check_leases: Callable[[], None],
    ) -> None:
        self._scheduler = scheduler
        self._results = results
        self._check_leases = check_leases
        self._connections = asyncio.Semaphore(settings.max_connections)
        self._address_queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._clock_offset = time.time() - time.monotonic()
        self.controls = controls
        self.deadline = self.now() + settings.round_seconds
        self.sleepers: dict[asyncio.Task[Any] | None, float] = {}  # with the time at which each wakes

    def now(self) -> float:
        """The time of day, but one that does not jump when the clock is set."""
        return time.monotonic() + self._clock_offset

    async def acquire(self, host: HostState, address: str, *, follows_up: bool) -> float:
        """Wait for a turn and return when it started. Nothing may be awaited between this and the request.

        A request that `follows_up` on another keeps the batch open, since a new batch would start from the first.
        """
        while True:
            await self.wait_for_host(host, follows_up=follows_up)
            # Hosts queue for their address, and hold no connection until they are at the front.
            async with self._address_queues[address]:
                while (at := self._scheduler.address_ready_at(address, now := self.now())) > now:
                    await self.sleep_until(at)
                await self._take_connection()
                now = self.now()
                if self._is_clear(host, address, now):
                    self._scheduler.start(host.name, address, now)
                    return now
                self._connections.release()

    def release(self, host: HostState) -> None:
        self._scheduler.finish(host.name)
        self._connections.release()

    async def sleep_until(self, at: float, *, keeps_open: bool = False) -> None:
        if at >= self.deadline:
            raise HostClosed
        task = asyncio.current_task()
        self.sleepers[task] = 0 if keeps_open else at
        try:
            await asyncio.sleep(max(at - self.now(), _TIMER_SECONDS))
        finally:
            del self.sleepers[task]

    def require_open(self, host: HostState) -> None:
        if not self._is_open(host, self.now()):
            raise HostClosed

    def _is_open(self, host: HostState, now: float) -> bool:
        return max(self.controls.blocked_until(host.name), self.controls.paused_until()) <= now < self.deadline

    async def wait_for_host(self, host: HostState, *, follows_up: bool = False) -> None:
        while True:
            self.require_open(host)
            now = self.now()
            self._apply_throttle(host, now)
            at = self._scheduler.host_ready_at(host.record, host.limits)
            if at <= now:
                return
            await self.sleep_until(now + _BUSY_POLL_SECONDS if at == math.inf else at, keeps_open=follows_up)

    async def _take_connection(self) -> None:
        await self._connections.acquire()
        try:
            while not self._results.has_room.is_set():
                await self._results.has_room.wait()
        except asyncio.CancelledError:
            self._connections.release()
            raise

    def _is_clear(self, host: HostState, address: str, now: float) -> bool:
        """The last word, since anything may have changed during the wait."""
        self._check_leases()
        self._apply_throttle(host, now)
        return self._is_open(host, now) and self._scheduler.earliest(host.record, host.limits, address, now) <= now

    def _apply_throttle(self, host: HostState, now: float) -> None:
        if self.controls.throttles:
            throttle = self.controls.throttle_seconds(host.name, now)
            usual = host.usual_limits
            host.limits = replace(usual, floor=max(throttle, usual.floor), connections=1) if throttle else usual
