"""Addresses URLs to the shards that own their hosts."""

from collections.abc import Collection, Sequence

from roundcrawl.policy.sharding import ShardMap
from roundcrawl.settings import Settings
from roundcrawl.store.database import Database, TempTable
from roundcrawl.store.manifests import Commit, DataFile, Stage
from roundcrawl.store.owners import owners_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import DISCOVERIES, OUTLINKS, URLS
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)


def addressed_to(db: Database, rows: Relation, own: Collection[int], sharding: ShardMap) -> TempTable:
    """Return those of `rows` whose `url` belongs to the shards `own`, with url_id, host, domain and shard added."""
    rows = query("SELECT *, md5_number_lower(url) AS url_id, host_of(url) AS host FROM given", given=rows)
    owned = "SELECT given.*, domain, owner AS shard FROM given JOIN owners USING (host) WHERE owner IN $own"
    return db.materialize(owned, given=rows, owners=owners_of(db, rows, sharding), own=own)


def catches_up_on_links(head: Commit, settings: Settings) -> bool:
    """Whether the scope has just widened from `seeds`, under which the targets of pages' links stay unknown."""
    return head.rules is not None and not head.rules.follows_links and settings.scope != "seeds"


def write_discoveries(
    db: Database, round_: OpenRound, shards: Collection[int], outlinks: Sequence[DataFile]
) -> list[DataFile]:
    """Write the distinct targets of the links that are followed or checked, each addressed to its owner."""
    sharding, number = round_.sharding, round_.number
    links = fresh = db.all(OUTLINKS, outlinks)
    if db.settings.check_links and round_.head.brings_new_rules:  # which may leave stored links to be checked
        links = union(links, _sql("stored_links", stored=db.all(OUTLINKS, round_.committed(shards)), fresh=links))
    if catches_up_on_links(round_.head, db.settings):
        of_pages = "FROM stored WHERE kind IN ('link', 'canonical', 'feed')"
        links = union(links, query(of_pages, stored=db.all(OUTLINKS, round_.committed(shards))))
    if links is fresh and not outlinks:
        return []
    followed = _sql("followed", outlinks=links, checks=db.settings.check_links, is_list=db.settings.scope == "seeds")
    sources = db.materialize(_sql("link_sources", outlinks=followed, owners=owners_of(db, followed, sharding)))
    urls = db.current(URLS, round_.as_of(Stage.FETCH, shards) if db.settings.check_links else [], only=followed)
    targets = db.materialize(_sql("link_targets", outlinks=followed, sources=sources, urls=urls))
    rows = _sql("discoveries", targets=targets, sources=sources, owners=owners_of(db, targets, sharding), round=number)
    return db.write(DISCOVERIES, rows, number)
