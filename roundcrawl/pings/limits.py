"""How many pings the receiver takes.

Pings with a verified key are counted apart from the rest, so that a forger cannot use up a site's share.
"""

from dataclasses import dataclass

from roundcrawl.policy.ping_backlog import BACKLOG, HOST_BACKLOG, Cap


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
    backlog: Cap = BACKLOG
    host_backlog: Cap = HOST_BACKLOG


class RateLimit:
    """A rate limit for each name, by the generic cell rate algorithm. An idle name takes no memory."""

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
