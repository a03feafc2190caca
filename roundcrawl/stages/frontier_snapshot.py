"""The first stage: takes in the inbox, and chooses the URLs of the batch."""

import math
import time
from collections import defaultdict
from collections.abc import Sequence

from roundcrawl.policy.frontier import Lane, allot
from roundcrawl.stages.intake import take_in
from roundcrawl.stages.lookups import purged_hosts, rows_by_shard, throttled
from roundcrawl.stages.url_edits import UrlEdits
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import FRONTIER, HOSTS, SEEDS

_QUICKEST_REQUEST_SECONDS = 0.01
_LEAST_URLS_A_HOST = 10  # a host costs a look-up, a connection and robots.txt, so a batch does not spread thinner
_LANE = f"""CASE WHEN hint IS NOT NULL THEN {Lane.HINTED} WHEN last_fetched_at IS NULL THEN {Lane.DISCOVERY}
            ELSE {Lane.REVISIT} END"""


def frontier_snapshot(round_: OpenRound, shards: Sequence[int]) -> None:
    started_at = time.time()
    with database(round_.store) as db:
        edits = UrlEdits(db, round_, shards, round_.head.files_of(SEEDS, shards))
        taken = take_in(db, round_, shards, edits)
        chosen = _choose(db, round_, shards, edits) if round_.plan.fetching else []
        files = [*taken, *edits.write(), *chosen]
    counts = {shard: {"rows": rows} for shard, rows in rows_by_shard(chosen, shards).items()}
    round_.publish(Stage.FRONTIER, files, counts, started_at)


def _choose(db: Database, round_: OpenRound, shards: Sequence[int], edits: UrlEdits) -> list[DataFile]:
    """Counts by host come first, so that only ids are ranked, and only on hosts that have more than they can take."""
    now, settings = time.time(), db.store.settings
    controls = controls_in_force(db.store)
    if controls.paused_until() > now:
        return []
    closed = {host for host in controls.blocks if host and controls.blocked_until(host) > now} | purged_hosts(round_)
    db.provide_texts("closed", "host", closed)
    # Among revisits, the chance that the page has changed counts beside its importance.
    staleness = f"1 - exp(-change_rate_per_day * greatest({now} - epoch(last_checked_at), 0) / 86400)"
    due = f"""(SELECT url_id, host, shard, {_LANE} AS lane, priority, priority * coalesce({staleness}, 1) AS score
               FROM {edits.rows()} WHERE next_due_at <= to_timestamp({now}))"""
    paces = throttled(db, db.current(HOSTS, round_.head.files_of(HOSTS, shards)), controls)
    lanes = db.rows(
        f"""SELECT d.shard, host, lane, due, greatest(coalesce(epoch(ready_at), 0) - {now}, 0) AS wait,
                coalesce(crawl_delay_seconds, 0), coalesce(latency_seconds, 0)
            FROM (SELECT shard, host, lane, count(*) AS due, max(priority) AS best FROM {due} GROUP BY ALL) d
            LEFT JOIN {paces} USING (host)
            ANTI JOIN closed USING (host)
            WHERE wait < {settings.round_seconds}
                AND (lane = {Lane.HINTED} OR coalesce(epoch(parked_until_at), 0) <= {now})
            QUALIFY row_number() OVER (PARTITION BY d.shard, lane ORDER BY best DESC, host)
                <= {math.ceil(settings.batch_urls / _LEAST_URLS_A_HOST)}"""
    )
    counts: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0] * len(Lane)))
    quotas = {}
    for shard, host, lane, count, wait, crawl_delay, latency in lanes:
        counts[shard][host][lane] = count
        delay = max(settings.delays(host)[1], crawl_delay, controls.throttle_seconds(host, now))
        quotas[host] = math.ceil((settings.round_seconds - wait) / max(delay + latency, _QUICKEST_REQUEST_SECONDS))
    allotted = [
        (host, lane, takes[lane], takes[lane] == hosts[host][lane], takes == hosts[host])
        for hosts in counts.values()
        for host, takes in allot(hosts, quotas, settings.batch_urls, settings.revisit_share).items()
        for lane in map(int, Lane)
        if takes[lane]
    ]
    if not allotted:
        return []
    names = ("host", "lane", "takes", "takes_all", "is_whole")
    db.provide("allotted", dict(zip(names, map(list, zip(*allotted, strict=True)), strict=True)))
    most = max((takes for _, _, takes, takes_all, _ in allotted if not takes_all), default=1)
    db.keep(
        "chosen",
        f"""WITH candidates AS MATERIALIZED (
                SELECT url_id, score, allotted.* FROM {due} JOIN allotted USING (host, lane))
            SELECT url_id, is_whole FROM candidates WHERE takes_all
            UNION ALL
            SELECT unnest(max_by(url_id, score, {most})[:takes]), false
            FROM candidates WHERE NOT takes_all GROUP BY host, lane, takes""",
    )
    query = f"FROM {edits.rows('url_id IN (SELECT url_id FROM chosen)')} JOIN chosen USING (url_id)"
    return db.write(FRONTIER, f"{query} ORDER BY shard, first_seen_at, url", round_.number)
