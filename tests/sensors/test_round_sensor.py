"""round_sensor and request_round, on a real instance. The tests launch what is requested, as the daemon would."""

import os
import signal
import sys
import time
from pathlib import Path

import dagster as dg
import pytest

from crawl_assets.definitions import defs
from crawl_cli.main import main
from crawl_resources import CrawlResource, from_environment
from crawl_resources.environment import resource_for
from crawl_resources.names import Names
from crawl_resources.partitions import SHARDS_TAG
from crawl_sensors import launching
from crawl_sensors.launching import request_round
from roundcrawl.errors import StoreError
from roundcrawl.operate.controls import Operator
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.next_step import Match, next_step
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import inbox, leases
from roundcrawl.store.manifests import Stage
from roundcrawl.store.store import Store
from tests.simweb.model import Web
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.fault_proxy import Fault, proxying
from tests.support.programs import running, wait_until
from tests.support.small_webs import assert_whole, catalogue, two_sites


class Daemon:
    def __init__(self, crawl, instance, resource=None):
        self.instance = instance
        resource = resource or CrawlResource(location=crawl.location, config_file=str(crawl.config))
        self.resources = {"roundcrawl": resource}

    def tick(self, cursor=None):
        with dg.build_sensor_context(self.instance, cursor, definitions=defs, resources=self.resources) as context:
            return defs.resolve_sensor_def("round_sensor").evaluate_tick(context)

    def launch(self, request):
        job = defs.resolve_job_def(request.job_name)
        assert job.execute_in_process(instance=self.instance, tags=request.tags, resources=self.resources).success

    def queue(self, request):
        job = defs.resolve_job_def(request.job_name)
        return self.instance.create_run_for_job(job, tags=request.tags)


@pytest.fixture
def crawl(tmp_path):
    with serving(two_sites()) as web:
        yield Crawl(web, tmp_path)


def work(tick):
    return [(request.job_name, request.tags.get(SHARDS_TAG)) for request in tick.run_requests]


def test_it_adds_the_seeds_of_the_crawls_definition_once(crawl, instance):
    first, second = crawl.web.seeds()
    cursor = None
    for seeds in ([first], [first], [first, second]):
        resource = CrawlResource(location=crawl.location, config_file=str(crawl.config), seeds=seeds)
        cursor = Daemon(crawl, instance, resource).tick(cursor).cursor
    assert [inbox.read(crawl.store, key).urls for key in inbox.keys(crawl.store)] == [[first], [second]]


def test_a_round_is_launched_once_whoever_asks(crawl, instance):
    daemon, other_sensor = Daemon(crawl, instance), dg.build_sensor_context(instance=instance)
    assert "no store" in daemon.tick().skip_message
    crawl.seed()
    with crawl.store.blobs.try_lease(leases.CRAWL):
        assert "A crawl is running" in daemon.tick().skip_message

    [request] = daemon.tick().run_requests
    assert "requested already" in daemon.tick().skip_message
    assert "requested already" in request_round(other_sensor, Names(), crawl.store, "a ping").skip_message
    daemon.launch(request)
    assert len(crawl.documents()) == 6
    assert "Nothing is due until" in daemon.tick().skip_message

    daemon.queue(request_round(other_sensor, Names(), crawl.store, "a ping"))
    crawl.operator.recrawl(everything=True)
    assert "under way" in daemon.tick().skip_message


def test_a_run_that_keeps_failing_is_retried_ever_more_slowly(crawl, instance, monkeypatch):
    daemon, real_time = Daemon(crawl.seed(), instance), time.time
    [request] = daemon.tick().run_requests
    keys = {request.run_key}
    for backoff in (5, 10, 20):
        run = daemon.queue(request)
        instance.report_run_failed(run)
        failed_at = instance.get_run_record_by_id(run.run_id).end_time
        monkeypatch.setattr(time, "time", lambda at=failed_at + backoff - 1: at)
        assert "did not finish it" in daemon.tick().skip_message
        monkeypatch.setattr(time, "time", lambda at=failed_at + backoff + 1: at)
        [request] = daemon.tick().run_requests
        monkeypatch.setattr(time, "time", real_time)
        keys.add(request.run_key)
    assert len(keys) == 4

    monkeypatch.setattr(time, "time", lambda: real_time() + 200)
    assert work(daemon.tick()) == [("start_round", None)], "a request that never became a run is made again"


def test_ranges_of_shards_are_launched_and_retried_on_their_own(crawl, instance, monkeypatch):
    crawl.configure(shards=3, shards_per_run=2)
    daemon = Daemon(crawl.seed(), instance)
    daemon.launch(*daemon.tick().run_requests)
    assert crawl.web.log == []

    tick = daemon.tick()
    assert work(tick) == [("fetch_round", "0-1"), ("fetch_round", "2-2")]
    doomed = daemon.queue(tick.run_requests[0])
    daemon.launch(tick.run_requests[1])
    assert work(daemon.tick()) == []
    assert (
        "under way" in request_round(dg.build_sensor_context(instance=instance), Names(), crawl.store, "x").skip_message
    )

    monkeypatch.setattr(launching, "_FIRST_BACKOFF_SECONDS", 0)
    instance.report_run_failed(doomed)
    [retry] = daemon.tick().run_requests
    assert (retry.job_name, retry.tags[SHARDS_TAG]) == ("fetch_round", "0-1")
    daemon.launch(retry)

    tick = daemon.tick()
    assert work(tick) == [("merge_round", "0-1"), ("merge_round", "2-2")]
    for request in tick.run_requests:
        daemon.launch(request)
    assert len(crawl.documents()) == 6
    assert_whole(crawl, crawl.documents())
    assert list(Path(crawl.location).glob("leases/run-*")) == []


def test_a_large_round_is_matched_by_runs_of_its_own(crawl, instance, monkeypatch):
    monkeypatch.setattr("roundcrawl.rounds.next_step._MOST_POSTS_AT_ONCE", 1)
    crawl.configure(shards=3, shards_per_run=2)
    with Runner(crawl.seed().store) as runner:
        number = open_round(crawl.store).number
        for stage in (Stage.FRONTIER, Stage.FETCH, Stage.LINKS):
            runner.run(stage, number, [0, 1, 2])
    daemon = Daemon(crawl, instance)
    tick = daemon.tick()
    assert work(tick) == [("match_round", "0-1"), ("match_round", "2-2")]
    daemon.launch(tick.run_requests[1])
    assert next_step(crawl.store, 0) == Match(number, [0, 1])
    daemon.launch(tick.run_requests[0])
    assert work(daemon.tick()) == [("merge_round", "0-1"), ("merge_round", "2-2")]


def test_a_killed_start_round_is_marked_as_failed_and_its_round_is_finished(tmp_path, instance_on_disk):
    instance, web = instance_on_disk, Web(delay=0.1)
    site = catalogue(web.site("outlives a run"), 10)
    site.latency = 2
    with serving(web):
        crawl = Crawl(web, tmp_path).seed()
        daemon = Daemon(crawl, instance)
        command = [sys.executable, "-m", "dagster", "job", "execute", "-m", "crawl_assets.definitions", "-j"]
        named = {"ROUNDCRAWL_STORE": crawl.location, "ROUNDCRAWL_CONFIG": str(crawl.config)}
        environment = os.environ | named | {"DAGSTER_HOME": instance.root_directory}
        with running([*command, "start_round"], tmp_path / "run.log", stop=signal.SIGKILL, env=environment):
            wait_until(lambda: web.log, timeout=180)
            assert "under way" in daemon.tick().skip_message
            assert {run.status for run in instance.get_runs()} == {dg.DagsterRunStatus.STARTED}
        site.latency = 0

        [request] = daemon.tick().run_requests
        assert {run.job_name for run in instance.get_runs() if run.is_failure} == {"start_round"}
        daemon.launch(request)
    assert len(crawl.documents()) == 11


def test_the_commands_and_the_definitions_work_on_s3(seaweed, s3_location, tmp_path, instance, monkeypatch):
    monkeypatch.setenv("ROUNDCRAWL_STORE", s3_location)
    monkeypatch.setenv("ROUNDCRAWL_CONFIG", str(tmp_path / "crawl.toml"))
    with serving(two_sites()) as web:
        crawl = Crawl(web, tmp_path, s3_location)
        first, second = web.seeds()
        crawl.cli("crawl", first)
        assert main(crawl.command("seed", second)[1:]) == 0
        daemon = Daemon(crawl, instance, from_environment())
        daemon.launch(*daemon.tick().run_requests)
    for words in (["reshard", 3], ["compact"], ["verify"], ["backup", tmp_path / "store"]):
        assert main(crawl.command(*words)[1:]) == 0
    assert crawl.cli("sql", "SELECT count(*) AS n FROM documents", "--format", "csv").stdout.split() == ["n", "6"]
    assert_whole(Crawl(web, tmp_path), crawl.documents())


def test_dagster_aws_client_gives_up_on_a_stalled_request_and_sends_it_again(seaweed, s3_location):
    from dagster_aws.s3 import S3Resource

    from crawl_resources.s3 import S3CrawlResource

    with proxying(seaweed.endpoint) as proxy:
        s3 = S3Resource(endpoint_url=proxy.endpoint, use_unsigned_session=True, max_attempts=1)
        impatient = {"read_timeout_seconds": 2, "overrides": ["outage_seconds=0"]}
        store = S3CrawlResource(location=s3_location, s3=s3, **impatient).store()
        proxy.spoil("PUT", Fault.STALL, times=3)
        with pytest.raises(StoreError, match="did not answer in time"):
            store.blobs.write("note", b"first")
        store.blobs.write("note", b"second")
        assert store.blobs.read("note") == b"second"


def test_idle_ticks_share_one_boto3_session_and_send_one_request_each(seaweed, s3_location, instance, monkeypatch):
    import boto3

    (store := Store.at(s3_location)).create()
    sessions, session = [], boto3.session.Session
    monkeypatch.setattr(boto3.session, "Session", lambda **options: sessions.append(options) or session(**options))
    with proxying(seaweed.endpoint) as proxy:
        monkeypatch.setenv("AWS_ENDPOINT_URL", proxy.endpoint)
        daemon = Daemon(None, instance, resource_for(s3_location))
        cursor = daemon.tick().cursor
        proxy.requests.clear()
        assert ("Nothing is due" in daemon.tick(cursor).skip_message, len(proxy.requests)) == (True, 1)
        Operator(store).pause()
        assert work(daemon.tick(cursor)) == [("start_round", None)]
    assert len(sessions) == 1
