"""The code location loads, in each way that it is deployed."""

import importlib
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import dagster as dg
import yaml
from dagster_cloud_cli.commands.ci.checks import check_dagster_cloud_yaml

from crawl_assets.definitions import defs
from crawl_resources.partitions import partition_key
from tests.simweb.model import Reply
from tests.simweb.pages import article
from tests.support.in_process import launch, resources

ROOT = Path(__file__).parents[2]


def test_the_definitions_load_and_only_what_sends_no_request_is_on():
    dg.Definitions.validate_loadable(defs)
    automation = [*defs.sensors, *defs.schedules]
    on = {each.name for each in automation if each.default_status.value == "RUNNING"}
    assert on == {"alert_sensor", "commit_sensor", "control_sensor", "upkeep_schedule"}
    assert {each.name for each in automation} - on == {
        "round_sensor",
        "sitemap_sensor",
        "ping_sensor",
        "recrawl_schedule",
    }


def test_the_workspace_loads(tmp_path):
    command = [sys.executable, "-m", "dagster", "definitions", "validate", "-w", ROOT / "workspace.yaml"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=300, check=False)
    assert done.returncode == 0, done.stderr
    assert "roundcrawl" in done.stdout + done.stderr


def test_the_cloud_file_is_valid_and_names_the_definitions():
    path = ROOT / "dagster_cloud.yaml"
    assert check_dagster_cloud_yaml(path).errors == []
    (location,) = yaml.safe_load(path.read_text())["locations"]
    assert importlib.import_module(location["code_source"]["module_name"]).defs is defs


def test_a_team_hangs_its_own_asset_on_stored_documents(crawl, instance):
    @dg.asset(deps=["stored_documents"], partitions_def=defs.resolve_assets_def("stored_documents").partitions_def)
    def word_counts(context: dg.AssetExecutionContext):
        return dg.MaterializeResult(metadata={"documents": len(crawl.documents())})

    job = dg.define_asset_job("theirs", ["stored_documents", "word_counts"], executor_def=dg.in_process_executor)
    merged = dg.Definitions.merge(defs, dg.Definitions(assets=[word_counts], jobs=[job]))
    dg.Definitions.validate_loadable(merged)
    assert launch(crawl.seed(), instance, "start_round", definitions=merged).success
    result = launch(crawl, instance, "theirs", definitions=merged, partition_key=partition_key(0, 0))
    ours, theirs = (event.materialization for event in result.get_asset_materialization_events())
    assert (ours.asset_key.path, theirs.metadata["documents"].value) == (["stored_documents"], 5)


def test_the_example_keeps_a_search_index_current(crawl, news):
    example, path = runpy.run_path(ROOT / "examples/search_index/search_index.py"), crawl.folder / "search.db"
    dg.Definitions.validate_loadable(example["defs"])

    def update():
        config = {"ops": {"search_index": {"config": {"path": str(path)}}}}
        result = dg.materialize([example["search_index"]], resources=resources(crawl), run_config=config)
        return result.asset_materializations_for_node("search_index")[0].metadata["events"].value

    def search(word):
        with closing(sqlite3.connect(path)) as db:
            return [url for (url,) in db.execute("SELECT url FROM search WHERE search MATCH ?", [word])]

    news.pages["/a"] = Reply(article("a", lead="<p>A heron stood in the shallows all morning.</p>"))
    news.pages["/b"] = Reply(article("b", lead="<p>An otter swam past the mill at dusk.</p>"))
    crawl.seed().run()
    assert (update(), search("heron"), search("otter")) == (5, [news.url("/a")], [news.url("/b")])

    news.pages["/a"] = Reply(article("a", lead="<p>A kingfisher sat on the post all morning.</p>"))
    news.pages["/b"] = Reply(status=410)
    crawl.operator.recrawl(everything=True)
    crawl.run()
    assert (update(), search("kingfisher"), search("heron OR otter")) == (2, [news.url("/a")], [])
    assert update() == 0
