"""The real webserver and daemon, started once, with one slot for runs and with run monitoring on.

Each test begins with the store that `crawled` has made, and leaves nothing due and nothing running.
"""

import os
import re
import signal
import time
from collections import Counter
from contextlib import contextmanager

import dagster as dg
import psutil
import pytest
import yaml
from playwright.sync_api import expect, sync_playwright

from crawl_assets.events.reporter import Reporter
from crawl_assets.in_process.home import dagster_home
from crawl_resources.names import Names
from crawl_resources.partitions import register, run_tags
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.review import Check
from roundcrawl.store import leases
from tests.simweb.model import Web
from tests.simweb.pages import home
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.daemon import LOCATION, PATIENCE_SECONDS, serving_ui
from tests.support.monitored_launcher import CHECKED_TAG, MONITORING
from tests.support.pinging import busy_site, pinging_site
from tests.support.programs import require

pytestmark = pytest.mark.slow

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
WAIT_MS = 1000 * PATIENCE_SECONDS // 2
BUSY = ("start-round.example", "fetch-round.example", "blocked.example", "spared.example")


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    web = Web(delay=0.01)
    pinging_site(web)
    home(web.site("plain", name="shop.example"), ["/c"])
    for name in BUSY:
        busy_site(web, name).seeded = False
    with serving(web):
        yield Crawl(web, tmp_path_factory.mktemp("ui"), shards=2, scope="host", linger_seconds=0)


@pytest.fixture(scope="module")
def ui(crawl):
    """At the end: no run has failed, nothing was reported home, and Ctrl-C ends every process."""
    crawl.store.create()
    file = dagster_home(crawl.store) / "dagster.yaml"
    with dg.DagsterInstance.from_config(str(file.parent)) as instance:  # so `documents` is known to be a crawl's
        Reporter(instance, Names(), crawl.store, instance.report_runless_asset_event).catch_up()
    config = yaml.safe_load(file.read_text()) | MONITORING | {"run_queue": {"dequeue_interval_seconds": 1}}
    config["concurrency"]["runs"]["max_concurrent_runs"] = 1
    file.write_text(yaml.safe_dump(config))
    with serving_ui(crawl, DAGSTER_HOME=str(file.parent)) as ui:
        yield ui
        assert "FAILURE" not in ui.runs()
        assert ui.graphql("{ shouldShowNux }") is False
        assert not list(file.parent.rglob("event.log"))  # where telemetry waits to be sent
        assert "Warning" not in ui.log.read_text()
        children = psutil.Process(ui.process.pid).children(recursive=True)
        assert len(children) >= 3
        os.killpg(ui.process.pid, signal.SIGINT)
        assert ui.process.wait(PATIENCE_SECONDS) == 0
        ui.wait(lambda: not any(map(is_alive, children)), "its processes to end")
        assert list((crawl.folder / "empty").iterdir()) == []


@pytest.fixture(scope="module")
def instance(crawl, ui):
    with dg.DagsterInstance.from_config(str(dagster_home(crawl.store))) as instance:
        yield instance


@pytest.fixture(scope="module")
def browser(ui):
    """One context, so that the UI's scripts are loaded and compiled once."""
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=require("chromium"), args=CHROMIUM_FLAGS)
        context, requested = chromium.new_context(base_url=ui.url, viewport={"width": 1500, "height": 900}), []
        context.on("request", lambda request: requested.append(request.url))
        context.set_default_timeout(WAIT_MS)
        expect.set_options(timeout=WAIT_MS)
        yield context
        assert [url for url in requested if url.startswith("http") and not url.startswith(f"{ui.url}/")] == []


@pytest.fixture(scope="module", autouse=True)
def crawled(crawl, ui, browser):
    """From an empty store to documents, in the browser."""
    with browser.new_page() as page:
        page.goto("/assets/documents")
        expect(page.get_by_text("launch the seed job")).to_be_visible()
        launch(page, "seed", f"urls: {crawl.web.seeds()}")
        page.goto("/assets/documents")
        page.get_by_role("button", name="Materialize").first.click()
        page.get_by_role("button", name="Confirm").click()  # that nothing upstream has been materialized yet
        ui.wait(lambda: len(ui.runs()) == 2, "the run")
    ui.wait_for_runs_to_end()
    assert (ui.runs(), len(crawl.documents())) == (["SUCCESS"] * 2, 5)


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def launch(page, job, form):
    page.goto(f"/locations/{LOCATION}/jobs/{job}/playground")
    page.locator(".CodeMirror").first.click()
    page.keyboard.press("Control+A")
    page.keyboard.insert_text(form)
    page.get_by_role("button", name="Launch Run").click()
    page.wait_for_url(re.compile("/runs/"))


@contextmanager
def seeded(crawl, *names):
    """Sites that take longer than any test. Afterwards each request but the one in flight has to be in `fetches`."""
    sites = [crawl.web.sites[name] for name in names]
    crawl.seed(*(site.url() for site in sites))
    try:
        yield sites
    finally:
        for site in sites:
            crawl.operator.block(site.host)
    for site in sites:
        sent = [site.url(request.target) for request in crawl.web.seen(site)]
        recorded = Counter(url for (url,) in crawl.sql("SELECT url FROM fetches WHERE host = ?", site.host))
        assert Counter(sent[:-1]) <= recorded <= Counter(sent)


def terminate(ui, instance, run_id):
    ui.wait(lambda: CHECKED_TAG in instance.get_run_by_id(run_id).tags, "run monitoring to look at the run")
    assert ui.graphql(f'mutation {{ terminateRun(runId: "{run_id}") {{ __typename }} }}') == {
        "__typename": "TerminateRunSuccess"
    }
    ui.wait(lambda: instance.get_run_by_id(run_id).is_finished, "the run to end")
    assert instance.get_run_by_id(run_id).status == dg.DagsterRunStatus.CANCELED


def test_the_figures_on_each_assets_page_agree_with_the_views(crawl, ui, instance, browser):
    def shows(asset, **figures):
        page.goto(f"/assets/{asset}")
        for name, query in figures.items():
            ((value,),) = crawl.sql(query)
            row = page.get_by_role("row").filter(has=page.get_by_text(name, exact=True)).first
            expect(row.get_by_role("cell").last).to_have_text(f"{value:,}")

    def shows_rows(view):
        ((rows,),) = crawl.sql(f"SELECT count(*) FROM {view}")
        expect(page.get_by_text("Row count").locator("..")).to_have_text(f"Row count{rows:,}")

    with browser.new_page() as page:
        shows("documents?view=checks", requests="SELECT count(*) FROM fetches", rounds="SELECT count(*) FROM rounds")
        expect(page.get_by_role("cell", name="nothing is due", exact=True).last).to_be_visible()
        shows("documents")
        shows_rows("documents")
        expect(page.get_by_role("cell", name="content_hash", exact=True)).to_be_visible()
        shows("roundcrawl/chunks")
        shows_rows("chunks")
        last = "FROM rounds ORDER BY round DESC LIMIT 1"
        shows("committed_round", round=f"SELECT round {last}", requests=f"SELECT requests {last}")
        for asset, table in (("fetch_batch", "fetches"), ("stored_documents", "internal.changes")):
            number, shard = instance.get_latest_materialization_event(dg.AssetKey(asset)).dagster_event.partition.split(
                "|"
            )
            rows = f"SELECT count(*) FROM {table} WHERE round = {number} AND shard = {shard}"
            shows(asset, **{"dagster/partition_row_count": rows})
            expect(page.get_by_text("Row count", exact=True)).to_have_count(0)
    nodes = ui.graphql(
        """{ assetNodes { assetKey { path } partitionStats { numMaterialized numPartitions }
             assetChecksOrError { ... on AssetChecks { checks { executionForLatestMaterialization { status } } } }
           } }"""
    )
    assert all(each["numMaterialized"] == each["numPartitions"] for node in nodes if (each := node["partitionStats"]))
    checks = [check for node in nodes for check in node["assetChecksOrError"]["checks"]]
    statuses = [check["executionForLatestMaterialization"]["status"] for check in checks]
    assert statuses == ["SUCCEEDED"] * len([*Check, "crawl_status"])


@pytest.mark.parametrize("job", ["start_round", "fetch_round"])
def test_a_round_that_is_terminated_saves_its_work_and_ends_as_canceled(crawl, ui, instance, job):
    with seeded(crawl, f"{job.replace('_', '-')}.example") as (site,):
        tags = {}
        if job == "fetch_round":
            head = open_round(crawl.store).head
            register(instance, Names(), crawl.store, head)
            tags = run_tags(head, head.plan.round, range(head.shards))
        before = len(ui.runs())
        run_id = ui.launch(job, tags)
        ui.wait(lambda: len(crawl.web.seen(site)) > 3, "some requests")
        terminate(ui, instance, run_id)
    assert len(ui.runs()) == before + 1


def test_a_job_that_sends_no_request_can_be_terminated_too(crawl, ui, instance):
    with leases.wait_for(crawl.store, leases.UPKEEP):
        terminate(ui, instance, ui.launch("compact"))


def test_a_block_overtakes_a_backfill_and_the_backfill_derives_again_with_no_request(crawl, ui, instance, browser):
    def backfills():
        query = "{ partitionBackfillsOrError { ... on PartitionBackfills { results { status numPartitions } } } }"
        return [each for each in ui.graphql(query)["results"] if each["status"] != "REQUESTED"]

    with seeded(crawl, "blocked.example", "spared.example") as (blocked, spared), browser.new_page() as page:
        page.goto("/assets/documents")
        page.get_by_role("button", name="Materialize").first.click()
        ui.wait(lambda: crawl.web.seen(blocked), "the crawl")
        (crawling,) = instance.get_runs(limit=1)

        crawl.configure(site=[{"host": "*", "fields": {"headline": "h1"}}])
        page.goto("/assets/stored_documents?view=partitions")
        page.get_by_role("button", name="Materialize").first.click()
        dialog = page.get_by_role("dialog")
        dialog.get_by_role("button", name="All", exact=True).nth(1).click()
        dialog.get_by_text("Select a partition or create one").click()
        page.get_by_role("menuitem").filter(has_text="000000").or_(
            page.get_by_test_id("menu-item-000000")
        ).first.click()
        dialog.get_by_text("Partition selection").hover()
        dialog.get_by_role("button", name="Launch backfill").click()
        page.goto("about:blank")
        ui.wait(lambda: ui.runs().count("QUEUED") == 2, "the backfill's runs")

        launch(page, "block", f"{{host: {blocked.host}, reason: they asked, who: Ada}}")
        asked_at = time.monotonic()
        page.goto("about:blank")

        def has_stopped():
            last = crawl.web.seen(blocked)[-1].start
            return sum(request.start > last for request in crawl.web.seen(spared)) > 6

        ui.wait(has_stopped, "the requests to stop")
        print(f"The last request came {crawl.web.seen(blocked)[-1].start - asked_at:.1f} s after the block's launch.")
        assert ui.runs()[:4] == ["QUEUED", "QUEUED", "QUEUED", "STARTED"]
        terminate(ui, instance, crawling.run_id)

    sent = len(crawl.web.log)
    assert ui.wait(backfills, "the backfill") == [{"status": "COMPLETED_SUCCESS", "numPartitions": 2}]
    ui.wait_for_runs_to_end()
    assert crawl.sql(
        "SELECT DISTINCT host, fields['headline'] FROM documents WHERE fields['headline'] NOT NULL ORDER BY host"
    ) == [
        ("news.example", "Story"),
        ("shop.example", "Story"),
    ]
    assert len(crawl.web.log) == sent
    assert crawl.sql("SELECT action, host, reason FROM controls WHERE who = 'Ada'") == [
        ("block", blocked.host, "they asked")
    ]
