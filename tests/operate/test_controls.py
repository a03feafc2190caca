"""Rules and controls take a host and its `www.` twin for one site, and controls count in the order of their posting."""

import math
import time
from types import SimpleNamespace

import pytest

from roundcrawl.model.controls import Action, Control, Controls
from roundcrawl.operate.answers import ControlPanel
from roundcrawl.operate.controls import Operator
from roundcrawl.policy.admission import Admission
from roundcrawl.query.connection import querying
from roundcrawl.query.controls import posted_controls
from roundcrawl.query.status import status
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.store import Store
from roundcrawl.web.urls import host_of
from tests.simweb.model import Web
from tests.simweb.pages import home
from tests.simweb.server import serving
from tests.support.crawling import Crawl

BOTH_WAYS = pytest.mark.parametrize(
    ("named", "twin"), [("shop.example", "www.shop.example"), ("www.shop.example", "shop.example")]
)


@BOTH_WAYS
def test_a_table_gives_the_twin_its_rules_and_none_of_its_secrets(named, twin):
    table = {
        "host": named,
        "include": [f"^https://{named}/docs/"],
        "exclude": [f"^https://{named}/docs/de/"],
        "delay_seconds": 9,
        "headers_from_env": {"X-Key": "KEY"},
        "login": {"url": f"https://{named}/login", "fields_from_env": {"password": "PASSWORD"}},
    }
    settings = Settings(scope="domain", site=[table])
    admission = Admission(settings, [f"https://{named}/"])
    urls = [f"https://{twin}/docs/a", f"https://{twin}/docs/de/a", f"https://{twin}/a", "https://m.shop.example/a"]
    refusals = [admission.refusal(url, host_of(url), "page", 1, 0) for url in urls]
    assert refusals == [None, "exclude_pattern", "include_pattern", None]
    assert settings.delays(twin) == (9, 9)
    assert (settings.for_host(twin).headers_from_env, settings.for_host(twin).login) == ({}, None)
    assert settings.for_host(named).headers_from_env == {"X-Key": "KEY"}


@BOTH_WAYS
def test_a_name_with_a_table_of_its_own_has_the_last_word(named, twin):
    settings = Settings(site=[{"host": named, "max_depth": 1, "max_pages": 5}, {"host": twin, "max_depth": 2}])
    assert [(site.max_depth, site.max_pages) for site in map(settings.for_host, (named, twin))] == [(1, 5), (2, 5)]


def test_a_pattern_for_every_host_can_still_tell_the_twins_apart():
    admission = Admission(Settings(scope="web", site=[{"host": "*", "exclude": [r"//www\."]}]), ())
    hosts = ("a.example", "www.a.example")
    assert [admission.refusal(f"https://{host}/", host, "page", 1, 0) for host in hosts] == [None, "exclude_pattern"]


@BOTH_WAYS
def test_a_control_is_lifted_under_either_name(tmp_path, named, twin):
    (store := Store.at(str(tmp_path))).create()
    operator = Operator(store, reason="a test")
    operator.block(named)
    operator.throttle(named, 7)
    controls = controls_in_force(store)
    assert (controls.blocked_until(twin), controls.throttle_seconds(twin, time.time())) == (math.inf, 7)
    assert controls.blocked_until("m.shop.example") == 0
    assert operator.unblock(twin)
    assert operator.throttle(twin, 0)
    assert controls_in_force(store).standing() == []


def test_stored_controls_for_both_names_both_stay_in_force():
    for_good = Control(action=Action.BLOCK, created_at=1, who="a", host="shop.example")
    ended = Control(action=Action.BLOCK, created_at=2, who="a", host="www.shop.example", until_at=3)
    assert Controls([for_good, ended]).blocked_until("shop.example") == math.inf


def test_a_crawl_obeys_what_is_said_of_the_other_name(tmp_path, command):
    web = Web(delay=0.001)
    home(site := web.site("shop", name="www.shop.example"), ["/a"], never=["/private"])
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=1, site=[{"host": "shop.example", "exclude": ["/private"]}]).seed()
        operator = crawl.operator
        operator.block("shop.example")
        assert crawl.run() == []
        assert crawl.reasons() == {site.url(): "blocked"}
        assert status(crawl.store).due == 0
        operator.unblock("shop.example")
        crawl.run()
        assert crawl.reasons()[site.url("/private")] == "exclude_pattern"

        operator.throttle("shop.example", 0.002)
        operator.recrawl(host="shop.example")
        assert {request.target for request in crawl.run()} >= {"/", "/a"}
        assert crawl.sql("SELECT state FROM hosts WHERE host = ?", site.host) == [("throttled",)]
        operator.recrawl([site.url("/a").replace("www.", "")])
        assert "/a" in {request.target for request in crawl.run() if request.host == site.host}

        assert len(crawl.documents()) == 2
        assert operator.unseed(["shop.example"]) == [site.url()]
        assert "nothing was deleted" in command(crawl, "purge", "m.shop.example", "--reason", "asked", status=1).err
        assert "deleted its text" in command(crawl, "purge", "shop.example", "--reason", "asked").err
        assert crawl.documents() == {}


def test_accept_finds_what_is_held_under_the_other_name(tmp_path, monkeypatch):
    (store := Store.at(str(tmp_path))).create()
    held = [SimpleNamespace(host=host, pages=4) for host in ("www.shop.example", "m.shop.example")]
    monkeypatch.setattr("roundcrawl.operate.answers.held_hosts", lambda *_: held)
    assert ControlPanel(Operator(store), str).accept("shop.example").took_effect
    assert [(each.action, each.host) for each in posted_controls(store)] == [(Action.ACCEPT, "www.shop.example")]


@pytest.mark.parametrize("is_committed", [False, True])
def test_the_last_control_wins_whatever_the_clocks_say(tmp_path, monkeypatch, is_committed):
    (store := Store.at(str(tmp_path), Settings(shards=1))).create()
    operator, ahead = Operator(store, reason="a test"), time.time() + 3600
    with monkeypatch.context() as clock:
        clock.setattr(time, "time", lambda: ahead)
        clock.setattr(time, "time_ns", lambda: int(ahead * 1e9))
        operator.unblock("a.example")
        operator.seed(["b.example"])
        key = operator.pause()
    with Runner(store) as runner:
        if is_committed:
            runner.settle(key)
        operator.block("a.example")
        operator.unseed(["b.example"])
        operator.resume()
        assert [each.host for each in controls_in_force(store).standing()] == ["a.example"]
        runner.settle(operator.recrawl(everything=True))
    assert [each.host for each in store.head().controls] == ["a.example"]
    with querying(store) as connection:
        assert connection.execute("FROM internal.seeds WHERE withdrawn_with IS NULL").fetchall() == []
