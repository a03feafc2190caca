"""The simulated webs, judged by what their servers saw and by the documents."""

import pytest

from tests.simweb.judge import faults
from tests.simweb.server import serving
from tests.simweb.webs import WEBS
from tests.simweb.webs.load import broad
from tests.support.crawling import Crawl


@pytest.mark.parametrize(("name", "shards"), [("manners", 16), ("quirks", 1), ("maze", 4)])
def test_every_case_holds(name, shards, tmp_path):
    with serving(WEBS[name]()) as web:
        crawl = Crawl(web, tmp_path, shards=shards, extractor="trafilatura", timeout_seconds=4, linger_seconds=6)
        crawl.seed().run()
    assert {case: found for case, found in faults(web, crawl.documents()).items() if found} == {}
    # The view says "waiting" for any queued URL. Once a crawl has ended, only a slowed host may have one.
    unexplained = """SELECT url FROM urls u LEFT JOIN hosts h USING (host) WHERE last_fetched_at IS NULL
        AND (reason IS NULL OR (reason = 'waiting' AND h.state IS DISTINCT FROM 'slowed'))"""
    assert crawl.sql(unexplained) == []


def test_small_batches_and_checkpoints_fetch_each_page_once(tmp_path):
    with serving(broad(hosts=4, pages=8)) as web:
        crawl = Crawl(web, tmp_path, batch_urls=3, round_seconds=1, checkpoint_seconds=0.1)
        crawl.seed().run()
    assert {case: found for case, found in faults(web, crawl.documents()).items() if found} == {}
    assert crawl.sql("SELECT count(*) > 2 FROM rounds") == [(True,)]
    assert crawl.sql("SELECT count(*) FROM fetches") == [(len(web.log),)]
