"""Addresses URLs to the shards that own their hosts."""

from collections.abc import Collection, Sequence

from roundcrawl.policy.sharding import ShardMap
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.owners import owners_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import DISCOVERIES, OUTLINKS
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)


def addressed_to(db: Database, rows: Relation, own: Collection[int], sharding: ShardMap) -> TempTable:
    """Return those of `rows` whose `url` belongs to the shards `own`, with url_id, host, domain and shard added."""
    rows = query("SELECT *, md5_number_lower(url) AS url_id, host_of(url) AS host FROM given", given=rows)
    owned = "SELECT given.*, domain, owner AS shard FROM given JOIN owners USING (host) WHERE owner IN $own"
    return db.materialize(owned, given=rows, owners=owners_of(db, rows, sharding), own=own)


def write_discoveries(
    db: Database, round_: OpenRound, shards: Collection[int], outlinks: Sequence[DataFile]
) -> list[DataFile]:
    """Write the distinct targets of the links that are followed or checked, each addressed to its owner."""
    sharding, number, links = round_.sharding, round_.number, db.all(OUTLINKS, outlinks)
    if db.settings.check_links and round_.head.brings_new_rules:  # which may leave stored links to be checked
        links = union(links, _sql("stored_links", stored=db.all(OUTLINKS, round_.committed(shards)), fresh=links))
    elif not outlinks:
        return []
    wanted = "FROM outlinks WHERE kind NOT IN ('nofollow', 'anchor') AND ($checks OR target_purpose <> 'check')"
    followed = query(wanted, outlinks=links, checks=db.settings.check_links)
    sources = db.materialize(_sql("link_sources", outlinks=followed, owners=owners_of(db, followed, sharding)))
    targets = db.materialize(_sql("link_targets", outlinks=followed, sources=sources))
    rows = _sql("discoveries", targets=targets, sources=sources, owners=owners_of(db, targets, sharding), round=number)
    return db.write(DISCOVERIES, rows, number)
