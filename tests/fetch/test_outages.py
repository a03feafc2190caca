"""Trouble on our side counts against no host, and trouble on a host's side still does."""

import time

import pytest

from roundcrawl.fetch.progress import Progress
from roundcrawl.net import resolver
from roundcrawl.net.resolver import DnsAnswer, Resolver
from roundcrawl.query.status import status
from tests.simweb.model import Web
from tests.simweb.pages import home
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import wait_until

ALWAYS_DUE = [{"host": "*", "revisit_hours": 1e-5}]


def crawled_once(tmp_path, hosts):
    web = Web(delay=0.01)
    for n in range(hosts):
        home(web.site("", name=f"site{n}.test"), ["/a", "/b"])
    crawl = Crawl(web, tmp_path, site=ALWAYS_DUE, round_seconds=2.5)
    with serving(web):
        crawl.seed().run(rounds=1)
    return web, crawl


def pages(requests):
    return {(request.host, request.target) for request in requests if request.target != "/robots.txt"}


@pytest.mark.parametrize(("cause", "hosts"), [("connection", 1), ("connection", 4), ("dns", 4)])
def test_our_outage_is_reported_charges_no_host_and_ends_without_an_operator(cause, hosts, tmp_path, monkeypatch):
    if cause == "dns":
        monkeypatch.setattr(resolver, "_MAX_TTL_SECONDS", 0)
    web, crawl = crawled_once(tmp_path, hosts)
    progress = Progress()
    if cause == "dns":
        sites, web.sites = web.sites, {"other.test": web.sites["site0.test"]}
        with serving(web):
            crawl.run(progress, rounds=1)
        web.sites = sites
    else:
        crawl.run(progress, rounds=1)

    assert progress.failures[cause] == progress.errors >= 3 * hosts
    assert status(crawl.store).errors == {cause: progress.errors}
    assert crawl.sql("SELECT errors FROM rounds ORDER BY round") == [(0,), (progress.errors,)]
    assert crawl.sql("SELECT DISTINCT state <> 'parked', backoff_seconds, problem FROM hosts") == [(True, 0, cause)]
    assert crawl.sql("SELECT DISTINCT state, attempts FROM internal.urls WHERE purpose = 'page'") == [("fetched", 0)]
    assert crawl.store.head().due_at < time.time() + 3

    with serving(web):
        logged = len(web.log)
        wait_until(lambda: crawl.run(rounds=1) is None or len(pages(web.log[logged:])) == 3 * hosts, "every page")
    assert crawl.sql("SELECT DISTINCT problem, unreachable_since_at FROM internal.hosts") == [(None, None)]


def test_a_name_that_dies_while_others_answer_is_parked(tmp_path, monkeypatch):
    monkeypatch.setattr(resolver, "_MAX_TTL_SECONDS", 0)
    web, crawl = crawled_once(tmp_path, 2)
    del web.sites["site1.test"]
    with serving(web):
        crawl.run(rounds=2)
    assert dict(crawl.sql("SELECT host, state FROM hosts")) == {"site0.test": "healthy", "site1.test": "parked"}


def test_a_host_is_reached_at_the_last_of_its_addresses(web, start, monkeypatch):
    home(site := web.site("", name="many.test"), ["/a"])
    dead = tuple(f"127.10.7.{n}" for n in range(1, 5))

    async def resolve(self, host):
        return DnsAnswer((*dead, site.ip), time.time() + 60)

    monkeypatch.setattr(Resolver, "resolve", resolve)
    crawl = start()
    crawl.run()
    assert len(crawl.documents()) == 2
    assert crawl.sql("SELECT list(address ORDER BY started_at) FROM fetches WHERE error NOT NULL") == [(list(dead),)]
