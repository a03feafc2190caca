"""A store through its life, in a folder and on S3."""

import time

import pytest

from roundcrawl.operate import upkeep
from roundcrawl.query.connection import connect
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import parquet, schema
from roundcrawl.store.manifests import Stage
from roundcrawl.store.progress import BatchProgress, write_progress
from roundcrawl.store.upkeep import compaction
from roundcrawl.store.upkeep.sweep import sweep
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Web
from tests.simweb.pages import robots
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.sharding import shard_of
from tests.support.small_webs import assert_whole, catalogue, revise, rows_by_view, two_sites


@pytest.fixture
def crawl(store_location, tmp_path):
    with serving(two_sites()) as web:
        crawl = Crawl(web, tmp_path, store_location).seed()
        crawl.run()
        yield crawl


def data_files(store):
    return {blob.key for blob in store.blobs.list("data/")}


def test_a_store_is_crawled_revised_and_compacted(crawl):
    store, (first, _) = crawl.store, crawl.web.sites.values()
    documents, cursor = crawl.documents(), crawl.cursor()
    assert len(documents) == 6
    assert_whole(crawl, documents)
    # As a batch writes one, if it lasts a second.
    write_progress(store, 0, BatchProgress(written_at=0, shards=[0], pages=0, errors=0, pages_per_second=0, hosts={}))
    revise(crawl.web)
    crawl.operator.recrawl(everything=True)
    crawl.run()
    with connect(store) as reader:
        counts = rows_by_view(reader)
        assert (counts["fetches"], counts["duplicates"], counts["archive"]) == (len(crawl.web.log), 1, 1)
        assert crawl.sql("SELECT url, text FROM archive") == [(first.url("/edited"), documents[first.url("/edited")])]
        documents, events = crawl.documents(), crawl.feed(cursor)
        assert sorted(reason for _, _, reason in events) == ["changed", "gone", "new"]

        # As a killed batch leaves one behind.
        store.blobs.write(orphan := "data/pages/00000001-" + "0123abcd" * 4 + ".parquet", b"unfinished")
        before = {file.key for file in store.head().files}
        compacted = upkeep.compact(store)
        assert compacted.merged_files > 0
        assert len(store.head().files) < len(before)
        assert before | {orphan} <= data_files(store)
        assert dict(reader.execute("SELECT url, text FROM documents").fetchall()) == documents
    assert crawl.sql("SELECT count(*) FROM archive") == [(1,)]

    # No archive and no grace, with a round that has fetched and is yet to be merged.
    crawl.configure(archive_days=0, grace_seconds=0)
    store = crawl.store
    crawl.operator.recrawl([first.url("/same")])
    round_ = open_round(store)
    with Runner(store) as runner:
        for stage in (Stage.FRONTIER, Stage.FETCH):
            runner.run(stage, round_.number, round_.shards)
    upkeep.compact(store)
    assert orphan not in data_files(store)
    assert verify(store) == []
    assert crawl.run() == []
    upkeep.compact(store)

    assert data_files(store) == {file.key for file in store.head().files}
    assert len(store.blobs.list("commits/")) == 1
    assert store.blobs.list("rounds/") == store.blobs.list("retired/") == []
    assert crawl.sql("SELECT count(*) FROM archive") == [(0,)]
    assert crawl.sql("SELECT count(*) FROM fetches") == [(len(crawl.web.log),)]
    assert (crawl.documents(), crawl.feed(cursor)) == (documents, events)
    assert verify(store) == []


def test_the_grace_period_counts_from_when_a_file_is_replaced(crawl):
    crawl.operator.recrawl(everything=True)
    crawl.run()
    files, written_at = {file.key for file in crawl.store.head().files}, time.time()
    for blob in crawl.store.blobs.list("data/"):
        written_at = max(written_at, blob.modified_at)
    time.sleep(max(0, written_at + 2 - time.time()))  # S3's times are in whole seconds

    replaced_at = time.time()
    compaction.compact(crawl.store)
    sweep(crawl.store, grace_seconds=time.time() - replaced_at + 1.5)
    assert files <= data_files(crawl.store)


def test_a_purge_leaves_no_file_with_the_hosts_text(crawl):
    store, (first, second) = crawl.store, crawl.web.sites.values()
    upkeep.compact(store)  # so that replaced files are waiting out their grace period
    cursor, kept = crawl.cursor(), [url for url in crawl.documents() if first.host in url]
    with Runner(store) as runner:
        runner.settle(crawl.operator.purge(first.host))

    assert set(crawl.documents()) == {second.url(), second.url("/copy")}
    assert sorted(url for op, url, _ in crawl.feed(cursor) if op == "delete") == sorted(kept)
    assert data_files(store) == {file.key for file in store.head().files}
    for table in (schema.PAGES, schema.RESPONSES, schema.OUTLINKS):
        assert set(parquet.read(store, table, store.head().files_of(table))["host"].to_pylist()) == {second.host}
    assert verify(store) == []


def test_a_reshard_moves_few_domains_and_each_with_its_state(store_location, tmp_path):
    web = Web(delay=0, settings={"shards": 3, "linger_seconds": 0})
    for number in range(40):
        site = catalogue(web.site("waits", name=f"site{number}.test"), 2)
        # Half are fetched whole, and half have to wait with a queue.
        robots(site, "User-agent: *\nDisallow: /cone\n" + "Crawl-delay: 50\n" * (number % 2))

    def state(table):
        return crawl.sql(f"SELECT * EXCLUDE (shard, round) FROM internal.{table} ORDER BY host, {order[table]}")

    def owners():
        return dict(crawl.sql("SELECT host, shard FROM hosts"))

    order = {"hosts": "host", "urls": "url", "seeds": "url"}
    with serving(web):
        crawl = Crawl(web, tmp_path, store_location).seed()
        crawl.run()
        assert crawl.sql(
            """SELECT count_if(len(patterns) > 0), count_if(crawl_delay_seconds = 50),
                   count_if(origins[1].rules LIKE '%/cone%') FROM internal.hosts"""
        ) == [(20, 20, 40)]
        before, owned, documents, logged = (
            {table: state(table) for table in order},
            owners(),
            crawl.documents(),
            len(web.log),
        )

        with Runner(crawl.store) as runner:
            runner.settle(crawl.operator.reshard(4))

        assert {table: state(table) for table in order} == before
        assert owners() == {host: shard_of(host, 4) for host in web.sites}
        moved = [host for host, shard in owners().items() if shard != owned[host]]
        assert {owners()[host] for host in moved} == {3}
        assert 5 <= len(moved) <= 15
        assert len(web.log) == logged

        crawl.operator.recrawl(everything=True)
        again = crawl.run()
    slow = {site.host for site in list(web.sites.values())[1::2]}
    assert {request.host for request in again} >= set(web.sites) - slow
    for host in slow & {request.host for request in again}:
        first, then = [request for request in web.log if request.host == host][:2]
        assert then.start - first.end >= 49
    assert "/coneb" not in {request.target for request in again}
    assert documents.items() <= crawl.documents().items()
    assert verify(crawl.store) == []


def test_about_one_in_n_plus_one_domains_moves():
    domains = [f"domain{number}.example" for number in range(5000)]
    for shards in (1, 4, 15):
        moved = sum(shard_of(domain, shards) != shard_of(domain, shards + 1) for domain in domains)
        assert moved / len(domains) == pytest.approx(1 / (shards + 1), rel=0.15)
