"""Decides when a request may start. The caller passes the time, so this needs no socket and no sleep.

A request starts only when `earliest` is not after now, and `start` is called before anything else happens. Then:
- a host has no more requests in flight than its connections, and each starts at least its delay after the last
  start and the last end;
- an address sees starts at least 1 / rate apart from this process.

Processes do not negotiate over an address. Its time is cut by the clock into slots of 1 / rate, split among the
shards that asked for it in the last round, or among all if none did. A process starts requests only in the slots of
its own shards, so a slot sees one start at most.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from roundcrawl.model.records import Host
from roundcrawl.policy import pace


@dataclass(frozen=True)
class AddressSlots:
    """Which shards share the slots of each address."""

    shards: int
    own: Collection[int]
    askers: Mapping[str, Sequence[int]]


class Scheduler:
    def __init__(self, ip_requests_per_second: float, slots: AddressSlots) -> None:
        self._slot_seconds = 1 / ip_requests_per_second
        self._slots = slots
        self._in_flight: Counter[str] = Counter()
        self._host_started_at: dict[str, float] = {}
        self._address_started_at: dict[str, float] = {}

    def host_ready_at(self, host: Host, limits: pace.PaceLimits) -> float:
        """Return when the host's pace allows a request: infinity while all its connections are in use."""
        busy = self._in_flight[host.host]
        if busy >= pace.connections(host, limits):
            return math.inf
        started = self._host_started_at[host.host] + pace.delay(host, limits) if busy else 0
        return max(pace.ready_at(host, limits), started)

    def address_ready_at(self, address: str, now: float) -> float:
        """Return when the address may next be contacted: infinity if none of our shards has a slot in this round."""
        at = max(now, self._address_started_at.get(address, 0) + self._slot_seconds)
        if len(self._slots.own) == self._slots.shards:
            return at
        sharers = self._slots.askers.get(address) or range(self._slots.shards)
        slot = math.floor(at / self._slot_seconds)
        for ahead in range(len(sharers)):
            if sharers[(slot + ahead) % len(sharers)] in self._slots.own:
                # A little into the slot, so that rounding cannot put the time in the one before.
                return (slot + ahead + 0.01) * self._slot_seconds if ahead else at
        return math.inf

    def earliest(self, host: Host, limits: pace.PaceLimits, address: str, now: float) -> float:
        """Return the first time at which the pace of both the host and the address allows a request."""
        at = max(now, self.host_ready_at(host, limits))
        return at if at == math.inf else self.address_ready_at(address, at)

    def start(self, host: str, address: str, now: float) -> None:
        self._in_flight[host] += 1
        self._host_started_at[host] = now
        self.remember(address, now)

    def is_in_flight(self, host: str) -> bool:
        return self._in_flight[host] > 0

    def finish(self, host: str) -> None:
        self._in_flight[host] -= 1

    def remember(self, address: str, contacted_at: float) -> None:
        """Count a request to `address`, which may be one of an earlier batch."""
        self._address_started_at[address] = max(contacted_at, self._address_started_at.get(address, 0))
