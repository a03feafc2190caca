"""A broken site costs no document, and is back soon after it is mended."""

import time
from itertools import pairwise

from roundcrawl.query.explain import explain
from roundcrawl.query.status import status
from roundcrawl.rounds.review import Check, review
from roundcrawl.store.upkeep.consistency import disagreements
from tests.corpus.holds.outages import DAY, HOUR, OUTAGES, break_site, held, notice, recrawled
from tests.simweb.model import Reply
from tests.simweb.pages import article, home, publish, redirect, robots, urlset

PAGES = [f"/p{number}" for number in range(5)]
HISTORY = "SELECT sum(checks), sum(changes) FROM internal.{} WHERE host <> 'well.test'"


def faults(crawl):
    return {check: found for check, found in review(crawl.store, crawl.store.head()).faults.items() if found}


def test_a_broken_site_keeps_its_documents_and_rules_and_comes_back_unasked(web, start, clock):
    sites = {name: web.site(name, name=f"{name}.test") for name in (*OUTAGES, "well")}
    for site in sites.values():
        home(site, PAGES, never=["/private"])
        robots(site, "User-agent: *\nDisallow: /private")
        site.pages["/sitemap.xml"] = Reply(urlset(map(site.url, PAGES)), type="application/xml")
    crawl = start(shards=2, scope="host")
    crawl.run()
    documents, cursor = crawl.documents(), crawl.cursor()

    mends = [break_site(sites[name], answer) for name, answer in OUTAGES.items()]
    assert recrawled(crawl) == recrawled(crawl) == []
    assert held(crawl) == {f"{name}.test": 6 for name in OUTAGES}
    assert crawl.documents() == documents
    assert crawl.sql("SELECT count(*) FROM archive") == [(0,)]
    assert crawl.sql(HISTORY.format("hosts")) == crawl.sql(HISTORY.format("urls")) == [(0, 0)]
    assert len(faults(crawl)[Check.HELD]) == len(status(crawl.store).held) == len(OUTAGES)
    assert Check.COUNTS not in faults(crawl)
    explained = explain(crawl.store, sites["huolto"].url("/p1"))
    assert (explained.held.reason, explained.reason) == ("stand_in", "stand_in")
    assert explained.meaning
    gaps = [two.start - one.end for one, two in pairwise(web.seen(sites["challenge"])[-3:])]
    assert min(gaps) > 0.2, "a bot check slows the crawl down"

    clock.advance(HOUR / 2)
    probes = [request for request in crawl.run() if request.host == "huolto.test" and request.target != "/robots.txt"]
    assert 1 <= len(probes) <= 3

    for mend in mends:
        mend()
    for site in sites.values():
        site.pages["/p4"] = Reply(article(site.host + " edited"))
        publish(site, "/listed")
        site.pages["/sitemap.xml"] = Reply(urlset([site.url("/listed")]), type="application/xml")
    clock.advance(HOUR)
    crawl.run()
    events = [event for event in crawl.feed(cursor) if "well.test" not in event[1]]
    changes = {"/p4": "changed", "/listed": "new"}
    assert sorted(events) == sorted(
        ("upsert", sites[name].url(path), changes[path]) for name in OUTAGES for path in changes
    )
    assert held(crawl) == {}
    assert Check.HELD not in faults(crawl)
    assert "/private" not in {request.target for request in web.log}
    assert not list(disagreements(crawl.store, crawl.store.head()))


def test_the_first_page_to_be_seen_broken_is_held_too(web, start, clock):
    """Also on a host of two pages, and where only one folder is broken."""
    kinds = ("huolto", "estetty", "all404", "login301")
    sites = {name: web.site(name, name=f"{name}.test") for name in (*kinds, "small", "part", "growing")}
    wiki = [f"/wiki/{number}" for number in range(12)]
    for name, site in sites.items():
        home(site, {"small": ["/p0"], "part": [*PAGES, *wiki]}.get(name, [*PAGES, *wiki[:6]]))
    crawl = start(shards=1, scope="host")
    crawl.run()

    for name in (*kinds, "small", "growing"):
        break_site(sites[name], OUTAGES.get(name, OUTAGES["huolto"]))
    sites["part"].pages |= dict.fromkeys(wiki, OUTAGES["all404"])
    first = [sites[name].url("/p0") for name in (*kinds, "small")] + [sites["part"].url("/wiki/3")]
    unseen = [sites["growing"].url(f"/new{number}") for number in range(3)]
    assert recrawled(crawl, *first, *unseen) == []
    clock.advance(HOUR + 60)  # a 404 counts when it comes again
    cursor = crawl.cursor()
    crawl.run()
    assert crawl.feed(cursor) == []
    assert held(crawl).keys() == {site.host for site in sites.values()}
    assert len(faults(crawl)[Check.HELD]) == len(sites)
    parked = {host for (host,) in crawl.sql("SELECT host FROM hosts WHERE state = 'parked'")}
    assert parked == {site.host for site in sites.values()} - {"part.test"}


def test_time_lets_through_no_stand_in_and_no_text_on_a_host_that_is_all_broken(web, start, clock):
    parked = notice("Myynnissä", "Tämä verkkotunnus on myynnissä. Kysy hintaa välittäjältä.")
    whole = {name: OUTAGES[name] for name in ("huolto", "maintenance", "login301")} | {
        "soft404": lambda _: notice("Page not found", "Sorry, there is nothing here."),
        "default": lambda request: parked if request.target == "/" else Reply("", 404),
        "pair": lambda _: parked,
        "unlike": lambda request: parked if request.target == "/" else Reply("", 404),
        "single": lambda _: parked,
        "nginx": lambda _: notice("Welcome to nginx!", "The web server is successfully installed and working."),
    }
    part = {"signin": redirect("/login"), "section": OUTAGES["maintenance"], "jobs": OUTAGES["huolto"]}
    sites = {name: web.site(name, name=f"{name}.test") for name in (*whole, *part, "all404")}
    for name, site in sites.items():
        home(site, PAGES[: {"single": 0, "nginx": 0, "pair": 1, "unlike": 1}.get(name)])
    crawl = start(shards=1, scope="host")
    crawl.run()
    documents, cursor = crawl.documents(), crawl.cursor()
    mends = [break_site(sites[name], answer) for name, answer in (whole | {"all404": OUTAGES["all404"]}).items()]
    pages = {name: dict(sites[name].pages) for name in part}
    for name, answer in part.items():
        sites[name].pages |= dict.fromkeys(PAGES, answer)
    sites["signin"].pages["/login"] = notice("Log in", '<form><input type="password"></form>')
    assert recrawled(crawl) == []
    clock.advance(3 * DAY - HOUR)
    crawl.run()
    assert crawl.feed(cursor) == []
    assert {each.host for each in status(crawl.store).held if each.until_at} == {"jobs.test", "all404.test"}
    assert (
        "single.test: 1 page held until the site is mended or the change is accepted"
        in crawl.cli("status", "single.test").stdout
    )

    clock.advance(HOUR)
    crawl.run()
    assert {url.split("/")[2].partition(".")[0] for _, url, _ in crawl.feed(cursor)} == {"jobs", "all404"}
    kept = {url: text for url, text in documents.items() if "jobs.test" not in url and "all404.test" not in url}
    for _ in range(2):
        clock.advance(8 * DAY)
        assert {request.host for request in crawl.run()} >= held(crawl).keys()
        assert crawl.run() == []
        assert crawl.documents().items() >= kept.items()
    assert held(crawl).keys() >= {f"{name}.test" for name in (*whole, *part)} - {"jobs.test", "nginx.test"}

    for mend in mends:
        mend()
    for name in part:
        sites[name].pages = pages[name]
    clock.advance(4 * HOUR + 10)
    crawl.run()
    assert held(crawl) == {}
    assert crawl.documents().items() >= kept.items()
    assert crawl.sql("SELECT host FROM hosts WHERE state = 'parked'") == []


def test_a_held_change_goes_through_after_accept(web, start, clock):
    kinds = ("huolto", "all404", "maintenance", "login301")
    sites = {name: web.site(name, name=f"{name}.test") for name in kinds}
    for site in sites.values():
        home(site, PAGES)
    crawl = start(shards=1, scope="host")
    crawl.run()
    documents = crawl.documents()
    mends = [break_site(site, OUTAGES[name]) for name, site in sites.items()]
    assert recrawled(crawl) == []

    cursor = crawl.cursor()
    crawl.cli("accept", "all404.test")
    crawl.run(rounds=1)
    assert sorted(crawl.feed(cursor)) == [("delete", sites["all404"].url(path), "not_found") for path in ("/", *PAGES)]
    assert "all404.test" not in held(crawl)

    clock.advance(4 * DAY)
    crawl.run()
    assert len(held(crawl)) == 3
    for host in held(crawl):
        crawl.operator.accept(host)
    crawl.run()
    assert held(crawl) == {}
    assert not set(crawl.documents().values()) & set(documents.values())
    assert {host for (host,) in crawl.sql("SELECT host FROM documents")} == {"huolto.test", "login301.test"}

    for mend in mends:
        mend()
    clock.advance(4 * HOUR)
    crawl.run()
    assert crawl.documents().items() >= documents.items()
    break_site(sites["huolto"], OUTAGES["huolto"])
    assert recrawled(crawl, *map(sites["huolto"].url, PAGES)) == [], "the next outage is held again"

    crawl.configure(hold_days=0)
    crawl.run()
    assert held(crawl) == {}
    assert crawl.documents().get(sites["huolto"].url("/p0")) != documents[sites["huolto"].url("/p0")]


def test_robots_rules_stand_unless_the_file_is_withdrawn_from_a_healthy_site(web, start):
    answers = {
        "page": notice("Oho", "Jotain meni vikaan."),
        "redirect": redirect("/p0", 302),
        "refused": Reply("", 403),
        "withdrawn": Reply("", 404),
    }
    sites = {name: web.site(name, name=f"{name}.test") for name in answers}
    for site in sites.values():
        home(site, PAGES[:2], never=["/private"])
        robots(site, "User-agent: *\nDisallow: /private")
    crawl = start(shards=1)
    crawl.run()
    for name, answer in answers.items():
        sites[name].pages["/robots.txt"] = answer
    events = recrawled(crawl, *(site.url("/private") for site in sites.values()))
    assert events == [("upsert", sites["withdrawn"].url("/private"), "new")]
    assert {request.host for request in web.log if request.target == "/private"} == {"withdrawn.test"}


def test_a_sitemap_that_answers_wrongly_is_read_again_at_its_usual_interval(web, start, clock):
    answers = [Reply("", 404), Reply("", 403), notice("Oho", "Jotain meni vikaan."), redirect("/p0"), Reply("")]
    sites = [web.site("sitemap") for _ in answers]
    for site in sites:
        home(site, ["/p0"])
        robots(site, f"Sitemap: {site.url('/pages.xml')}")
        site.pages["/pages.xml"] = Reply(urlset([site.url("/p0")]), type="application/xml")
    crawl = start(shards=1)
    crawl.run()
    for site, answer in zip(sites, answers, strict=True):
        site.pages["/pages.xml"] = answer
    for _ in range(2):
        clock.advance(HOUR + 1)
        crawl.run()
        rows = crawl.sql("SELECT purpose, reason, epoch(next_due_at) FROM urls WHERE url LIKE '%/pages.xml'")
        assert len(rows) == len(sites)
        assert all(purpose == "sitemap" and reason and at <= time.time() + HOUR for purpose, reason, at in rows)


def test_only_a_seeds_first_answer_or_a_permanent_move_widens_the_scope(web, start):
    sites = {name: web.site(name, name=f"{name}.test") for name in ("away", "broken", "moved", "first")}
    others = {name: web.site(name, name=f"{name}.test", seeded=False) for name in ("vendor", "new", "real")}
    for site in (*sites.values(), *others.values()):
        home(site, PAGES[:2])
    sites["first"].pages["/"] = redirect(others["real"].url(), 302)
    crawl = start(shards=2, scope="host")
    crawl.run()

    sites["away"].pages["/"] = redirect(others["vendor"].url("/p0"), 302)
    break_site(sites["broken"], lambda _: redirect(others["vendor"].url("/p0"), 301))
    sites["moved"].pages["/"] = redirect(others["new"].url(), 301)
    recrawled(crawl, *(site.url() for site in sites.values()))
    assert dict(crawl.sql("SELECT host, added_by FROM internal.seeds WHERE added_by IS NOT NULL")) == {
        "real.test": sites["first"].url(),
        "new.test": sites["moved"].url(),
    }
    asked = [request.target for request in web.seen(others["vendor"])]
    assert asked == ["/robots.txt", "/p0"], "only its own rules, and the page as broken.test's robots.txt"


def test_a_run_of_403s_slows_the_crawl_and_its_end_is_found_within_hours(web, start, clock):
    site = web.site("closed")
    home(site, PAGES)
    crawl = start(shards=1)
    crawl.run()
    mend = break_site(site, lambda _: Reply("no", 403))
    assert recrawled(crawl) == []
    assert crawl.sql("SELECT state, problem FROM hosts") == [("slowed", "http_error")]
    for hours in (1, 2, 4):
        clock.advance(hours * HOUR + 10)
        crawl.run()
    mend()
    clock.advance(4 * HOUR + 10)
    crawl.run()
    assert set(crawl.reasons().values()) == {None}
