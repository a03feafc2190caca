"""A store of format 1 with an open round is migrated and crawled on, by a process that is killed at any write.

A run tries one write for each point at which the release stopped. With EVERY_WRITE=1 it tries them all.
"""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from roundcrawl.operate.recorded_settings import save_settings
from roundcrawl.query.connection import connect
from roundcrawl.query.views import create_store
from roundcrawl.rounds.commits import finish_commit
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.manifests import FORMAT
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify
from tests.durability.open_round import ROUND, changed_web, store_after
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.failing_blobs import Snapshots

STOPS = {
    "mid-fetch": "fetch_batch/001-000002.json",
    "fetched": "fetch_batch/001-000003.json",
    "links of one shard": "extracted_links/000-000000.json",
    "one shard merged": "dedup_set/000-000000.json",
    "merged": "dedup_set/001-000000.json",
    "all but the commit": "stored_documents/001-000000.json",
}
EVERY_WRITE = bool(os.environ.get("EVERY_WRITE"))
LANES = 2  # a batch that follows a crash waits for seconds, in which another case can run


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    with serving(changed_web()) as web:
        yield Crawl(web, tmp_path_factory.mktemp("migration"), grace_seconds=0)


def crawl_on(runner, store):
    """As `roundcrawl crawl` does, to the end of the round after the open one."""
    runner.store = store
    create_store(store)
    save_settings(store, crawls=True)
    finish_commit(store)
    while store.head().round <= ROUND:
        runner.run_round()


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
    settings = crawl.store.settings
    old = Store.at(str(store_after(f"rounds/{ROUND:08}/{STOPS[stop]}", tmp_path / "store")), settings)
    assert (old.head().format, old.head().plan.round) == (1, ROUND)
    snapshots = Snapshots(old.blobs, tmp_path)
    with Runner(old) as runner:
        crawl_on(runner, Store(snapshots, settings))
    assert_is_whole(old, crawl.web)

    def lane(folders):
        with Runner(old) as runner:
            for folder in folders:
                try:
                    crawl_on(runner, store := Store.at(str(folder), settings))
                    assert_is_whole(store, crawl.web)
                except Exception as error:
                    error.add_note(f"after the write {Path(folder).name}")
                    raise

    killed = snapshots.taken
    if not EVERY_WRITE:  # the later writes are those of any round, which test_write_faults.py goes through
        migrating = [folder for folder in killed if Store.at(str(folder)).head().round < ROUND]
        killed = random.Random(stop).sample(migrating, 1)
    with ThreadPoolExecutor(LANES) as threads:
        list(threads.map(lane, (killed[start::LANES] for start in range(LANES))))
