"""The real webserver and daemon, started once. The tests run in order, on one store."""

import os
import re
import signal
from datetime import UTC, datetime

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from roundcrawl.store.controls import controls_in_force
from tests.simweb.model import Web
from tests.simweb.pages import home
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.daemon import LOCATION, PATIENCE_SECONDS, serving_ui
from tests.support.pinging import FORGED_KEY, list_in_sitemap, ping, pinging_site, targets
from tests.support.programs import free_port, require, running

CHROMIUM_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
LISTED = {"/same": "2020-01-01", "/edited": "2020-01-01"}
WAIT_MS = 1000 * PATIENCE_SECONDS // 2


@pytest.fixture(scope="module")
def crawl(tmp_path_factory):
    """Round 0 has been run by `roundcrawl crawl`."""
    web = Web(delay=0.01)
    news = pinging_site(web)
    list_in_sitemap(news, LISTED)
    home(web.site("plain", name="shop.example", seeded=False), ["/c"])
    with serving(web):
        crawl = Crawl(web, tmp_path_factory.mktemp("ui"), shards=1, scope="host", sitemap_seconds=5, linger_seconds=0)
        crawl.cli("crawl", news.url(), "--max-rounds", 1)
        yield crawl


@pytest.fixture(scope="module")
def ui(crawl):
    with serving_ui(crawl) as ui:
        yield ui


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=require("chromium"), args=CHROMIUM_FLAGS)


@pytest.fixture
def page(browser, ui):
    with browser.new_context(base_url=ui.url, viewport={"width": 1500, "height": 900}) as context:
        elsewhere = []

        def refuse(route):
            elsewhere.append(route.request.url)
            route.abort()

        context.route(re.compile(f"^(?!{re.escape(ui.url)}/)"), refuse)
        context.set_default_timeout(WAIT_MS)
        yield context.new_page()
        assert elsewhere == []


def launch(page, job, form=""):
    page.goto(f"/locations/{LOCATION}/jobs/{job}/playground")
    page.locator(".CodeMirror").first.click()
    if form:
        page.keyboard.press("Control+A")
        page.keyboard.insert_text(form)
    page.get_by_role("button", name="Launch Run").click()
    page.wait_for_url(re.compile("/runs/"))


def test_the_rounds_of_the_command_show(ui, page):
    page.goto("/assets/stored_documents?view=partitions")
    expect(page.get_by_text("Materialized (1)")).to_be_visible(timeout=WAIT_MS)
    expect(page.get_by_title("000000", exact=True)).to_be_visible(timeout=WAIT_MS)
    assert ui.runs("start_round") == ["SUCCESS"]


def test_a_block_and_a_round_from_the_browser(crawl, ui, page):
    shop = crawl.web.sites["shop.example"]
    launch(page, "block", "{host: angry.example, reason: they asked, who: Ada}")
    ui.wait(lambda: "angry.example" in controls_in_force(crawl.store).blocks, "the block")
    crawl.seed(shop.url(), f"http://angry.example:{crawl.web.port}/")
    launch(page, "start_round")
    ui.wait_for_runs_to_end()
    assert ui.runs("start_round") == ["SUCCESS"] * 2
    assert shop.url("/c") in crawl.documents()
    assert "angry.example" not in crawl.web.lookups
    assert crawl.sql("SELECT who, reason FROM controls WHERE action = 'block'") == [("Ada", "they asked")]


def test_a_backfill_from_the_browser_derives_again_with_no_request(crawl, ui, page):
    crawl.configure(site=[{"host": "*", "fields": {"headline": "h1"}}])
    sent = len(crawl.web.log)
    page.goto("/assets/stored_documents?view=partitions")
    page.get_by_role("button", name="Materialize").first.click()
    dialog = page.get_by_role("dialog")
    for dimension in range(2):
        dialog.get_by_role("button", name="All", exact=True).nth(dimension).click()
    dialog.get_by_role("button", name="Launch backfill").click()

    def backfills():
        query = "{ partitionBackfillsOrError { ... on PartitionBackfills { results { status numPartitions } } } }"
        return [each for each in ui.graphql(query)["results"] if each["status"] != "REQUESTED"]

    assert ui.wait(backfills, "the backfill") == [{"status": "COMPLETED_SUCCESS", "numPartitions": 2}]
    assert crawl.sql("SELECT DISTINCT host, fields['headline'] FROM documents ORDER BY host") == [
        ("news.example", "Story"),
        ("shop.example", "Story"),
    ]
    assert len(crawl.web.log) == sent


def test_the_ping_sensor_alone_fetches_a_verified_ping_and_no_forged_one(crawl, ui):
    news, port = crawl.web.sites["news.example"], free_port()
    with running(crawl.command("pings", "--port", port), crawl.folder / "pings.log", port=port):
        assert ping(port, news.url("/forged"), FORGED_KEY) == ping(port, news.url("/pinged")) == 202
    with ui.sensor_on("ping_sensor"):
        ui.wait(lambda: "/pinged" in targets(crawl.web, news), "the pinged page")
    ui.wait_for_runs_to_end()
    assert news.url("/pinged") in crawl.documents()
    assert f"/{FORGED_KEY}.txt" in targets(crawl.web, news)
    assert "/forged" not in targets(crawl.web, news)


def test_the_sitemap_sensor_alone_fetches_new_and_newer_entries_only(crawl, ui):
    news, logged = crawl.web.sites["news.example"], len(crawl.web.log)
    assert LISTED.keys() <= set(targets(crawl.web, news))
    list_in_sitemap(news, LISTED | {"/edited": datetime.now(UTC).isoformat(), "/new": "2020-01-01"})

    def fetched():
        return {request.target for request in crawl.web.log[logged:]}

    with ui.sensor_on("sitemap_sensor"):
        ui.wait(lambda: {"/edited", "/new"} <= fetched(), "the hinted pages")
    ui.wait_for_runs_to_end()
    assert fetched() == {"/sitemap.xml", "/edited", "/new"}
    assert "FAILURE" not in ui.runs()


def test_nothing_is_reported_home_and_ctrl_c_ends_every_process(crawl, ui):
    assert ui.graphql("{ shouldShowNux }") is False
    assert not list((crawl.folder / "store" / "dagster").rglob("event.log"))  # where telemetry waits to be sent
    assert "Warning" not in ui.log.read_text()
    children = psutil.Process(ui.process.pid).children(recursive=True)
    assert len(children) >= 3
    os.killpg(ui.process.pid, signal.SIGINT)
    assert ui.process.wait(PATIENCE_SECONDS) == 0

    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    ui.wait(lambda: not any(map(is_alive, children)), "its processes to end")
    assert list((crawl.folder / "empty").iterdir()) == []
