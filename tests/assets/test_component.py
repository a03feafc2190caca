"""Two crawls from YAML, in a project that Dagster's own scaffolding has made."""

import os
import subprocess
import tomllib
from importlib import import_module
from pathlib import Path

import dagster as dg
import pytest
import yaml

from roundcrawl import connect
from roundcrawl.operate.controls import Operator
from tests.simweb.model import Reply
from tests.simweb.pages import article
from tests.support.programs import require

pytestmark = pytest.mark.slow

OWN_DEFINITIONS = """
import dagster as dg

@dg.asset(deps=[["news", "documents"], ["shop", "documents"]], automation_condition=dg.AutomationCondition.eager())
def index(): ...

@dg.op
def post_seed(): ...

@dg.job
def seed():
    post_seed()
"""


@pytest.fixture
def run(tmp_path):
    (home := tmp_path / "home").mkdir()
    (home / "dagster.yaml").write_text("telemetry:\n  enabled: false\n")
    (home / "dg.toml").write_text("[cli.telemetry]\nenabled = false\n")
    environment = os.environ | {
        "DAGSTER_HOME": str(home),
        "DG_CLI_CONFIG": str(home / "dg.toml"),
        "DAGSTER_DG_UPDATE_CHECK_ENABLED": "0",
        "PYTHONPATH": str(tmp_path / "team" / "src"),  # in place of installing the project
        "PATH": os.pathsep.join([str(Path(require("dg")).parent), os.defpath]),
    }

    def run(folder, *command):
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)
        assert done.returncode == 0, done.stdout + done.stderr

    return run


def test_two_crawls_share_a_project_and_an_instance_and_feed_one_asset(crawl, news, instance, run, monkeypatch):
    project, shop = crawl.folder / "team", crawl.web.sites["shop.example"]
    folder = project / "src" / "team" / "defs"
    run(crawl.folder, "create-dagster", "project", "team", "--no-uv-sync")
    run(project, "dg", "scaffold", "defs", "crawl_assets.CrawlComponent", "news", "--seed", news.url())
    scaffolded = yaml.safe_load((folder / "news" / "defs.yaml").read_text())
    scaffolded["attributes"]["settings"] = crawl.settings | {"site": [{"host": "*", "fields": {"headline": "h1"}}]}
    (folder / "news" / "defs.yaml").write_text(yaml.safe_dump(scaffolded))
    (folder / "shop").mkdir()
    (folder / "shop" / "crawl.toml").write_text(crawl.config.read_text().replace("shards = 2", "shards = 1"))
    attributes = {"name": "shop", "config": "crawl.toml", "seeds": [shop.url()]}
    (folder / "shop" / "defs.yaml").write_text(yaml.safe_dump(scaffolded | {"attributes": attributes}))
    (folder / "own.py").write_text(OWN_DEFINITIONS)
    run(project, "dg", "check", "defs")

    monkeypatch.syspath_prepend(project / "src")
    defs, cursor = dg.load_from_defs_folder(path_within_project=project), None

    def crawl_and_ask(name):
        """Whether the asset downstream is then requested."""
        nonlocal cursor
        assert defs.resolve_job_def(f"{name}_crawl_documents").execute_in_process(instance=instance).success
        result = dg.evaluate_automation_conditions(defs, instance, cursor=cursor)
        cursor = result.cursor
        return result.get_num_requested(dg.AssetKey("index")) == 1

    assert [crawl_and_ask("news"), crawl_and_ask("shop")] == [False, True]
    assert defs.resolve_implicit_global_asset_job_def().execute_in_process(
        instance=instance, asset_selection=[dg.AssetKey("index")]
    )
    for name, headlines, documents, shards in (("news", 3, 3, 2), ("shop", 0, 2, 1)):
        with connect(project / "crawl-stores" / name) as db:
            assert db.sql("SELECT count(fields['headline']), count(*) FROM documents").fetchall() == [
                (headlines, documents)
            ]
        assert len(instance.get_dynamic_partitions(f"{name}_roundcrawl_shards")) == shards

    store = defs.resources["news_roundcrawl"].store()
    Operator(store).recrawl(everything=True)
    assert not crawl_and_ask("news")
    news.pages["/a"] = Reply(article("rewritten"))
    Operator(store).recrawl([news.url("/a")])
    assert crawl_and_ask("news")
    with connect(store.blobs.location) as db:
        assert db.sql("SELECT urls FROM controls WHERE action = 'seed'").fetchall() == [([news.url()],)]

    (folder / "shop" / "crawl.toml").write_text("delay_second = 1\n")
    with pytest.warns(UserWarning, match="did you mean 'delay_seconds'"):
        defs = dg.load_from_defs_folder(path_within_project=project)
    assert defs.resolve_job_def("shop_pause").execute_in_process(instance=instance).success

    attributes["settings"] = {"delay_second": 1}
    (folder / "shop" / "defs.yaml").write_text(yaml.safe_dump(scaffolded | {"attributes": attributes}))
    with pytest.raises(Exception) as refusal:
        dg.load_from_defs_folder(path_within_project=project)
    assert "did you mean 'delay_seconds'" in f"{refusal.value} {refusal.value.__cause__}"


def test_the_entry_point_leads_dg_to_the_component():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    (module,) = map(import_module, project["entry-points"]["dagster_dg_cli.registry_modules"].values())
    assert "CrawlComponent" in dir(module) and issubclass(module.CrawlComponent, dg.Component)
