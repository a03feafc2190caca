import json
import socketserver
import threading
from contextlib import contextmanager

import pytest

from roundcrawl.extract.workers.pool import ParserPool
from roundcrawl.extract.workers.protocol import ParseLimits
from roundcrawl.model.reasons import MEANINGS, Reason
from roundcrawl.query.explain import explain
from roundcrawl.rounds.runner import Runner
from roundcrawl.web.tdmrep import TDMREP_PATH
from roundcrawl.web.urls import host_of
from tests.fetch.test_whole_files import locked_pdf
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, home, publish, redirect, robots
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.town import HOSTILE_PATH, RULE

# Each is the only page of a site, so that no back-off holds up another.
ANSWERS = {
    Reason.CONNECTION: Reply(manner="reset"),
    Reason.TRUNCATED: Reply(article("cut"), manner="cut"),
    Reason.BAD_RESPONSE: Reply(status=302),
    Reason.TOO_LARGE: Reply("<p>word " * 1_400_000),
    Reason.UNWANTED_TYPE: Reply(b"PK\3\4" + bytes(99), type="application/zip"),
    Reason.SERVER_ERROR: Reply(status=500),
    Reason.HTTP_ERROR: Reply(status=403),
    Reason.NOT_FOUND: Reply(status=404),
    Reason.GONE: Reply(status=410),
    Reason.REDIRECT: redirect("/moved"),
    Reason.REDIRECT_LOOP: redirect("/"),
    Reason.NOINDEX: Reply(article("hidden", head='<meta name="robots" content="noindex">')),
    Reason.BOT_CHECK: Reply("<title>One moment</title><script>window._cf_chl_opt = {}</script>"),
    Reason.SIGN_IN: Reply("<title>Members</title><form><input type=password></form>"),
    Reason.ERROR_PAGE: Reply("<title>Internal Server Error</title><h1>Internal Server Error</h1>"),
    Reason.EMPTY: Reply(""),
    Reason.SHELL: Reply('<title>An app</title><div id="root"></div><script src="/app.js"></script>'),
    Reason.USE: Reply(article("reserved", head='<meta name="robots" content="noai">')),
    Reason.PARSE_TIMEOUT: Reply("<div>" * 150_000),
    Reason.PARSE_MEMORY: Reply("<p>a" * 2_500_000),
    Reason.PARSE_ERROR: Reply(b"%PDF-1.7\nnothing more", type="application/pdf"),
    Reason.LOCKED: Reply(locked_pdf(), type="application/pdf"),
}


def next_day(request):
    day = request.target.removeprefix("/day/")
    return Reply(article("no events", [f"/day/{int(day) + 1}"])) if day.isdigit() else Reply(status=404)


def awkward_web():
    """The web, the URL that should meet each reason, and the [[site]] tables."""
    web = Web(delay=0.001)
    urls = {}
    for reason, reply in ANSWERS.items():
        site = web.site(reason)
        site.pages["/"], urls[reason] = reply, site.url()
    ruled, few, calendar, unread, chain = (web.site(name) for name in ("ruled", "few", "calendar", "unread", "chain"))
    urls |= {
        Reason.SCOPE: "http://elsewhere.example/",
        Reason.SCHEME: f"ftp://{ruled.host}/in/file",
        Reason.EXCLUDE_PATTERN: ruled.url("/in/secret"),
        Reason.INCLUDE_PATTERN: ruled.url("/out"),
        Reason.URL_TOO_LONG: ruled.url("/in/" + "a" * 5000),
        Reason.ROBOTS: ruled.url("/in/private"),
    }
    publish(ruled, "/", [*(url for reason, url in urls.items() if reason not in ANSWERS), "/in/1"])
    publish(ruled, "/in/1", ["/in/2"])
    robots(ruled, f"User-agent: *\nDisallow: /in/private\nSitemap: {ruled.url('/map.xml')}")
    ruled.pages["/map.xml"] = Reply("<urlset><url", type="application/xml")
    home(few, ["/second"])
    publish(calendar, "/", ["/day/1"])
    calendar.fallback = next_day
    slow = web.site("slow", seeded=False)
    slow.pages["/"] = Reply(article("slow"), manner="drip")
    unread.pages["/robots.txt"] = Reply(status=500)
    undecided, pictured = web.site("undecided"), web.site("pictured")
    undecided.pages[TDMREP_PATH] = Reply(status=500)
    pictured.pages["/"] = Reply(article("pictured").replace("</p>", '<img src="/picture.png"></p>', 1))
    closed = web.site("closed")
    closed.pages["/"] = Reply(status=403)
    chain.pages |= {"/": redirect("/1")} | {f"/{hop}": redirect(f"/{hop + 1}") for hop in range(1, 12)}
    urls |= {
        Reason.MAX_DEPTH: ruled.url("/in/2"),
        Reason.BAD_SITEMAP: ruled.url("/map.xml"),
        Reason.LOGIN: closed.url(),
        Reason.SIGN_OUT: closed.url("/logout"),
        Reason.MAX_PAGES: few.url("/second"),
        Reason.TIMEOUT: slow.url(),
        Reason.ROBOTS_UNAVAILABLE: unread.url(),
        Reason.USE_UNKNOWN: undecided.url(),
        Reason.CHECK_ONLY: pictured.url("/picture.png"),
        Reason.TOO_MANY_HOPS: chain.url("/11"),
        Reason.ADDRESS_REFUSED: web.site("inside", name="inside.example", ip="127.11.0.1").url(),
        Reason.DNS: f"http://nowhere.example:{web.port}/",
    }
    tables = [
        {"host": ruled.host, "include": ["/in/"], "exclude": ["secret"], "max_depth": 1},
        {"host": few.host, "max_pages": 1},
        {"host": closed.host, "login": {"url": closed.url("/no-form"), "fields_from_env": {"pass": "SITE_PASSWORD"}}},
    ]
    return web, urls, tables


@contextmanager
def speaking_no_tls():
    class Handler(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(1 << 16)
            self.request.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    with socketserver.TCPServer(("127.10.9.9", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.10.9.9:{server.server_address[1]}/"
        server.shutdown()


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    web, urls, tables = awkward_web()
    settings = {"content": ["html", "pdf"], "timeout_seconds": 60, "round_seconds": 5}
    settings |= {"use": ["ai-train"], "check_links": True}
    with serving(web), speaking_no_tls() as urls[Reason.TLS], pytest.MonkeyPatch.context() as environment:
        environment.setenv("SITE_PASSWORD", "never sent")
        crawl = Crawl(web, tmp_path_factory.mktemp("awkward"), scope="host", site=tables, **settings)
        crawl.seed(*web.seeds(), urls[Reason.DNS], urls[Reason.TLS], urls[Reason.SIGN_OUT])
        with Runner(crawl.store) as runner:
            limits = ParseLimits(cpu_seconds=1.5, memory_bytes=400 << 20)
            runner.parsing.pool = ParserPool(runner.parsing.options(""), settings["content"], 1, limits=limits)
            for _ in range(20):
                runner.run_round()
                if not crawl.sql("FROM urls WHERE reason = 'waiting' AND purpose = 'page'"):
                    break
        urls[Reason.TRAP] = crawl.sql("SELECT url FROM urls WHERE url LIKE '%/day/%' AND status IS NULL")[0][0]
        slow = urls.pop(Reason.TIMEOUT)
        found = {reason: explain(crawl.store, url) for reason, url in urls.items()}

        crawl.configure(timeout_seconds=2)  # only now, so that a busy machine makes no other page time out
        later = {Reason.TIMEOUT: slow, Reason.PURGED: urls[Reason.REDIRECT]}
        later |= {Reason.WAITING: f"http://127.10.9.10:{web.port}/", Reason.BLOCKED: urls[Reason.REDIRECT] + "new"}
        crawl.seed(slow)
        with Runner(crawl.store) as runner:
            for _ in range(20):
                runner.run_round()
                if crawl.sql("FROM fetches WHERE url = ?", slow):
                    break
            crawl.operator.seed([later[Reason.WAITING], later[Reason.BLOCKED]])
            runner.settle(crawl.operator.purge(host_of(later[Reason.PURGED])))
    return found | {reason: explain(crawl.store, url) for reason, url in later.items()}


def test_each_reason_has_a_meaning():
    assert set(MEANINGS) == set(Reason)


# These take a history or a browser: corpus/holds/test_outages.py, fetch/test_open_web.py and render/test_requests.py.
MET_ELSEWHERE = (Reason.STAND_IN, Reason.INTERRUPTED, Reason.RENDER_FAILED)


@pytest.mark.parametrize("reason", [each for each in Reason if each not in MET_ELSEWHERE])
def test_each_reason_is_named(awkward, reason):
    found = awkward[reason]
    assert (found.reason, found.meaning, found.document) == (reason, MEANINGS[reason], None)
    assert found.state != "unseen"


def test_the_deciding_rule_is_given(awkward):
    assert awkward[Reason.ROBOTS].detail == "Disallow: /in/private"
    assert "/day/*" in awkward[Reason.TRAP].detail
    assert awkward[Reason.REDIRECT].detail.endswith("/moved")
    assert [url.rpartition("/")[2] for url in awkward[Reason.MAX_DEPTH].path] == ["", "1", "2"]


def test_a_document_has_its_path_its_history_and_its_next_visit(town, command):
    url = town.shop.url("/teapot")
    found = json.loads(command(town.crawl, "explain", url, "--json").out)
    assert (found["reason"], found["document"]["title"], found["path"]) == (None, "Teapot", [town.shop.url(), url])
    assert [fetch["status"] for fetch in found["fetches"]] == [200, 200]
    assert found["next_due_at"] > found["fetches"][0]["started_at"] > found["fetches"][1]["started_at"]
    assert "It is a document." in command(town.crawl, "explain", url).out


def test_a_copy_names_its_original(town, command):
    ((url, original),) = town.crawl.sql("SELECT url, copy_of FROM duplicates")
    assert explain(town.crawl.store, url).reason == "copy"
    assert f"{original} (100% alike)" in command(town.crawl, "explain", url).out


@pytest.mark.parametrize(
    "typed",
    [
        "HTTP://SHOP.example.:{}/a/../%74eapot?utm_source=x#top",
        "shop.example:{}/teapot",
        " <http://shop.example:{}/teapot> ",
    ],
)
def test_a_url_is_found_in_any_spelling(town, typed):
    assert explain(town.crawl.store, typed.format(town.shop.port)).document["title"] == "Teapot"


def test_a_url_with_quotes_is_found(town):
    assert len(explain(town.crawl.store, town.shop.url(HOSTILE_PATH)).fetches) == 2


def test_a_url_never_seen_is_held_against_scope_and_robots(town):
    def verdict(url):
        found = explain(town.crawl.store, url)
        assert found.state == "unseen"
        return found.reason, found.detail, found.similar_urls

    assert verdict(town.shop.url("/private/x")) == ("robots", RULE, [])
    assert verdict(f"{town.shop.host}:1/teapot")[2] == [town.shop.url("/teapot")]
    assert verdict("far.example") == ("scope", None, [])
    assert verdict(town.shop.url("/teapot/")) == ("not_linked", None, [town.shop.url("/teapot")])
    assert verdict(town.shop.url("/with space"))[0] == "not_linked"


def test_a_url_with_only_nofollow_links_names_them(town, own, monkeypatch):
    monkeypatch.setitem(town.shop.pages, "/forum", Reply(article("forum", lead='<a rel="nofollow" href="/spam">a</a>')))
    own.seed(town.shop.url("/forum")).run()
    found = explain(own.store, town.shop.url("/spam"))
    assert (found.reason, found.nofollow_from) == ("nofollow", [town.shop.url("/forum")])


@pytest.mark.parametrize("in_inbox", [True, False])
def test_a_pause_and_a_block_count_from_the_moment_that_they_are_posted(town, own, in_inbox):
    def after(key):
        if not in_inbox:
            with Runner(own.store) as runner:
                runner.settle(key)
        found = explain(own.store, url)
        assert all(order.in_inbox == in_inbox for order in found.controls)
        return found.reason

    url = town.shop.url("/new")
    assert after(own.operator.seed([url])) == "waiting"
    assert after(own.operator.pause()) == "paused"
    assert after(own.operator.block(town.shop.host)) == "blocked"
    kept = explain(own.store, town.shop.url("/teapot"))
    assert (kept.document["title"], kept.next_due_at) == ("Teapot", None)
    own.operator.resume()
    own.operator.unblock(town.shop.host)
    assert explain(own.store, url).reason == "waiting"


@pytest.mark.parametrize("typed", ["", "two words", "mailto:a@b.example", "http://"])
def test_what_is_no_url_is_refused(town, command, typed):
    assert "is not a URL" in command(town.crawl, "explain", typed, status=2).err
