"""The Dagster instance that the command runs rounds on, as stock Dagster sees it."""

import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import dagster as dg
import psutil
import pytest
import yaml

from crawl_assets.in_process.event_log import KeptOpenEventLog
from crawl_assets.in_process.home import dagster_home
from crawl_assets.in_process.instance import instance_of
from crawl_assets.running.history import forget_old_runs
from crawl_resources.partitions import STORE_TAG
from roundcrawl.errors import InputError
from roundcrawl.fetch.progress import Progress
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.store import Store
from tests.render.apps import loading, shell
from tests.simweb.model import Reply
from tests.support.in_process import latest, tick
from tests.support.monitored_launcher import MONITORING
from tests.support.programs import names_of_living, require, wait_until
from tests.support.recording import crawl_and_record, run_round
from tests.support.small_webs import catalogue


@dg.asset
def something() -> None: ...


@pytest.fixture
def store(tmp_path):
    store = Store.at(str(tmp_path / "store"))
    store.create()
    return store


def run_on(instance, **options):
    return dg.materialize([something], instance=instance, **options).run_id


def schema_of(instance, run_id):
    with closing(sqlite3.connect(instance.event_log_storage.path_for_shard(run_id))) as connection:
        queries = ("SELECT sql FROM sqlite_master", "SELECT * FROM alembic_version", "PRAGMA journal_mode")
        return [set(connection.execute(query)) for query in queries]


@pytest.mark.parametrize("name", ["my%20site", "why?"])
def test_a_path_that_reads_as_a_url_sends_no_database_astray(tmp_path, monkeypatch, name):
    store = Store.at(str(tmp_path / name / "store"))
    store.create()
    with instance_of(store) as instance:
        run = run_on(instance)
    with instance_of(store) as instance:
        assert instance.get_run_by_id(run).is_success
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / name))
    with pytest.raises(InputError, match="set DAGSTER_HOME to another folder"):
        dagster_home(store)
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_stock_dagster_reads_the_runs_and_follows_them_live(store):
    with instance_of(store) as ours, dg.DagsterInstance.from_config(str(dagster_home(store))) as stock:
        assert isinstance(ours.event_log_storage, KeptOpenEventLog)
        our_run, stock_run = run_on(ours), run_on(stock)
        assert schema_of(stock, our_run) == schema_of(stock, stock_run)
        kinds = [[event.dagster_event_type for event in stock.all_logs(run)] for run in (our_run, stock_run)]
        assert kinds[0] == kinds[1]
        assert ours.get_latest_materialization_event(something.key).run_id == stock_run

        heard = []
        stock.watch_event_logs(our_run, None, lambda event, _: heard.append(event.message))
        ours.report_engine_event("still at work", ours.get_run_by_id(our_run))
        wait_until(lambda: "still at work" in heard, "the event", timeout=30)


def test_storage_that_the_user_configured_is_used(store, tmp_path, monkeypatch):
    (tmp_path / "dagster.yaml").write_text(f"storage:\n  sqlite:\n    base_dir: {tmp_path / 'elsewhere'}\n")
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    with instance_of(store) as instance:
        assert (tmp_path / "elsewhere" / "history" / "runs" / f"{run_on(instance)}.db").exists()


def test_only_the_stores_oldest_runs_are_forgotten_with_their_files(store):
    with instance_of(store) as instance:
        foreign = run_on(instance)
        runs = [run_on(instance, tags={STORE_TAG: "this"}) for _ in range(4)]
        forget_old_runs(instance, "this", kept=2)
        kept = {foreign, *runs[2:]}
        assert set(instance.get_run_ids()) == kept
    files = Path(instance.event_log_storage.path_for_shard("index")).parent.iterdir()
    assert {file.name.partition(".")[0] for file in files} == {"index", *kept}


def test_a_round_of_the_command_is_terminated_from_dagster_and_raises_no_alert(crawl, news):
    site = catalogue(news, 400)
    site.latency = 0.3
    crawl.configure(alert_webhook=site.url("/hook"))
    crawl.seed(site.url())
    progress = Progress()
    with instance_of(crawl.store) as ours, ThreadPoolExecutor(1) as thread:
        running = thread.submit(crawl_and_record, crawl, progress)
        try:
            wait_until(lambda: len(crawl.web.seen(site)) > 2, "some requests")
            wait_until(lambda: ours.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])), "the run")
            with dg.DagsterInstance.from_config(str(dagster_home(crawl.store))) as stock:
                (run_id,) = stock.get_run_ids()
                assert stock.run_coordinator.cancel_run(run_id)
            running.result(60)
            assert progress.stop.is_set()
        finally:
            progress.stop.set()
        assert ours.get_run_by_id(run_id).status == dg.DagsterRunStatus.CANCELED
        assert len(crawl.web.log) - latest(ours, "committed_round")["requests"] in (0, 1)
        assert tick(crawl, ours, "alert_sensor").skip_message == "There is nothing to report."


def test_terminate_ends_a_render_and_its_browser(crawl, news):
    site, asked = catalogue(news, 1), threading.Event()
    site.pages["/"] = shell(code=loading("'/story'"))
    site.pages["/story"] = lambda _: asked.set() or Reply(status=429, headers={"Retry-After": "100"})
    crawl.configure(render="auto", chromium=require("chromium"), linger_seconds=300)
    crawl.seed(site.url())
    progress, started = Progress(), dg.RunsFilter(statuses=[dg.DagsterRunStatus.STARTED])
    with instance_of(crawl.store) as instance, ThreadPoolExecutor(1) as thread:
        running = thread.submit(crawl_and_record, crawl, progress)
        try:
            wait_until(asked.is_set, "the render's request")
            browser = [each for each in psutil.Process().children(recursive=True) if "chrom" in each.name()]
            [run] = wait_until(lambda: instance.get_runs(started), "the run")
            assert instance.run_coordinator.cancel_run(run.run_id)
            running.result(60)
        finally:
            progress.stop.set()
    assert browser
    wait_until(lambda: not names_of_living(browser), "the browser to end", timeout=20)
    assert crawl.sql("SELECT state FROM internal.renders") == [("waiting",)]


def test_where_monitoring_would_fail_its_runs_the_command_reports_rounds_without_any(crawl, tmp_path, monkeypatch):
    (tmp_path / "dagster.yaml").write_text(yaml.safe_dump(MONITORING | {"telemetry": {"enabled": False}}))
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    with instance_of(crawl.seed().store) as instance, Runner(crawl.store) as runner:
        run_round(instance, runner)
        assert (instance.get_run_ids(), latest(instance, "committed_round")["pages"]) == ([], 5)
        assert len(instance.get_materialized_partitions(dg.AssetKey("fetch_batch"))) == 2
