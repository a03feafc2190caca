"""With a process for each shard, a round's reads grow with the shards, and its commit reads no URL."""

from collections import defaultdict
from contextlib import ExitStack
from unittest.mock import patch

from roundcrawl.fetch.address_slots import write_address_askers
from roundcrawl.rounds.commits import commit_round, open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.manifests import Stage
from tests.simweb.model import Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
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


def test_a_shard_opens_no_file_of_another_unless_it_is_the_last_to_finish(tmp_path, monkeypatch):
    monkeypatch.setattr("roundcrawl.rounds.next_step._MOST_SHARDS_AT_ONCE", 1)
    web = Web(delay=0)
    sites = [web.site("one a shard", name=name) for name in names_in_shards(range(3), 3)]
    for site in sites:
        publish(site, "/")
        publish(site, "/later", [site.url()])
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=3).seed()
        crawl.run()
        head, blobs, opened = crawl.store.head(), crawl.store.blobs, defaultdict(set)
        crawl.seed(*(site.url("/later") for site in sites))
        write_address_askers(open_round(crawl.store))

        def watched(shard, work):
            with ExitStack() as stack:
                spies = [patch.object(blobs, name, wraps=getattr(blobs, name)) for name in ("read", "open", "uri")]
                spies = list(map(stack.enter_context, spies))
                work()
            opened[shard].update(call.args[0] for spy in spies for call in spy.call_args_list)

        crawl.run_round_by_shard(watched)
    owners = {file.key: file.shard for file in head.files} | {key: shard for shard, key in head.lists.items()}
    assert [{owners.get(key) for key in opened[shard]} - {None} for shard in (0, 1)] == [{0}, {1}]
    assert len(crawl.documents()) == 6


def test_many_seeds_take_several_rounds_and_large_shards_go_one_by_one(tmp_path, monkeypatch):
    monkeypatch.setattr("roundcrawl.operate.seeding._MOST_IN_A_SHORT_LIST", 4)
    monkeypatch.setattr("roundcrawl.rounds.commits._MOST_INBOX_BYTES", 1)
    monkeypatch.setattr("roundcrawl.rounds.runner._URLS_AT_ONCE", 1)
    crawl = Crawl(Web(delay=0), tmp_path, shards=2)
    crawl.store.create()
    with Runner(crawl.store) as runner:
        runner.settle(crawl.operator.seed(f"http://{name}/" for name in names_in_shards([0, 1] * 3, 2)))
    assert crawl.sql("SELECT known FROM coverage WHERE host IS NULL ORDER BY round") == [(3,), (6,)]
