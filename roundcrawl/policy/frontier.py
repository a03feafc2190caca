"""Mercator's frontier: priority decides which of a host's URLs is next; the scheduler decides when.

URLs wait in three lanes. Hinted ones go first. Revisits and discoveries share the rest of the capacity, and either
takes what the other leaves.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from enum import IntEnum
from itertools import count

from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Url

LEAST_URLS_A_HOST = 10  # a host costs a look-up, a connection and robots.txt, so a batch does not spread thinner
_SOON_SECONDS = 30


class Lane(IntEnum):
    HINTED = 0
    REVISIT = 1
    DISCOVERY = 2


def lane_of(url: Url) -> Lane:
    return Lane.HINTED if url.hint else Lane.DISCOVERY if url.last_fetched_at is None else Lane.REVISIT


def allot(
    due: Mapping[str, Sequence[int]], quotas: Mapping[str, int], capacity: int, revisit_share: float
) -> dict[str, list[int]]:
    """Return how many URLs each host gets in each lane of a batch. `quotas` are what each host's pace can serve."""
    wanted = {host: _divide(quotas[host], lanes, revisit_share) for host, lanes in due.items()}
    totals = [sum(lanes[lane] for lanes in wanted.values()) for lane in Lane]
    allotted: dict[str, list[int]] = defaultdict(lambda: [0] * len(Lane))
    for lane, left in zip(Lane, _divide(capacity, totals, revisit_share), strict=True):
        # Hosts that want little get all of it, and the others share the rest evenly.
        hosts = sorted((lanes[lane], host) for host, lanes in wanted.items() if lanes[lane])
        for served, (wants, host) in enumerate(hosts):
            allotted[host][lane] = min(wants, math.ceil(left / (len(hosts) - served)))
            left -= allotted[host][lane]
    return allotted


def _divide(capacity: int, wants: Sequence[int], revisit_share: float) -> list[int]:
    hinted = min(capacity, wants[Lane.HINTED])
    rest = capacity - hinted
    revisits = min(wants[Lane.REVISIT], max(round(rest * revisit_share), rest - wants[Lane.DISCOVERY]))
    return [hinted, revisits, min(wants[Lane.DISCOVERY], rest - revisits)]


class HostQueue:
    """One host's URLs in a batch."""

    def __init__(self, revisit_share: float) -> None:
        self._revisit_share = revisit_share
        self._lanes: list[list[tuple[float, int, Url]]] = [[] for _ in Lane]
        self._postponed: list[tuple[float, int, Url]] = []
        self._arrivals = count()
        self._revisit_credit = 0.0

    def __len__(self) -> int:
        return sum(map(len, self._lanes)) + len(self._postponed)

    def count_due(self, now: float) -> int:
        """Count the URLs that will soon take a request, without late retries and those of barren patterns."""
        retries = sum(at <= now + _SOON_SECONDS and url.reason != Reason.WAITING for at, _, url in self._postponed)
        return sum(map(len, self._lanes)) + retries

    def push(self, url: Url) -> None:
        heapq.heappush(self._lanes[lane_of(url)], (-url.importance, next(self._arrivals), url))

    def postpone(self, url: Url, until: float) -> None:
        """Queue a retry. It waits until `until`, and behind the URLs that have not failed yet."""
        heapq.heappush(self._postponed, (until, next(self._arrivals), url))

    def ready_at(self) -> float:
        return 0 if any(self._lanes) else self._postponed[0][0]

    def is_ready(self, now: float) -> bool:
        return bool(self) and self.ready_at() <= now

    def pop(self, *, elsewhere: bool = False) -> Url:
        """Take the next URL. After a failure, one from `elsewhere` in the queue shows whether the whole host fails."""
        hinted, revisits, discoveries = self._lanes
        if not hinted and revisits and discoveries:
            self._revisit_credit += self._revisit_share
            revisiting = self._revisit_credit >= 0.5
            self._revisit_credit -= revisiting
            lane = revisits if revisiting else discoveries
        else:
            lane = hinted or revisits or discoveries or self._postponed
        return (lane.pop() if elsewhere and lane is not self._postponed else heapq.heappop(lane))[-1]
