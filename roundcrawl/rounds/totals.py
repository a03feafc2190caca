"""What a commit records about the store as a whole: coverage, freshness, and when work is next due."""

import math
import time
from collections.abc import Sequence
from typing import Any

from roundcrawl.model.controls import Controls
from roundcrawl.model.history import History
from roundcrawl.model.records import HOUR
from roundcrawl.policy.recrawl import solve_price
from roundcrawl.render.queue import ready
from roundcrawl.store.database import Database
from roundcrawl.store.lookups import throttled
from roundcrawl.store.manifests import DataFile, files_of
from roundcrawl.store.schema import COVERAGE, HOSTS, PINGS, RENDERS, URLS

_PRICE_SAMPLE = 1000
_PRICE_EVERY_ROUNDS = 8


def totals(
    db: Database, files: Sequence[DataFile], round_: int, controls: Controls
) -> tuple[list[DataFile], dict[str, Any]]:
    """The round's rows of coverage, and fields for its commit, from one pass over the URLs in `files`."""
    now = time.time()
    urls, hosts, pings = (db.current(table, files_of(table, files)) for table in (URLS, HOSTS, PINGS))
    _sum_by_host(db, urls, now)
    counts = ("known", "fetched", "listed", "listed_fetched", "live", "overdue", "hot_overdue")
    sums = ", ".join(f"coalesce(sum({name}), 0)::BIGINT AS {name}" for name in counts)
    coverage = db.write(
        COVERAGE,
        f"""SELECT host, to_timestamp({now}) AS measured_at, {sums}, sum(ages) / sum(live) / {HOUR} AS mean_age_hours,
                sum(current) / sum(live) AS share_current, {round_} AS round
            FROM by_host GROUP BY GROUPING SETS ((), (host))
            HAVING grouping(host) = 1 OR (max(by_host.round) = {round_} AND sum(by_host.known) > 0)""",
        round_,
    )
    fields = _due(db, throttled(db, hosts, controls), pings, controls)
    if db.store.settings.renders and ready(db, files_of(RENDERS, files), files, controls, most=1):
        fields["due_at"] = now
    live = db.value("SELECT coalesce(sum(live), 0) FROM by_host")
    if live and (round_ < _PRICE_EVERY_ROUNDS or round_ % _PRICE_EVERY_ROUNDS == 0):
        fields["revisit_price"] = _revisit_price(db, urls, hosts, live)
    return coverage, fields


def _sum_by_host(db: Database, urls: str, now: float) -> None:
    """Make `by_host`, with a few rows a host. Most URLs just wait in the queue, and are spared the other figures."""
    waits = "purpose = 'page' AND state = 'queued' AND hint IS NULL"
    age = f"greatest({now} - epoch(last_checked_at), 0)"
    db.create_table(
        "by_host",
        f"""SELECT host, max(round) AS round, min(next_due_at) AS due_at, count(*) AS known,
                count_if(in_sitemap) AS listed
            FROM {urls} WHERE last_fetched_at IS NULL AND {waits} GROUP BY host
            UNION ALL BY NAME
            SELECT host, max(round) AS round,
                min(next_due_at) AS due_at, min(next_due_at) FILTER (hint IS NOT NULL) AS hinted_at,
                min(next_due_at) FILTER (purpose = 'sitemap' OR hint = 'sitemap') AS sitemap_at,
                min(next_due_at) FILTER (hint = 'ping') AS ping_at,
                count_if(counts) AS known, count_if(counts AND is_fetched) AS fetched,
                count_if(counts AND in_sitemap) AS listed,
                count_if(counts AND in_sitemap AND is_fetched) AS listed_fetched,
                count(age) AS live, sum(age) AS ages,
                sum(exp(-coalesce(change_rate_per_day, 0) * age / 86400)) AS current,
                count(age) FILTER (next_due_at < to_timestamp({now})) AS overdue,
                count(age) FILTER (hint = 'hot' AND age > {HOUR}) AS hot_overdue
            FROM (SELECT *, purpose = 'page' AND state <> 'excluded' AS counts,
                      last_fetched_at IS NOT NULL AS is_fetched,
                      if(purpose = 'page' AND last_checked_at IS NOT NULL, {age}, NULL) AS age
                  FROM {urls} WHERE last_fetched_at IS NOT NULL OR NOT ({waits}))
            GROUP BY host""",
    )


def _due(db: Database, hosts: str, pings: str, controls: Controls) -> dict[str, Any]:
    blocked = [host for host in controls.blocks if host]
    db.provide("blocks", {"host": ["", *blocked], "blocked": [0.0, *map(controls.blocked_until, blocked)]})

    def when(column: str, *waits: str) -> str:
        return f"min(greatest(epoch({column}), epoch(ready_at), blocked{''.join(waits)})) FILTER ({column} IS NOT NULL)"

    parked = ", epoch(parked_until_at)"
    due_at, sitemap_due_at, ping_due_at = db.rows(
        f"""SELECT least({when("due_at", parked)}, {when("hinted_at")}), {when("sitemap_at", parked)},
                {when("ping_at")}
            FROM (SELECT host, due_at, hinted_at, sitemap_at, ping_at FROM by_host
                  UNION ALL SELECT host, NULL, next_due_at, NULL, next_due_at FROM {pings} WHERE state = 'pending')
            LEFT JOIN {hosts} USING (host) LEFT JOIN blocks USING (host)"""
    )[0]
    times = {"due_at": due_at, "sitemap_due_at": sitemap_due_at, "ping_due_at": ping_due_at}
    return {name: None if at in (None, math.inf) else at for name, at in times.items()}


def _revisit_price(db: Database, urls: str, hosts: str, live: int) -> float:
    def history(of: str) -> str:
        return f"[{', '.join(f'coalesce({of}.{name}, 0)' for name in History.__dataclass_fields__)}]"

    sample = db.rows(
        f"""SELECT {history("u")}, {history("h")}, priority FROM {urls} u LEFT JOIN {hosts} h USING (host)
            WHERE url_id <= {min(2**64 * _PRICE_SAMPLE // live, 2**64 - 1)}::UBIGINT
                AND purpose = 'page' AND last_checked_at IS NOT NULL"""
    )
    pages = [(History(*page), History(*host), importance) for page, host, importance in sample]
    return solve_price(pages, db.store.settings.revisit_days)
