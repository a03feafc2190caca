"""The changes that are being held, for the summary, `status`, `explain` and `accept`."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from duckdb import DuckDBPyConnection

from roundcrawl.model.reasons import MARKED, MEANINGS, Reason
from roundcrawl.model.wording import counted, when
from roundcrawl.query.connection import stream_rows
from roundcrawl.store.sql import queries_beside

_BY_HOST = """SELECT host, mode(reason) AS reason, list(DISTINCT reason) AS reasons, count(*) AS pages,
    min(held_at) AS held_at FROM held
    WHERE ($1 IS NULL OR host = $1) AND ($2 IS NULL OR url = $2) GROUP BY host ORDER BY pages DESC, host"""
_SHOWN_HOSTS = 10
_LONGEST_DAYS = 36_500  # any more would overflow a date
_sql = queries_beside(__file__)


@dataclass(frozen=True)
class HeldHost:
    host: str
    reason: str
    pages: int
    held_at: datetime
    until_at: datetime | None  # None if time alone will not end the hold

    @property
    def meaning(self) -> str:
        return MEANINGS[Reason(self.reason)]

    @property
    def end(self) -> str:
        return when(self.until_at) if self.until_at else "the site is mended or the change is accepted"


def held_hosts(
    connection: DuckDBPyConnection, hold_days: float, host: str | None = None, url: str | None = None
) -> list[HeldHost]:
    """Return the hosts with held pages, most pages first. `until_at` has to agree with `Evidence.may_be_intended`."""
    if not (rows := list(stream_rows(connection, _BY_HOST, [host, url]))):
        return []
    health = {row["host"]: row for row in stream_rows(connection, _sql("held_hosts_health"))}
    span = timedelta(days=min(hold_days, _LONGEST_DAYS))
    found = []
    for row in rows:
        reasons, own, until_at = set(row.pop("reasons")), health[row["host"]], row["held_at"] + span
        is_plain_404 = reasons == {Reason.NOT_FOUND} and not own["is_diverted"]
        may_be_intended = reasons.isdisjoint(MARKED) and (own["has_well_page"] or is_plain_404)
        found.append(
            HeldHost(**row, until_at=until_at if may_be_intended and until_at.timestamp() > time.time() else None)
        )
    return found


def held_lines(hosts: Sequence[HeldHost]) -> list[str]:
    lines = [
        f"{held.host}: {counted(held.pages, 'page')} held until {held.end}, because {held.meaning}"
        for held in hosts[:_SHOWN_HOSTS]
    ]
    more = len(hosts) - _SHOWN_HOSTS
    return [*lines, f"and {counted(more, 'more host')}: see the view `held`"] if more > 0 else lines
