"""What a commit records for metrics. A store from an older release is counted in full once, and then by its changes."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from roundcrawl.model.traffic import TRAFFIC_COLUMNS, sum_traffic
from roundcrawl.store import parquet
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Stage, Totals
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, FETCHES, HOLDS, HOSTS, URLS
from roundcrawl.store.sql import Relation, queries_beside

_sql = queries_beside(__file__)
_GAUGES = ("queued_urls", "documents", "held_hosts", "parked_hosts", "overdue_hot_pages")
_HELD = "SELECT url_id, host FROM holds WHERE state IN ('doubted', 'held')"
_REVISED = "SELECT url_id, host FROM entries WHERE reason IS DISTINCT FROM 'new'"


def count_gauges(
    db: Database, round_: OpenRound, shards: Collection[int], by_host: Relation
) -> dict[int, dict[str, int]]:
    """Return each shard's part of the gauges, given its hosts' totals. Of documents, that is how many it has gained."""
    tables = round_.as_of(Stage.DEDUP, shards)
    held = db.materialize(_HELD, holds=db.current(HOLDS, tables))
    held_urls = db.current(URLS, tables if held.count else [], held)
    if round_.head.traffic is None:
        before, after = db.all(CATALOG, []), db.current(CATALOG, tables)
    else:
        after = db.all(CATALOG, round_.written(Stage.DEDUP, shards))
        revised = db.materialize(_REVISED, entries=after)
        before = db.current(CATALOG, round_.committed(shards) if revised.count else [], revised)
    hosts = db.current(HOSTS, tables)
    parts = _sql("gauges", by_host=by_host, hosts=hosts, held_urls=held_urls, before=before, after=after)
    return db.counts(parts, shards, **{name: f"coalesce(sum({name}), 0)::BIGINT" for name in _GAUGES})


def metrics_fields(round_: OpenRound, totals: Collection[Totals]) -> dict[str, Any]:
    """Return the commit's fields `gauges` and `traffic`."""
    head, gauges = round_.head, Counter(documents=round_.head.gauges.get("documents", 0))
    for each in totals:
        gauges.update(each.gauges)
    if head.traffic is not None:
        return {"gauges": gauges, "traffic": Counter(head.traffic) + round_.traffic()}
    batches = parquet.batches(round_.store, FETCHES, round_.as_of(Stage.FETCH, round_.shards), TRAFFIC_COLUMNS)
    return {"gauges": gauges, "traffic": sum_traffic(row for batch in batches for row in batch.to_pylist())}
