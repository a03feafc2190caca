"""Tracks waits for silent hosts: those that have never answered, or did not the last time, and so may be dead.

Such a wait is abandoned when it delays other work. The host then rests until the request would have timed out, since a
slow server may still be working on it.
"""

import asyncio
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.results import BatchResults
from roundcrawl.model.failures import INTERRUPTED
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Host
from roundcrawl.policy import pace

_SILENT_SECONDS = 3  # of silence, after which a request may be abandoned so that the batch can end
_HOGGING_SECONDS = 5  # of silence, after which its connection may go to another host
_NOT_TIMED = nullcontext()

Task = asyncio.Task[Any] | None


def was_silent(host: Host) -> bool:
    return host.problem in (Reason.TIMEOUT, INTERRUPTED)


def has_only_failed(host: Host) -> bool:
    """Whether the host has been tried, and has never given a good answer."""
    return host.problem is not None and not host.latency_seconds


@dataclass(frozen=True)
class _Wait:
    host: HostState
    since: float
    may_yield_connection: bool


class UnresponsiveHosts:
    def __init__(self, results: BatchResults, now: Callable[[], float]) -> None:
        self._results = results
        self._now = now
        self._waits: dict[Task, _Wait] = {}  # oldest first
        self._resting: set[Task] = set()

    def timed(self, host: HostState, *, uses_connection: bool = False) -> AbstractContextManager[None]:
        """Time a wait for DNS or a response, so that it can be abandoned. A responsive host is not timed."""
        record = host.record
        if record.latency_seconds and not was_silent(record) and not record.unreachable_since_at:
            return _NOT_TIMED
        return self._timed(_Wait(host, self._now(), uses_connection and not was_silent(record)))

    @contextmanager
    def _timed(self, wait: _Wait) -> Iterator[None]:
        self._waits[task := asyncio.current_task()] = wait
        try:
            yield
        finally:
            self._waits.pop(task, None)

    @contextmanager
    def resting(self) -> Iterator[None]:
        """Count the current task as resting while its silent host waits for the next try."""
        self._resting.add(task := asyncio.current_task())
        try:
            yield
        finally:
            self._resting.discard(task)

    def is_stalled(self, task: Task, now: float) -> bool:
        """Whether `task` is resting, or has waited for a silent host for several seconds."""
        wait = self._waits.get(task)
        return now - wait.since > _SILENT_SECONDS if wait else task in self._resting

    def end_rests(self) -> None:
        for task in filter(None, self._resting):
            task.cancel()

    def abandon_all(self) -> None:
        """Cancel every wait that has lasted several seconds, so that the batch can end."""
        self._abandon(list(self._waits), _SILENT_SECONDS, math.inf)

    def free_connections(self, wanted: int) -> None:
        """Abandon up to `wanted` slow requests. Second tries are spared, so every host gets one whole timeout."""
        if wanted:
            self._abandon(
                [task for task, wait in self._waits.items() if wait.may_yield_connection], _HOGGING_SECONDS, wanted
            )

    def _abandon(self, tasks: list[Task], seconds: float, most: float) -> None:
        now = self._now()
        for count, task in enumerate(tasks):
            if task is None or count >= most or now - self._waits[task].since <= seconds:
                return
            host = self._waits.pop(task).host
            health = pace.Health.BAD if was_silent(host.record) else pace.Health.UNKNOWN
            host.record = pace.after_response(
                host.record, host.limits, now, health=health, seconds=0, retry_after=0, jitter=0
            ).replace(problem=INTERRUPTED)
            self._results.touched.add(host)
            task.cancel()
