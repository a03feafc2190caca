"""Each write of a round, a compaction and a reshard fails in turn, before and after it takes effect."""

import random
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import pytest

from roundcrawl.errors import StoreError
from roundcrawl.operate import upkeep
from roundcrawl.operate.controls import Operator
from roundcrawl.query.connection import connect
from roundcrawl.query.views import views_script
from roundcrawl.rounds.commits import finish_commit, open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_after
from roundcrawl.store.manifests import Stage
from roundcrawl.store.store import VIEWS, Store
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.failing_blobs import failing
from tests.support.small_webs import revise, two_sites

pytestmark = pytest.mark.slow

SEED = 5
FETCH_LANES = 3  # a batch that follows a crash waits for seconds, in which other cases can run
STEPS = ("open", *Stage, "compact", "reshard")
PARTS = {"compact": 3}  # so that several processes can share a long step
ROUND = 1
_OUTCOME = (
    "SELECT url, text FROM documents",
    "SELECT op, url, reason FROM changes",
    "SELECT url, state, reason FROM urls",
    "SELECT url, copy_of FROM duplicates",
    "SELECT url, text FROM archive",
    "SELECT host, pages, shard FROM hosts",
    "SELECT action FROM controls",
)


@dataclass(frozen=True)
class Undisturbed:
    settings: object
    before: dict[str, Path]  # the store, as it stood before each step
    outcomes: dict[str, list]


def take(step, runner):
    if step == "open":
        open_round(runner.store)
    elif step == "compact":
        upkeep.compact(runner.store)
    elif step == "reshard":
        runner.run_round(fetching=False)
    else:
        runner.run(step, ROUND, range(2))


def resume(step, runner):
    """As the command does when it is given again."""
    store = runner.store
    if step == "compact":
        upkeep.compact(store)
    elif step == "reshard":
        finish_commit(store)
        for key in inbox.keys(store):
            runner.settle(key)
    else:
        finish_commit(store)
        if store.head().round < ROUND:
            runner.run_round()


def outcome(store):
    with connect(store) as connection:
        return [store.head().shards, *(connection.execute(f"{query} ORDER BY ALL").fetchall() for query in _OUTCOME)]


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("undisturbed")
    with serving(two_sites()) as web:
        crawl = Crawl(web, folder, grace_seconds=0).seed()
        with Runner(crawl.store) as runner:
            runner.run_round()
            revise(web)
            crawl.operator.recrawl(everything=True)
            cursor, before, outcomes = crawl.cursor(), {}, {}
            for step in STEPS:
                if step == "reshard":
                    Operator(crawl.store).reshard(3)
                before[step] = shutil.copytree(crawl.location, folder / step)
                take(step, runner)
                outcomes[step] = outcome(crawl.store)
        first, _ = web.sites.values()
        assert sorted(crawl.feed(cursor)) == [
            ("delete", first.url("/gone"), "gone"),
            ("upsert", first.url("/edited"), "changed"),
            ("upsert", first.url("/new"), "new"),
        ]
        outcomes |= dict.fromkeys(("open", *Stage), outcomes[Stage.DOCUMENTS])
        yield Undisturbed(crawl.store.settings, before, outcomes)


def failed_at(undisturbed, step, runner, folder, number, after):
    """A copy of the store in which the step failed at that write. None if the step has no such write."""
    store = Store.at(str(shutil.copytree(undisturbed.before[step], folder)), undisturbed.settings)
    recovers = random.Random(f"{SEED} {step} {number} {after}").random() < 0.5
    runner.store = failing(store, number, after=after, recovers=recovers)
    try:
        take(step, runner)
    except StoreError as error:
        assert "the test says so" in str(error)
        return store
    assert runner.store.blobs.failed is None, "the failure was swallowed"
    return None


def shape(store):
    """Its files, but for the random parts of their names, and whether views.sql is up to date."""
    keys = (blob.key for blob in store.blobs.list("") if "/progress/" not in blob.key)  # a quick batch writes none
    names = sorted(re.sub(r"[0-9a-f]{32}|\d{20}-\w+|-[0-9a-f]{12}\b", "", key) for key in keys)
    return *names, shows_head(store)


def shows_head(store):
    return views_script(store.head(), controls_after(store, store.head()), str) in store.blobs.read(VIEWS).decode()


@pytest.mark.parametrize(("step", "part"), [(step, part) for step in STEPS for part in range(PARTS.get(step, 1))])
def test_a_failed_write_loses_nothing(undisturbed, tmp_path, step, part):
    numbers, resumed = count(part, PARTS.get(step, 1)), []

    def lane():
        with Runner(Store.at(str(tmp_path), undisturbed.settings)) as runner:
            while resume_between(runner, next(numbers)):
                pass

    def resume_between(runner, number):
        """Failing after one write and before the next mostly leave the same store, which is then resumed once."""
        cases = [(number - 1, True), (number, False)] if number else [(0, False)]
        stores = [failed_at(undisturbed, step, runner, tmp_path / f"{at}-{after}", at, after) for at, after in cases]
        for store in {shape(store): store for store in stores if store}.values():
            runner.store = store
            resume(step, runner)
            assert outcome(store) == undisturbed.outcomes[step], store.blobs.location
            assert verify(store) == []
            assert inbox.keys(store) == []
            assert shows_head(store)
            resumed.append(number)
        return stores[-1] is not None

    lanes = FETCH_LANES if step == Stage.FETCH else 1
    with ThreadPoolExecutor(lanes) as threads:
        for done in [threads.submit(lane) for _ in range(lanes)]:
            done.result()
    assert len(resumed) >= 2
