"""Each alert reaches a real webhook once, also if that is down at first."""

import json
import threading
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from crawl_sensors.webhook import post
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.rounds.stall import find_stall
from roundcrawl.store.manifests import Stage
from tests.corpus.holds.outages import OUTAGES, break_site, held
from tests.simweb.pages import publish
from tests.support.in_process import launch, tick
from tests.support.programs import free_port

LACKS_A_SECRET = [{"host": "shop.example", "headers_from_env": {"X-Token": "SHOP_TOKEN"}}]


class Hook(BaseHTTPRequestHandler):
    def do_POST(self):
        alert = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.authorization = self.headers["Authorization"]
        if self.server.status == 200:
            self.server.alerts.append(alert)
        self.send_response(self.server.status)
        self.send_header("Location", "/elsewhere")
        self.end_headers()

    def do_GET(self):
        self.send_response(200)
        self.end_headers()


@pytest.fixture
def hook():
    with HTTPServer(("127.0.0.1", 0), Hook) as server:
        server.status, server.alerts, server.url = 200, [], f"http://127.0.0.1:{server.server_port}/secret"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def instance(instance_on_disk):
    return instance_on_disk


@pytest.fixture
def sense(crawl, instance):
    cursor = None

    def sense():
        nonlocal cursor
        result = tick(crawl, instance, "alert_sensor", cursor)
        cursor = result.cursor
        return result.skip_message

    return sense


def test_a_failed_round_and_a_failed_check_are_each_told_once(crawl, news, instance, hook, sense, monkeypatch):
    publish(news, "/", [f"/{letter}x" for letter in "abcdefghijklmnop"])
    crawl.configure(site=LACKS_A_SECRET, alert_webhook=f"http://127.0.0.1:{free_port()}/secret")
    crawl.seed()
    for _ in range(2):
        assert not launch(crawl, instance, "start_round").success
    assert not launch(crawl, instance, "recrawl").success  # no round
    monkeypatch.setenv("SHOP_TOKEN", "token")
    assert launch(crawl, instance, "start_round").success

    assert "refused" in sense()
    crawl.configure(alert_webhook=hook.url)
    for hook.status in (503, 302):
        assert str(hook.status) in (reason := sense())
        assert "secret" not in reason
    hook.status = 200
    assert [sense(), sense()] == ["Alerts sent: 2.", "There is nothing to report."]
    assert [alert["kind"] for alert in hook.alerts] == ["round_failed", "check_failed"]
    assert "SHOP_TOKEN" in hook.alerts[0]["text"]
    assert "error_rate failed on round 0" in hook.alerts[1]["text"]


def test_a_held_host_is_told_once_and_the_job_accept_ends_the_hold(crawl, news, instance, hook, sense):
    crawl.configure(alert_webhook=hook.url)
    crawl.seed().run()
    break_site(news, OUTAGES["huolto"])
    for _ in range(2):
        crawl.operator.recrawl(everything=True)
        assert launch(crawl, instance, "start_round").success
    assert sense() == "Alerts sent: 1."
    assert f"no_change_held failed on round 1: {news.host} has been held since" in hook.alerts[0]["text"]
    assert launch(crawl, instance, "accept", {"host": news.host}).success
    crawl.run(rounds=1)
    assert held(crawl) == {}


def test_a_password_in_the_webhooks_url_is_sent_as_basic_authentication(hook):
    post(hook.url.replace("//", "//ops:p%40ss@"), {"kind": "stalled"})
    assert (hook.alerts, hook.authorization) == ([{"kind": "stalled"}], f"Basic {b64encode(b'ops:p@ss').decode()}")


def test_a_webhook_that_is_set_later_does_not_hear_of_the_past(crawl, instance, hook, sense):
    assert not launch(crawl, instance, "start_round").success
    assert "alert_webhook is not set" in sense()
    crawl.store.create()
    crawl.configure(alert_webhook=hook.url)
    assert (sense(), hook.alerts) == ("There is nothing to report.", [])


def test_a_stall_is_told_once_even_if_it_ends_while_the_webhook_is_down(crawl, hook, sense):
    crawl.configure(alert_webhook=hook.url, stall_seconds=1e-6)
    crawl.seed()
    hook.status = 503
    sense()
    crawl.run()
    hook.status = 200
    assert [sense(), sense()] == ["Alerts sent: 1.", "There is nothing to report."]
    crawl.operator.recrawl(everything=True)
    assert [sense(), sense()] == ["Alerts sent: 1.", "There is nothing to report."]
    assert [alert["kind"] for alert in hook.alerts] == ["stalled"] * 2


def test_only_time_in_which_work_could_be_done_counts_as_a_stall(crawl):
    crawl.seed().run()
    store, allowed = crawl.store, crawl.store.settings.stall_seconds
    due_at = store.head().due_at
    assert find_stall(store, due_at + allowed - 1) is None
    assert find_stall(store, due_at + allowed + 1).since == due_at

    store.commit(lambda _: {"due_at": 1.0, "last_fetch_at": 1.0})
    assert find_stall(store, time.time())
    crawl.operator.pause()
    assert find_stall(store, time.time() + 2 * allowed) is None
    crawl.operator.resume()
    assert find_stall(store, time.time()) is None
    assert find_stall(store, time.time() + allowed)


def test_the_fetches_of_a_round_that_is_still_open_count(crawl):
    store = crawl.seed().store
    soon = time.time() + store.settings.stall_seconds
    round_ = open_round(store)
    assert find_stall(store, soon)
    with Runner(store) as runner:
        for stage in (Stage.FRONTIER, Stage.FETCH):
            runner.run(stage, round_.number, round_.shards)
    assert find_stall(store, soon) is None
