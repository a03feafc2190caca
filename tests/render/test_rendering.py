"""One crawl of a web of apps, in real Chromium, judged by the servers' logs and the views."""

import socket
from types import SimpleNamespace

import pytest

from roundcrawl.store.upkeep.verify import verify
from tests.render.apps import loading, script, shell, showing, story, targets
from tests.simweb.model import Reply, Web
from tests.simweb.pages import publish, redirect, robots
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.sharding import shard_of

pytestmark = pytest.mark.slow

MOST_RESOURCES = 6  # fewer than in use
ESCAPES = """
    const attempt = code => { try { code() } catch {} };
    const url = "http://127.0.0.1:PORT/";
    attempt(() => new WebSocket("ws://127.0.0.1:PORT/"));
    attempt(() => new EventSource(url));
    attempt(() => navigator.sendBeacon(url, "x"));
    attempt(() => window.open(url));
    attempt(() => new Worker(URL.createObjectURL(new Blob([`new WebSocket("ws://127.0.0.1:PORT/")`]))));
    attempt(() => {
        const peer = new RTCPeerConnection({iceServers: [{urls: "stun:127.0.0.1:PORT"}]});
        peer.createDataChannel("x");
        peer.createOffer().then(offer => peer.setLocalDescription(offer));
    });
    document.head.innerHTML += `<link rel=preconnect href=${url}><link rel=prefetch href=${url}a>`;
    document.body.insertAdjacentHTML("beforeend", `<iframe src=${url}b></iframe><img src=/picture.png>`);
    fetch("/order", {method: "POST"});
"""


@pytest.fixture(scope="module")
def crawled(tmp_path_factory):
    web = Web(0.01)
    app = web.site("app", name="app.test")
    cdn_name = next(name for n in range(99) if shard_of(name := f"cdn{n}.test", 2) != shard_of(app.host, 2))
    cdn = web.site("cdn", name=cdn_name, seeded=False)
    private = web.site("outside allow_networks", ip="127.11.0.1", seeded=False)
    robots(app, "User-agent: *\nDisallow: /secret")
    cdn.pages["/latest.js"] = redirect("/v2.js", 302)
    cdn.pages["/v2.js"] = script(
        """const xhr = new XMLHttpRequest();
           xhr.onload = () => app.innerHTML = JSON.parse(xhr.responseText) + '<a href="/found">On</a>';
           xhr.open("GET", "/api/story?_=" + Date.now() + Math.random());
           xhr.send();"""
    )
    cdn.pages["/open.json"] = story("open", "Shared words", **{"Access-Control-Allow-Origin": "*"})
    cdn.pages["/closed.json"] = story("closed", "Private words")
    app.fallback = lambda request: story("api", "Zürich words") if "/api/" in request.target else Reply(status=404)
    app.pages["/linked.json"] = story("linked", "Linked words")
    app.pages["/part"] = Reply(f"<title>Part</title>{story('part', 'Part words').body}")

    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        pages = {
            "/spa": shell(cdn.url("/latest.js")),
            "/nosy": shell(private.url("/x.js"), code=f"fetch('/secret'); {showing('nosy', 'Nosy words')}"),
            "/escapes": shell(code=showing("out", "Kept in") + ESCAPES.replace("PORT", str(tcp.getsockname()[1]))),
            "/leaves": shell(code=f"setTimeout(() => location = 'http://127.0.0.1:{tcp.getsockname()[1]}/', 100)"),
            "/hangs": shell(code="for (;;) {}"),
            "/restless": shell(
                code=f"const more = n => fetch('/api/more/' + n).then(() => more(n + 1)); more(0); {showing('r')}"
            ),
            "/hidden": shell(code="document.head.innerHTML += '<meta name=robots content=noindex>';" + showing("h")),
            "/open": shell(code=loading(repr(cdn.url("/open.json")))),
            "/closed": shell(code=loading(repr(cdn.url("/closed.json")))),
            "/both": shell(code=loading("'/linked.json'")),
            "/whole": shell(code="fetch('/part').then(() => app.innerHTML = '<a href=/part>Part</a>')"),
        }
        app.pages |= pages
        publish(app, "/", [*pages, "/linked.json", cdn.url("/open.json")], head="<script src=/ordinary.js></script>")
        publish(app, "/found")
        with serving(web), pytest.MonkeyPatch.context() as patch:
            patch.setattr("roundcrawl.fetch.rendering.page_requests.MOST_RESOURCES", MOST_RESOURCES)
            patch.setattr("roundcrawl.policy.outcomes.MAX_ATTEMPTS", 1)  # or the page that hangs would do so thrice
            folder = tmp_path_factory.mktemp("rendering")
            crawl = Crawl(web, folder, render="auto", scope="host", shards=2, render_seconds=20).seed()
            crawl.run()
        renders = {row[0]: row[1:] for row in crawl.sql("SELECT url, state, detail, passes FROM internal.renders")}
        yield SimpleNamespace(**locals(), documents=crawl.documents())


def test_text_and_links_that_a_script_makes_are_found(crawled):
    app = crawled.app
    assert "Zürich words" in crawled.documents[app.url("/spa")]
    assert app.url("/found") in crawled.documents
    assert crawled.crawl.sql("SELECT target_url FROM links WHERE source_url = ?", app.url("/spa")) == [
        (app.url("/found"),)
    ]
    assert sum(target.startswith("/api/story") for target in targets(crawled.web.log, app)) == 1
    assert verify(crawled.crawl.store) == []


def test_every_request_passes_the_gate_of_its_owner(crawled):
    crawl, cdn = crawled.crawl, crawled.cdn
    seen = targets(crawled.web.log, cdn)
    assert (seen[0], sorted(seen[1:])) == ("/robots.txt", ["/closed.json", "/latest.js", "/open.json", "/v2.js"])
    assert crawl.sql("SELECT count(*) FROM fetches") == [(len(crawled.web.log),)]
    fetched = crawl.sql("SELECT DISTINCT purpose, shard FROM fetches WHERE host = ? ORDER BY 1", cdn.host)
    assert fetched == [("resource", shard_of(cdn.host, 2)), ("robots", shard_of(cdn.host, 2))]
    assert not [url for url in crawled.documents if cdn.host in url]


def test_responses_keep_the_body_as_served(crawled):
    body = crawled.crawl.sql("SELECT decode(body) FROM responses WHERE url = ?", crawled.app.url("/spa"))
    assert body == [(crawled.pages["/spa"].body,)]


def test_a_forbidden_path_or_address_is_never_requested(crawled):
    nosy = crawled.app.url("/nosy")
    assert "/secret" not in targets(crawled.web.log, crawled.app)
    assert crawled.web.seen(crawled.private) == []
    assert "Nosy words" in crawled.documents[nosy]
    assert "/secret (robots)" in crawled.renders[nosy][1]
    assert "/x.js (address_refused)" in crawled.renders[nosy][1]


def test_the_browser_has_no_way_out(crawled):
    assert "Kept in" in crawled.documents[crawled.app.url("/escapes")]
    assert not {"/order", "/picture.png"} & set(targets(crawled.web.log, crawled.app))
    assert crawled.crawl.reasons()[crawled.app.url("/leaves")] == "redirect"
    for listener, take in ((crawled.tcp, crawled.tcp.accept), (crawled.udp, lambda: crawled.udp.recv(1))):
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            take()


def test_auto_leaves_ordinary_pages_alone(crawled):
    assert set(crawled.renders) == set(map(crawled.app.url, crawled.pages))
    assert "/ordinary.js" not in targets(crawled.web.log, crawled.app)


def test_a_page_that_hangs_costs_only_itself(crawled):
    failed = {url: detail for url, (state, detail, _) in crawled.renders.items() if state == "failed"}
    assert failed.pop(crawled.app.url("/closed")).startswith("it was still empty after its scripts")
    assert failed == {crawled.app.url("/hangs"): "it did not finish in 20 s (setting: render_seconds)"}


def test_a_page_that_makes_up_urls_comes_to_an_end(crawled):
    state, detail, _ = crawled.renders[crawled.app.url("/restless")]
    assert state == "rendered"
    assert f"more than {MOST_RESOURCES} resources" in detail
    assert sum(target.startswith("/api/more") for target in targets(crawled.web.log, crawled.app)) == MOST_RESOURCES


def test_a_rendered_noindex_is_honoured(crawled):
    hidden = crawled.app.url("/hidden")
    assert crawled.crawl.reasons()[hidden] == "noindex"
    assert hidden not in [url for _, url, _ in crawled.crawl.feed()]


def test_a_page_reads_only_what_other_origins_share(crawled):
    assert "Shared words" in crawled.documents[crawled.app.url("/open")]
    assert "Private words" not in "".join(crawled.documents.values())


def test_a_url_may_be_both_linked_and_asked_for(crawled):
    assert "Linked words" in crawled.documents[crawled.app.url("/both")]
    assert "Part words" in crawled.documents[crawled.app.url("/part")]
