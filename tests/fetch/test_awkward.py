"""Pages built to hurt a crawler cost at most themselves."""

import pytest

from tests.simweb.webs.awkward import REASONS, add_awkward_pages

pytestmark = pytest.mark.slow


def test_the_pages_beside_awkward_ones_are_stored(web, start):
    site = add_awkward_pages(web)
    crawl = start(extractor="trafilatura", parse_workers=2, timeout_seconds=60, scope="host")
    crawl.run()
    found = dict(crawl.sql("SELECT url, reason FROM urls WHERE host = ?", site.host))
    assert {target: found[site.url(target)] for target in REASONS} == REASONS
    assert {site.url(target) for target in site.must} <= crawl.documents().keys()
    assert crawl.sql("SELECT count(*) FROM links WHERE source_url = ?", site.url("/index")) == [(17_000,)]
