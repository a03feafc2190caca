"""Limits the pings that may wait for a commit. The receiver refuses more, and a batch ends at half the limit."""

from collections.abc import Collection
from dataclasses import dataclass


@dataclass(frozen=True)
class PendingPing:
    """A ping that no committed round has accepted or refused yet."""

    host: str
    key: str
    key_url: str
    urls: int


@dataclass(frozen=True)
class Cap:
    pings: int
    urls: int
    key_files: int  # each costs its site a request, whoever sent the ping

    def fits(self, waiting: Collection[PendingPing], share: float = 1) -> bool:
        return (
            len(waiting) <= share * self.pings
            and sum(ping.urls for ping in waiting) <= share * self.urls
            and len({ping.key_url for ping in waiting}) <= share * self.key_files
        )


BACKLOG = Cap(2_000, 200_000, 1_000)
HOST_BACKLOG = Cap(200, 30_000, 10)


def is_half_full(waiting: Collection[PendingPing], host: str) -> bool:
    """Whether the backlog of all hosts together, or that of `host`, is over half its limit."""
    return not (BACKLOG.fits(waiting, 0.5) and HOST_BACKLOG.fits([p for p in waiting if p.host == host], 0.5))
