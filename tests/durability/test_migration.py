"""A store of format 1 with an open round is migrated and crawled on, by a process that is killed at any write.

A run tries one write for each point at which the release stopped. With EVERY_WRITE=1 it tries them all.
"""

import pytest

from roundcrawl.query.connection import connect
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.manifests import FORMAT
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify
from tests.durability.kills import kill_and_crawl_on
from tests.durability.open_round import ROUND, changed_web, store_after
from tests.simweb.server import serving
from tests.support.crawling import Crawl

STOPS = {
    "mid-fetch": "fetch_batch/001-000002.json",
    "fetched": "fetch_batch/001-000003.json",
    "links of one shard": "extracted_links/000-000000.json",
    "one shard merged": "dedup_set/000-000000.json",
    "merged": "dedup_set/001-000000.json",
    "all but the commit": "stored_documents/001-000000.json",
}


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with serving(changed_web()) as web:
        yield Crawl(web, tmp_path_factory.mktemp("migration"), grace_seconds=0)


def assert_is_whole(store, web):
    zoo, farm = web.sites.values()
    with connect(store) as connection:

        def rows(query):
            return connection.execute(query).fetchall()

        titles = {zoo.url(): "zebra", zoo.url("/edited"): "walrus", zoo.url("/new"): "newt", farm.url(): "goat"}
        titles |= {zoo.url("/otter-again"): "otter", farm.url("/seeded"): "pony", farm.url("/linked"): "lamb"}
        titles[farm.url("/posted")] = "pigeon"
        assert dict(rows("SELECT url, title FROM documents")) == titles
        copies = {farm.url("/walrus"): zoo.url("/edited"), farm.url("/zebra"): zoo.url()}
        assert dict(rows("SELECT url, copy_of FROM duplicates")) == copies
        events = [
            ("delete", zoo.url("/gone"), "gone"),
            ("delete", zoo.url("/otter"), "gone"),
            ("upsert", zoo.url("/otter-again"), "promoted"),
            ("upsert", zoo.url("/edited"), "changed"),
            ("upsert", zoo.url("/new"), "new"),
            ("upsert", farm.url("/seeded"), "new"),
            ("upsert", farm.url("/linked"), "new"),
            ("upsert", farm.url("/posted"), "new"),
        ]
        assert sorted(rows("SELECT op, url, reason FROM changes WHERE round > 0")) == sorted(events)
        assert rows("SELECT count(*) FROM changes WHERE round = 0") == [(5,)]
        assert rows("SELECT url, round FROM fetches WHERE purpose = 'page' GROUP BY ALL HAVING count(*) > 1") == []
    assert "/private" not in {request.target for request in web.log}
    assert "blocked.test" in controls_in_force(store).blocks
    assert (store.head().format, inbox.keys(store), verify(store)) == (FORMAT, [], [])


@pytest.mark.parametrize("stop", STOPS)
def test_a_kill_at_any_write_loses_nothing(crawl, tmp_path, stop):
    old = Store.at(str(store_after(f"rounds/{ROUND:08}/{STOPS[stop]}", tmp_path / "store")), crawl.store.settings)
    assert (old.head().format, old.head().plan.round) == (1, ROUND)
    kill_and_crawl_on(old, lambda store: assert_is_whole(store, crawl.web), tmp_path, stop)
