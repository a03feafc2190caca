"""The scope `seeds`, and feeds as seeds and as pages announce them."""

import gzip

import pytest

from roundcrawl.operate.plan import plan
from roundcrawl.operate.prune import documents_outside, prune
from roundcrawl.operate.summary import Outcome, summarize
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.upkeep.verify import verify
from tests.corpus.holds.outages import Clock
from tests.simweb.model import Reply
from tests.simweb.pages import publish, redirect, robots, urlset


def rss(*urls):
    items = "".join(f"<item><link>{url}</link></item>" for url in urls)
    return f'<?xml version="1.0"?><rss version="2.0"><channel>{items}</channel></rss>'


def feed(*urls):
    return Reply(rss(*urls), type="application/rss+xml")


def announce(*hrefs):
    return "".join(f'<link rel="alternate" type="application/rss+xml" href="{href}">' for href in hrefs)


def targets(requests):
    return sorted(request.target for request in requests if request.target != "/robots.txt")


@pytest.mark.usefixtures("both_shard_sizes")
def test_a_list_is_fetched_and_nothing_else_until_the_scope_widens(web, start):
    site, other = web.site("news"), web.site("other")
    robots(site, f"Sitemap: {site.url('/map')}")
    site.pages["/map"] = Reply(urlset([site.url("/mapped")]), type="text/xml")
    publish(site, "/a", ["/linked", other.url("/far")], head=announce("/rss") + '<link rel="canonical" href="/c">')
    site.pages["/old"] = redirect(other.url("/new"))
    site.pages["/rss"] = feed(site.url("/fed"))
    site.pages["/index"] = Reply(f"<sitemapindex><sitemap><loc>{site.url('/part')}</loc></sitemap></sitemapindex>")
    site.pages["/part"] = Reply(urlset([site.url("/listed")]), type="text/xml")
    site.pages["/listed"] = redirect(other.url("/moved"))
    for host, target in [
        (other, "/new"),
        (other, "/moved"),
        *((site, t) for t in ("/linked", "/mapped", "/fed", "/c")),
    ]:
        publish(host, target)
    crawl = start(site.url("/a"), site.url("/old"), site.url("/index"), scope="seeds")
    wanted, asked = {site.url("/a"), other.url("/new"), other.url("/moved")}, targets(crawl.run())
    assert asked == ["/a", "/index", "/listed", "/moved", "/new", "/old", "/part"]
    assert set(crawl.documents()) == wanted
    assert crawl.reasons().keys() == wanted | {site.url("/old"), site.url("/listed")}
    assert (site.url("/linked"),) in crawl.sql("SELECT target_url FROM links WHERE kind = 'link'")
    summary = summarize(crawl.store, str)
    assert summary.outcome is Outcome.NOTHING_IS_DUE
    assert "scope" not in str(summary)
    crawl.operator.recrawl(everything=True)
    assert targets(crawl.run()) == asked

    crawl.configure(scope="host")
    admitted = {each.url for each in plan(crawl.store).urls_admitted.examples}
    assert admitted == {site.url("/linked"), site.url("/c")}
    assert set(targets(crawl.run())) - {"/sitemap.xml"} == {"/linked", "/c", "/map", "/mapped", "/rss", "/fed"}

    crawl.configure(scope="seeds")
    assert documents_outside(crawl.store).count == 4
    crawl.operator.unseed([site.url("/index")])
    assert documents_outside(crawl.store).count == 5
    with Runner(crawl.store) as runner:
        assert prune(runner, crawl.operator) == 5
    crawl.operator.recrawl(everything=True)
    assert targets(crawl.run()) == ["/a", "/new", "/old"]

    crawl.seed(site.url("/index")).run()
    assert set(crawl.documents()) == wanted
    assert verify(crawl.store) == []


def test_a_seed_is_a_feed_by_its_response_and_its_posts_are_in_any_scope(web, start, monkeypatch):
    clock = Clock(monkeypatch)
    feeds, blog = web.site("feeds"), web.site("blog")
    feeds.pages["/blog/feed"] = redirect("/blog/feed/")
    feeds.pages["/blog/feed/"] = feed(blog.url("/one"))
    feeds.pages["/blog/map.gz"] = Reply(gzip.compress(urlset([feeds.url("/about")]).encode()), type="application/gzip")
    feeds.pages["/blog/data"] = Reply("<data/>", type="application/xml")
    publish(feeds, "/about")
    for target in ("/one", "/two", "/linked"):
        publish(blog, target, ["/linked"])
    crawl = start(*map(feeds.url, ["/blog/feed", "/blog/map.gz", "/blog/data"]), scope="prefix")
    asked = ["/about", "/blog/data", "/blog/feed", "/blog/feed/", "/blog/map.gz", "/one", "/sitemap.xml"]
    assert targets(crawl.run()) == asked
    assert crawl.reasons()[feeds.url("/blog/data")] == "unwanted_type"

    crawl.configure(scope="seeds")
    crawl.operator.unseed([feeds.url("/blog/data")])
    feeds.pages["/blog/feed/"] = feed(blog.url("/two"))
    clock.advance(3700)
    crawl.run()
    assert set(crawl.documents()) == {feeds.url("/about"), blog.url("/one"), blog.url("/two")}
    assert documents_outside(crawl.store).count == 0


def test_the_main_feed_is_polled_and_feeds_for_each_post_or_tag_do_not_pile_up(web, start, monkeypatch):
    clock = Clock(monkeypatch)
    blog, tagged, burner = web.site("blog"), web.site("tagged"), web.site("burner")
    posts = [f"/{word}" for word in ("ant", "bee", "cat", "dog", "eel", "fox", "gnu", "hen")]
    publish(blog, "/", ["/feed/", *posts], head=announce("/feed/", burner.url("/blog")))
    publish(tagged, "/", posts)
    blog.pages["/feed/"] = feed()
    for post in posts:
        publish(blog, post, head=announce("/feed/", f"{post}/feed"))
        publish(tagged, post, head=announce(f"{post}/feed"))
        blog.pages[f"{post}/feed"] = tagged.pages[f"{post}/feed"] = feed()
    crawl = start(blog.url(), tagged.url(), scope="host", site=[{"host": blog.host, "max_depth": 1}])
    crawl.run()
    assert [target for target in targets(web.seen(blog)) if "feed" in target] == ["/feed/"]

    publish(blog, "/news")
    blog.pages["/feed/"] = feed(blog.url("/news"), burner.url("/elsewhere"))
    for post in posts:  # in a later batch, the host is still full
        publish(tagged, post, head=announce(f"{post}/feed?new"))
    clock.advance(3700)
    crawl.operator.recrawl([tagged.url(post) for post in posts])
    crawl.run()
    assert blog.url("/news") in crawl.documents()
    assert len({target for target in targets(web.seen(tagged)) if "feed" in target}) == 5
    assert web.seen(burner) == []


def test_feeds_that_are_out_of_scope_take_no_room_from_others(web, start):
    blog, burner = web.site("blog"), web.site("burner")
    publish(blog, "/", head=announce(*(burner.url(f"/{number}") for number in range(9)), "/feed"))
    blog.pages["/feed"] = feed()
    crawl = start(blog.url(), scope="host")
    assert "/feed" in targets(crawl.run())
    assert crawl.sql("SELECT count(*) FROM urls WHERE host = ? AND reason = 'scope'", burner.host) == [(5,)]


def test_the_links_of_a_list_can_be_checked_without_being_crawled(web, start):
    site = web.site("news")
    publish(site, "/a", ["/alive", "/dead"], head=announce("/rss"))
    publish(site, "/alive", ["/beyond"])
    crawl = start(site.url("/a"), scope="seeds", check_links=True)
    assert set(targets(crawl.run())) == {"/a", "/alive", "/dead"}
    assert set(crawl.documents()) == {site.url("/a")}
    assert crawl.sql("SELECT target_url FROM broken_links") == [(site.url("/dead"),)]
