import json

from roundcrawl.query.status import status
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import leases
from roundcrawl.store.manifests import Stage
from tests.simweb.model import Reply


def test_the_figures_agree_with_the_server(town, command):
    found = json.loads(command(town.crawl, "status", "--json").out)
    assert (found["documents"], found["copies"], found["due"]) == (len(town.crawl.documents()), 1, 0)
    assert found["requests"] == town.requests
    assert found["errors"] == {"HTTP 404": 2, "HTTP 410": 1}
    assert found["reasons"] == {"redirect": 2, "scope": 2, "gone": 1, "not_found": 1, "robots": 1}
    assert (found["is_running"], found["open_round"], found["inbox"]) == (False, None, [])
    assert found["coverage"]["listed"] == found["coverage"]["listed_fetched"] == 2
    assert "2 of the 2 that sitemaps list" in command(town.crawl, "status").out


def test_a_host_has_its_own_figures(town, command):
    found = status(town.crawl.store, "NEWS.example")
    assert (found.errors, found.hosts, found.coverage["known"]) == ({"HTTP 410": 1}, {"healthy": 1}, 4)
    assert "no URL of it is known" in command(town.crawl, "status", "far.example").out
    assert "not a host name" in command(town.crawl, "status", "' OR true --", status=2).err


def test_controls_show_while_they_are_in_the_inbox(town, own, command):
    own.operator.pause()
    own.operator.block(town.news.host, until="1h")
    own.operator.throttle(town.shop.host, 5)
    found = status(own.store, town.shop.host)
    assert found.is_paused
    assert (
        [order.action for order in found.controls] == [order.action for order in found.inbox] == ["pause", "throttle"]
    )
    shown = command(own, "status").out
    assert "throttle shop.example to 5 s by tester (a test) [in the inbox]" in shown
    assert "pause: 1, block: 1, throttle: 1" in shown


def test_a_block_of_a_whole_domain_shows_on_its_hosts(town, own):
    own.operator.block(f"*.{town.shop.host}")
    shop, news = status(own.store, town.shop.host), status(own.store, town.news.host)
    assert [order.host for order in shop.controls] == [order.host for order in shop.inbox] == [f"*.{town.shop.host}"]
    assert shop.next_due_at is None
    assert (news.controls, news.inbox) == ([], [])
    assert news.next_due_at is not None


def test_an_open_round_shows_its_progress_and_then_its_slowed_host(town, own, command, monkeypatch):
    monkeypatch.setitem(town.shop.pages, "/teapot", Reply(status=429, headers={"Retry-After": "500"}))
    own.operator.recrawl([town.shop.url("/teapot"), town.news.url("/de")])
    logged = len(own.web.log)
    with Runner(own.store) as runner, own.store.blobs.try_lease(leases.CRAWL):
        round_ = open_round(own.store)
        for stage in (Stage.FRONTIER, Stage.FETCH):
            runner.run(stage, round_.number, round_.shards)
        found = status(own.store)
        progress = found.open_round
        assert found.is_running
        assert (progress.chosen_urls, progress.requests, progress.errors) == (2, len(own.web.log) - logged, 1)
        assert "at extracted_links (0 of 4 shards done)" in command(own, "status").out
        runner.run_round()
    assert "shop.example is slowed" in command(own, "status").out
