from roundcrawl.query.site_rules import unmatched_selectors
from tests.simweb.pages import home, prose


def test_site_rules_apply_and_a_selector_that_matches_on_no_page_is_reported(web, start):
    site = web.site("ruled")
    home(site, ["/a"])
    rules = {"host": site.host, "extractor": "blocks", "keep": ["nav li", "#mian"], "drop": ["h1"]}
    crawl = start(scope="host", site=[rules])
    crawl.run()
    markdown = dict(crawl.sql("SELECT url, markdown FROM documents"))
    assert markdown[site.url()] == f"- [More 0]({site.url('/a')})"
    assert markdown[site.url("/a")].startswith(prose(site.host + "/a")[3:60])
    assert unmatched_selectors(crawl.store) == [
        f"{site.host}: the selector '#mian' in keep matches on no page, of 2 tried"
    ]
