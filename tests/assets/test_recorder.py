"""The command's rounds go on beside the Dagster runs that record them."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import psutil
import pytest

from crawl_assets.in_process.home import dagster_home
from crawl_assets.in_process.instance import instance_of
from crawl_cli.main import main
from roundcrawl.errors import CrawlError
from roundcrawl.fetch.progress import Progress
from roundcrawl.rounds.runner import Runner
from tests.support.in_process import latest
from tests.support.programs import wait_until
from tests.support.recording import crawl_and_record, run_round
from tests.support.small_webs import catalogue


def recording_processes():
    children = (child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE)
    return [child for child in children if "crawl_assets.in_process.recording" in child.cmdline()]


def test_no_request_waits_for_dagster_and_its_death_loses_no_work(crawl, news):
    site, progress = catalogue(news, 20), Progress()
    crawl.seed(site.url())

    with ThreadPoolExecutor(1) as thread:
        crawling = thread.submit(crawl_and_record, crawl, progress)
        wait_until(recording_processes, "the recording process")
        [recording] = recording_processes()
        recording.suspend()
        wait_until(lambda: crawl.store.head().round == 0, "the first commit")
        recording.kill()
        with pytest.raises(CrawlError, match="records rounds in Dagster ended with status -9"):
            crawling.result()
    assert len(crawl.documents()) == progress.pages == 21

    crawl.seed(site.url("/missing"))
    crawl_and_record(crawl, Progress())
    with instance_of(crawl.store) as instance:
        assert latest(instance, "committed_round")["round"] == 1
        assert len(instance.get_materialized_partitions(dg.AssetKey("fetch_batch"))) == 2 * crawl.store.head().shards
    assert len(crawl.web.log) == len({request.target for request in crawl.web.log})
    assert not recording_processes()


def test_a_teams_instance_that_captures_logs_records_the_run(crawl, news, tmp_path, monkeypatch):
    """By default Dagster mirrors a step's output through `tail`, which it ends with SIGTERM."""
    (home := tmp_path / "team").mkdir()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}\n")
    monkeypatch.setenv("DAGSTER_HOME", str(home))
    crawl_and_record(crawl.seed(catalogue(news, 1).url()), Progress())
    with instance_of(crawl.store) as instance:
        assert {run.status for run in instance.get_runs()} == {dg.DagsterRunStatus.SUCCESS}
    assert list(home.glob("storage/*/compute_logs/*.err"))


def test_a_damaged_instance_stops_the_crawl_with_its_work_saved(crawl, news):
    site, progress = catalogue(news, 400), Progress()
    site.latency = 0.2
    runs = dagster_home(crawl.seed(site.url()).store) / "history" / "runs.db"
    runs.parent.mkdir()
    runs.write_text("This is no database. " * 100)
    with pytest.raises(CrawlError, match="cannot use its instance"):
        crawl_and_record(crawl, progress)
    assert len(crawl.documents()) == progress.pages < 401


def test_a_round_that_fails_fails_its_run(crawl, news):
    crawl.configure(site=[{"host": news.host, "headers_from_env": {"A": "UNSET_TOKEN"}}])
    with instance_of(crawl.seed().store) as instance, Runner(crawl.store) as runner:
        with pytest.raises(CrawlError, match="UNSET_TOKEN"):
            run_round(instance, runner)
        assert [run.status for run in instance.get_runs()] == [dg.DagsterRunStatus.FAILURE]


def test_a_command_that_fails_before_its_first_round_leaves_no_process_and_no_store(tmp_path, capsys):
    assert main(["crawl", "mailto:a@a.test", "--store", str(tmp_path / "store")]) == 2
    assert "mailto" in capsys.readouterr().err
    assert not recording_processes()
    assert not (tmp_path / "store").exists()


@pytest.mark.parametrize(
    ("module", "spared"),
    [("crawl_cli.commands.crawl", "pydantic"), ("crawl_assets.in_process.rounds", "roundcrawl.rounds.runner")],
)
def test_a_small_crawl_waits_for_no_import_that_it_can_do_without(module, spared):
    subprocess.run([sys.executable, "-c", f"import sys, {module}; assert {spared!r} not in sys.modules"], check=True)
