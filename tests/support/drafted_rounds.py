"""Rounds that only find copies, among entries of the catalog that are made up and not crawled."""

import hashlib
import time

from roundcrawl.corpus.copies.catalog import decide_catalog, match_shards
from roundcrawl.corpus.copies.drafts import post_drafts, stored_entries
from roundcrawl.policy.copies.standing import CatalogEntry, Standing
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.next_step import Match, next_step
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG
from roundcrawl.store.store import Store
from roundcrawl.web.urls import host_of, url_id


def page(url, signature, number, **fields):
    """A new or changed page of round `number`, whose text is as its signature."""
    text = hashlib.md5(signature).hexdigest()
    values = dict.fromkeys(("content_hash", "copy_key", "text_hash", "title"), text)
    values |= dict.fromkeys(("page_round", "fetched_round", "first_seen_at", "last_changed_at"), number)
    values |= dict.fromkeys(("copy_of", "similarity", "canonical_url"))
    values |= {"standing": Standing.UNPLACED, "fields_hash": "", "depth": 1, "mime_type": "text/html"}
    values |= {"extractor_version": "1", "word_count": 500, "language_fit": 0, "is_seeded": False}
    return CatalogEntry(url_id(url), url, host_of(url), signature=signature, **values | fields)


def open_drafted(store, pages_of, gone=()):
    """Open a round, and take it up to the matching. `pages_of` gives a shard's pages. Those at `gone` go."""
    round_ = open_round(store, fetching=False)
    for shard in round_.shards:
        after = {entry.url_id: entry for entry in pages_of(shard)}
        lost = {url_id(url): "gone" for url in gone if round_.shard_of(host_of(url)) == shard}
        with database(store) as db:
            before = stored_entries(db, round_.committed([shard]), db.ids([*after, *lost]))
            after |= {key: before[key].removed() for key in lost}
            files = post_drafts(db, round_, before, after, lost, set())
        for stage in (Stage.FRONTIER, Stage.FETCH, Stage.LINKS):
            round_.publish(stage, files if stage is Stage.LINKS else [], {shard: {}}, time.time())


def match_as(store, shard):
    """What a run of match_round does."""
    store = Store(store.blobs, store.settings)
    match_shards(OpenRound(store, store.head()), [shard])


def match_by_shard(store, run=match_as):
    """Run all steps between the halves of the round as a fleet does, and return their names."""
    steps = []
    while isinstance(step := next_step(store, time.time()), Match):
        steps.append(step.step)
        for shard in step.shards:
            run(store, shard)
    return steps


def commit_catalog(store):
    """Do what is left of finding the copies in this process, commit it, and return the catalog."""
    round_ = OpenRound(store, store.head())
    with database(store) as db:
        files, _ = decide_catalog(db, round_, round_.shards)
        store.commit(lambda head: {"files": [*head.files, *files], "round": round_.number, "plan": None})
        return db.arrow("FROM catalog ORDER BY url_id", catalog=db.current(CATALOG, store.head()))
