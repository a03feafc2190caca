"""Scope, the rules of [[site]] tables, and changes to either."""

import pytest

from roundcrawl.fetch.progress import Progress
from roundcrawl.store.parquet import read
from roundcrawl.store.schema import TABLES
from tests.simweb.model import Reply
from tests.simweb.pages import article, home, publish, redirect, robots, urlset
from tests.support.programs import free_port


def pages(requests):
    return sorted(request.target for request in requests if request.target not in ("/robots.txt", "/sitemap.xml"))


@pytest.mark.parametrize(
    ("scope", "reached"),
    [
        ("prefix", {"docs", "twin"}),
        ("host", {"docs", "twin", "shop"}),
        ("domain", {"docs", "twin", "shop", "blog"}),
        ("web", {"docs", "twin", "shop", "blog", "other"}),
    ],
)
def test_scope(web, start, scope, reached):
    site, twin, blog, other = (web.site("", name=name) for name in ("a.test", "www.a.test", "blog.a.test", "b.test"))
    places = {"docs": (site, "/docs/a"), "shop": (site, "/docs-shop"), "twin": (twin, "/docs/b")}
    places |= {"blog": (blog, "/docs/c"), "other": (other, "/docs/d")}
    urls = {name: host.url(target) for name, (host, target) in places.items()}
    for host, target in places.values():
        publish(host, target)
    publish(site, "/docs/index.html", urls.values())
    crawl = start(site.url("/docs/index.html"), scope=scope)
    crawl.run()
    assert {name for name, url in urls.items() if url in crawl.documents()} == reached
    assert {name for name, url in urls.items() if crawl.reasons()[url] == "scope"} == urls.keys() - reached
    assert bool(web.seen(other)) == (scope == "web")


def test_where_a_seed_redirects_to_is_in_scope_but_not_where_a_link_does(web, start):
    old, new, outside = (web.site("", name=name) for name in ("old.test", "new.test", "outside.test"))
    old.pages["/"] = old.pages["/sitemap.xml"] = redirect(new.url())
    home(new, ["/a", "/out"])
    new.pages["/out"] = redirect(outside.url())
    home(outside)
    crawl = start(old.url(), scope="host")
    crawl.run()
    assert set(crawl.documents()) == {new.url(), new.url("/a")}
    assert web.seen(outside) == []

    crawl.seed(outside.url("/other")).run()
    assert outside.url() in crawl.documents()


@pytest.mark.usefixtures("both_shard_sizes")
def test_a_change_of_patterns_applies_to_known_urls_both_ways(web, start):
    site = web.site("shop")
    home(site, ["/news/1", "/news/print/1", "/shop/1"])
    crawl = start(site=[{"host": site.host, "include": ["/news/"], "exclude": ["/print/"]}])
    assert pages(crawl.run()) == ["/", "/news/1"]
    assert crawl.reasons()[site.url("/shop/1")] == "include_pattern"
    assert crawl.reasons()[site.url("/news/print/1")] == "exclude_pattern"

    crawl.configure(site=[{"host": site.host, "exclude": ["/news/"]}])
    assert pages(crawl.run()) == ["/shop/1"]
    crawl.operator.recrawl(everything=True)
    assert pages(crawl.run()) == ["/", "/shop/1"]
    assert site.url("/news/1") in crawl.documents()


def test_limits_on_depth_and_pages_can_be_raised(web, start):
    deep, wide = web.site("deep"), web.site("wide")
    for n, target in enumerate(["/", "/1", "/2", "/3"]):
        publish(deep, target, [f"/{n + 1}"] * (n < 3))
    home(wide, ["/a", "/b", "/c"])
    crawl = start(site=[{"host": deep.host, "max_depth": 1}, {"host": wide.host, "max_pages": 2}])
    assert pages(crawl.run()) == ["/", "/", "/1", "/a"]
    assert (crawl.reasons()[deep.url("/2")], crawl.reasons()[wide.url("/c")]) == ("max_depth", "max_pages")
    crawl.configure(site=[])
    assert pages(crawl.run()) == ["/2", "/3", "/b", "/c"]


def test_the_limit_on_pages_counts_over_all_hosts_and_not_redirects(web, start):
    for _ in range(6):
        site = web.site("")
        site.pages["/"] = redirect("/home")
        publish(site, "/home", ["/a", "/b"])
        publish(site, "/a")
        publish(site, "/b")
    crawl = start()
    crawl.run(Progress(pages_left=4))
    assert len(crawl.documents()) == 4
    crawl.run()
    assert len(crawl.documents()) == 18
    assert len({(request.host, request.target) for request in web.log}) == len(web.log)


def test_an_operator_sees_a_trap_and_overrules_it(web, start):
    site = web.site("calendar")
    publish(site, "/", ["/day?n=1"])
    for n in range(1, 121):
        site.pages[f"/day?n={n}"] = Reply(article("nothing on", [f"/day?n={min(n + 1, 120)}"]))
    crawl = start()
    crawl.run()
    assert crawl.sql("SELECT detail LIKE '/day%' FROM urls WHERE reason = 'trap'") == [(True,)]
    crawl.configure(site=[{"host": site.host, "not_traps": [r"/day\?"]}])
    crawl.run()
    assert pages(web.log) == sorted(site.pages)


def test_links_from_other_domains_and_the_operator_raise_priority(web, start):
    target, favoured = web.site("target"), web.site("favoured")
    home(target, ["/plain", "/cited"])
    home(favoured, ["/plain"])
    for _ in range(3):
        publish(web.site("citing"), "/", [target.url("/cited")])
    crawl = start(site=[{"host": favoured.host, "priority": 4}])
    crawl.run()
    priority = dict(crawl.sql("SELECT url, priority FROM urls"))
    assert priority[target.url("/cited")] > priority[target.url("/plain")] == 0.5
    assert priority[favoured.url("/plain")] == 2


def test_secret_headers_stay_on_their_host_and_out_of_the_store(web, start, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "Bearer sesame")
    site, other = web.site("private"), web.site("other", seeded=False)
    site.pages["/robots.txt"] = redirect(other.url("/rules.txt"))
    home(site, ["/out"])
    site.pages["/out"] = redirect(other.url())
    home(other)
    crawl = start(site=[{"host": site.host, "headers_from_env": {"Authorization": "SHOP_TOKEN"}}])
    crawl.run()
    assert {request.headers.get("authorization") for request in web.seen(site)} == {"Bearer sesame"}
    assert {request.headers.get("authorization") for request in web.seen(other)} == {None}
    for file in crawl.store.head().files:
        assert "sesame" not in str(read(crawl.store, TABLES[file.table], [file]).to_pylist())


def test_a_typed_local_seed_opens_its_own_host_and_port_alone(web, start):
    typed, linked, redirected = web.site("typed"), web.site("linked", seeded=False), web.site("", seeded=False)
    closed = free_port()
    publish(typed, "/", ["/a", linked.url(), f"http://{typed.host}:{closed}/"])
    publish(typed, "/a")
    typed.pages["/seed"] = redirect(redirected.url())
    crawl = start(typed.url(), typed.url("/seed"), allow_networks=[])
    crawl.run()
    assert set(crawl.documents()) == {typed.url(), typed.url("/a")}
    assert web.seen(linked) == web.seen(redirected) == []
    assert crawl.reasons()[f"http://{typed.host}:{closed}/"] == "address_refused"


def test_nofollow_links_long_urls_and_endless_redirects_are_left(web, start):
    site = web.site("odd")
    long = "/" + "x" * 5000
    site.pages["/"] = Reply(article("home", ["/hop/0", long], lead='<a rel="nofollow" href="/paid">ad</a>'))
    site.pages |= {f"/hop/{n}": redirect(f"/hop/{n + 1}") for n in range(50)}
    crawl = start()
    assert pages(crawl.run()) == sorted(["/", *(f"/hop/{n}" for n in range(11))])
    assert crawl.reasons()[site.url(long)] == "url_too_long"
    assert crawl.reasons()[site.url("/hop/11")] == "too_many_hops"
    assert crawl.sql("SELECT kind, anchor_text FROM links WHERE target_url = ?", site.url("/paid")) == [
        ("nofollow", "ad")
    ]


def test_a_detour_that_sets_a_cookie_is_followed_back(web, start):
    site = web.site("consent")
    site.pages["/"] = lambda request: Reply(article("in")) if "cookie" in request.headers else redirect("/consent", 302)
    site.pages["/consent"] = Reply(status=302, headers={"Location": "/", "Set-Cookie": "ok=1; Path=/"})
    crawl = start()
    crawl.run()
    assert set(crawl.documents()) == {site.url()}
    assert crawl.sql("SELECT source_url FROM links WHERE kind = 'redirect'") == [(site.url("/consent"),)]

    site.pages["/"] = lambda request: (
        Reply(article("new")) if "cookie" in request.headers else redirect("/consent", 302)
    )
    crawl.operator.recrawl([site.url()])
    crawl.run()
    assert crawl.feed()[-1] == ("upsert", site.url(), "changed")


def test_a_sitemap_that_redirects_to_a_page_does_not_cost_that_page(web, start):
    site = web.site("no sitemap")
    site.pages["/sitemap.xml"] = redirect("/welcome")
    publish(site, "/", ["/welcome"])
    publish(site, "/welcome", ["/behind"])
    publish(site, "/behind")
    crawl = start()
    assert pages(crawl.run()) == ["/", "/behind", "/welcome"]
    assert len(crawl.documents()) == 3


def test_a_sitemap_can_be_a_seed_and_speaks_only_for_hosts_that_name_it(web, start):
    site, cdn, stranger = web.site("site"), web.site("cdn"), web.site("stranger")
    robots(site, f"Sitemap: {cdn.url('/map')}")
    site.pages["/news.xml"] = Reply(urlset([site.url("/a"), stranger.url("/a")]), type="text/xml")
    cdn.pages["/map"] = Reply(urlset([site.url("/b"), stranger.url("/b")]), type="text/xml")
    publish(site, "/a")
    publish(site, "/b")
    crawl = start(site.url("/news.xml"))
    crawl.run()
    assert set(crawl.documents()) == {site.url("/a"), site.url("/b")}
    assert web.seen(stranger) == []


@pytest.mark.usefixtures("both_shard_sizes")
def test_a_page_that_moves_up_takes_its_links_along(web, start):
    site = web.site("deep")
    for n, target in enumerate(["/", "/1", "/2"]):
        publish(site, target, [f"/{n + 1}"] * (n < 2))
    crawl = start(site=[{"host": site.host, "max_depth": 1}])
    crawl.run()
    assert pages(crawl.seed(site.url("/1")).run()) == ["/1", "/2"]
