"""A look-up that skips files and row groups finds what a scan finds."""

import gc
import io
import random

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from roundcrawl.model.records import Url
from roundcrawl.settings import Settings
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import database
from roundcrawl.store.schema import URLS
from roundcrawl.store.store import Store
from tests.support.sharding import shard_of


def test_find_gives_each_row_with_a_wanted_value():
    chance = random.Random(1)
    pool = sorted([0, 2**64 - 1, *(chance.getrandbits(64) for _ in range(30))])
    stored = sorted(chance.choices(pool, k=50))
    file = io.BytesIO()
    pq.write_table(pa.table({"other": range(50), "id": pa.array(stored, pa.uint64())}), file, row_group_size=7)
    for wanted in ([], pool[:1], pool[::3], pool):
        matches = parquet.find(pq.ParquetFile(file), "id", np.array(wanted, np.uint64))
        found = [(7 * group + row, wanted[place]) for group, *both in matches for place, row in zip(*both, strict=True)]
        assert sorted(found) == [(row, value) for row, value in enumerate(stored) if value in wanted]


def test_a_look_up_leaves_no_footer_for_the_garbage_collector():
    def count_footers():
        return sum(type(each) is pq.FileMetaData for each in gc.get_objects())

    file = io.BytesIO()
    pq.write_table(pa.table({"id": pa.array([1, 2], pa.uint64())}), file)
    gc.disable()
    try:
        before = count_footers()
        assert len(list(parquet.find(pq.ParquetFile(file), "id", np.array([2], np.uint64)))) == 1
        assert count_footers() == before
    finally:
        gc.enable()


@pytest.mark.parametrize("arrange", [list, sorted])
def test_batches_gives_each_row_of_the_wanted_ids(tmp_path, monkeypatch, arrange):
    monkeypatch.setattr(parquet, "_GROUP_BYTES", 2_000)
    store, chance = Store.at(str(tmp_path), Settings(shards=1)), random.Random(1)
    store.create()
    pool = sorted([0, 2**64 - 1, *(chance.getrandbits(64) for _ in range(30))])
    stored = arrange(chance.choices(pool, k=50))
    urls = [Url.new("http://a.test/", 0).replace(url_id=each, depth=row) for row, each in enumerate(stored)]
    [file] = parquet.write(store, URLS, to_arrow(URLS, urls, shard=0, round=0), 0)
    with parquet.opened(store, file) as opened:
        assert opened.num_row_groups > 3
    for wanted in ([], pool[-1:], pool[::-3], pool * 2):
        batches = parquet.batches(store, URLS, [file], ["depth"], pa.array(wanted, pa.uint64()))
        found = [row for batch in batches for row in batch["depth"].to_pylist()]
        assert found == [row for row, value in enumerate(stored) if value in wanted]


@pytest.mark.parametrize(
    "limits",
    [{}, {"_LEAST_GROUPS": 0}, {"_LEAST_GROUPS": 0, "_MOST_HOSTS_NAMED": 1}],
    ids=["small shards", "large shards", "too many hosts to name"],
)
def test_the_current_rows_of_some_urls_or_hosts(tmp_path, monkeypatch, limits):
    for name, value in limits.items():
        monkeypatch.setattr(f"roundcrawl.store.database.{name}", value)
    store = Store.at(str(tmp_path), Settings(shards=2))
    store.create()
    urls = [Url.new(f"http://{host}.test/{page}", 0) for host in "abcdef" for page in "12"]
    files = [
        file
        for number, layer in enumerate([urls, urls[:1], urls[4::2]])
        for file in parquet.write(
            store, URLS, to_arrow(URLS, layer, shard=lambda url: shard_of(url.host, 2), round=number), number
        )
    ]
    latest = {"http://a.test/1": 1, "http://b.test/1": 0, "http://f.test/1": 2}
    with database(store) as db:
        by_id = db.current(URLS, files, only=db.url_ids([*latest, "http://a.test/unknown"]))
        assert sorted(db.rows("SELECT url, round FROM urls", urls=by_id)) == list(latest.items())
        by_host = db.current(URLS, files, only=db.texts("host", ["a.test", "b.test", "f.test", "z.test"]), by="host")
        assert db.column("SELECT round FROM urls ORDER BY url", urls=by_host) == [1, 0, 0, 0, 2, 0]
