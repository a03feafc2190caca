"""Decides when a batch ends. Work that only the next round can start must not wait long for idle or silent hosts."""

import asyncio
from collections.abc import Collection, Mapping

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.fetch.sending.unresponsive_hosts import has_only_failed
from roundcrawl.settings import Settings

STOP_GRACE_SECONDS = 1
_EARLY_GRACE_SECONDS = 10
_SHORTEST_ROUND_SECONDS = 5  # a new round costs seconds, so a stream of controls must not start one each
_SHORT_WAIT_SECONDS = 2
_FEW_ADDRESSES = 3

Workers = Mapping[asyncio.Task[None], HostState]


class BatchDeadline:
    def __init__(self, settings: Settings, limiter: RequestLimiter, progress: Progress, *, more_is_due: bool) -> None:
        self._settings = settings
        self._limiter = limiter
        self._progress = progress
        self._started_at = limiter.now()
        self.inbox_waits = False  # an item in the inbox needs a new round
        self.pings_wait = False  # pinged pages wait for the commit
        self.links_wait = False  # links to other hosts wait for the next round
        self.more_is_due = more_is_due  # more URLs are due than the batch was given

    @property
    def other_work_waits(self) -> bool:
        return self.links_wait or self.more_is_due or self.inbox_waits

    def grace_if_over(self, workers: Workers) -> float | None:
        """Return None if the batch goes on, or else the seconds that requests in flight may still take."""
        now, limiter, settings = self._limiter.now(), self._limiter, self._settings
        elapsed, full_grace = now - self._started_at, settings.timeout_seconds + _EARLY_GRACE_SECONDS
        if self._progress.stop.is_set():
            return STOP_GRACE_SECONDS
        if now >= limiter.deadline or limiter.controls.paused_until() > now:
            return full_grace
        if self._all_wait(workers, now, links_wait=self.links_wait, other_work_waits=self.other_work_waits):
            return full_grace
        if self.inbox_waits and elapsed > _SHORTEST_ROUND_SECONDS:
            return _EARLY_GRACE_SECONDS
        if self.links_wait and elapsed > max(_SHORTEST_ROUND_SECONDS, settings.round_seconds / 10):
            return full_grace
        if self.pings_wait and elapsed > max(_SHORTEST_ROUND_SECONDS, settings.round_seconds / 5):
            return full_grace
        return None

    def count_busy(self, workers: Workers) -> int:
        """Count the hosts that are making progress. All those on one crowded address count as one."""
        now, crowded, silence = self._limiter.now(), self._limiter.crowded_addresses(), self._limiter.silence
        return len(crowded) + sum(
            not (has_only_failed(host.record) or silence.is_stalled(task, now) or has_address_in(host, crowded))
            for task, host in workers.items()
        )

    def would_end_if_links_waited(self, workers: Workers) -> bool:
        return self._all_wait(workers, self._limiter.now(), links_wait=True, other_work_waits=True)

    def _all_wait(self, workers: Workers, now: float, *, links_wait: bool, other_work_waits: bool) -> bool:
        """Whether every worker is in a long wait, so that the batch may as well end."""
        limiter = self._limiter
        soon = now + max(0 if other_work_waits else self._settings.linger_seconds, _SHORT_WAIT_SECONDS)
        crowded = limiter.crowded_addresses() if links_wait else set()
        crowded = crowded if len(crowded) <= _FEW_ADDRESSES else set()  # with many, the batch is still productive
        return all(
            limiter.sleepers.get(task, 0) > soon
            or (other_work_waits and limiter.silence.is_stalled(task, now))
            or (links_wait and task in limiter.sleepers and has_only_failed(host.record))
            or has_address_in(host, crowded)
            for task, host in workers.items()
        )


def has_address_in(host: HostState, addresses: Collection[str]) -> bool:
    return bool(addresses) and any(address in addresses for address in host.record.asked_addresses)
