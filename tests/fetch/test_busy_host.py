"""A host with no delay is asked for its next pages while the last are parsed, and the crawl comes out the same."""

import asyncio
from collections import Counter
from itertools import pairwise
from zlib import crc32

import pytest

from roundcrawl.extract.workers.pool import ParserPool
from roundcrawl.web.urls import host_of, target_of
from tests.simweb.model import Reply, Web
from tests.simweb.pages import anchors, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.small_webs import catalogue

MOST_UNJUDGED = 9  # eight beside later visits, and the one that waits for a place among them
MAX_PAGES = 20


def tree(site):
    branches = [f"/{name}" for name in ("ash", "beech", "cedar", "elm", "fir", "gum", "holly", "ivy", "larch", "oak")]
    publish(site, "/", branches)
    for branch, neighbour in pairwise([*branches, branches[0]]):
        publish(site, branch, [f"{branch}wood", f"{neighbour}wood"])
        publish(site, f"{branch}wood")


def trap(site):
    def room(request):
        number = int(request.target.partition("=")[2] or 0)
        return Reply("<title>Room</title>Empty." + anchors(f"/room?id={3 * number + door}" for door in (1, 2, 3)))

    publish(site, "/", ["/room?id=0"])
    site.fallback = lambda request: room(request) if request.target.startswith("/room") else Reply("", 404)


def guarded(site):
    for target in list(catalogue(site, 24).pages)[11:]:
        site.pages[target] = Reply("<title>Just a moment...</title><script>window._cf_chl_opt = {}</script>")


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    """Each site is there twice: `NAME.test` has no delay, and `paced-NAME.test` has one. Parses end out of order."""
    web, parse, parsing, most = Web(delay=0), ParserPool.parse_page, Counter(), Counter()
    for name, build in {"tree": tree, "trap": trap, "limited": tree, "guarded": guarded}.items():
        for host in (f"{name}.test", f"paced-{name}.test"):
            build(web.site(name, name=host))
    sites = [
        {"host": host}
        | ({"delay_seconds": 0.001} if "paced" in host else {})
        | {"max_pages": MAX_PAGES if "limited" in host else 500}
        for host in web.sites
    ]

    async def parse_slowly(pool, source):
        host = host_of(source.url)
        parsing[host] += 1
        most[host] = max(most[host], parsing[host])
        await asyncio.sleep(
            (0.3 if "paced" not in host else 0.01) * (1 + crc32(target_of(source.url).encode()) % 4) / 4
        )
        parsing[host] -= 1
        return await parse(pool, source)

    with serving(web), pytest.MonkeyPatch.context() as patch:
        patch.setattr(ParserPool, "parse_page", parse_slowly)
        Crawl(web, tmp_path_factory.mktemp("busy"), shards=1, site=sites).seed().run(rounds=1)
    return {host: web.seen(site) for host, site in web.sites.items()}, most


def test_only_a_host_with_no_delay_has_several_pages_parsed_at_once(crawled):
    requests, most = crawled
    assert {most[host] for host in requests if "paced" in host} == {1}
    assert all(1 < most[host] <= MOST_UNJUDGED for host in requests if "paced" not in host)
    assert all(first.end <= second.start for own in requests.values() for first, second in pairwise(own))


@pytest.mark.parametrize("name", ["tree", "trap", "limited"])
def test_the_same_pages_are_asked_for_in_the_same_order(crawled, name):
    unpaced, paced = (
        [request.target for request in crawled[0][host]] for host in (f"{name}.test", f"paced-{name}.test")
    )
    assert unpaced == paced
    assert MAX_PAGES < len(paced) < 200


def test_a_bot_check_slows_the_host_once_it_is_parsed(crawled):
    pages = [request for request in crawled[0]["guarded.test"] if "." not in request.target]
    gaps = [second.start - first.end for first, second in pairwise(pages[10 + MOST_UNJUDGED :])]
    assert gaps
    assert min(gaps) >= 0.25
