"""A store that was written in the first format opens whole, and is crawled on from."""

import hashlib
import shutil
from contextlib import chdir

import duckdb

from roundcrawl.operate import upkeep
from roundcrawl.query.connection import connect
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.upkeep.verify import verify
from tests.durability.kept_store import DATA, kept_web
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.small_webs import rows_by_view


def test_the_kept_store_opens_whole_and_is_crawled_on(tmp_path):
    folder = shutil.copytree(DATA / "store-format-1", tmp_path / "store")
    crawl = Crawl(kept_web(), tmp_path)
    zoo, farm = crawl.web.sites.values()

    def titles():
        return dict(crawl.sql("SELECT url, title FROM documents"))

    assert verify(crawl.store) == []
    with connect(crawl.store) as connection:
        counts = rows_by_view(connection)
    assert all(counts[view] for view in ("fetches", "urls", "responses", "links", "hosts", "rounds", "coverage"))
    with chdir(folder), duckdb.connect() as stock:
        stock.execute((folder / "views.sql").read_text())
        assert rows_by_view(stock).items() <= counts.items()

    known = {zoo.url(): "zebra", zoo.url("/edited"): "walrus", zoo.url("/new"): "newt", zoo.url("/otter"): "otter"}
    known[farm.url()] = "goat"
    assert titles() == known
    assert "The walrus keeper counted 174 of them on day 29." in crawl.documents()[zoo.url("/edited")]
    assert crawl.sql("SELECT url, copy_of FROM duplicates") == [(zoo.url("/otter-again"), zoo.url("/otter"))]
    assert crawl.sql("SELECT url, title FROM archive") == [(zoo.url("/edited"), "weasel")]
    assert crawl.sql("SELECT host, who, reason FROM controls WHERE action = 'block'") == [
        ("blocked.test", "tester", "a test")
    ]
    assert crawl.sql("SELECT doc_id FROM documents WHERE url = ?", zoo.url()) == [
        (hashlib.md5(zoo.url().encode()).hexdigest(),)
    ]
    held_by_an_indexer = "00000000-ffffffffffffffff"
    events = [
        ("delete", zoo.url("/gone"), "gone"),
        ("upsert", zoo.url("/edited"), "changed"),
        ("upsert", zoo.url("/new"), "new"),
    ]
    assert sorted(crawl.feed(held_by_an_indexer)) == events
    cursor = crawl.cursor()

    with serving(crawl.web):
        requests = crawl.run()
    upkeep.compact(crawl.store)

    # From the open round's finished batch, from its frontier, and from the inbox.
    added = {zoo.url("/checkpointed"): "cheetah", farm.url("/planned"): "pony", farm.url("/posted"): "pigeon"}
    assert titles() == known | added
    assert sorted(crawl.feed(cursor)) == sorted(("upsert", url, "new") for url in added)
    assert sorted(crawl.feed(held_by_an_indexer)[: len(events)]) == events
    assert crawl.sql("SELECT round FROM changes WHERE url = ?", zoo.url("/checkpointed")) == [(2,)]
    assert "/private" not in {request.target for request in requests}
    assert "blocked.test" in controls_in_force(crawl.store).blocks
    assert crawl.sql("SELECT count(*) FROM archive") == [(0,)]
    assert verify(crawl.store) == []
