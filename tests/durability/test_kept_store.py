"""A store that was written in any released format opens whole, and is crawled on from."""

import hashlib
import shutil
from contextlib import chdir
from dataclasses import replace
from unittest.mock import patch

import duckdb
import pyarrow.parquet as pq
import pytest

from roundcrawl.operate import upkeep
from roundcrawl.operate.backup import backup
from roundcrawl.query.connection import connect
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import inbox, parquet
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.database import database
from roundcrawl.store.manifests import FORMAT
from roundcrawl.store.schema import TABLES, Column
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify
from tests.durability.kept_store import DATA, kept_web
from tests.durability.kills import kill_and_crawl_on
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.small_webs import rows_by_view


@pytest.fixture(params=sorted(path.name for path in DATA.glob("store-format-*")))
def folder(request, tmp_path):
    return shutil.copytree(DATA / request.param, tmp_path / "store")


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_column_names_the_format_that_added_it(folder):
    for file in Store.at(str(folder)).head().files:
        expected = [column.name for column in TABLES[file.table].columns if column.since <= file.format]
        dropped = {"bands"} if (file.format, file.table) == (1, "catalog") else set()
        dropped |= {"is_rendered"} if file.table == "holds" else set()
        assert [name for name in pq.read_schema(folder / file.key).names if name not in dropped] == expected


def test_older_files_read_with_the_defaults_of_what_was_added(tmp_path):
    store = Store.at(str(shutil.copytree(DATA / "store-format-1", tmp_path / "store")))
    columns = [
        replace(column, type=column.type.replace(")[]", ", added VARCHAR)[]")) for column in TABLES["hosts"].columns
    ]
    added = [Column("mood", "VARCHAR", "", since=2, default="calm"), Column("tags", "VARCHAR[]", "", since=2)]
    with patch.dict(TABLES):
        hosts = replace(TABLES.pop("hosts"), columns=(*added, *columns))
    old = store.head().files_of(hosts)
    rows = parquet.read(store, hosts, old)
    assert [(row["mood"], row["tags"], row["origins"][0]["added"]) for row in rows.to_pylist()] == [
        ("calm", None, None)
    ] * 2
    new = parquet.write(store, hosts, rows.set_column(0, "mood", [["new", "new"]]), 2)
    with database(store) as db:
        found = db.rows("SELECT mood, tags, origins[1].added FROM hosts", hosts=db.all(hosts, [*old, *new]))
    assert sorted(found) == [("calm", None, None)] * 2 + [("new", None, None)] * 2


def test_reading_changes_nothing_and_the_first_write_upgrades(folder):
    crawl, before = Crawl(kept_web(), folder.parent), contents(folder)
    assert verify(crawl.store) == []
    assert crawl.documents()
    backup(crawl.store, Store.at(str(folder.parent / "copy")))
    assert contents(folder) == before
    head = max((folder / "commits").iterdir())
    assert (folder.parent / "copy" / "commits" / head.name).read_bytes() == head.read_bytes()
    crawl.operator.block("other.test")
    assert crawl.store.head().format == FORMAT
    assert verify(crawl.store) == []


def test_the_kept_store_opens_whole_and_is_crawled_on(folder, tmp_path):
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


def test_parsing_the_pages_of_format_2_again_makes_no_event(tmp_path):
    shutil.copytree(DATA / "store-format-2", tmp_path / "store")
    crawl = Crawl(kept_web(), tmp_path)
    with serving(crawl.web):
        crawl.run()
    cursor, chunk_events = crawl.cursor(), crawl.sql("SELECT count(*) FROM chunk_changes")
    with Runner(crawl.store) as runner:
        assert upkeep.reprocess(runner, crawl.operator)
    assert not crawl.feed(cursor)
    assert crawl.sql("SELECT count(*) FROM chunk_changes") == chunk_events


def assert_is_whole(store, web):
    zoo, farm = web.sites.values()
    known = {zoo.url(): "zebra", zoo.url("/edited"): "walrus", zoo.url("/new"): "newt", zoo.url("/otter"): "otter"}
    known[farm.url()] = "goat"
    added = {zoo.url("/checkpointed"): "cheetah", farm.url("/planned"): "pony", farm.url("/posted"): "pigeon"}
    with connect(store) as connection:
        assert dict(connection.execute("SELECT url, title FROM documents").fetchall()) == known | added
        events = connection.execute("SELECT op, url, reason FROM changes WHERE round > 1").fetchall()
    assert sorted(events) == sorted(("upsert", url, "new") for url in added)
    assert "/private" not in {request.target for request in web.log}
    assert "blocked.test" in controls_in_force(store).blocks
    assert (store.head().format, inbox.keys(store), verify(store)) == (FORMAT, [], [])


def test_a_kill_at_any_write_loses_nothing_of_format_2(tmp_path):
    shutil.copytree(DATA / "store-format-2", tmp_path / "store")
    with serving(kept_web()) as web:
        old = Crawl(web, tmp_path, grace_seconds=0).store
        assert old.head().format == 2
        kill_and_crawl_on(old, lambda store: assert_is_whole(store, web), tmp_path, 2)
