"""The command is killed, again and again, and given again."""

import os
import signal
import subprocess
import time
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from roundcrawl.store.manifests import Stage
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.judge import GAP_TOLERANCE
from tests.simweb.model import Reply, Web
from tests.simweb.pages import robots
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import wait_until
from tests.support.small_webs import assert_whole, catalogue, gaps

DELAY, CHECKPOINT = 0.1, 1
# Both are longer than the wait that follows any crash.
CRAWL_DELAY, RETRY_AFTER = 8, 20


@contextmanager
def killed_afterwards(crawl, *words):
    with subprocess.Popen(crawl.command(*words), stderr=subprocess.DEVNULL, start_new_session=True) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def kill_when(crawl, condition, *words):
    with killed_afterwards(crawl, *words) as process:
        wait_until(lambda: condition() or process.poll() is not None, timeout=180, interval=0.002)
    assert process.returncode == -signal.SIGKILL
    return time.monotonic()


def test_a_crawl_that_is_killed_in_each_stage_loses_nothing_and_keeps_its_pace(tmp_path):
    web = Web(delay=DELAY, settings={"checkpoint_seconds": CHECKPOINT, "linger_seconds": 30, "shards": 2})
    steady, slow, busy = (catalogue(web.site(case), pages) for case, pages in (("a", 60), ("b", 0), ("c", 0)))
    robots(slow, f"User-agent: *\nCrawl-delay: {CRAWL_DELAY}\n")
    answers, page = iter([Reply("Later", 429, {"Retry-After": str(RETRY_AFTER)})]), busy.pages["/"]
    busy.pages["/"] = lambda _: next(answers, page)

    with serving(web):
        crawl = Crawl(web, tmp_path).seed()
        store = Path(crawl.location)

        def has_written(folder):
            return lambda: any(store.glob(folder))

        def has_fetched_in_a_run(requests):
            """A crawl starts to fetch before it has one."""
            runs = "dagster/history/runs/*-*.db"
            earlier = set(store.glob(runs))
            return lambda: len(web.seen(steady)) >= requests and not earlier.issuperset(store.glob(runs))

        kill_when(crawl, has_written("data/frontier/*"), "crawl")
        kills = [kill_when(crawl, has_fetched_in_a_run(requests), "crawl") for requests in (25, 50)]
        for folder in ("data/discoveries/*", f"rounds/*/{Stage.DEDUP}/*", "data/changes/*"):
            kills.append(kill_when(crawl, has_written(folder), "crawl"))
        crawl.cli("crawl")
        log = list(web.log)

        (tmp_path / "undisturbed").mkdir()
        robots(slow, "")
        undisturbed = Crawl(web, tmp_path / "undisturbed", delay_seconds=0, min_delay_seconds=0).seed()
        undisturbed.run()
    assert len(undisturbed.documents()) == 63
    assert_whole(crawl, undisturbed.documents())

    seen = {site.case: [request for request in log if request.host == site.host] for site in web.sites.values()}
    assert min(gaps(seen["a"]) + gaps(seen["c"])) >= DELAY * GAP_TOLERANCE
    assert min(gaps(seen["b"])) >= CRAWL_DELAY * 0.99
    assert gaps(seen["c"])[[request.status for request in seen["c"]].index(429)] >= RETRY_AFTER * 0.99

    # What was fetched again was first fetched after the last checkpoint before a kill, or while it was being saved.
    times = Counter(request.target for request in seen["a"])
    for request in seen["a"]:
        times[request.target] -= 1
        if times[request.target]:
            assert any(0 <= kill - request.start <= 3 * CHECKPOINT for kill in kills), request
    mid_batch = [kill for kill in kills if any(0 <= kill - each.start <= CHECKPOINT for each in seen["a"])]
    assert len(seen["a"]) - len(times) <= len(mid_batch) * 1.5 * CHECKPOINT / DELAY

    with dg.DagsterInstance.from_config(str(store / "dagster")) as instance:
        statuses = Counter(run.status for run in instance.get_runs())
    assert statuses.keys() == {dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE}
    assert statuses[dg.DagsterRunStatus.FAILURE] >= 2


def test_a_compaction_and_a_reshard_that_are_killed_lose_nothing(mid_round):
    mid_round.run()
    documents, feed, store = mid_round.documents(), mid_round.feed(), mid_round.store
    number = store.head().number

    kill_when(mid_round, lambda: store.head().number > number, "compact")
    assert verify(store) == []
    rewritten = f"data/urls/{store.head().round + 1:08}-*"
    kill_when(mid_round, lambda: any(Path(mid_round.location).glob(rewritten)), "reshard", 3)
    assert verify(store) == []

    mid_round.cli("reshard", 3)
    mid_round.cli("compact")
    assert (store.head().shards, mid_round.documents(), mid_round.feed()) == (3, documents, feed)
    assert verify(store) == []
