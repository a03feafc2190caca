"""Instances that are not simply ours: one that came with a store, an earlier release's, and a team's."""

import shutil
import sqlite3
from contextlib import closing

import dagster as dg
import pytest
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteJobOrigin, RemoteRepositoryOrigin

from crawl_assets import crawl_definitions
from crawl_assets.events.reporter import Reporter
from crawl_assets.in_process.home import dagster_home
from crawl_assets.in_process.instance import instance_of
from crawl_assets.in_process.team_instance import names_on, require_no_other_work
from crawl_resources.names import Names
from roundcrawl.errors import CrawlError, InputError
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.store import Store
from tests.support.in_process import latest
from tests.support.recording import run_round

Status = dg.DagsterRunStatus


@dg.asset(required_resource_keys={"roundcrawl"})
def documents():
    preview = dg.MetadataValue.table([dg.TableRecord({"text": "Zzyzx " * 2000})])
    return dg.MaterializeResult(metadata={"preview": preview, "dagster/row_count": 7})


@dg.resource(config_schema={"overrides": [str]})
def settings(_): ...


def run_on(instance):
    config = {"resources": {"roundcrawl": {"config": {"overrides": ["chromium=/their/program"]}}}}
    return dg.materialize([documents], config, instance, {"roundcrawl": settings}).run_id


def test_a_copied_instance_keeps_its_history_and_starts_nothing(tmp_path):
    theirs, marker, said = Store.at(str(tmp_path / "theirs")), tmp_path / "ran", []
    theirs.create()
    with instance_of(theirs) as instance:
        finished, queued = run_on(instance), run_on(instance)
    home = dagster_home(theirs)
    with closing(sqlite3.connect(home / "history" / "runs.db")) as database:
        requeue = f"UPDATE runs SET status = 'STARTING' WHERE run_id = '{queued}';"
        database.executescript(f"{requeue} CREATE TRIGGER again AFTER UPDATE ON runs BEGIN {requeue} END;")
    (home / "schedules" / "theirs").touch()
    with instance_of(theirs, said.append) as instance:
        assert (instance.get_run_by_id(queued).status, said) == (Status.STARTING, [])
    (home / "dagster.yaml").write_text(
        "python_logs: {dagster_handler_config: {handlers: {h: {class: logging.NullHandler}},"
        f" formatters: {{f: {{'()': subprocess.run, args: [touch, '{marker}']}}}}}}}}"
    )

    received = Store.at(str(shutil.copytree(tmp_path / "theirs", tmp_path / "received")))
    with instance_of(received, said.append) as instance:
        runs = {run.run_id: (run.status, run.run_config) for run in instance.get_runs()}
        run_on(instance)
    assert runs == {finished: (Status.SUCCESS, {}), queued: (Status.CANCELED, {})}
    assert not marker.exists()
    assert not (tmp_path / "received" / "dagster" / "schedules" / "theirs").exists()
    assert "have been canceled: 1" in said[0] and "dagster.yaml is ignored" in said[1]


def test_a_link_in_a_copied_instance_is_refused(tmp_path):
    store = Store.at(str(tmp_path / "store"))
    store.create()
    (tmp_path / "team" / "schedules").mkdir(parents=True)
    (tmp_path / "store" / "dagster").symlink_to(tmp_path / "team")
    with pytest.raises(CrawlError, match="is a link"):
        dagster_home(store)
    assert [path.name for path in (tmp_path / "team").iterdir()] == ["schedules"]


def test_purge_erases_an_earlier_releases_previews_from_the_files_of_an_open_instance(crawl, news):
    def holding_text():
        return [file.name for file in home.rglob("*") if file.is_file() and b"Zzyzx" in file.read_bytes()]

    crawl.seed().run()
    home = dagster_home(crawl.store)
    with dg.DagsterInstance.from_config(str(home)) as instance:
        instance.delete_run(run_on(instance))
        run_id = run_on(instance)
        assert len(holding_text()) >= 2
        crawl.cli("purge", news.host, "--reason", "takedown")
        assert holding_text() == []
        assert latest(instance, "documents") == {"preview": "erased by a purge", "dagster/row_count": 7}
        assert instance.all_logs(run_id)[-1].dagster_event_type == dg.DagsterEventType.RUN_SUCCESS


def test_a_teams_assets_are_left_alone_and_a_crawls_own_keep_their_keys(crawl, tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    (tmp_path / "dagster.yaml").write_text("telemetry: {enabled: false}")
    with instance_of(crawl.seed().store) as instance, Runner(crawl.store) as runner:
        assert names_on(instance).prefixed == {"documents"}  # the team may not have materialized theirs yet
        for key in ("documents", "extracted_links"):
            instance.report_runless_asset_event(dg.AssetMaterialization(key, metadata={"rows": 9}))
        run_round(instance, runner)
        Reporter(instance, names_on(instance), crawl.store, instance.report_runless_asset_event).catch_up()
        assert [latest(instance, key) for key in ("documents", "extracted_links")] == [{"rows": 9}] * 2
        assert latest(instance, "roundcrawl/documents")["dagster/row_count"] == 5
        assert names_on(instance).prefixed == {"documents", "extracted_links"}

        instance.wipe_assets([dg.AssetKey("documents")])
        Reporter(instance, Names(), crawl.store, instance.report_runless_asset_event).catch_up()
        assert names_on(instance).prefixed == {"extracted_links"}


def test_no_daemon_is_started_that_would_fail_a_teams_queued_runs(instance, tmp_path, monkeypatch):
    def queue(location):
        origin = RemoteJobOrigin(RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(location), "repository"), "job")
        instance.add_run(dg.DagsterRun("job", status=Status.QUEUED, remote_job_origin=origin))

    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path))
    queue("ours")
    require_no_other_work(instance, "ours")
    queue("theirs")
    with pytest.raises(CrawlError, match="at work for other code locations"):
        require_no_other_work(instance, "ours")


def test_two_crawls_cannot_have_one_store(tmp_path):
    first = crawl_definitions("docs", tmp_path / "store")
    crawl_definitions("docs", tmp_path / "store")
    with pytest.raises(InputError, match="docs and blog both have the store"):
        crawl_definitions("blog", f"{tmp_path}/other/../store/")
    del first
    assert crawl_definitions("blog", tmp_path / "store").assets


def test_a_crawls_secret_settings_are_used_and_not_in_its_config(tmp_path):
    secrets = {"proxy": "http://me:s3cret@proxy.example:3128/", "alert_webhook": "https://hooks.example/s3cret"}
    resource = crawl_definitions("docs", tmp_path, settings=secrets | {"shards": 3}).resources["docs_roundcrawl"]
    shown = resource.model_dump()
    assert "s3cret" not in str(shown) and "shards=3" in shown["overrides"]
    used = type(resource)(**shown).store().settings  # as a run makes it, from the config
    assert (used.proxy, used.alert_webhook) == tuple(secrets.values())
