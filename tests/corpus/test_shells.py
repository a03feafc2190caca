"""An app's empty shell is no document."""

import pytest

from roundcrawl.extract.registry import Extractors
from roundcrawl.operate.summary import summarize
from roundcrawl.operate.upkeep import reprocess
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings.rules import Rules
from roundcrawl.store.upkeep.verify import verify
from tests.simweb.model import Reply, Web
from tests.simweb.pages import anchors, home, publish, urlset
from tests.simweb.server import serving
from tests.support.crawling import Crawl


def shell(*links):
    return Reply(f"<title>App</title><nav>{anchors(links)}</nav><div id=root>Lädt…</div><script src=/a.js></script>")


def test_shells_lead_on_and_are_counted_but_are_no_documents_and_no_trap(tmp_path):
    web = Web(0.001)
    site = web.site("app")
    site.pages |= {f"/p{n}": shell(f"/p{n + 1}") for n in range(120)}
    site.pages["/p120"] = Reply("<title>Hours</title><p>We are closed today.</p><script async src=/stats.js></script>")
    site.pages["/sitemap.xml"] = Reply(urlset([site.url("/p0#/a"), site.url("/p0#!b")]), type="application/xml")
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=1).seed(site.url("/p0#/start"))
        crawl.run()
    assert crawl.documents() == {site.url("/p120"): "We are closed today."}
    assert crawl.reasons() == {site.url(f"/p{n}"): "shell" for n in range(120)} | {site.url("/p120"): None}
    assert crawl.sql("FROM held") == []
    assert (
        '120 app shells gave no document. To run their scripts, set render = "auto".'
        in summarize(crawl.store, str).lines
    )


@pytest.mark.slow
def test_a_shell_that_stays_empty_in_the_browser_is_counted_with_its_cause(tmp_path):
    web = Web(0.001)
    site = web.site("app")
    code = "fetch('/graphql', {method: 'POST'})"
    site.pages["/"] = Reply(f"<div id=app>Bitte warten, die Anwendung startet gleich.</div><script>{code}</script>")
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=1, render="auto").seed()
        crawl.run()
    assert (crawl.documents(), crawl.reasons()) == ({}, {site.url(): "shell"})
    advice, example = str(summarize(crawl.store, str)).partition("1 app shell stayed empty")[2].splitlines()[:2]
    assert ("allow_posts" in advice, "/graphql" in example) == (True, True)


def test_documents_that_turn_into_shells_are_held(tmp_path):
    web = Web(0.001)
    site, paths = web.site("app"), [f"/p{n}" for n in range(5)]
    home(site, paths)
    for path in paths:
        publish(site, path)
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=1).seed()
        crawl.run()
        before, cursor = crawl.documents(), crawl.cursor()
        site.pages |= dict.fromkeys(["/", *paths], shell())
        crawl.operator.recrawl(everything=True)
        crawl.run()
    assert (len(before), crawl.documents(), crawl.feed(cursor)) == (6, before, [])
    assert crawl.sql("SELECT DISTINCT reason FROM held") == [("shell",)]


@pytest.mark.parametrize("occasion", ["the same shell", "a new build", "reprocess"])
def test_shells_that_an_older_release_stored_leave(occasion, tmp_path, monkeypatch):
    web = Web(0.001)
    site, paths = web.site("app"), [f"/p{n}" for n in range(5)]
    home(site, paths)
    site.pages |= {path: Reply(shell().body + f"<!--{path}-->") for path in paths}
    with serving(web):
        crawl, rules_of = Crawl(web, tmp_path, shards=1, grace_seconds=0).seed(), Rules.of
        with monkeypatch.context() as older:
            older.setattr("roundcrawl.fetch.visit.judging.stand_in", lambda *_: None)
            older.setattr(Extractors, "version", lambda *_: "older")
            older.setattr(Rules, "of", lambda given: rules_of(given).model_copy(update={"refuses_shells": False}))
            crawl.run()
        assert len(crawl.documents()) == 6
        cursor = crawl.cursor()
        if occasion == "reprocess":
            with Runner(crawl.store) as runner:
                reprocess(runner, crawl.operator)
        else:
            if occasion == "a new build":
                site.pages |= dict.fromkeys(paths, Reply("<title>New</title><div id=app></div><script>go()</script>"))
            crawl.operator.recrawl(everything=True)
            crawl.run()
    assert sorted(crawl.feed(cursor)) == [("delete", site.url(path), "shell") for path in paths]
    assert crawl.reasons() == {site.url(): None} | {site.url(path): "shell" for path in paths}
    assert crawl.sql("FROM held") == []
    assert not verify(crawl.store)
