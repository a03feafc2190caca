"""The operator's jobs, retries and backfills."""

import time

import dagster as dg
import pytest

from crawl_resources.names import Names
from crawl_resources.partitions import partition_key, register, run_tags
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.review import Check
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_in_force
from tests.simweb.model import Reply
from tests.simweb.pages import article
from tests.support.in_process import failure_of, launch, review_alone
from tests.support.sharding import shard_of

HEADLINES = [{"host": "news.example", "fields": {"headline": "h2"}}]


def headlines(crawl):
    return dict(crawl.sql("SELECT url, fields['headline'] FROM documents WHERE fields['headline'] IS NOT NULL"))


def test_each_control_is_recorded_with_who_and_why(crawl, news, instance):
    forms = {
        "seed": {"urls": [news.url()]},
        "recrawl": {"all": True},
        "block": {"host": "shop.example", "until": "2h"},
        "throttle": {"host": "slow.example", "delay_seconds": 7},
        "unblock": {"host": "other.example"},
        "pause": {},
        "resume": {},
    }
    for job, form in forms.items():
        assert launch(crawl, instance, job, form | {"who": "Ada", "reason": f"to {job}"}).success
    crawl.run()
    assert len(crawl.documents()) == 3
    recorded = crawl.sql("SELECT action, who, reason FROM controls ORDER BY created_at")
    assert recorded == [(job, "Ada", f"to {job}") for job in forms]
    controls, now = controls_in_force(crawl.store), time.time()
    assert now + 3600 < controls.blocked_until("shop.example") < now + 7200
    assert controls.throttle_seconds("slow.example", now) == 7


def test_unseed_and_prune_are_jobs(crawl, news, instance):
    crawl.configure(scope="host")
    crawl.seed(news.url()).run()
    assert launch(crawl, instance, "unseed", {"urls": [news.host]}).success
    assert launch(crawl, instance, "prune", {}).success
    assert len(crawl.documents()) == 3
    assert launch(crawl, instance, "prune", {"remove": True}).success
    assert crawl.documents() == {}


def test_an_action_that_cannot_work_says_what_to_do(crawl, instance):
    assert "not a URL" in failure_of(launch(crawl, instance, "seed", {"urls": ["no such thing"]}))
    assert not crawl.store.exists()
    for job in ("pause", "compact", "reprocess"):
        assert "launch the seed job" in failure_of(launch(crawl, instance, job))
    crawl.store.create()
    assert "URLs, or one host, or all" in failure_of(launch(crawl, instance, "recrawl"))
    assert "such as 90m" in failure_of(launch(crawl, instance, "pause", {"until": "soon"}))
    assert "launch the seed job" in failure_of(review_alone(crawl))
    with pytest.raises(dg.DagsterInvalidConfigError, match="reason"):
        launch(crawl, instance, "block", {"host": "shop.example"})
    assert inbox.keys(crawl.store) == []


def test_seeding_says_that_credentials_are_dropped(crawl, instance):
    run = launch(crawl, instance, "seed", {"urls": ["https://ada:hunter2@a.test"]})
    said = "\n".join(entry.user_message for entry in instance.all_logs(run.run_id))
    assert "The user name and password of https://a.test/ were dropped" in said
    assert "hunter2" not in said


def test_seeding_clears_the_demo_away(crawl, news, instance):
    crawl.store.create(is_demo=True)
    assert launch(crawl.seed(news.url()), instance, "start_round").success
    assert launch(crawl, instance, "seed", {"urls": [crawl.web.sites["shop.example"].url()]}).success
    assert not crawl.store.head().is_demo
    assert instance.get_materialized_partitions(dg.AssetKey("fetch_batch")) == set()
    crawl.run()
    assert crawl.sql("SELECT DISTINCT host FROM fetches") == [("shop.example",)]


def test_a_failed_shard_is_retried_alone_and_a_committed_batch_sends_nothing(crawl, news, instance, monkeypatch):
    shop = crawl.web.sites["shop.example"]
    good, bad = shard_of(news.host, 2), shard_of(shop.host, 2)
    assert good != bad
    crawl.configure(site=[{"host": shop.host, "headers_from_env": {"X-Token": "SHOP_TOKEN"}}])
    head = open_round(crawl.seed().store).head
    register(instance, Names(), crawl.store, head)

    def half(job, *shards):
        return launch(crawl, instance, job, tags=run_tags(head, 0, shards))

    assert half("fetch_round", good).success
    assert "SHOP_TOKEN" in failure_of(half("fetch_round", bad))
    assert "materialize that first" in failure_of(half("merge_round", 0, 1))
    monkeypatch.setenv("SHOP_TOKEN", "secret")
    crawl.web.log.clear()
    assert half("fetch_round", bad).success
    assert {request.host for request in crawl.web.log} == {shop.host}

    first = half("merge_round", 0)
    assert first.success and not first.asset_materializations_for_node("committed_round")
    assert half("merge_round", 1).asset_materializations_for_node("committed_round")
    assert len(crawl.documents()) == 5

    crawl.web.log.clear()
    again = launch(crawl, instance, "fetch_round", partition_key=partition_key(0, good))
    assert again.asset_materializations_for_node("fetch_batch")[0].metadata["pages"].value == 3
    assert crawl.web.log == []


def test_a_backfill_never_puts_an_old_version_over_a_newer_one(crawl, news, instance):
    news.pages["/a"] = Reply(article("first", lead="<h2>Old</h2>"))
    news.pages["/b"] = Reply(article("other", lead="<h2>Same</h2>"))
    crawl.seed().run()
    news.pages["/a"] = Reply(article("second", lead="<h2>New</h2>"))
    crawl.operator.recrawl([news.url("/a")])
    crawl.run()
    texts, sent = crawl.documents(), len(crawl.web.log)
    crawl.configure(site=HEADLINES)
    register(instance, Names(), crawl.store, crawl.store.head())

    assert launch(crawl, instance, "merge_round", partition_key=partition_key(0, shard_of(news.host, 2))).success
    assert headlines(crawl) == {news.url("/b"): "Same"}
    assert launch(crawl, instance, "reprocess").success
    assert headlines(crawl) == {news.url("/a"): "New", news.url("/b"): "Same"}
    assert (crawl.documents(), len(crawl.web.log)) == (texts, sent)
    checks = review_alone(crawl)
    assert [check.passed for check in checks.get_asset_check_evaluations()] == [True] * len(Check)


def test_compacting_merges_files_and_unregisters_old_rounds(crawl, instance):
    crawl.seed().run()
    crawl.store.commit(lambda _: {"round": 500})
    instance.add_dynamic_partitions("roundcrawl_rounds", ["000000"])
    files = len(crawl.store.head().files)
    assert launch(crawl, instance, "compact").success
    assert len(crawl.store.head().files) < files
    assert min(instance.get_dynamic_partitions("roundcrawl_rounds")) == "000301"
