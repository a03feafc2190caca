"""A long list of seeds is posted in parts, each for one shard."""

import pytest

from roundcrawl.errors import InputError
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import inbox
from roundcrawl.store.manifests import Stage
from tests.simweb.model import Web
from tests.support.crawling import Crawl
from tests.support.sharding import shard_of

URLS = [f"https://site{number}.example/" for number in range(60)]


@pytest.fixture
def crawl(tmp_path, monkeypatch):
    monkeypatch.setattr("roundcrawl.operate.seeding._MOST_IN_A_SHORT_LIST", 10)
    monkeypatch.setattr("roundcrawl.operate.seeding._LOADED_AT_ONCE", 25)
    monkeypatch.setattr("roundcrawl.operate.seeding._PART_BYTES", 1000)
    crawl = Crawl(Web(delay=0), tmp_path, shards=3)
    crawl.store.create()
    return crawl


def assert_all_are_seeds(crawl, shards):
    expected = sorted((url, shard_of(url[8:-1], shards)) for url in URLS)
    for table in ("seeds", "urls"):
        assert crawl.sql(f"SELECT url, shard FROM internal.{table} ORDER BY url") == expected
    assert crawl.sql("SELECT unnest(urls) FROM controls ORDER BY 1") == [(url,) for url in sorted(URLS)]


def test_a_shard_reads_only_its_own_seeds(crawl, monkeypatch):
    last = crawl.operator.seed([*URLS, *URLS])
    read, real = [], inbox.read
    monkeypatch.setattr(inbox, "read", lambda store, key: read.append(item := real(store, key)) or item)
    with Runner(crawl.store) as runner:
        runner.run(Stage.FRONTIER, open_round(crawl.store, fetching=False).number, [1])
        assert [url for item in read for url in item.urls] == [url for url in URLS if shard_of(url[8:-1], 3) == 1]
        runner.settle(last)
    assert_all_are_seeds(crawl, 3)


def test_seeds_that_were_posted_before_a_reshard_find_their_new_shards(crawl):
    crawl.operator.reshard(5)
    open_round(crawl.store, fetching=False)
    with Runner(crawl.store) as runner:
        runner.settle(crawl.operator.seed(URLS))
    assert_all_are_seeds(crawl, 5)


def test_a_bad_seed_at_the_end_of_a_long_list_leaves_the_store_as_it_was(crawl):
    with pytest.raises(InputError, match="'oops' is not a URL"):
        crawl.operator.seed([*URLS, "oops"])
    assert inbox.keys(crawl.store) == []
