"""Chooses the URLs of a batch: for each host, the best that are due and that its pace can serve in the round.

Counts by host come first, so that only ids are ranked, and only on hosts that have more than they can take.
"""

import math
import time
from collections import defaultdict
from dataclasses import dataclass

import pyarrow as pa

from roundcrawl.model.controls import Controls
from roundcrawl.policy.frontier import LEAST_URLS_A_HOST, Lane, allot
from roundcrawl.store.database import Database
from roundcrawl.store.owners import controlled_hosts
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)
_QUICKEST_REQUEST_SECONDS = 0.01
_MOST_HOSTS_SPELLED = 20_000


@dataclass(frozen=True)
class _Share:
    """What one host gets of the batch, in one lane."""

    host: str
    lane: int
    takes: int
    takes_all: bool  # that is due in this lane
    is_whole: bool  # in every lane


def choose_batch(db: Database, urls: Relation, hosts: Relation, controls: Controls) -> Relation | None:
    """The rows of the table frontier, if there are any."""
    now = time.time()
    if controls.paused_until() > now:
        return None
    due = {lane: _sql("due_in_lane", urls=urls, lane=int(lane), now=now) for lane in Lane}
    shares = _share_out(db, union(*due.values()), paces(db, hosts, controls, union(*due.values())), controls, now)
    if not shares:
        return None
    names = {lane: [share.host for share in shares if share.lane == lane] for lane in Lane}
    if len(names[Lane.DISCOVERY]) <= _MOST_HOSTS_SPELLED:  # which lets DuckDB skip row groups
        due[Lane.DISCOVERY] = query(
            "FROM due WHERE host IN $hosts", due=due[Lane.DISCOVERY], hosts=names[Lane.DISCOVERY]
        )
    candidates = union(*(due[lane] for lane in Lane if names[lane]))
    most = max((share.takes for share in shares if not share.takes_all), default=1)
    loaded = db.load(pa.Table.from_pylist(list(map(vars, shares))))
    chosen = db.hold(_sql("chosen", due=candidates, shares=loaded, now=now, most=most))
    return query(
        "FROM due JOIN chosen USING (url_id) ORDER BY shard, first_seen_at, url", due=candidates, chosen=chosen
    )


def paces(db: Database, hosts: Relation, controls: Controls, work: Relation) -> Relation:
    """When each host of `work` is free, by its pace and the controls. Those are kept apart, so they can be lifted."""
    now = time.time()
    rows = [
        {"host": host, "blocked_until": controls.blocked_until(host)}
        | ({"seconds": each.delay_seconds, "ends": each.until_at} if (each := controls.throttle(host, now)) else {})
        for host in controlled_hosts(db, controls, work)
    ]
    types = pa.schema({"host": "string", "blocked_until": "float64", "seconds": "float64", "ends": "float64"})
    return _sql("paces", hosts=hosts, controls=db.load(pa.Table.from_pylist(rows, types)))


def _share_out(db: Database, due: Relation, paced: Relation, controls: Controls, now: float) -> list[_Share]:
    settings = db.settings
    most_hosts = math.ceil(settings.batch_urls / LEAST_URLS_A_HOST)
    lanes = _sql("due_by_host", due=due, paces=paced, now=now, seconds=settings.round_seconds, most_hosts=most_hosts)
    counts: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(lambda: [0] * len(Lane)))
    quotas = {}
    for shard, host, lane, count, wait, crawl_delay, latency in db.rows(lanes):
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
