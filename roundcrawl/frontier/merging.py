"""Merges the links that a round found into the known URLs."""

from collections.abc import Sequence

import pyarrow as pa

from roundcrawl.frontier.url_edits import UrlEdits
from roundcrawl.model.reasons import CHECKED
from roundcrawl.policy.admission import MAX_HOPS, UNREACHED, Admission
from roundcrawl.policy.outcomes import TRUSTED_LASTMOD
from roundcrawl.policy.sharding import ShardMap
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.owners import owners_of
from roundcrawl.store.relays import received
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import DISCOVERIES, SEEDS
from roundcrawl.store.seeds import live_seeds
from roundcrawl.store.sql import Relation, queries_beside, query, union

_sql = queries_beside(__file__)


def links_to(db: Database, round_: OpenRound, shards: Sequence[int]) -> Relation:
    """Return each link addressed to `shards` once.

    A single process writes no link twice, so its file is read in place.
    """
    discoveries = received(round_, DISCOVERIES, shards)
    links = _sql("addressed_links", discoveries=db.all(DISCOVERIES, discoveries), shards=shards)
    may_repeat = len(discoveries) > 1 or round_.has_gathered_links
    return db.materialize(_sql("distinct_links", links=links)) if may_repeat else links


def without_withdrawn_seeds(db: Database, edits: UrlEdits, links: Relation, round_: int) -> Relation:
    """Make an ordinary link of each redirect to a seed that was withdrawn by name, or in this round."""
    named = db.materialize(_sql("barred_seeds", seeds=db.current(SEEDS, edits.seeds), round=round_))
    if not named.count:
        return links
    rows = "SELECT * REPLACE (if(depth = 0 AND url_id IN (FROM named), 1, depth) AS depth) FROM links"
    return query(rows, links=links, named=named)


def add_redirected_seeds(db: Database, edits: UrlEdits, links: Relation, sharding: ShardMap) -> list[DataFile]:
    """Add the targets of the seeds' redirects as seeds. They open no local address, since nobody typed them."""
    seeds = live_seeds(db, edits.seeds)
    new = db.materialize(
        "FROM links ANTI JOIN seeds USING (url) WHERE depth = 0 AND purpose = 'page'", links=links, seeds=seeds
    )
    if not new.count:
        return []
    rows = """SELECT url, host, domain, false AS opens, discovered_from AS added_by, shard
              FROM links JOIN owners USING (host)"""
    return edits.add_seeds(query(rows, links=new, owners=owners_of(db, new, sharding)))


def merge_links(db: Database, edits: UrlEdits, links: Relation, entries: Relation, hosts: Relation) -> Relation:
    """Add new link targets to the known URLs, and update those that a link tells something about.

    Return the links that may have done either, with their `effect`. `entries` are the index entries of the known URLs,
    which spare most links a read of their URL's row.
    """
    options = {"limits_depth": any(site.max_depth is not None for site in db.settings.site), "most_hops": MAX_HOPS}
    ids = db.materialize(_sql("link_news", links=links, entries=entries, unreached=UNREACHED, **options))
    news = db.materialize("FROM links JOIN ids USING (url_id)", links=links, ids=ids)
    effects = db.column("SELECT DISTINCT effect FROM ids", ids=ids)
    new = query("SELECT *, if(is_reread, 'sitemap', NULL) AS hint FROM news WHERE effect = 'new'", news=news)
    rows = edits.new_rows(new)
    if "row" in effects:
        asked = query("FROM news WHERE effect = 'row'", news=news)
        if (telling := db.materialize(_sql("telling_links", urls=edits.rows(asked), links=asked))).count:
            edits.relink(query("SELECT url_id, host, depth FROM links WHERE purpose = 'page'", links=telling))
            times = {"now": edits.now, "trusted": TRUSTED_LASTMOD}
            rows = union(rows, _sql("linked_again", urls=edits.rows(telling), links=telling, hosts=hosts, **times))
    edits.put_judged(rows)
    if "update" in effects:
        edits.put_updates(_updates(db, query("FROM news WHERE effect = 'update'", news=news)))
    if db.settings.check_links:
        outside = "FROM links ANTI JOIN (FROM entries WHERE is_live) USING (url_id) WHERE is_carried"
        carried = edits.rows(db.materialize(outside, links=links, entries=entries))
        edits.put(_sql("to_check", urls=carried, checked=CHECKED, now=edits.now))
    return news


def _updates(db: Database, news: Relation) -> Relation:
    """Importance is worked out once for the URLs that are alike in all that it depends on."""
    updates = _sql("link_updates", news=news, has_priorities=any(site.priority != 1 for site in db.settings.site))
    cases = db.arrow("SELECT DISTINCT site, depth, linkers FROM updates", updates=updates)
    importance = Admission(db.settings, ()).importance
    rows = zip(*(column.to_pylist() for column in cases.columns), strict=True)
    priorities = pa.array((importance(site, depth, 2**linkers - 1) for site, depth, linkers in rows), pa.float64())
    ranked = db.load(cases.append_column("priority", priorities))
    return query("FROM updates JOIN ranked USING (site, depth, linkers)", updates=updates, ranked=ranked)
