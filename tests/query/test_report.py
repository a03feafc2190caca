from turbohtml import parse

from roundcrawl.query.report import sections
from roundcrawl.query.report.page import report_page
from tests.simweb.model import Web
from tests.simweb.pages import publish, redirect
from tests.simweb.server import serving
from tests.support.crawling import Crawl


def test_a_broken_link_is_listed_with_every_page_that_has_it_even_behind_redirects(tmp_path, monkeypatch):
    web = Web(delay=0, settings={"shards": 1})
    site = web.site("a site")
    carriers = ["/ant", "/bee", "/cow", "/dog", "/eel"]
    publish(site, "/", carriers)
    for path in carriers:
        publish(site, path, ["/old"])
    site.pages |= {"/old": redirect("/older"), "/older": redirect("/missing")}
    with serving(web):
        crawl = Crawl(web, tmp_path, linger_seconds=0.3).seed()
        crawl.run()

    def cells():
        return parse(report_page(crawl.store)).select("section")[-1].select("td")

    link, problem, pages, listed = cells()
    assert (link.text, problem.text, pages.text) == (site.url("/old"), f"HTTP 404 at {site.url('/missing')}", "5")
    assert [each.text for each in listed.select(":scope div div")] == [site.url(path) for path in carriers]
    monkeypatch.setattr(sections, "_MOST_CARRIERS", 4)
    assert "and the other 1." in cells()[-1].text
