"""What a site really means reaches the feed with no delay."""

from collections import Counter

from tests.corpus.holds.outages import HOUR, NOINDEX, OUTAGES, break_site, held, notice, recrawled
from tests.simweb.model import Reply
from tests.simweb.pages import article, home, prose, publish, redirect, robots

PAGES = [f"/p{number}" for number in range(11)]


def by_host(events):
    counts = Counter((url.split("/")[2].partition(".")[0], op, reason) for op, url, reason in events)
    return {host: {key[1:]: count for key, count in counts.items() if key[0] == host} for host, _, _ in counts}


def test_a_redirect_to_a_redirect_whose_visit_is_put_off_does_not_end_the_round(web, start):
    first, second = web.site("first", name="first.test"), web.site("second", name="second.test")
    home(first, ["/a"])
    home(second, ["/b", "/c"])
    second.pages["/b"] = redirect("/c")
    crawl = start(shards=1)
    crawl.run()
    first.pages["/a"], second.pages["/robots.txt"] = redirect(second.url("/b"), 302), Reply("", 503)
    assert recrawled(crawl, first.url("/a"), second.url("/b")) == []
    reasons = crawl.reasons()
    assert (reasons[first.url("/a")], reasons[second.url("/b")]) == ("redirect", "robots_unavailable")


def test_a_site_that_is_rewritten_moved_closed_or_set_to_noindex_is_not_held(web, start, clock):
    names = ("rewritten", "redirected", "renumbered", "renamed", "closed", "noindex", "forbidden")
    sites = {name: web.site(name, name=f"{name}.test") for name in names}
    for site in sites.values():
        home(site, PAGES)
    crawl = start(shards=2)
    crawl.run()
    documents, pages = crawl.documents(), {name: dict(site.pages) for name, site in sites.items()}

    for number, path in enumerate(PAGES):
        sites["rewritten"].pages[path] = notice(f"Part {number}", prose(f"rewritten {path}"))
        for name, new in (
            ("redirected", f"/new{path}"),
            ("renumbered", f"/view?id={number}"),
            ("renamed", f"/{number}"),
        ):
            sites[name].pages[new] = sites[name].pages.pop(path)
            if name != "renamed":
                sites[name].pages[path] = redirect(new)
    publish(sites["renamed"], "/", [f"/{number}" for number in range(len(PAGES))])
    sites["closed"].pages |= dict.fromkeys(pages["closed"], Reply("", 410))
    sites["noindex"].pages = {
        path: Reply(reply.body, headers={"X-Robots-Tag": "noindex"}) for path, reply in pages["noindex"].items()
    }
    robots(sites["forbidden"], "User-agent: *\nDisallow: /")
    cursor = crawl.cursor()
    crawl.operator.recrawl(everything=True)
    crawl.run(rounds=1)
    assert by_host(crawl.feed(cursor)) == {
        "rewritten": {("upsert", "changed"): 11},
        "redirected": {("delete", "redirect"): 11, ("upsert", "new"): 11},
        "renumbered": {("delete", "redirect"): 11, ("upsert", "new"): 11},
        "renamed": {("delete", "not_found"): 11, ("upsert", "new"): 11},
        "closed": {("delete", "gone"): 12},
        "noindex": {("delete", "noindex"): 12},
        "forbidden": {("delete", "robots"): 12},
    }
    assert held(crawl) == {}

    for name in ("closed", "noindex", "forbidden"):
        sites[name].pages = pages[name]
    robots(sites["forbidden"], "User-agent: *\nAllow: /")
    clock.advance(HOUR)
    crawl.run()
    back = {url: text for url, text in documents.items() if any(name in url for name in names[-3:])}
    assert crawl.documents().items() >= back.items(), "when much of a host has gone, it is looked at again soon"


def test_pages_that_say_the_same_under_their_own_titles_or_with_their_own_records_are_not_held(web, start):
    names = ("Amber", "Birch", "Cedar", "Delta", "Ember", "Fjord", "Grove", "Heath", "Inlet", "Jetty", "Knoll")
    usual, strike = "Trains run every few minutes in both directions. " * 3, "No trains will run on this line. " * 3
    sites = {name: web.site(name, name=f"{name}.test") for name in ("lines", "events", "shop", "broken", "single")}

    def write(name, text, numbers):
        for number in numbers:
            sites[name].pages[PAGES[number]] = notice(f"{names[number]} line", text or prose(f"{name} {number}"))

    def price(version, stock):
        for number, path in enumerate(PAGES[:4]):
            sites["shop"].pages[path] = notice(f"A{number}-{version}", f"Price <b>{version}{number}.99</b> {stock}")

    for name, text in (("lines", usual), ("events", None), ("broken", None)):
        home(sites[name], PAGES)
        write(name, text, range(11))
    home(sites["single"], [])
    price(1, "In stock")
    records = [{"name": "offer", "fields": {"price": {"css": "b", "type": "number"}}}]
    seeds = [*(site.url() for name, site in sites.items() if name != "shop"), *map(sites["shop"].url, PAGES[:4])]
    crawl = start(*seeds, shards=1, scope="host", site=[{"host": "shop.test", "records": records}])
    crawl.run()

    write("lines", strike, range(7, 11))
    write("events", "This event has been called off.", range(7, 11))
    write("broken", "The text could not be loaded.", range(11))
    price(2, "Ships in two weeks from our store")
    sites["single"].pages["/"] = notice("Another story", prose("another", paragraphs=4))
    events = recrawled(crawl)
    changed = {"lines": PAGES[7:], "events": PAGES[7:], "shop": PAGES[:4], "single": ["/"]}
    assert {url for _, url, _ in events} >= {sites[name].url(path) for name in changed for path in changed[name]}
    assert by_host(events).keys() == changed.keys()
    assert held(crawl) == {"broken.test": 11}


def test_single_pages_change_and_go_but_never_for_a_stand_in(web, start):
    site = web.site("news")
    answers = {
        "/cut": notice("Story", "The pool has closed for good."),
        "/withdrawn": Reply(article("withdrawn", head=NOINDEX)),
        "/soft": notice("404 - Page not found", "Sorry, there is nothing here."),
        "/away": redirect("/nowhere", 302),
        "/merged": redirect("/p0"),
        "/challenge": OUTAGES["challenge"],
        "/sign-in": notice("Tervetuloa", '<form><input name="u"><input type="password"></form>', NOINDEX),
        "/empty": Reply(""),
        "/shell": OUTAGES["shell"],
        "/plain": Reply("upstream connect error", type="text/plain"),
        "/wordy": notice("Access denied", prose("wordy", paragraphs=1)),
    }
    home(site, [*answers, *PAGES])
    crawl = start(shards=1)
    crawl.run()
    site.pages |= answers
    assert recrawled(crawl) == [
        ("delete", site.url("/merged"), "redirect"),
        ("delete", site.url("/withdrawn"), "noindex"),
        ("upsert", site.url("/cut"), "changed"),
    ]
    assert recrawled(crawl) == [("delete", site.url("/away"), "not_found"), ("delete", site.url("/soft"), "not_found")]
    reasons = crawl.reasons()
    assert [reasons[site.url(path)] for path in list(answers)[5:]] == [
        "bot_check",
        "sign_in",
        "empty",
        "empty",
        "error_page",
        "error_page",
    ]
    assert held(crawl) == {}


def test_a_soft_404_in_an_unknown_wording_is_known_by_the_missing_sitemap(web, start):
    soft, app = web.site("soft 404s"), web.site("one page for every URL")
    publish(soft, "/", ["/short", "/old-1", "/old"])
    soft.pages["/short"] = notice("Aukioloajat", "Avoinna joka päivä.")
    soft.fallback = lambda request: notice("Hupsista", f"Osoitteessa {request.target} ei ole mitään.")
    app.fallback = lambda _: notice("Sovellus", 'Tervetuloa <a href="/a">sisään</a>.')
    crawl = start(shards=1)
    crawl.run()
    assert set(crawl.documents()) == {soft.url(), soft.url("/short"), app.url()}
    assert [url for url, reason in sorted(crawl.reasons().items()) if reason] == [soft.url("/old"), soft.url("/old-1")]


def test_a_renamed_page_takes_over_whichever_url_is_visited_first(web, start):
    site = web.site("news")
    home(site, ["/a", "/b", "/c"])
    crawl = start(shards=1)
    crawl.run()
    site.pages |= {"/a2": site.pages.pop("/a"), "/b2": site.pages.pop("/b")}
    assert recrawled(crawl, site.url("/a"), site.url("/b2")) == []
    assert recrawled(crawl, site.url("/a2"), site.url("/b")) == [
        ("delete", site.url("/a"), "not_found"),
        ("delete", site.url("/b"), "not_found"),
        ("upsert", site.url("/a2"), "new"),
        ("upsert", site.url("/b2"), "promoted"),
    ]


def test_copies_stay_copies_while_their_original_is_held(web, start):
    site, mirror = web.site("site"), web.site("mirror", seeded=False)
    home(site, PAGES[:4])
    mirror.pages = dict(site.pages)
    crawl = start(shards=1)
    crawl.run()
    crawl.seed(mirror.url()).run()
    break_site(site, OUTAGES["all404"])
    assert recrawled(crawl) == []
    crawl.operator.purge(site.host)
    crawl.run()
    assert held(crawl) == {}
    assert set(crawl.documents()) == set(map(mirror.url, mirror.pages))
