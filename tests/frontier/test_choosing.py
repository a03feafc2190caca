"""Which of the known URLs a round chooses, from a store that is written for the purpose."""

import time

import pytest

from roundcrawl.model.records import DAY, Url
from roundcrawl.operate.upkeep import compact
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.settings.rules import Rules
from roundcrawl.stages.frontier_snapshot import frontier_snapshot
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema import FRONTIER, HOST_TOTALS, URLS
from roundcrawl.store.store import Store

NOW = time.time()


def queued(name, **fields):
    return Url.new(f"http://{name}", NOW - DAY, **fields)


def fetched(name, days_ago, due_in_days=-1, **fields):
    at = NOW - days_ago * DAY
    url = queued(name, state="fetched", last_fetched_at=at, last_checked_at=at, change_rate_per_day=0.1, **fields)
    return url.replace(next_due_at=NOW + due_in_days * DAY)


def index_all(store, monkeypatch):
    monkeypatch.setattr("roundcrawl.store.derived.url_index.LEAST_URLS", 1)
    monkeypatch.setattr("roundcrawl.store.database._LEAST_GROUPS", 0)
    with Runner(store) as runner:
        runner.run_round(fetching=False)
    assert store.head().files_of(HOST_TOTALS)


def store_with(folder, *layers):
    store = Store.at(str(folder), Settings(shards=1, batch_urls=10, revisit_share=0.5, scope="web"))
    store.create()
    files = [
        file
        for number, urls in enumerate(layers)
        for file in parquet.write(store, URLS, to_arrow(URLS, urls, shard=0, round=number), number)
    ]
    store.commit(lambda _: {"round": len(layers) - 1, "files": files, "rules": Rules.of(store.settings)})
    return store


@pytest.fixture
def store(tmp_path):
    first = [
        *(queued(f"best.test/{n}", priority=1 + n / 10) for n in range(8)),
        *(queued(f"worse.test/{n}", priority=0.5) for n in range(8)),
        *(fetched(f"old.test/{n}", days_ago=2 + n) for n in range(8)),
        fetched("old.test/not-due", days_ago=90, due_in_days=1),
        queued("old.test/never", state="excluded", priority=9).replace(next_due_at=None),
        queued("pinged.test/new", priority=0.1, hint="ping"),
    ]
    second = [
        fetched("best.test/7", days_ago=0, due_in_days=3),
        fetched("pinged.test/again", days_ago=0, priority=0.1, hint="ping"),
    ]
    return store_with(tmp_path, first, second)


@pytest.mark.parametrize("kind", ["layered", "compacted", "indexed"])
def test_each_lane_gets_its_best_urls_as_they_now_stand(store, kind, monkeypatch):
    if kind == "compacted":
        compact(store)
    if kind == "indexed":
        index_all(store, monkeypatch)
    round_ = open_round(store)
    frontier_snapshot(round_, [0])
    rows = parquet.read(store, FRONTIER, round_.files(Stage.FRONTIER, FRONTIER, [0])).to_pylist()
    assert sorted((row["url"].removeprefix("http://"), row["is_whole"]) for row in rows) == [
        *((f"best.test/{n}", False) for n in (3, 4, 5, 6)),
        *((f"old.test/{n}", False) for n in (4, 5, 6, 7)),
        ("pinged.test/again", True),
        ("pinged.test/new", True),
    ]
    assert round_.outputs(Stage.FRONTIER)[0].waiting == {"best.test": 3, "worse.test": 8, "old.test": 4}


def test_a_round_reads_no_url_of_a_host_that_it_does_not_visit(tmp_path, monkeypatch):
    idle = [fetched(f"idle.test/{n}", days_ago=1, due_in_days=1) for n in range(5)]
    store = store_with(tmp_path, idle, [queued("busy.test/")])
    store.commit(lambda _: {"round": 9, "revisit_price": 1})  # so that it is not time for a sample of the live pages
    index_all(store, monkeypatch)
    path = tmp_path / store.head().files_of(URLS)[0].key
    data = path.read_bytes()
    rows_end = len(data) - 8 - int.from_bytes(data[-8:-4], "little")  # where the footer begins
    path.write_bytes(data[:4] + bytes(rows_end - 4) + data[rows_end:])

    round_ = open_round(store)
    with Runner(store) as runner:
        outputs = {stage: runner.run(stage, round_.number, [0], may_fetch=False)[0] for stage in Stage}
    assert outputs[Stage.FRONTIER].counts["rows"] == 1
    assert [outputs[Stage.DOCUMENTS].totals.sums[name] for name in ("known", "live")] == [6, 5]


def test_compaction_puts_revisits_before_the_queue_and_each_by_host(store):
    compact(store)
    rows = parquet.read(store, URLS, store.head().files_of(URLS)).to_pylist()
    places = [(row["last_fetched_at"] is None, row["host"]) for row in rows]
    assert len(places) == 28 and places == sorted(places)
