"""Copies are found alike whether one process has all the shards or each has its own."""

import random
from collections import Counter

import numpy as np
import pyarrow as pa
import pytest

from roundcrawl.corpus.copies.index import SUFFIX_BITS, prefix_of, stored_members
from roundcrawl.operate.upkeep import compact
from roundcrawl.store import parquet
from roundcrawl.store.schema import BUCKETS
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.small_webs import names_in_shards

SHARDS = 3
STANDINGS = "SELECT url, standing, copy_of FROM internal.catalog ORDER BY url"


def any_page(rng):
    """One of a few stories, word for word or nearly, or else nothing."""
    story, variant = rng.randrange(9), rng.randrange(3)
    if story == 0:
        return Reply("<h1>Gone</h1>", 410)
    return Reply(article(f"story {story}", lead=f"<p>Edition number {variant} of it.</p>", paragraphs=12))


@pytest.mark.parametrize("seed", [1])
def test_random_changes_leave_the_same_catalog(tmp_path, monkeypatch, seed):
    rng, web = random.Random(seed), Web(delay=0, settings={"hold_days": 0})
    sites = [web.site("a mirror of some", name=name) for name in names_in_shards(range(SHARDS), SHARDS)]
    places = [(site, target) for site in sites for target in ("/a", "/b", "/c?page=1", "/d", "/e?from=f", "/g")]
    rng.shuffle(places)
    with serving(web):
        whole, split = (Crawl(web, tmp_path, str(tmp_path / str(shards)), shards=shards) for shards in (1, SHARDS))
        for number in range(4):
            changed, new = rng.sample(places[: 5 * number], 2 * number), places[5 * number : 5 * number + 5]
            for site, target in [*changed, *new]:
                site.pages[target] = any_page(rng)
            for crawl in (whole, split):
                crawl.seed(*(site.url(target) for site, target in new))
                if changed:
                    crawl.operator.recrawl([site.url(target) for site, target in changed])
            whole.run(rounds=1)
            monkeypatch.setattr("roundcrawl.rounds.next_step._MOST_SHARDS_AT_ONCE", SHARDS - number % 2)
            split.run_round_by_shard()
            assert split.sql(STANDINGS) == whole.sql(STANDINGS)
    assert split.sql("SELECT count(*) FROM duplicates WHERE host <> regexp_extract(copy_of, '//([^:]*)', 1)") > [(0,)]
    assert sorted(split.feed()) == sorted(whole.feed())
    assert verify(split.store) == []

    rows = sum(file.rows for file in split.store.head().files_of(BUCKETS))
    compact(split.store)
    [(live,)] = split.sql("SELECT count(*) FROM internal.catalog WHERE standing <> 'removed'")
    assert rows > sum(file.rows for file in split.store.head().files_of(BUCKETS)) == 14 * live
    assert verify(split.store) == []


@pytest.mark.parametrize("keys_a_prefix", [1, 8])
def test_a_look_up_gives_the_buckets_that_hold_more_than_the_caller_knows(tmp_path, keys_a_prefix):
    store, rng = Store.at(str(tmp_path)), np.random.default_rng(0)

    def some_keys(count):
        return rng.integers(2**20, 2**20 + 200_000, count, np.uint64) * (2**SUFFIX_BITS // keys_a_prefix + 1) + 2**63

    layers = [np.sort(some_keys(count)) for count in (120_000, 900)]
    files = []
    for number, keys in enumerate(layers):
        rows = {"prefix": prefix_of(keys), "key": keys, "url_id": np.arange(len(keys)), "shard": keys % 2}
        rows |= dict.fromkeys(("page_shard", "round"), keys * 0)
        files += parquet.write(store, BUCKETS, pa.table(rows), number, by_shard=True)
    stored, asked = Counter(np.concatenate(layers).tolist()), some_keys(20_000)
    known = {key for key in asked[:10_000].tolist() if stored[key]}
    found = Counter(stored_members(store, files, asked, np.fromiter(known, np.uint64), 2)["key"].to_pylist())
    needed = {key: stored[key] for key in asked.tolist() if stored[key] > (key in known)}
    assert needed.items() <= found.items() <= {(key, stored[key]) for key in asked.tolist()}
    assert keys_a_prefix > 1 or found == needed
