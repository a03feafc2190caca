"""Dead hosts, crowded addresses and endless subdomains, as the servers see them."""

import pytest

from roundcrawl.errors import InputError
from roundcrawl.fetch import subdomains
from roundcrawl.fetch.sending import unresponsive_hosts
from tests.simweb.model import Reply
from tests.simweb.pages import article, home, publish


def chain_of(web, length):
    chain = [web.site("chain", name=f"honest-{n}.test", seeded=n == 0) for n in range(length)]
    for site, onward in zip(chain, [*chain[1:], chain[0]], strict=True):
        publish(site, "/", [onward.url()])
    return chain


def first_page(web, site):
    return next(request for request in web.seen(site) if request.target == "/")


def test_silent_hosts_hold_up_no_chain_and_a_slow_one_gets_its_whole_timeout_in_the_end(web, start, monkeypatch):
    monkeypatch.setattr(unresponsive_hosts, "_SILENT_SECONDS", 0.5)
    chain, slow = chain_of(web, 2), web.site("slow")

    def slow_once(_):
        slow.latency = 6 if len(web.seen(slow)) == 1 else 0
        return Reply("", 404)

    home(slow)
    slow.pages["/robots.txt"] = slow_once
    crawl = start(timeout_seconds=7, linger_seconds=1)
    crawl.run()
    abandoned, again, *_ = web.seen(slow)
    assert crawl.sql("SELECT host, round FROM fetches WHERE error = 'interrupted'") == [(slow.host, 0)]
    assert again.start >= abandoned.start + 7
    assert set(crawl.documents()) == {site.url() for site in (*chain, slow)}


def test_a_silent_robots_file_gets_two_tries(web, start):
    silent = web.site("silent")
    silent.latency = 600
    crawl = start(timeout_seconds=0.3)
    assert [request.target for request in crawl.run()] == ["/robots.txt"] * 2
    assert crawl.sql("SELECT state FROM hosts") == [("parked",)]


def test_a_crowded_address_gives_pages_from_the_start_and_holds_up_no_chain(web, start):
    chain = chain_of(web, 3)
    crowd = [web.site("crowd", name=f"blog-{n}.platform.test", ip="127.10.9.9") for n in range(600)]
    for site in crowd:
        home(site)
    start(ip_requests_per_second=10).run(rounds=2)
    crowd_targets = [request.target for request in web.log if request.ip == "127.10.9.9"]
    assert first_page(web, chain[1])
    assert len(crowd_targets) < 250  # a round that only ended for links would have lasted 300 requests
    assert "/" in crowd_targets[:6]


def test_a_mirror_runs_out_of_subdomains_and_a_platform_earns_them(web, start, monkeypatch):
    monkeypatch.setattr(subdomains, "FIRST_ALLOWANCE", 3)
    mirrors = [web.site("mirror", name=f"s{n}.mirror.test", seeded=n == 0) for n in range(200)]
    for n, site in enumerate(mirrors):
        site.pages["/"] = Reply(article("the same", [other.url() for other in mirrors[5 * n + 1 : 5 * n + 6]]))
    blogs = [web.site("blog", name=f"blog-{n}.platform.test", seeded=False) for n in range(40)]
    for site in blogs:
        home(site)
    publish(web.site("platform", name="platform.test"), "/", [site.url() for site in blogs])
    crawl = start()
    crawl.run()
    assert set(crawl.documents()) > {site.url() for site in blogs}
    assert len({request.host for request in web.log if "mirror" in request.host}) == 13
    assert crawl.sql("SELECT DISTINCT detail FROM urls WHERE reason = 'trap'") == [
        ("1 of 13 hosts of mirror.test had content of their own",)
    ]


def test_controls_take_a_domain_with_all_below_it(web, start):
    names = ("angry.test", "a.b.angry.test", "notangry.test", "www.slow.test")
    *angry, other, slow = sites = [web.site("", name=name) for name in names]
    for site in sites:
        home(site)
    later = web.site("", name="later.angry.test", seeded=False)
    crawl = start()
    crawl.run()
    with pytest.raises(InputError, match="top-level"):
        crawl.operator.purge("*.test")
    crawl.operator.purge("*.Angry.test")
    crawl.operator.throttle("*.slow.test", 3600)
    assert not crawl.operator.unblock(angry[1].host)
    crawl.operator.recrawl(everything=True)
    assert {request.host for request in crawl.seed(later.url()).run()} == {other.host}
    assert set(crawl.documents()) == {other.url(), slow.url()}
    assert crawl.sql("SELECT count(*) FROM internal.responses WHERE host LIKE '%.angry.test'") == [(0,)]
    states = dict(crawl.sql("SELECT host, state FROM hosts"))
    assert [states[name] for name in names] == ["blocked", "blocked", "healthy", "throttled"]
    assert crawl.reasons()[later.url()] == "blocked"
    assert crawl.operator.unblock("*.angry.test")
    assert {request.host for request in crawl.run()} == {later.host, *(site.host for site in angry)}


def test_a_host_that_has_only_failed_is_tried_again_after_the_links_that_wait(web, start):
    chain, broken = chain_of(web, 2), web.site("broken")
    broken.pages["/robots.txt"] = Reply("", 503, headers={"Retry-After": "2"})
    crawl = start(linger_seconds=3)
    crawl.run()
    rounds = crawl.sql(f"SELECT round FROM fetches WHERE host = '{broken.host}' ORDER BY started_at")
    assert rounds.count((0,)) == 1
    assert len(rounds) > 1
    assert set(crawl.documents()) == {site.url() for site in chain}
