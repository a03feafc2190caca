"""Chooses the URLs of a batch: for each host, the best that are due and that its pace can serve in the round.

Hosts are chosen by their totals, so that only their URLs are read, and ranked only where more are due than fit.
"""

import math
import time
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import pyarrow as pa

from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.model.controls import Controls
from roundcrawl.policy.frontier import LEAST_URLS_A_HOST, Lane, allot
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.derived.host_totals import HostTotals
from roundcrawl.store.manifests import Commit
from roundcrawl.store.owners import controlled_hosts
from roundcrawl.store.schema import RANKS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)
_QUICKEST_REQUEST_SECONDS = 0.01
_MOST_WAITING_HOSTS = 1000


@dataclass(frozen=True)
class _Share:
    """What one host gets of the batch, in one lane."""

    host: str
    lane: int
    takes: int
    takes_all: bool  # that is due in this lane
    is_whole: bool  # in every lane


def count_due_by_lane(db: Database, head: Commit, shards: Collection[int], edits: UrlEdits) -> TempTable:
    """Count the due URLs of each host and lane, and find their best priority."""
    totals = HostTotals(db, head, shards, time.time())
    changed = totals.changed(lambda hosts: edits.rows(hosts, by="host"), edits.edited)
    if totals.kept:
        changed = db.materialize("SELECT host, shard, COLUMNS('^(due|best)_') FROM changed", changed=changed)
    return db.materialize(_sql("due_lanes", totals=totals.with_unchanged(changed)))


def choose_batch(
    db: Database, edits: UrlEdits, due: TempTable, hosts: Relation, controls: Controls, committed: Snapshot
) -> Relation | None:
    """Return the rows of the table `frontier`, or None if nothing can be fetched."""
    now = time.time()
    if not due.count or controls.paused_until() > now:
        return None
    shares = _share_out(db, due, host_paces(db, hosts, controls, due), controls, now)
    if not shares:
        return None
    loaded = db.load(pa.Table.from_pylist(list(map(vars, shares))))
    lanes = []
    for lane in sorted({share.lane for share in shares}):
        urls = edits.rows(query("SELECT host FROM shares WHERE lane = $lane", shares=loaded, lane=lane), by="host")
        lanes.append(_sql("due_in_lane", urls=urls, lane=lane, now=now))
    most = max((share.takes for share in shares if not share.takes_all), default=1)
    urls = union(*lanes)
    if committed.has(RANKS):
        boosts = db.materialize("SELECT url_id, boost FROM ranks", ranks=db.current(RANKS, committed, loaded, "host"))
        urls = _sql("boosted", urls=urls, boosts=boosts)
    chosen = db.materialize(_sql("chosen", due=urls, shares=loaded, now=now, most=most))
    return query("FROM due JOIN chosen USING (url_id) ORDER BY shard, first_seen_at, url", due=urls, chosen=chosen)


def count_left_waiting(db: Database, due: Relation, frontier: Relation) -> dict[int, dict[str, int]]:
    """Count the due URLs that were not chosen, by shard and host, so that the batch can estimate the time left."""
    waiting: dict[int, dict[str, int]] = defaultdict(dict)
    for shard, host, urls in db.rows(_sql("left_waiting", due=due, frontier=frontier, most_hosts=_MOST_WAITING_HOSTS)):
        waiting[shard][host] = urls
    return waiting


def host_paces(db: Database, hosts: Relation, controls: Controls, work: Relation) -> Relation:
    """Return when each host of `work` may next be contacted, by its pace and the controls.

    Controls are not stored with the hosts, so that they can be lifted.
    """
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
