"""Crawls of apps on real React and Vue, judged by the server's log and the views."""

import signal
import subprocess
from collections import Counter
from types import SimpleNamespace

import psutil
import pytest

from roundcrawl.operate.upkeep import reprocess
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.upkeep.verify import verify
from tests.render.frameworks import LIBRARIES, PARTS_BEHIND_BUTTON, install_app, paragraphs
from tests.simweb.judge import faults
from tests.simweb.model import Web
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import names_of_living, require, wait_until

pytestmark = pytest.mark.slow

ROUTES = 120
MOST_LOADS = 50  # of an endless list
EVERY_KIND = ("/endless", "/more", "/graphql")
BOTH = pytest.mark.parametrize(("name", "prefix"), [("react", "/#"), ("vue", "")])


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    require("chromium")
    web = Web(0.02)
    large, react, vue, plain = (web.site(case) for case in ("large", "react", "vue", "with no settings"))
    install_app(large, "react", routes=ROUTES)
    install_app(react, "react", routing="hash", routes=2, menu=EVERY_KIND)
    install_app(vue, "vue", routes=2, menu=EVERY_KIND)
    install_app(plain, "vue", routing="hash", routes=2, menu=("/more", "/graphql"))
    rules = [{"host": site.host, "click": ["button.more"], "allow_posts": ["/api/graphql$"]} for site in (react, vue)]
    with serving(web):
        crawl = Crawl(web, tmp_path_factory.mktemp("apps"), render="auto", extractor="blocks", shards=2, site=rules)
        crawl.configure(render_seconds=300)  # on a busy machine, the default would cut a list before MOST_LOADS
        crawl.seed(large.url("/p0.html"), react.url(), vue.url(), plain.url()).run()
    return SimpleNamespace(**locals(), documents=crawl.documents())


def text_of(site, title, *names):
    return "\n".join([title, *(paragraph for name in names for paragraph in paragraphs(site, name))]).split()


def incomplete(crawl):
    return {url for (url,) in crawl.sql("SELECT url FROM documents WHERE details['incomplete'] IS NOT NULL")}


def test_routes_with_one_shell_are_no_trap(crawled):
    site = crawled.large
    found = {url: text.split() for url, text in crawled.documents.items() if url.startswith(site.url())}
    assert found == {site.url(f"/p{n}.html"): text_of(site, f"Story {n}", f"p{n}") for n in range(ROUTES)}


@BOTH
def test_each_route_is_one_document(crawled, name, prefix):
    site = getattr(crawled, name)
    routes = {url.removeprefix(site.url(prefix)) for url in crawled.documents if url.startswith(site.url())}
    assert routes == {"/p0.html", "/p1.html", *EVERY_KIND}
    for n in range(2):
        assert crawled.documents[site.url(f"{prefix}/p{n}.html")].split() == text_of(site, f"Story {n}", f"p{n}")


@BOTH
def test_an_endless_list_is_scrolled_and_ends(crawled, name, prefix):
    site = getattr(crawled, name)
    assert sum(request.target.startswith("/api/endless") for request in crawled.web.seen(site)) < 2 * MOST_LOADS
    start = text_of(site, "Endless", *(f"endless/{n}" for n in range(MOST_LOADS)))
    assert crawled.documents[site.url(f"{prefix}/endless")].split()[: len(start)] == start
    assert site.url(f"{prefix}/endless") in incomplete(crawled.crawl)


@BOTH
def test_a_named_button_is_pressed_until_it_goes(crawled, name, prefix):
    site, parts = getattr(crawled, name), [f"more/{n}" for n in range(PARTS_BEHIND_BUTTON)]
    assert crawled.documents[site.url(f"{prefix}/more")].split() == text_of(site, "More", *parts)


@BOTH
def test_each_allowed_post_gets_its_own_answer(crawled, name, prefix):
    site = getattr(crawled, name)
    assert crawled.documents[site.url(f"{prefix}/graphql")].split() == text_of(site, "Queried", "first", "second")


def test_nothing_is_pressed_or_posted_unless_it_is_named(crawled):
    site = crawled.plain
    assert crawled.documents[site.url("/#/more")].split() == text_of(site, "More", "more/0")
    assert site.url("/#/graphql") not in crawled.documents
    assert crawled.crawl.reasons()[site.url("/#/graphql")] == "shell"
    sent = [(r.method, r.host, r.target, r.headers.get("content-type")) for r in crawled.web.log if r.method != "GET"]
    allowed = [("POST", each.host, "/api/graphql", "application/json") for each in (crawled.react, crawled.vue)]
    assert sorted(sent) == sorted(2 * allowed)


def test_the_servers_log_equals_fetches_and_keeps_the_pace(crawled):
    assert_log_is_recorded_and_polite(crawled.crawl)


def test_a_shared_script_is_fetched_once(crawled):
    scripts = Counter(request.target for request in crawled.web.seen(crawled.large) if request.target.endswith(".js"))
    assert list(scripts.values()) == [1] * (len(LIBRARIES["react"]) + 1)


def test_reprocess_needs_no_browser_and_no_server(crawled):
    crawl = crawled.crawl
    crawl.configure(chromium="no-such-browser", site=[{"host": "*", "fields": {"heading": "h1"}}])
    with Runner(crawl.store) as runner:
        assert reprocess(runner, crawl.operator) >= len(crawled.documents)
    assert crawl.documents() == crawled.documents
    assert incomplete(crawl) == {crawled.react.url("/#/endless"), crawled.vue.url("/endless")}
    headings = dict(crawl.sql("SELECT url, fields['heading'] FROM documents"))
    assert headings == {url: text.partition("\n")[0] for url, text in crawled.documents.items()}


def test_a_block_and_ctrl_c_stop_renders_and_leave_no_browser(tmp_path):
    require("chromium")
    web = Web(0.02)
    blocked, site = web.site("blocked"), web.site("interrupted")
    install_app(blocked, "vue", routes=ROUTES)
    install_app(site, "vue", routes=20)
    blocked.latency = site.latency = 0.3  # so that renders are waiting for their data

    def stories(of):
        return [request for request in web.seen(of) if request.target.startswith("/api/")]

    with serving(web):
        crawl = Crawl(web, tmp_path, render="auto", shards=1).seed(blocked.url("/p0.html"), site.url("/p0.html"))
        with subprocess.Popen(crawl.command("crawl"), stderr=subprocess.PIPE, text=True) as process:
            wait_until(lambda: len(stories(site)) > 1 and stories(blocked))
            crawl.operator.block(blocked.host)
            wait_until(lambda: {request.host for request in web.log[-8:]} == {site.host}, "the block", timeout=60)
            children = psutil.Process(process.pid).children(recursive=True)
            assert any("chrom" in name for name in names_of_living(children))
            process.send_signal(signal.SIGINT)
            assert "with the work saved" in process.communicate(timeout=90)[1]
        wait_until(lambda: not names_of_living(children), "the browser to end", timeout=20)
        assert max(len(stories(blocked)), len(stories(site))) < 20
        site.latency = 0
        assert {request.host for request in crawl.run()} == {site.host}
    found = {url: text.split() for url, text in crawl.documents().items() if url.startswith(site.url())}
    assert found == {site.url(f"/p{n}.html"): text_of(site, f"Story {n}", f"p{n}") for n in range(20)}
    assert_log_is_recorded_and_polite(crawl)


def assert_log_is_recorded_and_polite(crawl):
    web = crawl.web
    logged = Counter((request.method, web.sites[request.host].url(request.target)) for request in web.log)
    assert Counter(crawl.sql("SELECT method, url FROM fetches")) == logged
    assert not any(faults(web).values())
    assert verify(crawl.store) == []
