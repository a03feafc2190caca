"""When the hint sensors and the schedules ask for a round, and what they say when they do not."""

import time
from datetime import UTC, datetime

import pytest

from roundcrawl.fetch.progress import Progress
from roundcrawl.model.controls import Action, Control
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import inbox
from tests.simweb.model import Reply
from tests.support.in_process import launch, scheduled, tick
from tests.support.pinging import FORGED_KEY, KEY, list_in_sitemap, targets
from tests.support.programs import wait_until


def post_ping(crawl, site, *paths, key=KEY):
    fields = {"host": site.host, "urls": list(map(site.url, paths)), "key": key, "key_url": site.url(f"/{key}.txt")}
    inbox.post(crawl.store, Control(action=Action.PING, created_at=time.time(), who="indexnow", **fields))


def launch_when_asked(crawl, instance, sensor):
    (request,) = wait_until(lambda: tick(crawl, instance, sensor).run_requests, f"{sensor} to ask", interval=0.3)
    assert launch(crawl, instance, request.job_name, tags=request.tags).success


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
    post_ping(crawl, news, "/forged", key=FORGED_KEY)
    assert len(tick(crawl, instance, "ping_sensor").run_requests) == 1
    assert "already" in tick(crawl, instance, "ping_sensor").skip_message

    crawl.run(Progress(pages_left=1))
    launch_when_asked(crawl, instance, "ping_sensor")
    assert news.url("/pinged") in crawl.documents()
    assert f"/{FORGED_KEY}.txt" in targets(crawl.web, news) and "/forged" not in targets(crawl.web, news)
    assert "No ping is waiting" in tick(crawl, instance, "ping_sensor").skip_message


def test_a_ping_whose_key_file_is_unavailable_waits_without_rounds(crawl, news, instance):
    crawl.seed().run()
    news.pages[f"/{KEY}.txt"] = Reply(status=503)
    post_ping(crawl, news, "/pinged")
    crawl.run()
    assert "have to wait" in tick(crawl, instance, "ping_sensor").skip_message


def test_the_sitemap_sensor_waits_for_a_sitemap_and_fetches_new_and_newer_entries_only(crawl, news, instance):
    listed = {"/same": "2020-01-01", "/edited": "2020-01-01"}
    list_in_sitemap(news, listed)
    crawl.seed().run()
    assert "No sitemap is due until" in tick(crawl, instance, "sitemap_sensor").skip_message
    crawl.configure(sitemap_seconds=0.1)
    crawl.operator.recrawl([news.url("/sitemap.xml")])
    with Runner(crawl.store) as runner:
        runner.run_round()
    crawl.web.log.clear()
    list_in_sitemap(news, listed | {"/edited": datetime.now(UTC).isoformat(), "/new": "2020-01-01"})
    for _ in ("the sitemap", "what it hints at"):
        launch_when_asked(crawl, instance, "sitemap_sensor")
    assert set(targets(crawl.web, news)) == {"/sitemap.xml", "/edited", "/new"}


def test_the_schedules_run_only_when_there_is_work(crawl, instance_on_disk):
    instance = instance_on_disk  # a schedule opens it anew
    assert "no store" in scheduled(crawl, instance, "recrawl_schedule").skip_message
    crawl.seed()
    assert "No round" in scheduled(crawl, instance, "upkeep_schedule").skip_message
    assert len(scheduled(crawl, instance, "recrawl_schedule").run_requests) == 1
    crawl.run()
    assert "Nothing is due until" in scheduled(crawl, instance, "recrawl_schedule").skip_message
    assert len(scheduled(crawl, instance, "upkeep_schedule").run_requests) == 1
