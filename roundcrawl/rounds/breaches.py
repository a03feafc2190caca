"""Finds breaches of politeness in recorded fetches. It shares no code with the scheduler that it judges."""

import math

from roundcrawl.store.database import Database

_CLOCK_SECONDS = 0.005  # two processes may disagree on the time by this much
_ROUNDING_SECONDS = 5e-6  # times are stored in microseconds


def breaches(db: Database, fetches: str, round_: int) -> list[str]:
    """A line for each host and address that a request of `round_` reached too soon. `fetches` has earlier ones too."""
    return [*_of_hosts(db, fetches, round_), *_of_addresses(db, fetches, round_)]


def _of_hosts(db: Database, fetches: str, round_: int) -> list[str]:
    """Each start has to find a free connection, and to keep its gap from the host's last start or end."""
    rows = db.rows(
        f"""WITH paced AS (FROM {fetches} WHERE required_gap_seconds IS NOT NULL),
            events AS (
                SELECT host, round, epoch(started_at) AS moment, 1 AS step, required_gap_seconds, connections FROM paced
                UNION ALL
                SELECT host, NULL, epoch(started_at) + duration_ms / 1000 - {_ROUNDING_SECONDS}, -1, NULL, NULL
                FROM paced),
            judged AS (
                SELECT host, round, sum(step) OVER by_time > connections AS is_crowded,
                    moment - lag(moment) OVER by_time < required_gap_seconds - {_CLOCK_SECONDS} AS is_early
                FROM events WINDOW by_time AS (PARTITION BY host ORDER BY moment, step ROWS UNBOUNDED PRECEDING))
            SELECT host, count(*) FILTER (is_early), count(*) FILTER (is_crowded) FROM judged
            WHERE round = {round_} AND (is_early OR is_crowded) GROUP BY host ORDER BY host"""
    )
    return [
        f"{host}: {count} {what}"
        for host, early, crowded in rows
        for count, what in ((early, "sooner than its delay allows"), (crowded, "beyond its connections"))
        if count
    ]


def _of_addresses(db: Database, fetches: str, round_: int) -> list[str]:
    """A slot of 1 / rate sees one start at most, so a start and the nth before it have n - 1 whole slots between."""
    rate = db.store.settings.ip_requests_per_second
    back = max(2, math.ceil(min(rate, 1e9)))
    rows = db.rows(
        f"""SELECT address, count(*) FROM (
                SELECT address, round, epoch(started_at) - lag(epoch(started_at), {back}) OVER by_time AS span
                FROM {fetches} WHERE address IS NOT NULL WINDOW by_time AS (PARTITION BY address ORDER BY started_at))
            WHERE round = {round_} AND span < {(back - 1) / rate - _CLOCK_SECONDS} GROUP BY address ORDER BY address"""
    )
    return [f"address {address}: {count} beyond {rate:g} a second" for address, count in rows]
