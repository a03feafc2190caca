"""With many shards, links reach their owners through relays."""

from roundcrawl.store.rounds import RELAYS
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.small_webs import names_in_shards

SHARDS = 5


def test_each_link_arrives_once_and_copies_meet(tmp_path, monkeypatch):
    monkeypatch.setattr("roundcrawl.store.exchange._MOST_GATHERED_BYTES", 0)
    monkeypatch.setattr("roundcrawl.store.relays._MOST_FILES_OPENED", 1)
    monkeypatch.setattr("roundcrawl.rounds.next_step._MOST_SHARDS_AT_ONCE", 1)
    web, names = Web(delay=0), names_in_shards([0, 3, 4, *range(SHARDS)], SHARDS)
    sites, targets = [web.site("links to all", name=name) for name in names[:3]], [f"http://{n}/" for n in names[3:]]
    for number, site in enumerate(sites):
        publish(site, "/", [*targets, *(f"{target}{number}" for target in targets)])
        site.pages["/copy"] = sites[0].pages["/"]
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=SHARDS).seed(*(site.url(at) for site in sites for at in ("/", "/copy")))
        crawl.run_round_by_shard()
    assert [len(crawl.store.blobs.list(f"rounds/{0:08}/{level}/")) for level in RELAYS] == [2, 2]
    queued = crawl.sql("SELECT url FROM urls WHERE purpose = 'page' AND state = 'queued' ORDER BY url")
    assert queued == sorted((target + end,) for target in targets for end in ("", "0", "1", "2"))
    assert len(crawl.documents()) == 3
    assert verify(crawl.store) == []
