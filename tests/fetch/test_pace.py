"""Pace, back-off and operators' controls, as the server sees them."""

import threading
import time
from itertools import pairwise

from tests.simweb.model import Reply
from tests.simweb.pages import home, publish, redirect, robots
from tests.support.programs import free_port, wait_until


def stories(count):
    return [f"/story-{n}" for n in range(count)]


def gaps(requests):
    return [after.start - before.end for before, after in pairwise(requests)]


def test_a_healthy_host_earns_the_floor_and_keeps_it(web, start):
    site = web.site("healthy")
    home(site, stories(10))
    crawl = start(delay_seconds=0.4, min_delay_seconds=0.1)
    seen = gaps(crawl.run())
    assert seen[0] >= 0.3
    assert min(seen) >= 0.1
    assert crawl.sql("SELECT delay_seconds < 0.3 FROM internal.hosts") == [(True,)]


def test_a_slow_host_gets_longer_rests(web, start):
    site = web.site("slow")
    site.latency = 0.3
    home(site, stories(4))
    assert gaps(start().run())[-1] >= 0.2


def test_crawl_delay_and_robots_rules_outlive_the_round(web, start):
    site = web.site("slow")
    robots(site, "User-agent: *\nCrawl-delay: 1.5")
    home(site, stories(1))
    crawl = start(round_seconds=1)
    requests = crawl.run()
    assert sorted(request.target for request in requests) == ["/", "/robots.txt", "/sitemap.xml", "/story-0"]
    assert min(gaps(requests)) >= 1.5
    assert crawl.sql("SELECT count(DISTINCT round) FROM fetches") == [(4,)]


def test_a_long_retry_after_holds_against_seeds_and_recrawls(web, start):
    site = web.site("busy")
    site.pages["/"] = Reply("", 429, {"Retry-After": "3600"})
    crawl = start()
    assert crawl.run()[-1].status == 429
    crawl.operator.recrawl(everything=True)
    assert crawl.seed().run() == []
    assert crawl.store.head().due_at > time.time() + 3000
    assert crawl.sql("SELECT state FROM hosts") == [("slowed",)]


def test_retries_are_bounded_and_end_in_a_reason(web, start):
    site = web.site("broken page")
    home(site, ["/broken", "/fine"])
    site.pages["/broken"] = Reply("", 500)
    crawl = start()
    tries = [request for request in crawl.run() if request.target == "/broken"]
    assert len(tries) == 3
    assert min(gaps(tries)) >= 0.5
    assert crawl.sql("SELECT state, reason FROM urls WHERE url = ?", site.url("/broken")) == [
        ("failed", "server_error")
    ]


def test_a_dead_host_is_parked_until_it_is_seeded_again(web, start):
    site = web.site("alive")
    home(site)
    crawl = start(f"http://later.test:{web.port}/")
    crawl.run()
    assert crawl.sql("SELECT state, problem, ready_at > now() + INTERVAL 5 MINUTE FROM hosts") == [
        ("parked", "dns", True)
    ]
    home(web.site("", name="later.test", ip=site.ip))
    assert crawl.run() == []
    crawl.seed(f"http://later.test:{web.port}/").run()
    assert len(crawl.documents()) == 1


def test_a_dead_port_does_not_hold_up_the_rest_of_its_host(web, start):
    site = web.site("half dead")
    publish(site, "/", [f"https://{site.host}:{free_port()}/", "/a"])
    publish(site, "/a", ["/b"])
    publish(site, "/b")
    crawl = start()
    crawl.run()
    assert len(crawl.documents()) == 3
    assert crawl.sql("SELECT state FROM hosts") == [("healthy",)]


def test_a_second_connection_needs_a_site_table_and_good_health(web, start):
    allowed, usual = sites = [web.site("allowed"), web.site("usual")]
    for site in sites:
        site.latency = 0.2
        home(site, stories(12))
    start(site=[{"host": allowed.host, "connections": 2}]).run()

    def in_flight(site):
        seen = web.seen(site)
        return [sum(other.start <= request.start < other.end for other in seen) for request in seen]

    assert max(in_flight(usual)) == max(in_flight(allowed)[:5]) == 1
    assert max(in_flight(allowed)) == 2


def test_controls_take_hold_within_a_running_batch(web, start):
    blocked, throttled = sites = [web.site("blocked"), web.site("throttled")]
    for site in sites:
        home(site, stories(2000))
    crawl = start(delay_seconds=0.05, min_delay_seconds=0.05)
    running = threading.Thread(target=crawl.run)
    running.start()
    try:
        wait_until(lambda: all(len(web.seen(site)) > 3 for site in sites))
        crawl.operator.block(blocked.url())
        crawl.operator.throttle(throttled.host, 0.8)
        wait_until(lambda: all(gap >= 0.8 for gap in gaps(web.seen(throttled))[-2:]), "the throttle")
        last = len(web.seen(blocked)), len(web.seen(throttled))
        wait_until(lambda: len(web.seen(throttled)) > last[1])
        assert len(web.seen(blocked)) == last[0]
        assert crawl.store.head().round == -1
    finally:
        crawl.operator.pause()
        running.join()
    assert crawl.run() == []
    assert crawl.sql("SELECT DISTINCT reason FROM urls WHERE state = 'queued' AND host = ?", blocked.host) == [
        ("blocked",)
    ]
    assert crawl.sql("SELECT action, who, reason FROM controls WHERE host = ?", blocked.host) == [
        ("block", "tester", "a test")
    ]


def test_a_block_ends_by_itself_or_when_lifted(web, start):
    timed, lasting = sites = [web.site("timed"), web.site("lasting")]
    for site in sites:
        home(site)
    crawl = start(linger_seconds=5)
    blocked_at = time.monotonic()
    crawl.operator.block(timed.host, "3s")
    crawl.operator.block(lasting.host)
    crawl.run()
    assert web.seen(timed)[0].start >= blocked_at + 3
    assert web.seen(lasting) == []
    crawl.operator.unblock(lasting.host)
    crawl.run()
    assert len(crawl.documents()) == 2


def test_a_new_seed_is_tried_although_its_host_is_parked(web, start):
    home(site := web.site("plain http"))
    crawl = start(f"https://{site.host}:{free_port()}/")
    crawl.run()
    assert crawl.sql("SELECT state FROM hosts") == [("parked",)]
    crawl.seed(site.url()).run()
    assert set(crawl.documents()) == {site.url()}


def test_lifting_a_long_throttle_takes_effect_at_once(web, start):
    home(site := web.site("throttled"))
    crawl = start()
    crawl.operator.throttle(site.host, 86400)
    assert [request.target for request in crawl.run()] == ["/robots.txt"]
    assert crawl.store.head().due_at > time.time() + 80000
    crawl.operator.throttle(site.host, 0)
    crawl.run()
    assert set(crawl.documents()) == {site.url()}


def test_a_host_with_one_turn_a_round_gets_through_its_robots_redirect(web, start):
    home(site := web.site("slow"))
    site.pages["/robots.txt"] = redirect("/rules.txt")
    requests = start(round_seconds=0.4, delay_seconds=0.5, min_delay_seconds=0.5).run()
    assert sorted(request.target for request in requests) == ["/", "/robots.txt", "/rules.txt", "/sitemap.xml"]
