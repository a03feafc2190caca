"""A change of settings touches only the URLs that it bears on."""

import pytest

from tests.simweb.model import Reply, Web
from tests.simweb.pages import home, robots, urlset
from tests.simweb.server import serving
from tests.support.crawling import Crawl

HOUR = 3600


@pytest.mark.usefixtures("both_shard_sizes")
def test_a_change_fetches_again_only_what_it_can_help_and_a_shorter_interval_applies_at_once(tmp_path):
    web = Web(delay=0, settings={"shards": 1})
    limited, other, fixed = (web.site(name) for name in ("limited", "other", "fixed"))
    home(limited, ["/a", "/b"])
    home(fixed, [])
    home(other, ["/notes"])
    other.pages["/notes"] = Reply(" ".join(f"note{number}" for number in range(400)), type="text/plain")
    robots(other, f"Sitemap: {other.url('/map.xml')}")
    other.pages["/map.xml"] = Reply(urlset([other.url()]), type="application/xml")
    sites = [{"host": limited.host, "max_pages": 2}, {"host": fixed.host, "revisit_hours": 100}]

    def fetched_after(**settings):
        crawl.configure(**settings)
        return [(request.host.partition(":")[0], request.target) for request in crawl.run()]

    def interval(url):
        return crawl.sql("SELECT epoch(next_due_at) - epoch(last_fetched_at) FROM urls WHERE url = ?", url)[0][0]

    with serving(web):
        crawl = Crawl(web, tmp_path, site=sites, revisit_days=20, content=["html"]).seed()
        crawl.run()
        assert crawl.reasons()[other.url("/notes")] == "unwanted_type"
        assert [host for host, _ in fetched_after(site=[{"host": limited.host}, sites[1]])] == [limited.host]
        assert fetched_after(content=["html", "text"]) == [(other.host, "/notes")]

        before = interval(other.url())
        assert fetched_after(revisit_days=5, sitemap_seconds=600) == []
        assert interval(other.url()) == pytest.approx(before / 4)
        assert interval(other.url("/map.xml")) == pytest.approx(600)
        assert interval(fixed.url()) == pytest.approx(100 * HOUR, abs=1)
