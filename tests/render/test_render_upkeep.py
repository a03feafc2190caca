"""Rendered pages over time: revisits, reprocessing, expiry, purging, and the budget of renders."""

import time
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from roundcrawl.errors import InputError
from roundcrawl.operate.upkeep import compact, reprocess
from roundcrawl.render.chromium import find_chromium
from roundcrawl.rounds.next_step import Open, next_step
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.store.upkeep.verify import verify
from tests.render.apps import loading, script, shell, showing, story, targets
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article, publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl

pytestmark = pytest.mark.slow


def files_with(crawl, words):
    files = Path(crawl.location).rglob("*.parquet")
    return {file.parent.name for file in files if words in str(pq.read_table(file).to_pylist())}


def test_the_life_of_a_rendered_page(tmp_path):
    web = Web(0.01)
    site = web.site("app")
    page, code = site.url(), loading("'/story'")
    site.pages |= {"/": shell(code=code), "/story": story("one", "Firstword")}
    with serving(web):
        crawl = Crawl(web, tmp_path, render="auto", shards=1, grace_seconds=0, archive_days=0).seed()
        crawl.run()
        assert "Firstword" in crawl.documents()[page]

        # Other bytes in the shell, and its data is out of reach: the document stays.
        cursor = crawl.cursor()
        site.pages |= {"/": shell(code=loading("'/down'"), note="a new build"), "/down": Reply(status=403)}
        crawl.operator.recrawl([page])
        crawl.run()
        assert crawl.sql("SELECT state FROM internal.renders") == [("failed",)]
        assert crawl.feed(cursor) == []
        assert crawl.sql("SELECT checks, changes FROM internal.urls WHERE url = ?", page) == [(0, 0)]
        [(reason, detail)] = crawl.sql("SELECT reason, detail FROM urls WHERE url = ?", page)
        assert (reason, "/down (status 403)" in detail) == ("render_failed", True)

        # Stale data is fetched again, and the text goes from one render to the next.
        site.pages |= {"/": shell(code=code), "/story": story("two", "Zweiteswört")}
        crawl.operator.recrawl([page])
        assert targets(crawl.run(), site)[-2:] == ["/", "/story"]
        assert crawl.feed(cursor) == [("upsert", page, "changed")]
        assert crawl.sql("SELECT checks, changes FROM internal.urls WHERE url = ?", page) == [(1, 1)]

        # Without rendering, neither the same shell nor a new one takes its place.
        cursor = crawl.cursor()
        crawl.configure(render="never")
        for note in ("", "another build"):
            site.pages["/"] = shell(code=code, note=note)
            crawl.operator.recrawl([page])
            assert targets(crawl.run(), site)[-1] == "/"
        assert crawl.feed(cursor) == []

    crawl.configure(chromium="no-such-browser", site=[{"host": "*", "fields": {"lead": "p"}}])
    with Runner(crawl.store) as runner:
        assert reprocess(runner, crawl.operator) == 1
        derived = crawl.sql("SELECT fields['lead'], details['rendered'] FROM documents")
        assert derived == [("Zweiteswört", "true")]

        assert files_with(crawl, "Firstword") == {"responses", "rendered", "pages", "chunks"}
        compact(crawl.store)
        assert files_with(crawl, "Firstword") == set()
        assert files_with(crawl, "Zweitesw") == {"responses", "rendered", "pages", "chunks"}
        assert verify(crawl.store) == []

        runner.settle(crawl.operator.purge(site.host))
    assert files_with(crawl, "Zweitesw") == set()
    assert verify(crawl.store) == []


def test_renders_beyond_the_budget_wait_through_a_reshard_and_not_for_a_blocked_host(tmp_path):
    web = Web(0.01)
    site, blocked, other = web.site("app"), web.site("blocked", seeded=False), web.site("not rendered")
    blocked.pages["/app.js"] = script("")
    site.pages["/"] = shell(blocked.url("/app.js"), code=showing("home", "Scripted"))
    site.pages["/full"] = Reply(article("full") + "<script>document.querySelector('p').append('Scripted')</script>")
    other.pages["/"] = shell(code=showing("other", "Scripted"))
    with serving(web):
        sites = [{"host": site.host, "render": "always"}]
        crawl = Crawl(web, tmp_path, site=sites, shards=1, renders_per_round=1).seed(*web.seeds(), site.url("/full"))
        crawl.operator.block(blocked.host)
        with Runner(crawl.store) as runner:
            runner.run_round()
            assert isinstance(next_step(crawl.store, time.time()), Open)
            runner.settle(crawl.operator.reshard(2))
        crawl.run()
    assert {url for url, text in crawl.documents().items() if "Scripted" in text} == {site.url(), site.url("/full")}
    passes = "SELECT coalesce(sum(counts['renders']), 0) FROM internal.stages GROUP BY round ORDER BY round"
    assert crawl.sql(passes) == [(1,), (0,), (1,)]
    assert web.seen(blocked) == []
    assert verify(crawl.store) == []


def test_the_command_renders_stored_shells_once_it_is_turned_on(tmp_path):
    import dagster as dg

    web = Web(0.01)
    site = web.site("app")
    publish(site, "/", ["/app"])
    site.pages["/app"] = shell(code=showing("app", "Scripted"))
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=1).seed()
        requests = len(crawl.run())
        assert not list(Path(crawl.location).rglob("render*"))
        crawl.configure(render="auto", chromium="no-such-browser")
        assert "'no-such-browser', which is no program" in crawl.cli("crawl", status=2).stderr
        del crawl.settings["chromium"]
        crawl.configure()
        crawl.cli("crawl")
    assert targets(web.log[requests:], site) == ["/app"]
    assert "Scripted" in crawl.documents()[site.url("/app")]
    with dg.DagsterInstance.from_config(f"{crawl.location}/dagster") as instance:
        event = instance.get_latest_materialization_event(dg.AssetKey("rendered_pages"))
    assert event.asset_materialization.metadata["rendered"].value == 1


def test_routes_whose_data_all_turns_into_one_notice_are_held(web, start):
    site, names = web.site("app"), "abcd"
    site.pages |= {f"/text/{name}": story(name) for name in names}
    site.pages["/"] = shell(code=loading("'/text' + location.hash.slice(1)"))
    routes = [site.url(f"/#/{name}") for name in names]
    crawl = start(*routes, render="auto", shards=1)
    crawl.run()
    documents, cursor = crawl.documents(), crawl.cursor()
    site.pages |= {f"/text/{name}": story("notice", "Our shop is moving house") for name in names}
    crawl.operator.recrawl(routes)
    crawl.run()
    assert (crawl.documents(), crawl.feed(cursor)) == (documents, [])
    assert crawl.sql("SELECT url FROM held ORDER BY url") == [(route,) for route in routes]
    assert crawl.sql("SELECT url FROM internal.rendered WHERE contains(decode(body), 'moving house')") == []


def test_what_rendering_lacks_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="needs Chromium"):
        find_chromium(Settings(render="auto"))
