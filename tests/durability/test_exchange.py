"""What shards send each other holds up when a stage is repeated for some of them, or `compact` comes between."""

import pytest

from roundcrawl.operate.upkeep import compact
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.manifests import Stage
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, prose, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.small_webs import names_in_shards


@pytest.fixture
def crawl(tmp_path):
    """Its web has a site in each of two shards."""
    web = Web(delay=0, settings={"hold_days": 0})
    for name in names_in_shards([0, 1], 2):
        web.site("one of two", name=name)
    with serving(web):
        yield Crawl(web, tmp_path, shards=2)


def sites(crawl):
    return list(crawl.web.sites.values())


def serve(crawl, *pages):
    """Have the next round fetch each (site, target, reply)."""
    known = crawl.reasons() if crawl.store.exists() else {}
    for site, target, reply in pages:
        site.pages[target] = reply
        if site.url(target) in known:
            crawl.operator.recrawl([site.url(target)])
        else:
            crawl.seed(site.url(target))
    return crawl


def run_up_to(crawl, last):
    round_, stages = open_round(crawl.store), list(Stage)
    with Runner(crawl.store) as runner:
        for stage in stages[: stages.index(last) + 1]:
            runner.run(stage, round_.number, round_.shards)
    return round_.number


def crash_before_second_manifest(crawl, stage):
    crawl.store.blobs.delete([f"rounds/{run_up_to(crawl, stage):08}/{stage}/001-000000.json"])


def test_a_url_that_two_processes_have_found_becomes_known_once(crawl):
    first, second = sites(crawl)
    for site in (first, second):
        publish(site, "/", ["http://third.test/new"])
    crawl.seed(first.url("/"), second.url("/")).run_round_by_shard()
    assert crawl.sql("SELECT count(*) FROM urls WHERE url = 'http://third.test/new'") == [(1,)]


def test_a_copy_takes_the_place_of_a_page_whose_removal_was_posted_twice(crawl):
    first, second = sites(crawl)
    story = Reply(article("story"))
    serve(crawl, (second, "/a", story), (first, "/a-mirror-of-it", story)).run(rounds=1)
    assert list(crawl.documents()) == [second.url("/a")]
    crash_before_second_manifest(serve(crawl, (second, "/a", Reply("Gone", 410))), Stage.LINKS)
    crawl.run(rounds=1)
    assert list(crawl.documents()) == [first.url("/a-mirror-of-it")]
    assert verify(crawl.store) == []


def test_a_page_that_returns_to_its_old_buckets_stays_in_them_through_a_compact(crawl):
    site = sites(crawl)[0]
    for story in ("one", "another"):
        serve(crawl, (site, "/a", Reply(article(story)))).run(rounds=1)
    run_up_to(serve(crawl, (site, "/a", Reply(article("one")))), Stage.DEDUP)
    compact(crawl.store)
    crawl.run(rounds=1)
    assert verify(crawl.store) == []


def test_no_shard_decides_for_another_whose_part_may_be_done_again(crawl):
    """The plainer URL meets the kept page, but not that page's copy in the other shard."""
    first, second = sites(crawl)
    kept, copy, plainer = (
        Reply(article("story", lead=prose(lead, 2) if lead else "", paragraphs=12))
        for lead in ("", "lead 2", "lead 11")
    )
    serve(crawl, (first, "/a?from=x", kept)).run(rounds=1)
    serve(crawl, (second, "/a", copy)).run(rounds=1)
    crash_before_second_manifest(serve(crawl, (first, "/a", plainer)), Stage.DEDUP)
    crawl.run(rounds=1)
    shared = "SELECT count(*) FROM read_parquet(?) GROUP BY key ORDER BY 1 DESC LIMIT 1"
    assert crawl.sql(shared, f"{crawl.location}/data/buckets/*.parquet") == [(2,)]
    assert verify(crawl.store) == []
