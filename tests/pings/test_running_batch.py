"""Pings that arrive while a batch runs."""

import asyncio
import json
import threading
import time
from contextlib import contextmanager

import pytest

from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.progress import Progress
from roundcrawl.fetch.visit.asking import Requester
from roundcrawl.pings.limits import PingLimits
from roundcrawl.pings.submissions import Submissions
from roundcrawl.store.upkeep.verify import verify
from roundcrawl.web.indexnow import read_get, read_post
from tests.corpus.holds.outages import OUTAGES, held
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, home, robots
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.pinging import FORGED_KEY, KEY, busy_site, pinging_site, targets
from tests.support.programs import wait_until

PAGES = [f"/{letter}" for letter in "abcdef"]


def submit(crawl, site, paths, key=KEY, **more):
    body = {"host": site.host, "key": key, "urlList": [site.url(path) for path in paths], **more}
    Submissions(crawl.store, PingLimits()).submit(read_post(json.dumps(body).encode()), time.time())


@contextmanager
def running_batch(crawl, busy):
    running = threading.Thread(target=crawl.seed(busy.url()).run, args=[progress := Progress(), 1])
    running.start()
    try:
        wait_until(lambda: len(crawl.web.seen(busy)) > 2, "the batch")
        yield running
    finally:
        progress.stop.set()
        running.join()
    crawl.operator.block(busy.host)


def go_on(web, busy, requests=4):
    seen = len(web.seen(busy))
    wait_until(lambda: len(web.seen(busy)) >= seen + requests, "the batch to go on")


def test_a_batch_fetches_pinged_pages_without_ending_and_keeps_their_last_versions(tmp_path):
    web = Web(delay=0.01)
    idle, news, busy = pinging_site(web, "idle.test"), pinging_site(web), busy_site(web, "busy.test")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host", round_seconds=3600, checkpoint_seconds=0.2).seed(idle.url())
        crawl.run()
        first_round, submissions = crawl.store.head().round + 1, Submissions(crawl.store, PingLimits())
        running = threading.Thread(target=crawl.seed(news.url(), busy.url()).run, args=[progress := Progress(), 1])
        running.start()
        try:
            wait_until(lambda: {"/a", "/b"} <= set(targets(web, news)) and len(web.seen(busy)) > 4, "the batch")
            logged = len(web.log)
            news.pages |= {"/a": Reply(article("second edition") + "<p>Corrected at noon.</p>"), "/b": Reply("", 410)}
            pinged = {news.url("/a"), news.url("/b"), news.url("/pinged"), idle.url("/a"), idle.url("/pinged")}
            for url, key in [*((url, KEY) for url in pinged), (idle.url("/forged"), FORGED_KEY)]:
                submissions.submit(read_get({"url": url, "key": key}), time.time())
            wait_until(lambda: len([seen for seen in web.log[logged:] if seen.host != busy.host]) == 8, "the pings")
            seen_of_busy = len(web.seen(busy))
            wait_until(lambda: len(web.seen(busy)) > seen_of_busy + 2, "the batch to go on")
        finally:
            progress.stop.set()
            running.join()
        crawl.operator.block(busy.host)
        assert crawl.run() == []  # the next round finds the pings in the inbox, and knows that they are done

    fetched = "SELECT url FROM fetches WHERE round = ? AND purpose = 'page'"
    assert pinged <= {url for (url,) in crawl.sql(fetched, first_round)}
    assert "/forged" not in targets(web, idle)
    documents = crawl.documents()
    assert pinged - documents.keys() == {news.url("/b")}
    assert crawl.sql(
        "SELECT count(*), bool_and(contains(decode(body), 'Corrected')) FROM internal.responses WHERE url = ?",
        news.url("/a"),
    ) == [(1, True)]
    assert [op for op, url, _ in crawl.feed() if url in (news.url("/a"), news.url("/b"))] == ["upsert"]
    assert crawl.sql("SELECT state, count(*) FROM internal.pings GROUP BY 1 ORDER BY 1") == [
        ("accepted", 5),
        ("refused", 1),
    ]
    assert not verify(crawl.store)


@pytest.mark.parametrize("outage", ["estetty", "huolto"])
@pytest.mark.parametrize("is_running", [False, True])
def test_a_broken_site_that_pings_is_held(tmp_path, outage, is_running):
    web = Web(delay=0.01)
    site, busy = pinging_site(web), busy_site(web, "busy.test")
    home(site, PAGES)
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host", linger_seconds=1).seed(site.url())
        crawl.run()
        cursor, seen = crawl.cursor(), len(web.seen(site))
        site.pages |= dict.fromkeys(PAGES, OUTAGES[outage])
        if is_running:
            with running_batch(crawl, busy):
                submit(crawl, site, PAGES)
                wait_until(lambda: set(PAGES) <= set(targets(web, site)[seen:]), "the pings")
                go_on(web, busy)
        else:
            submit(crawl, site, PAGES)
        crawl.run()
    assert [url for _, url, _ in crawl.feed(cursor) if site.host in url] == []
    assert held(crawl) == {site.host: len(PAGES)}
    assert not verify(crawl.store)


def test_a_page_that_is_new_and_then_says_noindex_in_one_batch_leaves_nothing(tmp_path):
    web = Web(delay=0.01)
    site, busy = pinging_site(web), busy_site(web, "busy.test")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host").seed(site.url())
        with running_batch(crawl, busy):
            wait_until(lambda: "/a" in targets(web, site), "the page")
            go_on(web, busy)
            site.pages["/a"] = Reply(site.pages["/a"].body, headers={"X-Robots-Tag": "noindex"})
            submit(crawl, site, ["/a"])
            wait_until(lambda: targets(web, site).count("/a") == 2, "the ping")
            go_on(web, busy)
    assert crawl.reasons()[site.url("/a")] == "noindex"
    assert crawl.sql("SELECT url FROM internal.pages WHERE url = ?", site.url("/a")) == []


@pytest.mark.parametrize("key_file", ["/logout", "/admin/key.txt", "/delete?id=1.txt", "/delete"])
def test_a_ping_cannot_have_any_url_requested_with_the_sites_credentials(tmp_path, monkeypatch, key_file):
    monkeypatch.setenv("COOKIE", "session=1")
    web = Web(delay=0)
    site = pinging_site(web)
    rules = [{"host": site.host, "exclude": ["/admin", r"\.txt$"], "headers_from_env": {"Cookie": "COOKIE"}}]
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host", site=rules).seed(site.url())
        crawl.run()
        submit(crawl, site, [key_file.rpartition("/")[0] + "/a"], FORGED_KEY, keyLocation=site.url(key_file))
        assert crawl.run() == []
        submit(crawl, site, ["/pinged"])
        assert [request.target for request in crawl.run()] == [f"/{KEY}.txt", "/pinged"]


def test_nor_with_the_cookies_of_a_login_on_another_host_of_the_domain(tmp_path, monkeypatch):
    monkeypatch.setenv("PASSWORD", "secret")
    web = Web(delay=0)
    site = pinging_site(web, "id.club.test")
    login = {"url": site.url("/in"), "fields_from_env": {"password": "PASSWORD"}}
    with serving(web):
        crawl = Crawl(web, tmp_path, site=[{"host": "wiki.club.test", "login": login}]).seed(site.url())
        crawl.run()
        submit(crawl, site, ["/a"], FORGED_KEY, keyLocation=site.url("/logout?all=1"))
        assert crawl.run() == []


def test_only_accepted_pings_end_a_batch(tmp_path, monkeypatch):
    monkeypatch.setattr("roundcrawl.fetch.ending.rules._SHORTEST_ROUND_SECONDS", 0)
    web = Web(delay=0.01)
    site, busy = pinging_site(web), busy_site(web, "busy.test")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host", round_seconds=3600).seed(site.url())
        with running_batch(crawl, busy) as batch:
            for _ in range(101):
                submit(crawl, site, ["/forged"], FORGED_KEY)
            wait_until(lambda: f"/{FORGED_KEY}.txt" in targets(web, site), "the key")
            go_on(web, busy, 10)
            for number in range(6):  # more than half of the key files that one host may have waiting
                site.pages[f"/{KEY}{number}.txt"] = Reply(f"{KEY}{number}", type="text/plain")
                submit(crawl, site, ["/pinged"], f"{KEY}{number}")
            wait_until(lambda: not batch.is_alive(), "the batch to end")


def test_a_ping_for_an_idle_host_does_not_end_a_batch_of_slow_ones(tmp_path):
    web = Web(delay=0.01)
    idle, slow = pinging_site(web), busy_site(web, "slow.test")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host").seed(idle.url())
        crawl.run()
        crawl.configure(linger_seconds=30)
        robots(slow, "User-agent: *\nCrawl-delay: 2.5")
        with running_batch(crawl, slow):
            submit(crawl, idle, ["/forged"], FORGED_KEY)
            wait_until(lambda: f"/{FORGED_KEY}.txt" in targets(web, idle), "the key")
            go_on(web, slow, 2)


def test_a_key_file_that_was_missing_is_read_again_for_a_later_ping(tmp_path, monkeypatch):
    monkeypatch.setattr("roundcrawl.fetch.pings.check._LEAST_RETRY_SECONDS", 0)
    web = Web(delay=0.01)
    site, busy = pinging_site(web), busy_site(web, "busy.test")
    key_file = site.pages.pop(f"/{KEY}.txt")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host").seed(site.url())
        with running_batch(crawl, busy):
            submit(crawl, site, ["/forged"])
            wait_until(lambda: f"/{KEY}.txt" in targets(web, site), "the key")
            go_on(web, busy)
            site.pages[f"/{KEY}.txt"] = key_file
            submit(crawl, site, ["/pinged"])
            wait_until(lambda: "/pinged" in targets(web, site), "the ping")
    assert "/forged" not in targets(web, site)


def test_a_ping_that_overtakes_an_answer_has_the_page_fetched_again(tmp_path, monkeypatch):
    web = Web(delay=0.01)
    site = pinging_site(web)
    home(site, [*PAGES, *(f"/{word}{number}" for word in ("oak", "elm") for number in range(20))])
    site.latency, ask, is_pinged = 0.05, Requester.ask, threading.Event()

    async def overtaken(requester, host, url):
        answer = await ask(requester, host, url)
        if url.url == site.url("/f") and not is_pinged.is_set():
            is_pinged.set()
            site.pages["/f"] = Reply(article("second edition") + "<p>Corrected at noon.</p>")
            await asyncio.to_thread(submit, crawl, site, ["/a", "/b", "/f"])
            await asyncio.to_thread(wait_until, lambda: targets(web, site).count("/a") == 2, "the other worker")
        elif is_pinged.is_set() and f"/{KEY}.txt" not in targets(web, site):  # which must not run out of pages first
            await asyncio.to_thread(wait_until, lambda: host.pings, "the ping")
        return answer

    monkeypatch.setattr(Requester, "ask", overtaken)
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host", site=[{"host": site.host, "connections": 2}]).seed(site.url())
        crawl.run()
    assert "Corrected" in crawl.documents()[site.url("/f")]


def test_a_host_that_a_ping_brought_into_a_batch_is_waited_for_after_a_crash(tmp_path, monkeypatch):
    web = Web(delay=0.01)
    site, busy = pinging_site(web), busy_site(web, "busy.test")
    with serving(web):
        crawl = Crawl(web, tmp_path, checkpoint_seconds=0.2, shards=1)

        def crash(*_):
            raise SystemExit

        with monkeypatch.context() as patch:
            patch.setattr(Checkpoints, "finish", crash)
            patch.setattr(threading, "excepthook", lambda _: None)
            with running_batch(crawl, busy):
                submit(crawl, site, ["/pinged"])
                wait_until(lambda: "/pinged" in targets(web, site), "the ping")
                go_on(web, busy)
        resumed_at = time.time()
        crawl.run(rounds=1)
    assert (
        crawl.sql("SELECT epoch(last_request_at) FROM internal.hosts WHERE host = ? ORDER BY round DESC", site.host)[0][
            0
        ]
        >= resumed_at
    )
