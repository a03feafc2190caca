"""Where the headers of `headers_from_env` go, and what a robots.txt redirect to another host is allowed."""

import base64
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from crawl_cli.main import main
from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.inputs import read_unchosen_host
from roundcrawl.fetch.login.secrets import Secrets
from roundcrawl.net.exchange import Response
from roundcrawl.policy.credentials import Credentials
from roundcrawl.rounds.commits import open_round
from roundcrawl.settings import Settings
from roundcrawl.stages.frontier_snapshot import frontier_snapshot
from roundcrawl.store.parquet import read
from roundcrawl.store.schema import TABLES
from tests.simweb.model import Reply
from tests.simweb.pages import article, home, publish, redirect, robots
from tests.support.small_webs import gaps, names_in_shards

TOKEN = "tok/7f3a9c1e55"
HEADERS = {"headers_from_env": {"Authorization": "TOKEN"}}
ORIGINS = {"https://a.test", "https://a.test:8443", "http://a.test", "http://a.test:81", "http://b.a.test"}


@pytest.fixture(autouse=True)
def token(monkeypatch):
    monkeypatch.setenv("TOKEN", f"Bearer {TOKEN}")


@pytest.mark.parametrize(
    ("host", "seeds", "expected"),
    [
        ("a.test", {}, {"https://a.test"}),
        ("a.test", {"https://a.test:8443/": None}, {"https://a.test:8443"}),
        ("a.test", {"http://a.test:81/": None}, {"http://a.test:81", "https://a.test"}),
        ("a.test", {"http://a.test/": None, "https://a.test/": "http://a.test/"}, {"https://a.test"}),
        (
            "a.test",
            {"https://a.test:8443/": "https://c.test/", "http://a.test/": "https://a.test/"},
            {"https://a.test"},
        ),
        ("https://a.test/docs", {"http://a.test/": None}, {"https://a.test"}),
        ("http://a.test:81", {}, {"http://a.test:81", "https://a.test"}),
        ("*.a.test", {"https://a.test/": None}, {"https://a.test"}),
        ("*.a.test", {"http://a.test/": None}, {"http://a.test", "https://a.test", "http://b.a.test"}),
    ],
)
def test_headers_go_to_the_origins_that_were_named(host, seeds, expected):
    credentials = Credentials(Settings(site=[{"host": host, **HEADERS}]), seeds)
    assert {origin for origin in ORIGINS if credentials.headers_for(f"{origin}/page")} == expected
    assert credentials.allows_cookies("http://b.a.test/") == any(each.startswith("http:") for each in expected)


def test_what_counts_as_a_secret_in_a_header():
    basic = base64.b64encode(b"ada:open-sesame").decode()
    secrets = Secrets()
    secrets.add_headers({"Authorization": f"Basic {basic}", "Cookie": "lang=en-GB; id=0123456789abcdef"})
    secrets.add_headers({"X-Api-Key": "k/9-42x", "Accept": "application/json", "X-Tenant": "acme-corp"})
    kept = "Basic ada en-GB application/json acme-corp"
    text = rf"{basic} open-sesame 0123456789abcdef k%2F9-42x k\/9-42x {kept}"
    assert secrets.redact_text(text) == "removed " * 5 + kept


def test_a_password_that_is_a_word_goes_where_it_is_given_as_one():
    secrets = Secrets()
    secrets.add_fields({"pw": "harbour"}, ["pw"])
    page = '<input type=password value="{0}"> ?pass={0}&a {{"Password": "{0}"}} <p>Pass the harbour. Key: harbours'
    assert secrets.redact_text(page.format("harbour")) == page.format("removed")
    answer = Response(status=200, body=page.format("harbour").encode())
    assert secrets.redact(answer).body == page.format("removed").encode()


def test_a_token_that_the_site_repeats_is_not_stored(web, start):
    site = web.site("echo")
    robots(site, f"Sitemap: {site.url()}map.xml?key={TOKEN}")
    page = article("echo", [f"/next?key={TOKEN}"], lead=f"<p>You came with the key {TOKEN} today.</p>")
    site.pages["/"] = Reply(page, headers={"X-Seen": f"Bearer {TOKEN}"})
    crawl = start(site=[{"host": site.host, **HEADERS}])
    crawl.run()
    assert "the key removed today" in crawl.documents()[site.url()]
    for file in crawl.store.head().files:
        assert "7f3a9c1e55" not in str(read(crawl.store, TABLES[file.table], [file]).to_pylist())


def test_a_robots_redirect_gets_no_secret_and_the_rules_of_its_host(web, start):
    ours = web.site("ours")
    home(ours)
    ours.pages["/"].headers["Set-Cookie"] = "session=1"
    robots(ours, "User-agent: *\nDisallow: /forbidden")
    others = {target: web.site(target) for target in ("/excluded", "/forbidden", "/open")}
    for target, other in others.items():
        home(other)
        other.pages["/robots.txt"], other.latency = redirect(ours.url(target)), 0.2
    first, second = web.site("each needs the other's rules"), web.site("the other")
    for one, other in ((first, second), (second, first)):
        home(one)
        one.pages["/robots.txt"] = redirect(other.url("/rules"))
    crawl = start(site=[{"host": ours.host, "exclude": ["/excluded"], **HEADERS}], linger_seconds=0)
    crawl.run()

    hops = [request for request in web.seen(ours) if request.target in others]
    assert [(hop.target, hop.headers.keys() & {"authorization", "cookie"}) for hop in hops] == [("/open", set())]
    assert crawl.documents().keys() == {site.url() for site in (ours, others["/open"], first, second)}
    assert crawl.reasons()[others["/forbidden"].url()] == "robots_unavailable"


def slow_site(web, name=""):
    site = web.site("slow", name=name)
    robots(site, "User-agent: *\nCrawl-delay: 0.5")
    home(site, [f"/{word}" for word in ("ash", "elm", "fir", "oak", "yew", "box")])
    publish(site, "/extra")
    return site


def wait_for_requests(web, site, count):
    end = time.monotonic() + 60
    while len(web.seen(site)) < count and time.monotonic() < end:
        time.sleep(0.01)


def test_a_robots_redirect_keeps_the_pace_of_a_host_in_another_process(web, start):
    names = names_in_shards([0, 1], 2)
    slow, other = slow_site(web, names[0]), web.site("other", name=names[1])
    home(other)
    other.pages["/robots.txt"] = redirect(slow.url("/extra"))
    crawl, threads = start(shards=2), []

    def each(shard, work):
        if (threads and shard == 0) or len(threads) > 1:
            return work()
        threads.append(threading.Thread(target=work))
        threads[-1].start()
        if shard == 0:
            return wait_for_requests(web, slow, 2)
        return [thread.join() for thread in threads]

    crawl.run_round_by_shard(each)
    assert "/extra" in [request.target for request in web.seen(slow)]
    assert min(gaps(web.seen(slow))) >= 0.49
    assert other.url() in crawl.documents()
    assert crawl.sql("SELECT count(*) FROM fetches") == [(len(web.log),)]


def test_try_keeps_the_pace_of_a_running_crawl(web, start):
    site = slow_site(web)
    crawl = start()
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(crawl.run)
        wait_for_requests(web, site, 1)
        assert main(crawl.command("try", site.url("/extra"))[1:]) == 0
        running.result()
    assert min(gaps(web.seen(site))) >= 0.49
    assert len(crawl.documents()) == 7


def test_a_slow_sister_host_counts_as_just_asked_after_a_crash(web, start):
    site = web.site("slow, and with nothing due")
    robots(site, "User-agent: *\nCrawl-delay: 600")
    crawl = start(shards=1, linger_seconds=0)
    crawl.run()
    round_ = open_round(crawl.store)
    frontier_snapshot(round_, [0])
    crashing = Checkpoints(round_, [0], crawl.store)
    crashing.claim([0])
    read_unchosen_host(round_, crashing, site.host)
    crashed_at = time.time()
    crawl.run()
    assert crawl.sql("SELECT epoch(ready_at) FROM hosts")[0][0] >= crashed_at + 600
