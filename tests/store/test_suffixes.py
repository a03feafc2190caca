"""An upgrade of the public suffix list moves no host."""

from contextlib import contextmanager
from unittest.mock import patch

import pytest
from publicsuffixlist import PublicSuffixList

from roundcrawl.policy.sharding import ShardMap
from roundcrawl.query.views import publish_views
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.manifests import OlderFormat, Stage, files_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import PAGES
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify
from roundcrawl.upgrade import upgrade
from roundcrawl.web import suffixes
from tests.simweb.model import Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.failing_blobs import Snapshots

OLD = suffixes.installed()
NEW = suffixes.SuffixList([*OLD.rules, "blogs.test"])
HOST = next(
    name for n in range(99) if len({ShardMap(2, each).shard_of(name := f"b{n}.blogs.test") for each in (OLD, NEW)}) == 2
)


@contextmanager
def upgraded():
    with patch.object(suffixes, "installed", lambda: NEW):
        yield


@pytest.fixture
def crawl(tmp_path):
    web = Web(delay=0, settings={"shards": 2, "scope": "host"})
    site = web.site("changes domain", name=HOST)
    publish(site, "/", ["/a"])
    publish(site, "/a", ["/"])
    publish(site, "/later", ["/", "/a", "/last"])
    publish(site, "/last")
    with serving(web):
        crawl = Crawl(web, tmp_path).seed(site.url())
        crawl.run()
        crawl.operator.seed([site.url("/later")])
        yield crawl


def assert_whole_in(crawl, suffix_list):
    pages = "SELECT count(*), count(DISTINCT url), count(last_fetched_at), list(DISTINCT shard) FROM internal.urls"
    assert crawl.sql(f"{pages} WHERE purpose = 'page'") == [(4, 4, 4, [ShardMap(2, suffix_list).shard_of(HOST)])]
    assert crawl.sql("SELECT DISTINCT domain FROM internal.seeds") == [(suffix_list.domain_of(HOST),)]
    assert len(crawl.documents()) == 4
    assert len(crawl.web.log) == len({request.target for request in crawl.web.log})
    assert verify(crawl.store) == []


def forget_the_list(crawl, **fields):
    crawl.store.commit(lambda head: {"files": [file for file in head.files if file.table != "suffixes"], **fields})
    publish_views(crawl.store)


def test_hosts_stay_until_a_reshard_takes_the_newer_list(crawl):
    with upgraded():
        crawl.run()
        assert_whole_in(crawl, OLD)
        crawl.operator.reshard(2)
        crawl.run()
    assert_whole_in(crawl, NEW)


@pytest.mark.parametrize("stages", [[], [Stage.FRONTIER, Stage.FETCH, Stage.LINKS]], ids=["committed", "open"])
def test_a_store_without_a_list_has_its_hosts_moved(crawl, stages):
    with Runner(crawl.store) as runner:
        for stage in stages:
            runner.run(stage, open_round(crawl.store).number, [0, 1])
    forget_the_list(crawl, older=OlderFormat())
    with upgraded():
        assert verify(crawl.store) == []
        crawl.run()
    assert_whole_in(crawl, NEW)


def test_a_kill_at_any_write_of_the_move_keeps_what_the_open_round_fetched(crawl, tmp_path):
    with Runner(crawl.store) as runner:
        for stage in (Stage.FRONTIER, Stage.FETCH, Stage.LINKS):
            runner.run(stage, open_round(crawl.store).number, [0, 1])
    forget_the_list(crawl, older=OlderFormat())
    snapshots = Snapshots(crawl.store.blobs, tmp_path)
    with upgraded():
        upgrade(Store(snapshots, crawl.store.settings))
        assert any("moved" in folder.name for folder in snapshots.taken)
        # Until a manifest is written or deleted, Parquet files change nothing.
        for folder in (folder for folder in snapshots.taken if "data_" not in folder.name):
            store = Store.at(str(folder), crawl.store.settings)
            series = OpenRound(store, upgrade(store)).series(Stage.FETCH)
            pages = {shard: sum(file.rows for file in files_of(PAGES, only.files)) for shard, [only] in series.items()}
            owner = ShardMap(2, NEW).shard_of(HOST)
            assert pages == {owner: 2, 1 - owner: 0}, folder.name


def test_urls_that_an_upgrade_has_doubled_are_merged(crawl):
    forget_the_list(crawl)
    with upgraded():
        with Runner(crawl.store) as runner:
            crawl.operator.seed([crawl.web.sites[HOST].url("/a")])
            runner.run_round(fetching=False)
        assert crawl.sql("SELECT count(DISTINCT shard) FROM internal.seeds") == [(2,)]
        forget_the_list(crawl, older=OlderFormat())
        crawl.run()
    assert_whole_in(crawl, NEW)


def test_every_host_has_the_domain_that_the_library_gives():
    installed = suffixes.installed()
    library = PublicSuffixList(installed.rules)
    names = [rule.lstrip("!*.").encode("idna").decode() for rule in installed.rules]
    hosts = [f"{front}{name}" for name in [*names, "unknown"] for front in ("", "a.", "b.a.", ".", "b..a.")]
    assert list(map(installed.domain_of, hosts)) == [library.privatesuffix(host) or host for host in hosts]
