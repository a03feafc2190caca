"""The changes that are being held, for the summary, `status`, `explain` and `accept`."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from duckdb import DuckDBPyConnection

from roundcrawl.model.reasons import MEANINGS, Reason
from roundcrawl.model.wording import counted, when
from roundcrawl.query.connection import streamed

_BY_HOST = """SELECT host, mode(reason) AS reason, count(*) AS pages, min(held_at) AS held_at FROM held
    WHERE ($1 IS NULL OR host = $1) AND ($2 IS NULL OR url = $2) GROUP BY host ORDER BY pages DESC, host"""
_SHOWN_HOSTS = 10
_LONGEST_DAYS = 36_500  # any more would overflow a date


@dataclass(frozen=True)
class HeldHost:
    host: str
    reason: str
    pages: int
    held_at: datetime
    until_at: datetime

    @property
    def meaning(self) -> str:
        return MEANINGS[Reason(self.reason)]


def held_hosts(
    connection: DuckDBPyConnection, hold_days: float, host: str | None = None, url: str | None = None
) -> list[HeldHost]:
    """Those with the most pages first."""
    span = timedelta(days=min(hold_days, _LONGEST_DAYS))
    return [HeldHost(**row, until_at=row["held_at"] + span) for row in streamed(connection, _BY_HOST, [host, url])]


def held_lines(hosts: Sequence[HeldHost]) -> list[str]:
    lines = [
        f"{held.host}: {counted(held.pages, 'page')} held until {when(held.until_at)}, because {held.meaning}"
        for held in hosts[:_SHOWN_HOSTS]
    ]
    more = len(hosts) - _SHOWN_HOSTS
    return [*lines, f"and {counted(more, 'more host')}: see the view `held`"] if more > 0 else lines
