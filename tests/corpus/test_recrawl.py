"""What a revisit does to documents and to the feed."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from tests.simweb.model import Reply
from tests.simweb.pages import article, home, publish, redirect, robots, urlset

MODIFIED = "Tuesday, 01-Sep-26 10:00:00 GMT"


def again(crawl):
    """Recrawl all; return the requests and the new events."""
    cursor = crawl.cursor()
    crawl.operator.recrawl(everything=True)
    return crawl.run(), crawl.feed(cursor)


def test_only_real_changes_reach_the_feed(web, start):
    site = web.site("news")
    home(site, ["/edited", "/gone", "/sick", "/restyled", "/same"])
    for target, reply in site.pages.items():
        reply.headers = {"ETag": f'W/"{target}"', "Last-Modified": MODIFIED}
    crawl = start()
    crawl.run()
    before = crawl.documents()

    site.pages["/edited"] = Reply(article("a new story"))
    site.pages["/gone"] = Reply("", 410)
    site.pages["/sick"] = Reply("", 503)
    site.pages["/restyled"] = Reply(article(site.host + "/restyled", head="<style>p {color: red}</style>"))
    requests, events = again(crawl)

    for request in (request for request in requests if request.target in site.pages):
        assert request.headers["if-none-match"] == f'W/"{request.target}"'
        assert request.headers["if-modified-since"] == MODIFIED
    assert {request.target for request in requests if request.status == 304} == {"/", "/same"}
    assert sorted(events) == [("delete", site.url("/gone"), "gone"), ("upsert", site.url("/edited"), "changed")]
    assert crawl.documents()[site.url("/sick")] == before[site.url("/sick")]
    assert crawl.sql("SELECT url FROM archive ORDER BY url") == [(site.url("/edited"),), (site.url("/restyled"),)]
    assert crawl.sql("SELECT last_checked_at > last_changed_at FROM documents WHERE url = ?", site.url("/same")) == [
        (True,)
    ]


def test_a_recrawl_asks_for_each_page_once_also_where_duckdb_has_one_thread(web, start):
    site = web.site("news")
    home(site, ["/a", "/b"])
    crawl = start(memory_megabytes=200)
    crawl.run()
    requests, _ = again(crawl)
    assert sorted(request.target for request in requests if request.target in site.pages) == ["/", "/a", "/b"]
    chosen = "SELECT sum(counts['rows']) FROM internal.stages WHERE round = 1 AND stage = 'frontier_snapshot'"
    assert crawl.sql(chosen) == [(4,)]  # with /sitemap.xml


def test_what_removes_a_document_and_what_does_not(web, start):
    site = web.site("news")
    home(site, ["/noindex", "/forbidden", "/moved", "/away", "/missing", "/locked", "/linking"])
    crawl = start()
    crawl.run()

    robots(site, "User-agent: *\nDisallow: /forbidden")
    site.pages["/noindex"].headers = {"X-Robots-Tag": "roundcrawl: noindex"}
    site.pages |= {"/moved": redirect("/"), "/away": redirect("/", 302), "/locked": Reply("", 403)}
    del site.pages["/missing"]
    publish(site, "/linking", ["/fresh"])
    publish(site, "/fresh")
    requests, events = again(crawl)
    assert "/forbidden" not in [request.target for request in requests]
    assert sorted(events) == [
        ("delete", site.url("/forbidden"), "robots"),
        ("delete", site.url("/moved"), "redirect"),
        ("delete", site.url("/noindex"), "noindex"),
        ("upsert", site.url("/fresh"), "new"),
    ]

    robots(site, "")
    _, events = again(crawl)
    assert sorted(events) == [("delete", site.url("/missing"), "not_found"), ("upsert", site.url("/forbidden"), "new")]


@pytest.mark.usefixtures("both_shard_sizes")
def test_a_new_robots_rule_removes_pages_that_are_not_due(web, start):
    site = web.site("news")
    home(site, ["/a", "/private/b"])
    crawl = start()
    crawl.run()
    robots(site, "User-agent: *\nDisallow: /private")
    crawl.operator.recrawl([site.url("/a")])
    assert [request.target for request in crawl.run()] == ["/robots.txt", "/a"]
    assert set(crawl.documents()) == {site.url("/"), site.url("/a")}


def test_an_unreadable_robots_file_removes_nothing(web, start):
    site = web.site("news")
    home(site, ["/a"])
    crawl = start(linger_seconds=0)
    crawl.run()
    site.pages["/robots.txt"] = Reply("", 500)
    requests, events = again(crawl)
    assert {request.target for request in requests} == {"/robots.txt"}
    assert events == []
    assert crawl.reasons()[site.url("/a")] == "robots_unavailable"


def sitemap_of(site, lastmods):
    xml = urlset(site.url(target) for target in lastmods)
    for target, lastmod in lastmods.items():
        xml = xml.replace(f"{target}</loc>", f"{target}</loc><lastmod>{lastmod}</lastmod>")
    site.pages["/sitemap.xml"] = Reply(xml, type="application/xml", headers={"ETag": f'"{hash(xml)}"'})


def reread_sitemap(crawl, site):
    crawl.operator.recrawl([site.url("/sitemap.xml")])
    return sorted(request.target for request in crawl.run() if request.target not in ("/robots.txt", "/sitemap.xml"))


@pytest.mark.usefixtures("both_shard_sizes")
def test_new_entries_and_newer_lastmods_are_hints(web, start):
    site = web.site("news")
    for target in ("/", "/old", "/newer", "/added"):
        publish(site, target)
    sitemap_of(site, {"/old": "2020-01-01", "/newer": "2020-01-01"})
    crawl = start()
    crawl.run()
    assert reread_sitemap(crawl, site) == []
    assert (web.log[-1].target, web.log[-1].status) == ("/sitemap.xml", 200)  # it was named, so no validators went
    sitemap_of(site, {"/old": "2020-01-01", "/newer": "2020-02-01", "/added": "2020-02-01"})
    assert reread_sitemap(crawl, site) == ["/added", "/newer"]


def test_a_lastmod_that_keeps_proving_false_loses_its_trust(web, start):
    site = web.site("news")
    targets = [f"/{n}/story" for n in range(20)]
    for target in ("/", *targets):
        publish(site, target)
    sitemap_of(site, dict.fromkeys(targets, "2020-01-01"))
    crawl = start()
    crawl.run()
    sitemap_of(site, dict.fromkeys(targets, "2020-01-02"))
    assert reread_sitemap(crawl, site) == sorted(targets)
    sitemap_of(site, dict.fromkeys(targets, "2020-01-03"))
    assert reread_sitemap(crawl, site) == []


def test_sites_fix_intervals_also_for_pages_already_fetched(web, start):
    site = web.site("news")
    home(site, ["/live/score", "/about"])
    crawl = start()
    crawl.run()
    crawl.configure(site=[{"host": site.host, "revisit_hours": 5, "hot": ["/live/"]}])
    assert crawl.run() == []
    due = dict(crawl.sql("SELECT url, next_due_at FROM urls"))
    now = datetime.now(UTC)
    assert timedelta(0) < due[site.url("/live/score")] - now < timedelta(hours=1)
    assert due[site.url("/about")] - now == pytest.approx(timedelta(hours=5), abs=timedelta(minutes=10))


def test_a_page_that_falls_due_is_revisited_unasked(web, start):
    site = web.site("news")
    home(site)
    crawl = start(site=[{"host": "*", "revisit_hours": 4 / 3600}], linger_seconds=0)
    crawl.run(rounds=1)
    time.sleep(max(0, crawl.store.head().due_at - time.time()))
    assert [request.target for request in crawl.run(rounds=1)] == ["/"]
