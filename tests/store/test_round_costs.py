"""With a process for each shard, a round's reads of manifests grow with the shards, and its commit reads no URL."""

from unittest.mock import patch

from roundcrawl.rounds.commits import commit_round, open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.manifests import Stage
from tests.simweb.model import Web
from tests.support.crawling import Crawl
from tests.support.small_webs import names_in_shards


def manifests_read(folder, shards):
    crawl = Crawl(Web(delay=0), folder, str(folder / str(shards)), shards=shards)
    crawl.seed(*(f"http://{name}/" for name in names_in_shards(range(shards), shards)))
    blobs, number = crawl.store.blobs, open_round(crawl.store, fetching=False).number
    with Runner(crawl.store) as runner, patch.object(blobs, "read", wraps=blobs.read) as read:
        with patch("roundcrawl.rounds.runner.commit_round"):
            for stage in Stage:
                for shard in range(shards):
                    runner.run(stage, number, [shard])
        with patch.object(blobs, "uri", wraps=blobs.uri) as uri:
            commit_round(crawl.store, number)
    assert not uri.called
    assert crawl.sql("SELECT known FROM coverage WHERE host IS NULL") == [(shards,)]
    assert crawl.sql("SELECT count(host), count(DISTINCT host) FROM coverage") == [(shards, shards)]
    return sum(call.args[0].startswith("rounds/") for call in read.call_args_list)


def test_reads_grow_with_the_shards(tmp_path):
    assert manifests_read(tmp_path, 6) <= 3 * manifests_read(tmp_path, 2)


def test_many_seeds_take_several_rounds_and_large_shards_go_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr("roundcrawl.operate.seeding._MOST_IN_A_SHORT_LIST", 4)
    monkeypatch.setattr("roundcrawl.rounds.commits._MOST_INBOX_BYTES", 1)
    monkeypatch.setattr("roundcrawl.rounds.runner._URLS_AT_ONCE", 1)
    crawl = Crawl(Web(delay=0), tmp_path, shards=2)
    crawl.store.create()
    with Runner(crawl.store) as runner:
        runner.settle(crawl.operator.seed(f"http://{name}/" for name in names_in_shards([0, 1] * 3, 2)))
    assert crawl.sql("SELECT known FROM coverage WHERE host IS NULL ORDER BY round") == [(3,), (6,)]
