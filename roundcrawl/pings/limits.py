"""How many pings the receiver takes.

Pings with a key that has proved good are counted apart from the rest, so that a forger cannot use up a site's share.
"""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class Waiting:
    """A ping whose key file has yet to be read."""

    host: str
    key: str
    key_url: str
    urls: int


@dataclass(frozen=True)
class Cap:
    pings: int
    urls: int
    key_files: int  # each costs its site a request, whoever sent the ping

    def holds(self, waiting: Collection[Waiting]) -> bool:
        return (
            len(waiting) <= self.pings
            and sum(ping.urls for ping in waiting) <= self.urls
            and len({ping.key_url for ping in waiting}) <= self.key_files
        )


@dataclass(frozen=True)
class Rate:
    a_second: float
    burst: int


@dataclass(frozen=True)
class PingLimits:
    body_bytes: int = 8 * 2**20
    buffered_bytes: int = 64 * 2**20  # of all the bodies that are being received
    rate: Rate = Rate(50, 500)
    host_rate: Rate = Rate(5, 100)
    backlog: Cap = Cap(2_000, 200_000, 1_000)
    host_backlog: Cap = Cap(200, 30_000, 10)


class RateLimit:
    """The generic cell rate algorithm, for many names. A name that has rested takes no memory."""

    def __init__(self, rate: Rate) -> None:
        self._interval = 1 / rate.a_second
        self._slack = (rate.burst - 0.5) * self._interval
        self._rested_at: dict[object, float] = {}

    def allows(self, name: object, now: float) -> bool:
        self._rested_at = {each: at for each, at in self._rested_at.items() if at > now}
        rested_at = self._rested_at.get(name, now)
        if rested_at - now > self._slack:
            return False
        self._rested_at[name] = rested_at + self._interval
        return True
