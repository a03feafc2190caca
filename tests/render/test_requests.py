"""What the requests of renders become at the gate: shared, paced, allowed or refused, and with whose secrets."""

import json
import threading
from collections import Counter
from itertools import pairwise
from types import SimpleNamespace

import pytest

from roundcrawl.fetch.progress import Progress
from roundcrawl.operate.upkeep import compact
from roundcrawl.store.upkeep.verify import verify
from tests.render.apps import loading, script, shell, showing, story, targets
from tests.simweb.model import Reply, Web
from tests.simweb.pages import publish, redirect, robots
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.members import ENVIRONMENT, Members
from tests.support.small_webs import names_in_shards

pytestmark = pytest.mark.slow

OPEN = {"Access-Control-Allow-Origin": "*"}
ROUTER = """
    if (!location.hash) location.hash = "/";
    const name = location.hash.slice(2) || "front";
    Promise.all([fetch("/menu?_=" + Date.now()), fetch("/text/" + name)])
        .then(answers => Promise.all(answers.map(each => each.json())))
        .then(parts => app.innerHTML = parts.join(""));
"""


def posting(url, body):
    options = {"method": "POST", "body": body, "headers": {"Content-Type": "application/json", "X-Key": "public"}}
    return loading(f"{url!r}, {json.dumps(options)}")


def revalidated(reply):
    reply.headers["ETag"] = '"1"'
    return lambda request: Reply(status=304) if "if-none-match" in map(str.lower, request.headers) else reply


def header(request, name):
    return {key.lower(): value for key, value in request.headers.items()}.get(name)


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web(0.01)
    app, manual, wiki = (web.site(name, name=f"{name}.test") for name in ("app", "manual", "wiki"))
    manual.pages |= {"/": shell("/router.js"), "/router.js": revalidated(script(ROUTER))}
    menu = "".join(f'<a href="#/{name}">{name}</a> ' for name in ("", *"abcdef"))
    manual.fallback = lambda request: Reply(json.dumps(menu)) if "/menu" in request.target else Reply(status=404)
    manual.pages |= {f"/text/{name}": story(name, f"Words of {name}") for name in ("front", *"abcdef")}

    publish(wiki, "/", ["/own"])
    wiki.pages["/own"] = shell(code=loading("'/mine', {headers: {'X-Secret': 'forged'}}"))
    wiki.pages["/mine"] = lambda request: story("mine", f"Signed in with {header(request, 'x-secret')}")
    wiki.pages["/me"] = lambda request: story("me", header(request, "x-secret") or "Nobody", **OPEN)
    wiki.pages["/me.js"] = lambda request: script(showing("js", header(request, "x-secret") or "Nobody"))
    app.pages["/graphql"] = lambda request: story(request.body.decode(), f"Answer to {request.body.decode()}")
    app.pages |= {"/graphql/moved": redirect("/order", 307), "/graphql/down": Reply(status=503)}
    pages = {
        "/one": shell(code=posting("/graphql", "first")),
        "/two": shell(code=posting("/graphql", "second")),
        "/moved": shell(code=posting("/graphql/moved", "x") + showing("moved")),
        "/down": shell(code=posting("/graphql/down", "x") + showing("down")),
        "/orders": shell(code=posting("/order", "x") + "fetch('/graphql', {method: 'DELETE'});"),
        "/curious": shell(code=loading(repr(wiki.url("/me"))) + showing("curious")),
        "/includes": shell(wiki.url("/me.js")),
        "/old": shell(code="history.replaceState(null, '', '/one');" + showing("old")),
        "/unserved": shell(code="history.replaceState(null, '', '/nowhere');" + showing("unserved")),
        "/state": shell(code="history.replaceState(null, '', '/state/?tab=1#top');" + showing("state")),
    }
    app.pages |= pages
    publish(app, "/", pages)
    sites = [
        {"host": app.host, "allow_posts": ["/graphql"]},
        {"host": wiki.host, "headers_from_env": {"X-Secret": "SECRET"}},
    ]
    with serving(web), pytest.MonkeyPatch.context() as patch:
        patch.setenv("SECRET", "hunter2-hunter2")
        crawl = Crawl(web, tmp_path_factory.mktemp("requests"), render="auto", site=sites, shards=2).seed()
        first = crawl.run()
        details, documents = dict(crawl.sql("SELECT url, detail FROM urls")), crawl.documents()
        yield SimpleNamespace(**locals())


def test_routes_share_their_shell_scripts_and_data(crawled):
    manual = crawled.manual
    texts = {url: text for url, text in crawled.documents.items() if manual.host in url}
    assert texts.keys() == {manual.url(), *(manual.url(f"/#/{name}") for name in "abcdef")}
    assert "Words of c" in texts[manual.url("/#/c")]
    asked = Counter(target.partition("?")[0] for target in targets(crawled.first, manual))
    assert set(asked.values()) == {1}
    assert crawled.crawl.sql("SELECT count(*) FROM fetches") == [(len(crawled.web.log),)]
    assert verify(crawled.crawl.store) == []


def test_only_allowed_posts_are_sent_and_each_once(crawled):
    app = crawled.app
    sent = [request for request in crawled.first if request.method != "GET"]
    assert sorted((request.method, request.target, request.body) for request in sent) == [
        ("POST", "/graphql", b"first"),
        ("POST", "/graphql", b"second"),
        ("POST", "/graphql/down", b"x"),
        ("POST", "/graphql/moved", b"x"),
    ]
    assert {(header(each, "content-type"), header(each, "x-key")) for each in sent} == {("application/json", "public")}
    assert "Answer to first" in crawled.documents[app.url("/one")]
    assert "Answer to second" in crawled.documents[app.url("/two")]
    for page in ("/orders", "/moved"):
        assert "/order (a POST, which allow_posts does not name)" in crawled.details[app.url(page)]


def test_a_page_has_the_secrets_of_its_own_site_and_of_no_other(crawled):
    seen = {request.target: header(request, "x-secret") for request in crawled.web.seen(crawled.wiki)}
    assert (seen["/"], seen["/me"], seen["/me.js"]) == ("hunter2-hunter2", None, None)
    assert seen["/mine"] == "hunter2-hunter2"
    assert "Signed in with" in crawled.documents[crawled.wiki.url("/own")]
    assert "hunter2" not in "".join(crawled.documents.values())
    assert "/me (not shared with this origin)" in crawled.details[crawled.app.url("/curious")]


def test_another_path_in_the_address_bar_is_a_redirect_unless_the_server_lacks_it(crawled):
    app = crawled.app
    assert (crawled.crawl.reasons()[app.url("/old")], crawled.details[app.url("/old")]) == ("redirect", app.url("/one"))
    assert {app.url("/state"), app.url("/unserved")} <= crawled.documents.keys()


def test_a_revisit_fetches_data_anew_and_revalidates_old_scripts(crawled, monkeypatch):
    crawl, manual, route = crawled.crawl, crawled.manual, crawled.manual.url("/#/a")
    cursor = crawl.cursor()

    def revisit():
        crawl.operator.recrawl([route])
        seen = [request for request in crawl.run() if request.host == manual.host and request.target != "/robots.txt"]
        return {request.target.partition("?")[0]: request.status for request in seen}

    manual.pages["/text/a"] = Reply(status=503)
    monkeypatch.setattr("roundcrawl.fetch.rendering.loading.MAX_ATTEMPTS", 1)
    assert revisit() == {"/": 200, "/menu": 200, "/text/a": 503}
    assert (crawl.reasons()[route], crawl.feed(cursor)) == ("render_failed", [])

    manual.pages["/text/a"] = story("a", "New words of a")
    monkeypatch.setattr("roundcrawl.fetch.rendering.loading._FRESH_SECONDS", 0)
    assert revisit() == {"/": 200, "/router.js": 304, "/menu": 200, "/text/a": 200}
    assert crawl.feed(cursor) == [("upsert", route, "changed")]
    compact(crawl.store)
    assert crawl.sql("SELECT count(*) FROM internal.responses WHERE url LIKE '%/router.js'") == [(1,)]
    assert crawl.sql("SELECT count(*) = count(DISTINCT url), count_if(url LIKE '%.js') FROM responses") == [(True, 2)]
    assert verify(crawl.store) == []


def test_allowing_a_post_renders_the_stored_pages_again_and_try_renders_too(crawled):
    crawl, app = crawled.crawl, crawled.app
    app.pages["/order"] = story("order", "Ordered words")
    assert "allow_posts does not name" in crawl.cli("try", app.url("/orders")).stderr
    crawl.configure(site=[crawled.sites[0] | {"allow_posts": ["/order$"]}, crawled.sites[1]])
    assert "Ordered words" in crawl.cli("try", app.url("/orders")).stdout
    assert not targets(crawl.run(), crawled.manual)
    assert "Ordered words" in crawl.documents()[app.url("/orders")]
    assert "Answer to first" in crawl.documents()[app.url("/one")]


def test_a_render_gets_further_in_each_batch_of_one_request(tmp_path):
    web = Web(0.01)
    site = web.site("slow")
    robots(site, f"User-agent: *\nCrawl-delay: 2.5\nSitemap: {web.site('maps', seeded=False).url('/map.xml')}")
    site.pages |= {"/": shell("/app.js"), "/app.js": script(loading("'/story'")), "/story": story("s", "Slow words")}
    with serving(web):
        crawl = Crawl(web, tmp_path, render="auto", shards=1, round_seconds=2).seed()
        crawl.run()
    assert "Slow words" in crawl.documents()[site.url()]
    assert targets(web.log, site) == ["/robots.txt", "/", "/app.js", "/story"]
    assert all(after.start - before.end > 2.4 for before, after in pairwise(web.seen(site)))


def test_a_fleet_borrows_turns_and_max_pages_counts_renders_under_way(tmp_path):
    web = Web(0.01)
    app, cdn = (web.site(name, name=name, seeded=not at) for at, name in enumerate(names_in_shards([0, 1], 2)))
    cdn.pages["/app.js"] = script(loading("'/text' + location.pathname"))
    app.pages |= {f"/{name}": shell(cdn.url("/app.js")) for name in "abcde"}
    app.pages |= {f"/text/{name}": story(name) for name in "abcde"}
    publish(app, "/", [f"/{name}" for name in "abcde"])
    with serving(web):
        crawl = Crawl(web, tmp_path, render="auto", shards=2, site=[{"host": "*", "max_pages": 4}]).seed()
        crawl.run_round_by_shard()
    assert len(crawl.documents()) == 4
    assert targets(web.log, cdn) == ["/robots.txt", "/app.js"]
    assert crawl.sql("SELECT host, shard FROM internal.responses WHERE url LIKE '%.js'") == [(cdn.host, 0)]
    assert verify(crawl.store) == []


def test_a_stopped_crawl_leaves_its_render_for_the_next(tmp_path):
    web, progress, may_answer = Web(0.01), Progress(), threading.Event()
    site = web.site("app")

    def stopping(_):
        if not may_answer.is_set():
            progress.stop.set()
            return Reply(status=503, headers={"Retry-After": "2"})
        return story("late", "Late words")

    site.pages |= {"/": shell(code=loading("'/story'")), "/story": stopping}
    with serving(web):
        crawl = Crawl(web, tmp_path, render="auto", shards=1).seed()
        crawl.run(progress)
        assert (crawl.documents(), crawl.sql("SELECT state FROM internal.renders")) == ({}, [("waiting",)])
        may_answer.set()
        crawl.run()
    assert "Late words" in crawl.documents()[site.url()]


def test_an_app_behind_a_login_signs_in_again_when_its_data_is_refused(web, start, monkeypatch):
    site = web.site("app")
    members = Members(site, "403", session_pages=4)
    behind_login, names = site.fallback, "abcdef"

    def answer(request):
        if (reply := behind_login(request)).status != 200:
            return reply
        is_data = request.target.startswith("/text/")
        return story(request.target) if is_data else shell(code=loading("'/text' + location.hash.slice(1)"))

    site.fallback = answer
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    routes = [site.url(f"/#/{name}") for name in names]
    crawl = start(*routes, render="auto", shards=1, scope="seeds", site=[members.settings()])
    crawl.run()
    assert crawl.documents().keys() == set(routes)
    assert all(len(text) > 500 for text in crawl.documents().values())
    assert len(members.posts) > 1
    assert crawl.sql("SELECT working_login IS NOT NULL FROM internal.hosts") == [(True,)]


def test_a_run_of_refused_requests_slows_the_host(web, start):
    site = web.site("app")
    site.pages["/"] = shell(code="for (let n = 0; n < 7; n++) fetch('/closed/' + n);" + showing("home"))
    site.fallback = lambda request: Reply(status=403 if "closed" in request.target else 404)
    closed = [request for request in start(render="auto", shards=1).run() if request.status == 403]
    assert closed[5].start - closed[4].end > 0.2
