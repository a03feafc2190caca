"""Sites on which a crawl could end at the first page: it goes on, or the summary says why not."""

from types import SimpleNamespace

import pytest

from roundcrawl.query.connection import querying
from roundcrawl.query.dead_ends import dead_ends
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, home, publish, redirect, robots
from tests.simweb.server import serving
from tests.support.advice import advice_on
from tests.support.crawling import Crawl
from tests.support.members import ENVIRONMENT, Members

PAGES = ["/a", "/b", "/c", "/d"]
NOSCRIPT = '<noscript><meta http-equiv="refresh" content="0;url=/start"></noscript>'
REMEDIES = {
    "nofollow": "follow_nofollow = true",
    "shell": 'render = "auto"',
    "login": "set login",
    "robots": "User-agent: roundcrawl",
    "scope": 'scope = "domain"',
    "signpost": "as seeds",
}


def send_round_for_a_cookie(site, desk):
    home(site, PAGES)
    pages, site.pages = site.pages, {"/robots.txt": Reply("", 404), "/sitemap.xml": Reply("", 404)}

    def gate(request):
        if "seen=1" in request.headers.get("cookie", ""):
            return pages[request.target]
        return redirect(desk.url(f"/visit?back={request.target}"), 302)

    site.fallback = gate
    desk.pages["/visit?back=/"] = redirect("/stamp", 302)
    desk.pages["/stamp"] = redirect(site.url(), 302)
    desk.pages["/stamp"].headers["Set-Cookie"] = "seen=1; Domain=journal.test"


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web(delay=0)
    cases = (*REMEDIES, "cookie", "forward", "full", "guest", "small", "single")
    sites = {case: web.site(case, name="www.journal.test" if case == "cookie" else f"{case}.test") for case in cases}
    desk, platform = (web.site("", name=name, seeded=False) for name in ("id.journal.test", "blogs.test"))
    send_round_for_a_cookie(sites["cookie"], desk)
    for case, first in (("forward", "/start"), ("full", "/"), ("nofollow", "/")):
        home(sites[case], PAGES)
        head = {"full": NOSCRIPT, "nofollow": '<meta name="robots" content="nofollow">'}.get(case, "")
        sites[case].pages[first] = Reply(article(case, PAGES, head=head))
    sites["forward"].pages["/"] = Reply(f'<script>location.replace("/start")</script>{NOSCRIPT}')
    sites["guest"].pages["/"] = redirect(platform.url("/@ada"))
    publish(platform, "/@ada", ["/@bob", *(f"/@ada{page}" for page in PAGES)])
    for target in ("/@bob", *(f"/@ada{page}" for page in PAGES)):
        publish(platform, target)
    sites["shell"].pages["/"] = Reply("<title>App</title><div id=app></div><script src=/app.js></script>")
    members = Members(sites["login"])
    home(sites["robots"], never=PAGES)
    robots(sites["robots"], "User-agent: *\nDisallow: /\nAllow: /$")
    publish(sites["scope"], "/", [f"http://docs.scope.test:{web.port}/"])
    elsewhere = [f"http://elsewhere.test:{web.port}{page}" for page in PAGES]
    sites["signpost"].pages["/"] = Reply(article("signpost", elsewhere, lead="<p>Our projects.</p>", paragraphs=0))
    publish(sites["single"], "/", elsewhere)  # like the next, a whole site that links to others
    robots(sites["small"], "User-agent: *\nDisallow: /staff")
    feedback = '<p><a rel="nofollow" href="/feedback">Write to us</a></p>'
    sites["small"].pages["/"] = Reply(
        article("small", ["/guide", "/reference", "/openapi.json", "/staff"], lead=feedback)
    )
    for target in ("/guide", "/reference"):
        publish(sites["small"], target, elsewhere)
    sites["small"].pages["/openapi.json"] = Reply('{"openapi": "3.0.0"}', type="application/json")
    with serving(web):
        crawl = Crawl(web, tmp_path_factory.mktemp("first-page"), scope="host", shards=1).seed()
        crawl.run()
        with querying(crawl.store) as connection:
            ends = dead_ends(connection, crawl.store.settings)
        said = advice_on(crawl.store)
        documents = set(crawl.documents())
        yield SimpleNamespace(**locals())


@pytest.mark.parametrize(("case", "first"), [("cookie", "/"), ("forward", "/start"), ("full", "/")])
def test_a_detour_before_the_first_page_is_taken(crawled, case, first):
    site = crawled.sites[case]
    found = {url for url in crawled.documents if url.startswith(site.url())}
    assert found == {site.url(target) for target in (first, *PAGES)}


def test_a_sister_host_is_asked_through_the_gate_and_stays_out_of_scope(crawled):
    assert [request.target for request in crawled.web.seen(crawled.desk)] == ["/robots.txt", "/visit?back=/", "/stamp"]


def test_a_page_on_a_platform_does_not_bring_the_platform(crawled):
    found = {url.removeprefix(crawled.platform.url("")) for url in crawled.documents if "blogs.test" in url}
    assert found == {"/@ada", *(f"/@ada{page}" for page in PAGES)}


def test_the_summary_names_each_cause_with_its_setting(crawled):
    assert sorted(end.host for end in crawled.ends) == sorted(f"{case}.test" for case in REMEDIES)
    for end in crawled.ends:
        assert REMEDIES[end.host.removesuffix(".test")] in end.remedy
        assert end.remedy in crawled.said


def test_the_named_settings_help_at_once_and_a_wrong_password_is_sent_once(crawled, monkeypatch):
    crawl, members, site = crawled.crawl, crawled.members, crawled.sites["nofollow"]
    monkeypatch.setenv("MEMBER", "ada")
    monkeypatch.setenv("MEMBER_PASSWORD", "mistyped")
    crawl.configure(site=[{"host": site.host, "follow_nofollow": True}, members.settings()])
    crawl.run()
    assert {site.url(page) for page in PAGES} <= crawl.documents().keys()
    assert "the login was refused" in advice_on(crawl.store)
    crawl.operator.recrawl([site.url()])
    crawl.seed(members.site.url("/note/ash")).run()
    assert len(members.posts) == 1

    monkeypatch.setenv("MEMBER_PASSWORD", ENVIRONMENT["MEMBER_PASSWORD"])
    crawl.cli("crawl")
    assert members.urls() <= crawl.documents().keys()
    assert len(members.posts) == 2
