"""What a commit records about the known URLs: coverage, freshness, and when work is next due.

Each shard sums its own URLs, and the commit only adds up the shards.
"""

import math
import time
from collections import Counter
from collections.abc import Collection
from typing import Any

from roundcrawl.frontier.choosing import host_paces
from roundcrawl.frontier.counting import count_urls
from roundcrawl.frontier.gauges import count_gauges
from roundcrawl.model.controls import Controls
from roundcrawl.model.history import History
from roundcrawl.model.records import HOUR
from roundcrawl.policy.clocks import is_ahead
from roundcrawl.policy.recrawl import solve_price
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage, Totals
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import COVERAGE, COVERAGE_COUNTS, HOSTS, PINGS, URLS
from roundcrawl.store.sql import queries_beside, query

_sql = queries_beside(__file__)
_PRICE_SAMPLE = 1000
_PRICE_EVERY_ROUNDS = 8
_PRICE_SCAN_URLS = 1_000_000  # of a shard, in that many rounds


def shard_totals(
    db: Database, round_: OpenRound, shards: Collection[int], controls: Controls
) -> tuple[dict[int, Totals], list[DataFile]]:
    """Return each shard's totals, and the new files of the running totals and of the touched hosts' coverage."""
    number, counted = round_.number, count_urls(db, round_, shards, time.time())
    urls, hosts, pings = (db.current(table, round_.as_of(Stage.DEDUP, shards)) for table in (URLS, HOSTS, PINGS))
    summed = (*COVERAGE_COUNTS, "ages", "current")
    columns = ["host", "shard", *summed, "due_at", "hinted_at", "sitemap_at", "ping_at"]
    columns += ["due_hinted", "due_revisits", "due_discoveries"]
    by_host = db.materialize(f"SELECT {', '.join(columns)} FROM totals", totals=counted.by_host)
    rows = _sql("coverage", by_host=by_host, touched=counted.touched, now=counted.now, round=number)
    coverage = db.write(COVERAGE, rows, number, by_shard=True)
    sums = db.counts(by_host, shards, **{name: f"coalesce(sum({name}), 0)::DOUBLE" for name in summed})
    work = query("SELECT host FROM by_host UNION ALL SELECT host FROM pings", by_host=by_host, pings=pings)
    due = {
        row.pop("shard"): {name: at for name, at in row.items() if at not in (None, math.inf)}
        for row in db.arrow(
            _sql("next_due", by_host=by_host, pings=pings, paces=host_paces(db, hosts, controls, work))
        ).to_pylist()
    }
    gauges, sample = count_gauges(db, round_, shards, by_host), None
    if _takes_sample(round_, max(own["known"] for own in sums.values())):
        live = sum(own["live"] for own in sums.values())
        sample = db.rows(_sql("histories", urls=urls, hosts=hosts, last_id=_last_sampled_id(live))) if live else []
    return {
        shard: Totals(
            sums=dict(sums[shard]),
            due=due.get(shard, {}),
            gauges=gauges[shard],
            histories=None if sample is None else [row[1:] for row in sample if row[0] == shard],
            is_ahead=is_ahead(counted.now.timestamp(), time.time()),
        )
        for shard in shards
    }, [*coverage, *counted.files]


def whole_coverage(totals: Collection[Totals]) -> dict[str, Any]:
    """Add up the shards' totals into the row of `coverage` for the whole store."""
    sums: Counter[str] = Counter()
    for each in totals:
        sums.update(each.sums)
    live = sums["live"]
    return {name: int(sums[name]) for name in COVERAGE_COUNTS} | {
        "host": None,
        "measured_at": time.time(),
        "mean_age_hours": sums["ages"] / live / HOUR if live else None,
        "share_current": sums["current"] / live if live else None,
    }


def scheduling(totals: Collection[Totals], revisit_days: float) -> dict[str, float | None]:
    """Return the commit's fields for what is due, and the revisit price if all shards have sent samples."""
    fields = {
        name: min((each.due[name] for each in totals if name in each.due), default=None)
        for name in ("due_at", "sitemap_due_at", "ping_due_at")
    }
    last_id = _last_sampled_id(sum(each.sums["live"] for each in totals))  # a small shard has sampled more densely
    sample = [row[1:] for each in totals for row in each.histories or () if row[0] <= last_id]
    pages = [(History(*page), History(*host), importance) for page, host, importance in sample]
    if pages and all(each.histories is not None for each in totals):
        fields["revisit_price"] = solve_price(pages, revisit_days)
    return fields


def _takes_sample(round_: OpenRound, known: float) -> bool:
    """A sample costs a scan, so a larger shard takes it less often.

    Powers of two make all shards meet in some rounds.
    """
    doublings = int(known // _PRICE_SCAN_URLS).bit_length()
    is_early = round_.number < _PRICE_EVERY_ROUNDS and not doublings
    return is_early or round_.head.revisit_price is None or round_.number % (_PRICE_EVERY_ROUNDS << doublings) == 0


def _last_sampled_id(live: float) -> int:
    return min(2**64 * _PRICE_SAMPLE // max(int(live), 1), 2**64 - 1)
