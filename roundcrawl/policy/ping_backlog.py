"""How many pings may wait for their round's commit. The receiver takes no more, and a batch ends at half as many."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class PendingPing:
    """A ping on which no committed round has given a verdict."""

    host: str
    key: str
    key_url: str
    urls: int


@dataclass(frozen=True)
class Cap:
    pings: int
    urls: int
    key_files: int  # each costs its site a request, whoever sent the ping

    def holds(self, waiting: Collection[PendingPing], share: float = 1) -> bool:
        return (
            len(waiting) <= share * self.pings
            and sum(ping.urls for ping in waiting) <= share * self.urls
            and len({ping.key_url for ping in waiting}) <= share * self.key_files
        )


BACKLOG = Cap(2_000, 200_000, 1_000)
HOST_BACKLOG = Cap(200, 30_000, 10)


def is_half_full(waiting: Collection[PendingPing], host: str) -> bool:
    """Of all hosts together, or of this one."""
    return not (BACKLOG.holds(waiting, 0.5) and HOST_BACKLOG.holds([p for p in waiting if p.host == host], 0.5))
