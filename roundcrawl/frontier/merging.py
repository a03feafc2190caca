"""Merges the links that a round found into the known URLs."""

from collections.abc import Sequence

from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.policy.outcomes import TRUSTED_LASTMOD
from roundcrawl.policy.sharding import Sharding
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.owners import owners_of
from roundcrawl.store.schema import DISCOVERIES, SEEDS
from roundcrawl.store.seeds import live_seeds
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)


def links_to(db: Database, discoveries: Sequence[DataFile], shards: Sequence[int]) -> Relation:
    """Each link addressed to `shards`, once. A single file has no link twice, and is read in place."""
    links = _sql("addressed_links", discoveries=db.all(DISCOVERIES, discoveries), shards=shards)
    return db.hold(_sql("distinct_links", links=links)) if len(discoveries) > 1 else links


def without_withdrawn_seeds(db: Database, edits: UrlEdits, links: Relation, round_: int) -> Relation:
    """A redirect to a seed that an operator has withdrawn by name, or in this round, counts as an ordinary link."""
    named = db.hold(_sql("barred_seeds", seeds=db.current(SEEDS, edits.seeds), round=round_))
    if not named.count:
        return links
    rows = "SELECT * REPLACE (if(depth = 0 AND url_id IN (FROM named), 1, depth) AS depth) FROM links"
    return query(rows, links=links, named=named)


def add_redirected_seeds(db: Database, edits: UrlEdits, links: Relation, sharding: Sharding) -> list[DataFile]:
    """Where a seed redirects to is in scope too. It opens no local address, since nobody typed it."""
    seeds = live_seeds(db, edits.seeds)
    new = db.hold(
        "FROM links ANTI JOIN seeds USING (url) WHERE depth = 0 AND purpose = 'page'", links=links, seeds=seeds
    )
    if not new.count:
        return []
    rows = """SELECT url, host, domain, false AS opens, discovered_from AS added_by, shard
              FROM links JOIN owners USING (host)"""
    return edits.add_seeds(query(rows, links=new, owners=owners_of(db, new, sharding)))


def merge_links(db: Database, edits: UrlEdits, links: Relation, hosts: Relation) -> dict[int, int]:
    """Return the count of new URLs by shard. Most links bring nothing, and whole rows are read only for the others."""
    ids = db.hold(_sql("telling_links", urls=edits.rows(), links=links))
    telling = db.hold("FROM links JOIN ids USING (url_id)", links=links, ids=ids)
    edits.relink(query("SELECT url_id, depth FROM links WHERE NOT is_new AND purpose = 'page'", links=telling))
    rows = edits.new_rows(
        query("SELECT *, if(is_reread, 'sitemap', NULL) AS hint FROM links WHERE is_new", links=telling)
    )
    if (known := db.hold("SELECT url_id FROM ids WHERE NOT is_new", ids=ids)).count:
        options = {"now": edits.now, "trusted": TRUSTED_LASTMOD}
        rows = union(rows, _sql("linked_again", urls=edits.rows(known), links=telling, hosts=hosts, **options))
    edits.put_judged(rows)
    return dict(db.rows("SELECT shard, count_if(is_new) FROM links GROUP BY shard", links=telling))
