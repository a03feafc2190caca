"""The IndexNow receiver, and what becomes of its pings."""

import asyncio
import socket
import time
from dataclasses import replace

import pytest

from roundcrawl.pings.limits import Cap, PingLimits, Rate, RateLimit
from roundcrawl.pings.server import serve_pings
from roundcrawl.pings.submissions import REFUSED_SECONDS, Submissions
from roundcrawl.store import inbox
from roundcrawl.web.indexnow import PingError, read_get
from tests.simweb.model import Reply, Web
from tests.simweb.pages import publish, redirect
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.pinging import FORGED_KEY, KEY, ask, busy_site, ping, ping_many, pinging_site, targets
from tests.support.programs import free_port, running, wait_until


class Desk:
    """Each submission comes two seconds after the last, so the store is read anew."""

    def __init__(self, crawl, **limits):
        self._submissions = Submissions(crawl.store, replace(PingLimits(), **limits))
        self.now = time.time() - 100

    def status(self, url, key=KEY):
        self.now += 2
        try:
            return self._submissions.submit(read_get({"url": url, "key": key}), self.now)
        except PingError as error:
            return error.status


def with_receiver(crawl, client, **limits):
    async def main():
        async with serve_pings(crawl.store, "127.0.0.1", port, replace(PingLimits(), **limits), troubles.append):
            await asyncio.to_thread(client, port)

    port, troubles = free_port(), []
    asyncio.run(main())
    return troubles


def test_a_key_is_pending_then_accepted_or_refused_and_a_mended_one_gets_another_chance(crawl, news):
    crawl.seed().run()
    submissions, other = Desk(crawl), "uploaded-too-late"
    assert [submissions.status(news.url("/pinged")), submissions.status(news.url("/forged"), other)] == [202, 202]
    assert sorted(request.target for request in crawl.run()) == [f"/{KEY}.txt", "/pinged", f"/{other}.txt"]
    assert [submissions.status(news.url("/a")), submissions.status(news.url("/forged"), other)] == [200, 403]

    news.pages[f"/{other}.txt"] = Reply(other, type="text/plain")
    submissions.now += REFUSED_SECONDS
    assert submissions.status(news.url("/forged"), other) == 202


def test_a_key_that_was_withdrawn_fetches_nothing_more(crawl, news):
    crawl.seed()
    submissions = Desk(crawl)
    assert submissions.status(news.url("/pinged")) == 202  # the seed is still in the inbox
    crawl.run()
    del news.pages[f"/{KEY}.txt"]
    assert submissions.status(news.url("/forged")) == 200
    assert [request.target for request in crawl.run()] == [f"/{KEY}.txt"]
    assert submissions.status(news.url("/forged")) == 403


def test_hosts_out_of_scope_or_blocked_are_refused(crawl, news):
    crawl.seed()
    submissions = Desk(crawl)
    crawl.operator.block("shop.example")
    before = inbox.keys(crawl.store)
    for url in ("http://other.example/", "http://sub.news.example/", "http://shop.example/"):
        assert submissions.status(url) == 403
    assert inbox.keys(crawl.store) == before
    assert submissions.status("http://www.news.example/") == 202


def test_the_receiver_follows_the_stored_scope_and_a_page_on_a_platform_does_not_bring_its_other_hosts(tmp_path):
    web = Web(delay=0)
    guest, later = web.site("", name="guest.test"), web.site("", name="later.test", seeded=False)
    platform = web.site("", name="blogs.test", seeded=False)
    guest.pages["/"] = redirect(platform.url("/@ada"))
    publish(platform, "/@ada")
    publish(later, "/")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="domain")
        crawl.seed().run()
        submissions = Desk(crawl)
        hosts = ("shop.guest.test", "blogs.test", "bob.blogs.test", "later.test")
        assert [submissions.status(f"http://{host}/") for host in hosts] == [202, 202, 403, 403]
        crawl.seed(later.url()).run()
        assert submissions.status("http://later.test/") == 202


def test_forgers_fill_the_unverified_backlog_but_not_that_of_a_good_key(crawl, news):
    crawl.seed()
    limits = {"host_backlog": Cap(3, 100, 2), "backlog": Cap(4, 100, 100)}
    submissions = Desk(crawl, **limits)
    submissions.status(news.url("/pinged"))
    crawl.run()
    keys = ["forged-one", "forged-two", "forged-three", "forged-one", "forged-one"]
    assert [submissions.status(news.url("/forged"), key) for key in keys] == [202, 202, 429, 202, 429]
    assert [submissions.status("http://shop.example/", FORGED_KEY) for _ in range(2)] == [202, 429]
    assert Desk(crawl, **limits).status("http://shop.example/", FORGED_KEY) == 429  # after a restart too
    assert submissions.status(news.url("/a")) == 200


def test_the_rate_limit_allows_a_burst_and_then_its_rate():
    limit = RateLimit(Rate(2, 3))
    assert [limit.allows("a", 100) for _ in range(4)] == [True, True, True, False]
    assert limit.allows("b", 100)
    assert [limit.allows("a", 100.5) for _ in range(2)] == [True, False]


def test_the_answers_over_http_and_that_the_receiver_sends_no_request(crawl, news):
    def client(port):
        many = [news.url(f"/{number}") for number in range(10_001)]
        assert ping_many(port, news.host, many[:-1]) == 202
        assert len(inbox.read(crawl.store, inbox.keys(crawl.store)[-1]).urls) == 10_000
        assert ping_many(port, news.host, many[:-1]) == 429
        assert ping_many(port, news.host, many) == 400
        assert ping_many(port, news.host, ["http://shop.example/"]) == 422
        assert ping_many(port, news.host, [f"http://{news.host}:{number}/" for number in range(1, 50)]) == 429
        assert ping(port, news.url("/a"), "short") == 422
        assert ping(port, "http://other.example/") == 403
        assert [ask(port, "GET"), ask(port, "POST", body=b"\xff{"), ask(port, "PUT")] == [400, 400, 405]
        assert ask(port, "POST", body=b" " * 500_001) == 413
        assert ask(port, "POST", body=iter([b" " * 100_000] * 6)) == 413  # in chunks, with no length
        assert ping(port, news.url("/a")) == 202

    crawl.seed()
    assert with_receiver(crawl, client, body_bytes=500_000, host_backlog=Cap(100, 15_000, 10)) == []
    assert len(inbox.keys(crawl.store)) == 3
    assert crawl.web.log == crawl.web.lookups == []


@pytest.mark.parametrize(("limit", "expected"), [("rate", 429), ("host_rate", 202)])
def test_a_flood_is_told_to_slow_down(crawl, news, limit, expected):
    def client(port):
        assert [ping(port, news.url()) for _ in range(3)] == [202, 202, 429]
        assert ping(port, "http://shop.example/") == expected

    with_receiver(crawl.seed(), client, **{limit: Rate(0.001, 2)})


def test_a_ping_that_cannot_be_stored_is_not_acknowledged(crawl, news):
    def client(port):
        assert ping(port, news.url()) == 503

    crawl.seed().run()
    folder = crawl.folder / "store" / "inbox"
    if folder.exists():
        folder.rmdir()
    folder.write_text("in the way")
    assert "inbox" in with_receiver(crawl, client)[0]


def test_the_command_names_what_keeps_it_from_starting(crawl):
    assert "no store" in crawl.cli("pings", "--port", free_port(), status=2).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in crawl.seed().cli("pings", "--port", taken.getsockname()[1], status=2).stderr


def test_under_watch_a_ping_and_a_block_do_not_wait_for_a_long_batch(tmp_path):
    web, port = Web(delay=0.01), free_port()
    news, busy, blocked = pinging_site(web), busy_site(web, "busy.example"), busy_site(web, "angry.example")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host", round_seconds=3600).seed()
        with (
            running(crawl.command("crawl", "--watch"), tmp_path / "crawl.log"),
            running(crawl.command("pings", "--port", port), tmp_path / "pings.log", port=port),
        ):
            wait_until(lambda: "/b" in targets(web, news) and len(web.seen(blocked)) > 3, "the batch", timeout=180)
            crawl.operator.block(blocked.host)

            def busy_goes_on_alone():
                return sum(request.start > web.seen(blocked)[-1].start for request in web.seen(busy)) >= 8

            wait_until(busy_goes_on_alone, "the block")
            assert crawl.store.head().round == -1
            requests_to_blocked = len(web.seen(blocked))

            assert ping(port, news.url("/forged"), FORGED_KEY) == ping(port, news.url("/pinged")) == 202
            wait_until(lambda: "/pinged" in targets(web, news), "the pinged page", timeout=180)
            assert ping(port, blocked.url()) == 403
    assert f"/{FORGED_KEY}.txt" in targets(web, news)
    assert "/forged" not in targets(web, news)
    assert len(web.seen(blocked)) == requests_to_blocked
    assert len(web.seen(busy)) < len(busy.pages)
