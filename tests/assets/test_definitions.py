"""The code location loads, in each way that it is deployed."""

import importlib
import subprocess
import sys
from pathlib import Path

import dagster as dg
import yaml
from dagster_cloud_cli.commands.ci.checks import check_dagster_cloud_yaml

from crawl_assets.definitions import defs
from crawl_resources.partitions import partition_key
from tests.support.in_process import launch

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
