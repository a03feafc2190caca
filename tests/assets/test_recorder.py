"""The command's rounds go on beside the Dagster runs that record them."""

import dagster as dg
import pytest

from crawl_assets.in_process.instance import instance_of
from crawl_assets.in_process.recorder import RunRecorder
from roundcrawl.errors import CrawlError
from roundcrawl.rounds.runner import Runner
from tests.support.in_process import latest
from tests.support.recording import run_round
from tests.support.small_webs import catalogue


def test_dagster_loads_after_the_first_request_and_its_failure_loses_no_work(crawl, news):
    site = catalogue(news, 20)
    site.latency = 0.05
    crawl.seed(site.url())

    def broken_instance():
        assert crawl.web.log
        raise CrawlError("the instance is damaged")

    with Runner(crawl.store) as runner, pytest.raises(CrawlError, match="damaged"):
        runner.run_round(RunRecorder(crawl.store, runner.progress, broken_instance))
    saved = len(crawl.documents())
    assert saved == runner.progress.pages < 21

    with instance_of(crawl.store) as instance, Runner(crawl.store) as runner:
        run_round(instance, runner)
        assert latest(instance, "committed_round")["pages"] == 21 - saved
    assert len(crawl.web.log) == len({request.target for request in crawl.web.log})


def test_a_round_that_fails_fails_its_run(crawl, news):
    crawl.configure(site=[{"host": news.host, "headers_from_env": {"A": "UNSET_TOKEN"}}])
    with instance_of(crawl.seed().store) as instance, Runner(crawl.store) as runner:
        with pytest.raises(CrawlError, match="UNSET_TOKEN"):
            run_round(instance, runner)
        assert [run.status for run in instance.get_runs()] == [dg.DagsterRunStatus.FAILURE]
