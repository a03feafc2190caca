"""Works out how far a batch has come and how long the crawl may still take, for the progress line and for `status`."""

import asyncio
import heapq
import time
from collections import Counter, deque
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.policy import pace
from roundcrawl.store.manifests import Stage
from roundcrawl.store.progress import BatchProgress, Figures, write_progress
from roundcrawl.store.rounds import OpenRound

_EVERY_SECONDS = 1
_RATE_SAMPLES = 10
_MOST_HOSTS = 100


@dataclass(eq=False)
class ProgressReporter:
    round_: OpenRound
    shards: Sequence[int]
    hosts: Collection[HostState]
    limiter: RequestLimiter
    results: BatchResults
    progress: Progress

    def __post_init__(self) -> None:
        self._left_waiting: dict[str, int] | None = None  # not looked up for a batch that is over in a second
        self._samples = deque([(self.limiter.now(), self.progress.pages, 0)], maxlen=_RATE_SAMPLES)
        self._closing = asyncio.Event()

    async def run(self) -> None:
        """Publish the progress every second until `close`. It is not cancelled, so no write outlasts the batch."""
        self._measure()
        while not self._closing.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._closing.wait(), _EVERY_SECONDS)
            if self._left_waiting is None and not self._closing.is_set():
                self._left_waiting = await asyncio.to_thread(self._count_left_waiting)
            progress = self._measure()
            if self._left_waiting is not None:
                await asyncio.to_thread(write_progress, self.round_.store, self.round_.number, progress)

    def close(self) -> None:
        self._closing.set()

    def _measure(self) -> BatchProgress:
        now, progress, requests = self.limiter.now(), self.progress, self.results.requests
        waiting = self._left_waiting or {}
        queued = {host.name: count for host in self.hosts if host.queue and (count := host.queue.count_due(now))}
        queued = {name: queued.get(name, 0) + waiting.get(name, 0) for name in queued.keys() | waiting.keys()}
        busiest = heapq.nlargest(_MOST_HOSTS, self.hosts, lambda host: queued.get(host.name, 0) + requests[host.name])
        hosts = {host.name: _figures(host, requests[host.name], queued.get(host.name, 0)) for host in busiest}

        self._samples.append((now, progress.pages, requests.total()))
        (since, pages_then, requests_then), total = self._samples[0], sum(queued.values())
        seconds, sent = max(now - since, _EVERY_SECONDS), requests.total() - requests_then
        # The estimate is the longer of what the overall rate and the slowest host need.
        left = max([total * seconds / sent if sent else 0, *(host.seconds_left for host in hosts.values())])
        progress.queued, progress.pages_per_second = total, (progress.pages - pages_then) / seconds
        progress.seconds_left = left * min(progress.pages_left / total, 1) if total else 0
        return BatchProgress(
            written_at=now,
            shards=list(self.shards),
            requests=requests.total(),
            last_request_at=self.results.last_request_at,
            queued=total,
            seconds_left=progress.seconds_left,
            pages=progress.pages,
            errors=progress.errors,
            pages_per_second=progress.pages_per_second,
            hosts=hosts,
        )

    def _count_left_waiting(self) -> dict[str, int]:
        waiting: Counter[str] = Counter()
        for output in self.round_.outputs(Stage.FRONTIER, self.shards).values():
            waiting.update(output.waiting)
        now = time.time()
        return {host: count for host, count in waiting.items() if self.limiter.controls.blocked_until(host) <= now}


def _figures(host: HostState, requests: int, queued: int) -> Figures:
    seconds = queued * (pace.delay(host.record, host.limits) + host.record.latency_seconds)
    return Figures(requests=requests, queued=queued, seconds_left=seconds, last_request_at=host.record.last_request_at)
