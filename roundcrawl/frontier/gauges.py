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
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)
_GAUGES = ("queued_urls", "held_hosts", "parked_hosts", "overdue_hot_pages")
_HELD = "SELECT url_id, host FROM holds WHERE state IN ('doubted', 'held')"
_HELD_HOSTS = """SELECT shard, count(DISTINCT host) AS held_hosts FROM urls
    WHERE content_hash IS NOT NULL AND state <> 'excluded' GROUP BY shard"""


def count_gauges(
    db: Database, round_: OpenRound, shards: Collection[int], by_host: Relation
) -> dict[int, dict[str, int]]:
    """Return each shard's part of the gauges, given its hosts' totals. Of documents, that is how many it has gained."""
    tables = round_.as_of(Stage.DEDUP, shards)
    parts = [_sql("gauges", by_host=by_host, hosts=db.current(HOSTS, tables))]
    if tables.has(HOLDS) and (held := db.materialize(_HELD, holds=db.current(HOLDS, tables))).count:
        parts.append(query(_HELD_HOSTS, urls=db.current(URLS, tables, held)))
    gauges = db.counts(union(*parts), shards, **{name: f"coalesce(sum({name}), 0)::BIGINT" for name in _GAUGES})
    if round_.head.traffic is None:
        gained = db.counts(db.current(CATALOG, tables), shards, gained_documents="count_if(standing = 'kept')")
    else:
        gained = {shard: output.counts for shard, output in round_.outputs(Stage.DEDUP, shards).items()}
    return {shard: gauges[shard] | {"documents": gained[shard]["gained_documents"]} for shard in shards}


def metrics_fields(round_: OpenRound, totals: Collection[Totals]) -> dict[str, Any]:
    """Return the commit's fields `gauges` and `traffic`."""
    head, gauges = round_.head, Counter(documents=round_.head.gauges.get("documents", 0))
    for each in totals:
        gauges.update(each.gauges)
    if head.traffic is not None:
        return {"gauges": gauges, "traffic": Counter(head.traffic) + round_.traffic()}
    batches = parquet.batches(round_.store, FETCHES, round_.as_of(Stage.FETCH, round_.shards), TRAFFIC_COLUMNS)
    return {"gauges": gauges, "traffic": sum_traffic(row for batch in batches for row in batch.to_pylist())}
