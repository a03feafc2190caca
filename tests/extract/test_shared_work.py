"""A worker keeps what it has worked out for one page of a site. No page may show which others came before it."""

from roundcrawl.extract.workers.pool import ParserPool
from tests.extract.samples import BLOCKS, prose, source
from tests.extract.test_pool import parse_all

HREFS = ("next.html#f(a,b)", "../up.html", "/top?a=1", "//c.test/x?y", "?page=2", "#note", "next.html#a b")
LINKS = " ".join(f'<a href="{href}">link {number}</a>' for number, href in enumerate(HREFS))
PLACES = ("https://a.test/x/1", "https://a.test/x/2", "https://a.test/y/z/1", "http://b.test/x/1")


def page_at(url):
    text = f'<p>{prose(url)} {LINKS} <span class="headerlink">sign</span> <span class="menu">shown</span></p>'
    return source(f'<div class="menu">{LINKS}</div><main><h1>Title</h1>{text}</main>', options=BLOCKS, url=url)


def parse_in_one_worker(places):
    with ParserPool(BLOCKS, ["html"], workers=1) as pool:
        return dict(zip(places, parse_all(pool, map(page_at, places)), strict=True))


def test_a_page_is_the_same_whatever_its_worker_saw_before():
    pages = parse_in_one_worker(PLACES)
    assert pages == parse_in_one_worker(PLACES[::-1])
    page = pages["https://a.test/y/z/1"]
    assert page.link_urls[:2] == ["https://a.test/y/z/next.html", "https://a.test/y/up.html"]
    assert "[link 0](<https://a.test/y/z/next.html#f(a,b)>)" in page.markdown
    assert "[link 5](https://a.test/y/z/1#note) [link 6](https://a.test/y/z/next.html#a%20b) shown" in page.markdown
