"""The metrics of real crawls, as a real Prometheus and the client's parser read them."""

import json
import re
import shutil
import socket
import subprocess
import sys
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
from prometheus_client.parser import text_string_to_metric_families

import roundcrawl
from crawl_cli.main import main
from roundcrawl.operate.metrics import keep_serving_metrics, serving_metrics
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.store.store import Store
from tests.corpus.holds.outages import OUTAGES, Clock, break_site
from tests.simweb.model import Reply
from tests.simweb.pages import publish
from tests.support.in_process import launch, said, tick
from tests.support.programs import accepts_connections, free_port, require, running, wait_until
from tests.support.small_webs import catalogue, revise, two_sites

MONITORING = Path(__file__).parents[2] / "deploy" / "monitoring"
OUTCOMES = "SELECT coalesce(error, status::VARCHAR), count(*) FROM fetches GROUP BY ALL"
FIGURES = {
    "requests_total": "SELECT count(*) FROM fetches",
    "request_duration_seconds_count": "SELECT count(*) FROM fetches",
    "received_bytes_total": "SELECT sum(wire_bytes) FROM fetches",
    "documents": "SELECT count(*) FROM documents",
    "held_hosts": "SELECT count(DISTINCT host) FROM held",
    "parked_hosts": "SELECT count(*) FROM hosts WHERE state = 'parked'",
    "overdue_hot_pages": "SELECT arg_max(hot_overdue, round) FROM coverage WHERE host IS NULL",
}


@pytest.fixture
def port():
    return free_port()


def read(port, path="/metrics"):
    with urlopen(f"http://127.0.0.1:{port}{path}", timeout=60) as response:
        return response.read().decode()


def scrape(port):
    """Each metric, summed over its labels."""
    sums = Counter()
    for family in text_string_to_metric_families(read(port)):
        for sample in family.samples:
            sums[sample.name.removeprefix("roundcrawl_")] += sample.value
    return dict(sums)


def checked_scrape(port, store):
    found = scrape(port)
    with roundcrawl.connect(store.blobs.location) as connection:
        expected = {name: connection.execute(query).fetchone()[0] for name, query in FIGURES.items()}
    assert {name: found[name] for name in FIGURES} == expected
    return found


def test_promtool_passes_the_rules_and_their_tests():
    for words in (["check", "rules", "alerts.yml"], ["test", "rules", "alerts.test.yml"]):
        subprocess.run([require("promtool"), *words], cwd=MONITORING, check=True)


def test_prometheus_scrapes_a_watching_crawl_and_answers_the_dashboard(crawl, news, port, tmp_path):
    publish(news, "/", ["/a", "/missing", "/cut"])
    news.pages["/cut"] = Reply("half a page " * 100, manner="cut")
    crawl.configure(metrics_address=f"127.0.0.1:{port}")
    api, target = free_port(), {"job_name": "roundcrawl", "static_configs": [{"targets": [f"127.0.0.1:{port}"]}]}
    config = {"global": {"scrape_interval": "1s"}, "scrape_configs": [target]}
    (tmp_path / "prometheus.yml").write_text(json.dumps(config))
    prometheus = [require("prometheus"), "--config.file=prometheus.yml", f"--web.listen-address=127.0.0.1:{api}"]

    def is_ready():
        with suppress(OSError):
            return read(api, "/-/ready")

    def ask(query):
        return json.loads(read(api, f"/api/v1/query?{urlencode({'query': query})}"))["data"]["result"]

    def has_counted_all():
        counted = {each["metric"]["outcome"]: int(each["value"][1]) for each in ask("roundcrawl_requests_total")}
        is_idle = ask("roundcrawl_work_due == 0 and roundcrawl_documents > 0")
        return is_idle and counted == dict(crawl.sql(OUTCOMES)) and counted

    with (
        running([*prometheus, "--storage.tsdb.path=series"], tmp_path / "prometheus.log", ready=is_ready, cwd=tmp_path),
        running(crawl.command("crawl", "--watch", *crawl.web.seeds()), tmp_path / "crawl.log", port=port),
    ):
        counted = wait_until(has_counted_all, "Prometheus to have every request", interval=0.5)
        assert {"200", "404"} < counted.keys()
        subprocess.run([require("promtool"), "check", "metrics"], input=read(port), text=True, check=True)
        series = [each["metric"] for each in ask('{__name__=~"roundcrawl_.*"}')]
        assert {label for each in series for label in each} == {"__name__", "instance", "job", "store", "outcome", "le"}

        dashboard = (MONITORING / "dashboard.json").read_text()
        named = set(re.findall(r"roundcrawl_\w+", dashboard + (MONITORING / "alerts.yml").read_text()))
        assert named <= {each["__name__"] for each in series}
        queries = [target["expr"] for panel in json.loads(dashboard)["panels"] for target in panel["targets"]]
        assert queries
        for query in queries:
            wait_until(lambda query=query: ask(query.replace("$store", crawl.location)), query, timeout=30)


def test_the_figures_follow_a_fleet_through_changes_holds_and_a_pause(web, start, port, monkeypatch):
    clock = Clock(monkeypatch)
    web.sites = two_sites(port=web.port).sites
    first, second = web.sites.values()
    crawl = start(shards=2, metrics_address=f"127.0.0.1:{port}", site=[{"host": second.host, "hot": ["."]}])
    with serving_metrics(crawl.store):
        assert [scrape(port)[name] for name in ("requests_total", "documents", "work_due")] == [0, 0, 1]
        seen = []
        crawl.run_round_by_shard(lambda _, work: (work(), seen.append(scrape(port)["requests_total"])))
        assert 0 < seen[0] < seen[1] == seen[-1] == checked_scrape(port, crawl.store)["requests_total"]

        revise(web)
        first.pages["/copied"] = publish(first, "/no-copy-any-more")
        crawl.operator.recrawl(everything=True)
        crawl.run()
        assert checked_scrape(port, crawl.store)["work_due"] == 0

        break_site(first, OUTAGES["maintenance"])
        crawl.operator.recrawl(everything=True)
        crawl.run()
        found = checked_scrape(port, crawl.store)
        assert (found["held_hosts"], found["parked_hosts"]) == (1, 1)

        clock.advance(2 * 3600)
        assert scrape(port)["work_due"] == 1
        with Runner(crawl.store) as runner:
            crawl.operator.pause()
            runner.run_round(fetching=False)
        found = checked_scrape(port, crawl.store)
        assert found["work_due"] == 0
        assert (
            found["queued_urls"]
            == crawl.sql("SELECT count(*) FROM urls WHERE epoch(next_due_at) <= ?", time.time())[0][0]
        )
        assert found["queued_urls"] > found["overdue_hot_pages"] > 0
    assert not accepts_connections(port)


def test_a_python_crawl_serves_its_checkpoints_and_its_store_opens_no_port(crawl, news, port):
    counts, listening = [], []

    def slow(_):
        counts.append(wait_until(lambda: scrape(port)["requests_total"], timeout=8))
        return Reply("", 404)

    catalogue(news, 3)
    news.pages[list(news.pages)[-1]] = slow
    settings = {"metrics_address": f"127.0.0.1:{port}", "checkpoint_seconds": 0.1}
    roundcrawl.crawl(news.url(), crawl.location, config=crawl.config, settings=settings)
    assert 0 < counts[0] < crawl.sql("SELECT count(*) FROM fetches")[0][0]
    assert not accepts_connections(port)

    head = crawl.store.head().settings
    assert "metrics_address" not in head.values
    crawl.store.commit(lambda _: {"settings": head.model_copy(update={"values": head.values | settings})})
    news.pages["/later"] = lambda _: listening.append(accepts_connections(port)) or Reply("", 404)
    roundcrawl.crawl(news.url("/later"), crawl.location)
    assert listening == [False]


@pytest.mark.parametrize("kept", ["store-format-2", "open-round-format-1/store"])
def test_an_older_store_is_counted_in_full_by_its_next_round(kept, port, tmp_path):
    location = shutil.copytree(Path(__file__).parents[1] / "data" / kept, tmp_path / "store")
    store = Store.at(str(location), Settings(metrics_address=f"127.0.0.1:{port}", extractor="fast"))
    with serving_metrics(store), Runner(store) as runner:
        assert scrape(port).keys() == {"store_info", "last_commit_timestamp_seconds", "work_due"}
        for _ in range(2):
            runner.run_round(fetching=False)
            assert checked_scrape(port, store)["documents"] > 0


def test_a_second_process_of_the_store_takes_the_port_over(crawl, port):
    crawl.configure(metrics_address=f"127.0.0.1:{port}")
    with ExitStack() as first:
        first.enter_context(serving_metrics(crawl.store))
        with serving_metrics(crawl.store):
            first.close()
            wait_until(lambda: accepts_connections(port))
            assert scrape(port) == {"store_info": 1}
    assert not accepts_connections(port)


def test_a_wrong_address_stops_the_command_before_it_makes_a_store(crawl, port, capsys, monkeypatch, tmp_path):
    def refusal(address):
        assert main(crawl.command("crawl", *crawl.web.seeds(), "--set", f"metrics_address='{address}'")[1:]) == 2
        return capsys.readouterr().err

    for address in ("9464", ":9464", "localhost", "localhost:0", "localhost:65536", "a..b:1", "http://localhost:1"):
        assert "should be host:port" in refusal(address)
    address = f"127.0.0.1:{port}"
    with serving_metrics(Store.at(str(tmp_path / "another"), Settings(metrics_address=address))):
        assert f"cannot listen on {address}: Address already in use" in refusal(address)
    monkeypatch.setitem(sys.modules, "prometheus_client", None)
    assert 'pip install ".[metrics]"' in refusal(address)
    assert (crawl.web.log, crawl.store.exists()) == ([], False)


def test_dagster_serves_from_runs_and_ticks_and_a_taken_port_fails_no_run(crawl, instance, port, monkeypatch):
    monkeypatch.setattr("roundcrawl.operate.metrics.server._ANSWER_SECONDS", 0.1)
    crawl.configure(metrics_address=f"127.0.0.1:{port}")
    crawl.seed()
    with socket.create_server(("127.0.0.1", port)):
        result = launch(crawl, instance, "start_round")
    assert result.success
    assert "This process serves no metrics: cannot listen" in said(instance, result)[1]
    try:
        assert launch(crawl, instance, "start_round").success
        assert checked_scrape(port, crawl.store)["requests_total"] == len(crawl.web.log)
        crawl.configure(metrics_address=f"127.0.0.1:{(other := free_port())}")
        tick(crawl, instance, "alert_sensor")
        assert not accepts_connections(port)
        checked_scrape(other, crawl.store)
    finally:
        keep_serving_metrics(crawl.store.with_settings(Settings()), pytest.fail)
