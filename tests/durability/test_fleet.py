"""deploy/ as it stands, with two Celery workers, one of which is killed."""

import os
import shutil
import signal
import sys
import tomllib
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path

import dagster as dg
import psutil
import pytest

from crawl_resources.partitions import SHARDS_TAG
from tests.operate.test_metrics import scrape
from tests.simweb.judge import GAP_TOLERANCE
from tests.simweb.model import Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import free_port, running, wait_until
from tests.support.services import serving_postgres, serving_redis
from tests.support.small_webs import assert_whole, catalogue, gaps, names_in_shards

pytestmark = pytest.mark.slow

DEPLOY = Path(__file__).parents[2] / "deploy"
DELAY, ADDRESS_RATE, PAGES = 0.2, 8, 24


def shared_hosting():
    """Left to themselves, the four seeded domains would send their one address twice its cap."""
    web = Web(delay=DELAY, settings={"ip_requests_per_second": ADDRESS_RATE})
    *seeded, linked = names_in_shards([0, 1, 2, 3, 3], 4)
    far = catalogue(web.site("found by a link", name=linked, seeded=False), 2)
    for name in seeded:
        site = catalogue(web.site("shares an address", name=name, ip="127.10.9.9"), PAGES)
        publish(site, list(site.pages)[-1], [far.url()])
    return web


def kill_with_children(process):
    for each in [psutil.Process(process.pid), *psutil.Process(process.pid).children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            each.kill()


def test_a_fleet_finishes_a_crawl_although_a_worker_is_killed(s3_location, tmp_path, monkeypatch):
    home = shutil.copytree(DEPLOY, tmp_path / "deploy")
    deployed = tomllib.loads((home / "crawl.toml").read_text())
    deployed["metrics_address"] = f"127.0.0.1:{(metrics_port := free_port())}"  # for all three processes
    with ExitStack() as stack:
        web = stack.enter_context(serving(shared_hosting()))
        crawl = Crawl(web, home, s3_location, **deployed, checkpoint_seconds=1, lease_seconds=10).seed()
        sharing = [site for site in web.sites.values() if site.seeded]
        for site in sharing:  # so that the first worker is not done before the second has started
            crawl.operator.throttle(site.host, 3)
        monkeypatch.setenv("ROUNDCRAWL_POSTGRES_URL", stack.enter_context(serving_postgres()))
        monkeypatch.setenv("ROUNDCRAWL_REDIS_URL", stack.enter_context(serving_redis(tmp_path)))
        monkeypatch.setenv("ROUNDCRAWL_STORE", s3_location)
        monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
        instance = stack.enter_context(dg.DagsterInstance.from_config(str(home)))
        processes = {
            name: stack.enter_context(running([home / script], tmp_path / f"{name}.log", stop=signal.SIGKILL))
            for name, script in (("first", "worker.sh"), ("second", "worker.sh"), ("daemon", "daemon.sh"))
        }
        stack.callback(lambda: [kill_with_children(each) for each in processes.values() if each.poll() is None])
        stack.callback(lambda: [print(log.name, log.read_text()[-2000:]) for log in tmp_path.glob("*.log")])

        def all_fetch():
            assert processes["daemon"].poll() is None
            return all(web.seen(site) for site in sharing)

        wait_until(all_fetch, "both workers to fetch", timeout=300)
        for site in sharing:
            crawl.operator.throttle(site.host, 0)
        logged = len(web.log)
        wait_until(lambda: len(web.log) > logged + 4 * ADDRESS_RATE, "some seconds at the address's cap")
        kill_with_children(processes["first"])
        assert any(len(web.seen(site)) < PAGES for site in sharing[:2])
        assert any(len(web.seen(site)) < PAGES for site in sharing[2:])

        def is_done():
            head = crawl.store.head()
            return head.round >= 1 and not head.plan and all(run.is_finished for run in instance.get_runs())

        wait_until(is_done, "the crawl to end", timeout=400, interval=1)
        runs, log = instance.get_runs(), list(web.log)

        def scraped():
            with suppress(OSError):  # the port may be changing hands
                return scrape(metrics_port)

        assert [(wait_until(scraped, "metrics")["requests_total"],)] == crawl.sql("SELECT count(*) FROM fetches")

        (tmp_path / "local").mkdir()
        local = Crawl(web, tmp_path / "local", delay_seconds=0, min_delay_seconds=0, ip_requests_per_second=1000)
        local.seed().run()

    assert len(local.documents()) == 4 * (PAGES + 1) + 3
    assert_whole(crawl, local.documents())

    [died] = [run for run in runs if not run.is_success]
    assert (died.job_name, died.status) == ("fetch_round", dg.DagsterRunStatus.FAILURE)
    launched = Counter((run.job_name, run.tags["roundcrawl/round"], run.tags.get(SHARDS_TAG)) for run in runs)
    assert {work: times for work, times in launched.items() if times > 1} == {
        ("fetch_round", "0", died.tags[SHARDS_TAG]): 2
    }

    for site in web.sites.values():
        assert min(gaps([request for request in log if request.host == site.host])) >= DELAY * GAP_TOLERANCE
    starts = [request.start for request in log if request.ip == sharing[0].ip]
    for seconds in (1, 3):
        # A window touches one slot more than it covers, and a request may be late on its way from the slot before.
        assert max(sum(at <= other < at + seconds for other in starts) for at in starts) <= ADDRESS_RATE * seconds + 2
