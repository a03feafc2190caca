"""The command's first batch begins before there is a Dagster run."""

from crawl_assets.events.reporter import Reporter
from crawl_assets.in_process.head_start import HeadStartRunner
from crawl_assets.running.rounds import run_round
from crawl_resources.names import Names
from tests.support.in_process import latest
from tests.support.programs import wait_until
from tests.support.small_webs import catalogue


def test_a_batch_with_no_run_saves_its_work_and_one_with_a_run_is_reported(crawl, news, instance):
    site = catalogue(news, 20)
    site.latency = 0.05
    crawl.seed(site.url())
    with HeadStartRunner(crawl.store) as runner:
        runner.start_fetching()
        wait_until(lambda: len(crawl.web.seen(site)) > 3, "some requests")
    assert runner.progress.stop.is_set()
    assert 0 < runner.progress.pages < 21
    assert crawl.store.head().round == -1

    crawl.run(rounds=1)
    saved = len(crawl.documents())
    assert saved == runner.progress.pages

    with HeadStartRunner(crawl.store) as runner:
        runner.start_fetching()
        run_round(Reporter(instance, Names(), crawl.store, instance.report_runless_asset_event), runner)
    assert latest(instance, "committed_round")["pages"] == 21 - saved
    assert len(crawl.web.log) == len({request.target for request in crawl.web.log})
