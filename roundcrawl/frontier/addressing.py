"""Addresses URLs to the shards that own their hosts."""

from collections.abc import Collection, Sequence

from roundcrawl.policy.sharding import ShardMap
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.owners import owners_of
from roundcrawl.store.schema import DISCOVERIES, OUTLINKS
from roundcrawl.store.sql import Relation, queries_beside, query

_sql = queries_beside(__file__)


def addressed_to(db: Database, rows: Relation, own: Collection[int], sharding: ShardMap) -> TempTable:
    """Return those of `rows` whose `url` belongs to the shards `own`, with url_id, host, domain and shard added."""
    rows = query("SELECT *, md5_number_lower(url) AS url_id, host_of(url) AS host FROM given", given=rows)
    owned = "SELECT given.*, domain, owner AS shard FROM given JOIN owners USING (host) WHERE owner IN $own"
    return db.materialize(owned, given=rows, owners=owners_of(db, rows, sharding), own=own)


def write_discoveries(db: Database, outlinks: Sequence[DataFile], sharding: ShardMap, round_: int) -> list[DataFile]:
    """Write the distinct targets of the links that are followed, each addressed to the shard that owns it."""
    if not outlinks:
        return []
    followed = query("FROM outlinks WHERE kind <> 'nofollow'", outlinks=db.all(OUTLINKS, outlinks))
    sources = db.materialize(_sql("link_sources", outlinks=followed, owners=owners_of(db, followed, sharding)))
    targets = db.materialize(_sql("link_targets", outlinks=followed, sources=sources))
    rows = _sql("discoveries", targets=targets, sources=sources, owners=owners_of(db, targets, sharding), round=round_)
    return db.write(DISCOVERIES, rows, round_)
