"""The first stage: takes in the inbox, and chooses the URLs of the batch."""

import math
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from roundcrawl.frontier.intake import take_in
from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.model.controls import Controls
from roundcrawl.policy.frontier import Lane, allot
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.database import Database, database
from roundcrawl.store.lookups import on_hosts, purged_hosts, rows_by_shard, throttled
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import FRONTIER, HOSTS, SEEDS

_QUICKEST_REQUEST_SECONDS = 0.01
_LEAST_URLS_A_HOST = 10  # a host costs a look-up, a connection and robots.txt, so a batch does not spread thinner
_LANES = {
    Lane.HINTED: "hint IS NOT NULL",
    Lane.REVISIT: "hint IS NULL AND last_fetched_at IS NOT NULL",
    Lane.DISCOVERY: "hint IS NULL AND last_fetched_at IS NULL",
}


@dataclass(frozen=True)
class _Share:
    """What one host gets of the batch, in one lane."""

    host: str
    lane: int
    takes: int
    takes_all: bool  # that is due in this lane
    is_whole: bool  # in every lane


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
    """Counts by host come first, so that only ids are ranked, and only on hosts that have more than they can take.

    Each lane is read on its own, since the order of `urls` lets DuckDB skip most row groups for each.
    """
    now = time.time()
    controls = controls_in_force(db.store)
    if controls.paused_until() > now:
        return []
    due = {
        lane: f"SELECT *, {lane} AS lane FROM {edits.rows()} WHERE {is_in} AND next_due_at <= to_timestamp({now})"
        for lane, is_in in _LANES.items()
    }
    shares = _share_out(db, round_, shards, due, controls, now)
    if not shares:
        return []
    db.provide("shares", pa.Table.from_pylist(list(map(vars, shares))))
    candidates = " UNION ALL ".join(
        f"{due[lane]} AND {on_hosts(hosts) if lane is Lane.DISCOVERY else 'true'}"
        for lane in Lane
        if (hosts := [share.host for share in shares if share.lane == lane])
    )
    # Among revisits, the chance that the page has changed counts beside its importance.
    staleness = f"1 - exp(-change_rate_per_day * greatest({now} - epoch(last_checked_at), 0) / 86400)"
    most = max((share.takes for share in shares if not share.takes_all), default=1)
    db.create_table(
        "chosen",
        f"""WITH scored AS MATERIALIZED (
                SELECT url_id, priority * coalesce({staleness}, 1) AS score, shares.*
                FROM ({candidates}) JOIN shares USING (host, lane))
            SELECT url_id, is_whole FROM scored WHERE takes_all
            UNION ALL
            SELECT unnest(max_by(url_id, score, {most})[:takes]), false
            FROM scored WHERE NOT takes_all GROUP BY host, lane, takes""",
    )
    query = f"FROM ({candidates}) JOIN chosen USING (url_id) ORDER BY shard, first_seen_at, url"
    return db.write(FRONTIER, query, round_.number)


def _share_out(
    db: Database, round_: OpenRound, shards: Sequence[int], due: Mapping[Lane, str], controls: Controls, now: float
) -> list[_Share]:
    settings = db.store.settings
    closed = {host for host in controls.blocks if host and controls.blocked_until(host) > now} | purged_hosts(round_)
    db.provide_texts("closed", "host", closed)
    paces = throttled(db, db.current(HOSTS, round_.head.files_of(HOSTS, shards)), controls)
    by_host = " UNION ALL ".join(
        f"""SELECT host, {lane} AS lane, max(shard) AS shard, count(*) AS due, max(priority) AS best
            FROM ({rows}) GROUP BY host"""
        for lane, rows in due.items()
    )
    lanes = db.rows(
        f"""SELECT d.shard, host, lane, due, greatest(coalesce(epoch(ready_at), 0) - {now}, 0) AS wait,
                coalesce(crawl_delay_seconds, 0), coalesce(latency_seconds, 0)
            FROM ({by_host}) d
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
    return [
        _Share(host, lane, takes[lane], takes[lane] == hosts[host][lane], takes == hosts[host])
        for hosts in counts.values()
        for host, takes in allot(hosts, quotas, settings.batch_urls, settings.revisit_share).items()
        for lane in map(int, Lane)
        if takes[lane]
    ]
