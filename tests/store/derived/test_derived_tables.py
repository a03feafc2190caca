"""The index and the running totals say what a scan of the known URLs says, whatever a crawl goes through."""

import math
import time
from datetime import UTC, datetime

import pytest

from roundcrawl.model.records import DAY, HOUR, Url
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.upkeep import compact
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.settings.rules import Rules
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import database
from roundcrawl.store.derived.faults import derived_faults
from roundcrawl.store.derived.host_totals import scan_totals, with_freshness
from roundcrawl.store.schema import DUE_TIMES, HOST_TOTALS, LINK_UPDATES, URL_INDEX, URLS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import query
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify
from tests.corpus.holds.outages import Clock
from tests.simweb.model import Reply
from tests.simweb.pages import publish, urlset
from tests.support.small_webs import names_in_shards

COVERAGE = (
    """SELECT known, fetched, listed, live, overdue FROM coverage WHERE host IS NULL ORDER BY round DESC LIMIT 1"""
)
SCANNED = """
    SELECT count_if(state <> 'excluded'), count_if(state <> 'excluded' AND last_fetched_at IS NOT NULL),
        count_if(state <> 'excluded' AND in_sitemap), count(last_checked_at),
        count_if(last_checked_at IS NOT NULL AND next_due_at <= (SELECT max(measured_at) FROM internal.coverage))
    FROM internal.urls WHERE purpose = 'page'"""


pytestmark = pytest.mark.usefixtures("large_shards")


def faults(store):
    with database(store) as db:
        return [row for cases in derived_faults(db, store.head()) for row in db.rows(cases)]


def checked_round(crawl, *, fetching=True):
    if fetching:
        crawl.run(rounds=1)
    else:
        with Runner(crawl.store) as runner:
            runner.run_round(fetching=False)
    assert faults(crawl.store) == []
    assert crawl.sql(COVERAGE) == crawl.sql(SCANNED)


def test_they_follow_a_crawl(web, start, monkeypatch):
    clock = Clock(monkeypatch)
    news, blog = (web.site("linked sites", name=name) for name in names_in_shards([0, 1], 2))
    publish(news, "/", ["/a"])
    publish(news, "/a", ["/b", "/hot"])
    publish(news, "/b", ["/waiting"])
    publish(news, "/hot")
    news.pages["/sitemap.xml"] = Reply(urlset([news.url("/a")]), type="application/xml")
    publish(blog, "/", [news.url("/b"), news.url("/waiting"), news.url("/new")])
    crawl = start(news.url("/"), shards=2, site=[{"host": news.host, "hot": ["/hot"], "priority": 2}])
    checked_round(crawl)
    crawl.operator.block(news.host)
    crawl.seed(blog.url("/"))
    checked_round(crawl)

    head, place = crawl.store.head(), "SELECT depth, priority, discovered_from FROM urls WHERE url = ?"
    assert all(head.files_of(table, [0]) for table in (URL_INDEX, HOST_TOTALS, DUE_TIMES))
    assert Snapshot.of(head).count(LINK_UPDATES) == 2
    assert crawl.sql("SELECT round FROM internal.urls WHERE url = ?", news.url("/b")) == [(0,)]
    raised = [(1, 1 + math.log1p(1), blog.url("/"))]
    assert crawl.sql(place, news.url("/b")) == raised

    for seconds in (2 * HOUR, 40 * DAY):  # pages fall due on a host that nobody visits
        clock.advance(seconds)
        checked_round(crawl, fetching=False)
    assert crawl.sql("SELECT overdue, hot_overdue FROM coverage WHERE host IS NULL ORDER BY round")[-1] == (5, 1)
    crawl.operator.unblock(news.host)
    checked_round(crawl)
    crawl.operator.recrawl([news.url("/a")])  # before its time
    checked_round(crawl)

    compact(crawl.store)
    assert not crawl.store.head().files_of(LINK_UPDATES)
    [(rank,)] = crawl.sql("SELECT rank FROM ranks WHERE url = ?", news.url("/b"))  # compact ranks too
    ranked = pytest.approx((1 + math.log1p(1)) * (1 + math.log1p(rank)))
    assert crawl.sql(place, news.url("/b")) == [(1, ranked, blog.url("/"))]
    assert verify(crawl.store) == []
    crawl.operator.purge(news.host)
    checked_round(crawl, fetching=False)
    crawl.operator.reshard(3)
    checked_round(crawl, fetching=False)
    checked_round(crawl, fetching=False)
    assert crawl.store.head().files_of(HOST_TOTALS)


def live_pages(now):
    """With rates of change from hourly to yearly."""
    page = {"state": "fetched", "last_fetched_at": now, "last_checked_at": now}
    return [
        Url.new(f"http://news.test/{n}", now, change_rate_per_day=24 / 9**n, **page).replace(
            next_due_at=now + 400 * DAY
        )
        for n in range(5)
    ]


@pytest.fixture
def store(tmp_path):
    store = Store.at(str(tmp_path), Settings(shards=1, scope="web"))
    store.create()
    files = parquet.write(store, URLS, to_arrow(URLS, live_pages(time.time()), shard=0, round=0), 0)
    store.commit(lambda _: {"round": 0, "files": files, "rules": Rules.of(store.settings)})
    with Runner(store) as runner:
        runner.run_round(fetching=False)
    return store


def test_the_estimate_of_unchanged_pages_stays_close_between_scans(store):
    with database(store) as db:
        urls, totals = (db.current(table, store.head()) for table in (URLS, HOST_TOTALS))
        for days in (0.005, 0.03, 0.4, 3, 30, 300):
            then = datetime.fromtimestamp(time.time() + days * DAY, UTC)
            kept, fresh = (
                db.rows("SELECT ages, current FROM totals", totals=with_freshness(each, then))[0]
                for each in (totals, scan_totals(urls, then))
            )
            assert kept == (pytest.approx(fresh[0]), pytest.approx(fresh[1], abs=0.05))


@pytest.mark.parametrize(
    ("table", "change"),
    [(URL_INDEX, "place + 4096 AS place"), (HOST_TOTALS, "live + 1 AS known"), (DUE_TIMES, "2 AS lane")],
    ids=["index", "totals", "due_times"],
)
def test_verify_finds_one_that_is_wrong(store, table, change):
    head = store.head()
    with database(store) as db:
        rows = query(f"SELECT * REPLACE ({change}) FROM stored", stored=db.current(table, head))
        files = db.write(table, rows, head.round)
    store.commit(lambda head: {"files": [*(file for file in head.files if file.table != table.name), *files]})
    assert [problem for problem in verify(store) if f"data/{table.name}/" in problem and "`urls`" in problem]


def store_of_live_pages(tmp_path):
    """Of two shards, of which only the first has URLs. None of them is due for a month."""
    store, now, [host] = Store.at(str(tmp_path), Settings(shards=2, scope="web")), time.time(), names_in_shards([0], 2)
    store.create()
    live = {"state": "fetched", "last_fetched_at": now, "last_checked_at": now, "change_rate_per_day": 1}
    urls = [Url.new(f"http://{host}/{number}", now, **live).replace(next_due_at=now + 30 * DAY) for number in range(5)]
    files = parquet.write(store, URLS, to_arrow(URLS, urls, shard=0, round=0), 0)
    store.commit(lambda _: {"round": 0, "files": files, "rules": Rules.of(store.settings)})
    return store


def idle_rounds(store, count=1):
    with Runner(store) as runner:
        for _ in range(count):
            runner.run_round(fetching=False)


def test_they_are_made_again_when_a_clock_has_been_put_back(tmp_path, monkeypatch):
    store, clock = store_of_live_pages(tmp_path), Clock(monkeypatch)
    for seconds in (0, 365 * DAY, -365 * DAY, 0):
        clock.advance(seconds)
        idle_rounds(store)
    with database(store) as db:
        totals = db.current(HOST_TOTALS, store.head())
        assert db.rows("SELECT live, overdue FROM totals", totals=totals) == [(5, 0)]
    assert faults(store) == []


def test_a_reshard_to_the_same_count_mends_them(tmp_path):
    idle_rounds(store := store_of_live_pages(tmp_path))
    with database(store) as db:
        index = db.current(URL_INDEX, store.head())
        wrong = db.write(URL_INDEX, query("SELECT * REPLACE (place + 4096 AS place) FROM stored", stored=index), 1)
    store.commit(lambda head: {"files": [*(file for file in head.files if file.table != URL_INDEX.name), *wrong]})
    assert faults(store)
    Operator(store).reshard(2)
    idle_rounds(store, 2)
    assert store.head().files_of(URL_INDEX)
    assert faults(store) == []


def test_an_empty_shard_does_not_have_a_large_one_scanned_for_the_price(tmp_path, monkeypatch):
    monkeypatch.setattr("roundcrawl.frontier.totals._PRICE_SCAN_URLS", 1)
    store = store_of_live_pages(tmp_path)
    store.commit(lambda _: {"round": 7, "revisit_price": 123.0})
    idle_rounds(store)
    assert store.head().revisit_price == 123
