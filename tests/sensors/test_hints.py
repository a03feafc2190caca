"""When the hint sensors and the schedules ask for a round, and what they say when they do not."""

import time

import pytest

from roundcrawl.fetch.progress import Progress
from roundcrawl.model.controls import Action, Control
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import inbox
from tests.simweb.model import Reply
from tests.support.in_process import scheduled, tick
from tests.support.pinging import KEY, list_in_sitemap
from tests.support.programs import wait_until


def post_ping(crawl, site, *paths):
    fields = {"host": site.host, "urls": list(map(site.url, paths)), "key": KEY, "key_url": site.url(f"/{KEY}.txt")}
    inbox.post(crawl.store, Control(action=Action.PING, created_at=time.time(), who="indexnow", **fields))


@pytest.mark.parametrize("sensor", ["sitemap_sensor", "ping_sensor"])
def test_a_sensor_says_why_it_skips(crawl, instance, sensor):
    assert "no store" in tick(crawl, instance, sensor).skip_message
    crawl.store.create()
    assert tick(crawl, instance, sensor).skip_message.startswith("No ")
    crawl.operator.pause()
    assert "paused" in tick(crawl, instance, sensor).skip_message
    crawl.store.commit(lambda _: {"is_demo": True})
    assert "demo" in tick(crawl, instance, sensor).skip_message


def test_pings_share_one_round_and_get_more_until_their_urls_are_fetched(crawl, news, instance):
    crawl.seed().run()
    post_ping(crawl, news, "/a")
    post_ping(crawl, news, "/b", "/pinged")
    assert len(tick(crawl, instance, "ping_sensor").run_requests) == 1
    assert "already" in tick(crawl, instance, "ping_sensor").skip_message

    crawl.run(Progress(pages_left=1))
    wait_until(lambda: tick(crawl, instance, "ping_sensor").run_requests, "a round for the rest")
    crawl.run()
    assert "No ping is waiting" in tick(crawl, instance, "ping_sensor").skip_message


def test_a_ping_whose_key_file_is_unavailable_waits_without_rounds(crawl, news, instance):
    crawl.seed().run()
    news.pages[f"/{KEY}.txt"] = Reply(status=503)
    post_ping(crawl, news, "/pinged")
    crawl.run()
    assert "have to wait" in tick(crawl, instance, "ping_sensor").skip_message


def test_the_sitemap_sensor_waits_until_a_sitemap_is_due(crawl, news, instance):
    list_in_sitemap(news, {"/listed": "2020-01-01"})
    crawl.seed().run()
    assert "No sitemap is due until" in tick(crawl, instance, "sitemap_sensor").skip_message
    crawl.configure(sitemap_seconds=0.1)
    crawl.operator.recrawl([news.url("/sitemap.xml")])
    with Runner(crawl.store) as runner:
        runner.run_round()
    wait_until(lambda: tick(crawl, instance, "sitemap_sensor").run_requests, "a round for the sitemap")


def test_the_schedules_run_only_when_there_is_work(crawl, instance_on_disk):
    instance = instance_on_disk  # a schedule opens it anew
    assert "no store" in scheduled(crawl, instance, "recrawl_schedule").skip_message
    crawl.seed()
    assert "No round" in scheduled(crawl, instance, "upkeep_schedule").skip_message
    assert len(scheduled(crawl, instance, "recrawl_schedule").run_requests) == 1
    crawl.run()
    assert "Nothing is due until" in scheduled(crawl, instance, "recrawl_schedule").skip_message
    assert len(scheduled(crawl, instance, "upkeep_schedule").run_requests) == 1
