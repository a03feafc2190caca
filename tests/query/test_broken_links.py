"""The view `broken_links`, and the checks that `check_links` adds to it."""

from collections import Counter

import pytest

from roundcrawl.fetch.progress import Progress, Work
from roundcrawl.operate.summary import summarize
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, publish, redirect, robots, urlset
from tests.simweb.server import serving
from tests.support.crawling import Crawl

SHELL = '<title>App</title><div id="root"></div><script src="/app.js"></script>'


def broken(crawl, columns="target_url, kind, problem"):
    rows = crawl.sql(f"SELECT {columns} FROM broken_links")
    assert len(rows) == len(set(rows))
    return set(rows)


def asked(requests, site):
    return Counter(f"{each.method} {each.target}" for each in requests if each.host == site.host)


def test_links_and_anchors_within_the_scope(tmp_path, monkeypatch):
    web = Web(delay=0)
    site = web.site("a site with broken links")
    places = '<h2 id="here">A</h2><a name="old"></a><i id="café"></i><i id="a%20b"></i>'
    sound = ["#", "#TOP", "#own", "/closed", "/sign", "/busy", "/private", "/app#later", "/notes.txt#x", "/moved#here"]
    sound += [f"/guide#{name}" for name in ("old", "caf%C3%A9", "café", "a%20b", "here:~:text=A", ":~:text=A")]
    sound += ["/guide#/route", "/guide#!route", "/guide#page=2"]
    dead = [
        "#nowhere",
        "/guide#Here",
        "/guide#%FF%00",
        "/moved#lost",
        "/missing#part",
        "/chain",
        "/ring",
        "/self",
        "/soft",
    ]
    site.pages |= {
        "/": Reply(article("home", [*sound, *dead, "/unlisted"], lead='<i id="own"></i><img src="/lost.png">')),
        "/guide": Reply(article("guide", ["/missing"], lead=places)),
        "/unlisted": Reply(article("unlisted", ["/missing"], head='<meta name="robots" content="noindex">')),
        "/moved": redirect("/guide"),
        "/chain": redirect("/link"),
        "/link": redirect("/gone", 302),
        "/gone": Reply("Gone", 410),
        "/ring": redirect("/round"),
        "/round": redirect("/ring"),
        "/self": redirect("/self"),
        "/soft": Reply("<title>Page not found</title><h1>Page not found</h1>"),
        "/closed": Reply("No", 403),
        "/sign": Reply("Who?", 401),
        "/busy": Reply("Later", 429),
        "/app": Reply(SHELL),
        "/notes.txt": Reply("Some notes, which have no ids at all.", type="text/plain"),
    }
    robots(site, "User-agent: *\nDisallow: /private")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host").seed()
        assert "/lost.png" not in {request.target for request in crawl.run()}
        home, guide = site.url(), site.url("/guide")
        assert broken(crawl, "source_url, target_url, kind, problem, status, final_url") == {
            (home, site.url("/#nowhere"), "anchor", "missing_anchor", None, home),
            (home, f"{guide}#Here", "anchor", "missing_anchor", None, guide),
            (home, f"{guide}#\ufffd\ufffd", "anchor", "missing_anchor", None, guide),
            (home, site.url("/moved#lost"), "anchor", "missing_anchor", None, guide),
            (home, site.url("/missing"), "link", "not_found", 404, site.url("/missing")),
            (guide, site.url("/missing"), "link", "not_found", 404, site.url("/missing")),
            (home, site.url("/chain"), "link", "gone", 410, site.url("/gone")),
            (home, site.url("/ring"), "link", "redirect_loop", None, None),
            (home, site.url("/self"), "link", "redirect_loop", 301, None),
            (home, site.url("/soft"), "link", "not_found", 200, site.url("/soft")),
        }
        assert '9 broken links, on 2 pages. For the list: sql "FROM broken_links"' in summarize(crawl.store, str).lines
        monkeypatch.setattr("roundcrawl.operate.summary._FEW_LINK_BYTES", 0)
        whole, idle = (str(summarize(crawl.store, str, Work(Progress(), n))) for n in (-1, crawl.store.head().round))
        assert "9 broken links" in whole
        assert "9 broken links" not in idle
        assert "Broken links were not counted" in idle
        assert {kind for (kind,) in crawl.sql("SELECT kind FROM links")} == {"link", "redirect", "sitemap"}

        site.pages["/guide"] = Reply(article("guide", ["/missing"], lead=places + '<i id="lost"></i>'))
        crawl.operator.recrawl([guide])
        crawl.run()
    assert {url for (url,) in broken(crawl, "target_url || source_url") if "#lost" in url} == set()


@pytest.mark.usefixtures("both_shard_sizes")
def test_checks_from_turning_them_on_to_a_wider_scope(tmp_path):
    web = Web(delay=0)
    site, other = web.site("ours", name="ours.test"), web.site("theirs", name="theirs.test", seeded=False)
    dead, guarded = f"http://dead.test:{web.port}/", web.site("guarded", ip="127.11.0.1", seeded=False)
    theirs = ["/fine", "/missing", "/shy", "/closed", "/private", "/moved", "/ring", "/back", "/cookie"]
    links = [*map(other.url, theirs), dead, guarded.url(), "/second"]
    images = '<img src="/logo.png"><img src="/lost.png" alt="A map"><img src="data:image/png;base64,AAAA">'
    site.pages["/"] = Reply(article("home", links, lead=images))
    site.pages["/logo.png"] = Reply(b"\x89PNG", type="image/png")
    publish(site, "/second", [other.url("/fine"), other.url("/missing")])
    for each, target in ((site, "/unlinked"), (other, "/listed"), (other, "/deeper")):
        publish(each, target)
    publish(other, "/fine", ["/deeper"])
    other.pages |= {
        "/shy": lambda request: Reply("No", 404) if request.method == "HEAD" else Reply(article("shy")),
        "/closed": Reply("No", 403),
        "/moved": redirect("/gone"),
        "/gone": Reply("Gone", 410),
        "/ring": redirect("/round"),
        "/round": redirect("/ring"),
        "/back": redirect(site.url("/unlinked")),
        "/cookie": Reply(status=302, headers={"Location": "/cookie", "Set-Cookie": "seen=1"}),
        "/sitemap.xml": Reply(urlset([other.url("/listed")]), type="application/xml"),
    }
    robots(other, "User-agent: *\nDisallow: /private")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="host", site=[{"host": site.host, "max_pages": 2}]).seed()
        assert not asked(crawl.run(), other)
        assert broken(crawl) == set()
        documents = crawl.documents()

        crawl.configure(check_links=True)
        requests = crawl.run()
        heads = [f"HEAD {target}" for target in (*theirs, "/gone", "/round") if target != "/private"]
        gets = [f"GET {target}" for target in ("/robots.txt", "/missing", "/shy", "/closed", "/gone")]
        assert asked(requests, other) == Counter(heads + gets)
        assert asked(requests, site) == Counter(["HEAD /logo.png", "HEAD /lost.png", "GET /lost.png", "HEAD /unlinked"])
        assert not asked(requests, guarded)
        assert broken(crawl, "source_url, target_url, kind, problem") == {
            (site.url(), site.url("/lost.png"), "image", "not_found"),
            (site.url(), other.url("/missing"), "link", "not_found"),
            (site.url("/second"), other.url("/missing"), "link", "not_found"),
            (site.url(), other.url("/moved"), "link", "gone"),
            (site.url(), other.url("/ring"), "link", "redirect_loop"),
            (site.url(), dead, "link", "dns"),
        }
        assert crawl.sql("SELECT anchor_text FROM broken_links WHERE kind = 'image'") == [("A map",)]
        assert crawl.documents() == documents
        assert {url for (url,) in crawl.sql("SELECT url FROM responses")} == set(documents)
        assert crawl.sql("FROM urls WHERE state = 'excluded' AND next_due_at IS NOT NULL") == []

        publish(other, "/missing")
        crawl.operator.recrawl([other.url("/missing")])
        assert asked(crawl.run(), other)["HEAD /missing"] == 1
        assert crawl.sql("FROM broken_links WHERE target_url LIKE '%/missing'") == []

        crawl.configure(check_links=False)
        crawl.operator.recrawl(host=other.host)
        assert crawl.run() == []

        crawl.configure(scope="web", site=[])
        publish(site, "/second", ["/unlinked"])
        crawl.operator.recrawl([site.url("/second")])
        crawl.run()
    assert {*map(other.url, ("/fine", "/deeper", "/listed")), site.url("/unlinked")} <= crawl.documents().keys()
    assert verify(crawl.store) == []


def test_a_check_reads_no_sitemap_and_obeys_blocks_and_exclude_patterns(tmp_path):
    web = Web(delay=0)
    site, pictures, blocked = (web.site("a host", name=f"{name}.ours.test") for name in ("www", "img", "blocked"))
    silent = web.site("a host that never answers", name="silent.test")
    silent.latency = 30
    lead = f'<img src="{pictures.url("/a.png")}"><img src="{blocked.url("/b.png")}"><img src="{silent.url("/c.png")}">'
    site.pages["/"] = Reply(article("home", lead=lead + '<img src="/cart/d.png">'))
    with serving(web):
        rules = [{"host": site.host, "exclude": ["/cart/"]}]
        crawl = Crawl(web, tmp_path, scope="domain", check_links=True, site=rules, timeout_seconds=1).seed(site.url())
        crawl.operator.block(blocked.host)
        requests = crawl.run()
    assert asked(requests, pictures) == Counter(["GET /robots.txt", "HEAD /a.png", "GET /a.png"])
    assert asked(requests, site) == Counter(["GET /robots.txt", "GET /sitemap.xml", "GET /"])
    assert not asked(requests, blocked)
    assert broken(crawl) == {(pictures.url("/a.png"), "image", "not_found"), (silent.url("/c.png"), "image", "timeout")}


def test_only_what_a_page_carries_is_checked_and_a_checked_url_can_become_a_seed(tmp_path):
    web = Web(delay=0)
    site = web.site("a site of which one folder is crawled")
    lead = '<a rel="nofollow" href="/advert">An advert</a><img src="/chart">'
    site.pages["/docs/"] = Reply(article("docs", ["/blog"], lead=lead))
    site.pages["/sitemap.xml"] = Reply(urlset(map(site.url, ["/blog", "/listed"])), type="application/xml")
    publish(site, "/blog")
    publish(site, "/chart")
    with serving(web):
        crawl = Crawl(web, tmp_path, scope="prefix", check_links=True).seed(site.url("/docs/"))
        gets = ["GET /robots.txt", "GET /sitemap.xml", "GET /docs/"]
        assert asked(crawl.run(), site) == Counter([*gets, "HEAD /blog", "HEAD /chart"])
        assert asked(crawl.seed(site.url("/chart")).run(), site) == Counter(["GET /chart"])
    assert crawl.documents().keys() == {site.url("/docs/"), site.url("/chart")}
