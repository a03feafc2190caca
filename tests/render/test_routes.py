"""An app whose pages differ only in their fragments."""

import gzip
import json

import pytest

from roundcrawl.query.explain import explain
from roundcrawl.query.feed.chunks import chunk_changes
from tests.render.apps import shell, targets
from tests.simweb.model import Reply, Web
from tests.simweb.pages import anchors, prose, redirect, urlset
from tests.simweb.server import serving
from tests.support.crawling import Crawl

pytestmark = pytest.mark.slow

# Every route has the same title and canonical link, and the two offers differ in a few words.
APP = """
const name = location.hash.slice(2).split('?')[0];
document.head.innerHTML += '<link rel=canonical href="/">';
app.innerHTML = `<nav>${MENU}</nav><article><h1 id=top><a href="#/${name}?id=top">About ${name}</a></h1>${TEXTS[name]}`;
"""


def test_each_route_is_a_page_with_its_own_document(tmp_path):
    web = Web(0.01)
    site, plain = web.site("app"), web.site("plain", seeded=False)
    names = ("", "guide", "listed", "moved", "offer/hat", "offer/cap")
    texts = {name: prose(name.partition("/")[0] or "home", 8) for name in names}
    menu = anchors(["#/", "#/guide?id=far", "#/offer/hat#top", "#/offer/cap", "/old", plain.url("/#/a")])
    site.pages |= {
        "/": shell(code=f"const TEXTS = {json.dumps(texts)}, MENU = {json.dumps(menu)}; {APP}"),
        "/old": redirect("/#/moved"),
        "/sitemap.xml": Reply(urlset([site.url("/#/listed")]), type="application/xml"),
    }
    tables = [{"host": site.host, "render": "auto"}]
    with serving(web):
        crawl = Crawl(web, tmp_path, site=tables, extractor="blocks", shards=1).seed(site.url("/#/guide"))
        requests = crawl.run()
        crawl.operator.recrawl([site.url("/#/guide")])
        crawl.run()

    urls = {name: site.url(f"/#/{name}" if name else "/") for name in names}
    assert crawl.documents().keys() == set(urls.values())
    assert crawl.reasons().keys() == {*urls.values(), site.url("/old"), plain.url()}
    assert set(targets(requests, site)) == {"/robots.txt", "/sitemap.xml", "/", "/old"}
    assert crawl.sql("SELECT url FROM internal.urls WHERE checks > 0 AND purpose = 'page'") == [(urls["guide"],)]

    links = {(url, site.url(f"/#/{name}?id=top")) for name, url in urls.items()}
    assert set(crawl.sql("SELECT url, link FROM chunks")) == links
    assert {(change.url, change.link) for change in chunk_changes(crawl.store)} == links

    for typed, url in (("/#/", urls[""]), ("/#/guide#top", urls["guide"])):
        found = explain(crawl.store, site.url(typed))
        assert (found.url, bool(found.document), bool(found.fetches)) == (url, True, True)
    assert explain(crawl.store, site.url("/#/guide?id=top")).similar_urls == [urls["guide"]]

    crawl.cli("export", "warc", tmp_path / "out")
    lines = gzip.decompress(next(tmp_path.glob("out/*.warc.gz")).read_bytes()).splitlines()
    assert {line.split()[1].decode() for line in lines if line.startswith(b"WARC-Target-URI")} == {site.url()}
    imported = Crawl(web, tmp_path / "out", extractor="blocks")
    imported.cli("import", "crawl-00000.warc.gz")
    pages = "SELECT url, title, markdown, details FROM documents ORDER BY url"
    assert imported.sql(pages) == crawl.sql(pages)
