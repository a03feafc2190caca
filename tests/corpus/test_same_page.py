"""A crawl, a render, `reprocess`, `plan` and `try` make the same page of the same bytes."""

import asyncio
import json

import pytest

from roundcrawl.extract import parsing
from roundcrawl.fetch.preview import parse_one
from roundcrawl.model.reasons import Reason
from roundcrawl.operate.plan import plan
from roundcrawl.operate.upkeep import reprocess
from roundcrawl.rounds.runner import Runner
from tests.render.apps import shell
from tests.simweb.model import Reply, Web
from tests.simweb.pages import prose
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import require

pytestmark = pytest.mark.slow

BODIES = {
    "/story": f"<title>Tides</title><h1>Spring tides</h1>{prose('tides')}",
    "/broken": "<title>503 Service Unavailable</title><h1>Service Unavailable</h1>",
}
COLUMNS = ("title", "text", "markdown", "fields", "word_count", "content_hash", "signature", "copy_key")


def test_all_five_agree_on_a_page_and_on_a_stand_in_inside_a_running_event_loop(tmp_path, monkeypatch):
    require("chromium")
    web = Web(0.01)
    stored, served, app = (web.site(name) for name in ("stored", "served", "app"))
    for target, body in BODIES.items():
        stored.pages[target] = served.pages[target] = Reply(body)
        app.pages[target] = shell(code=f"document.documentElement.innerHTML = {json.dumps(body)};")

    async def as_in_a_notebook():
        crawl = Crawl(web, tmp_path, shards=1, extractor="blocks").seed(*map(stored.url, BODIES))
        with monkeypatch.context() as patch:  # as a release would have that did not know these marks
            patch.setattr(parsing, "mark_of", lambda *_: None)
            crawl.run()
        crawl.configure(render="auto", site=[{"host": "*", "fields": {"heading": "h1"}}])
        planned = plan(crawl.store).text
        with Runner(crawl.store) as runner:
            reprocess(runner, crawl.operator)
        crawl.seed(*map(served.url, BODIES), *map(app.url, BODIES)).run()
        parser = parsing.PageParser(crawl.store.settings)
        with parser.pool:
            tried = [await parse_one(parser, served.url(key), BODIES[key].encode(), "text/html") for key in BODIES]
        return crawl, planned, *tried

    with serving(web):
        crawl, planned, story, broken = asyncio.run(as_in_a_notebook())

    def latest(url):
        return crawl.sql(f"SELECT {', '.join(COLUMNS)} FROM internal.pages WHERE url = ? ORDER BY round", url)[-1]

    assert story.fields == {"heading": "Spring tides"}
    for site in (stored, served, app):
        assert latest(site.url("/story")) == tuple(getattr(story, name) for name in COLUMNS)
    changes = {change.url: change.diff for change in planned.examples}
    assert (planned.stale, changes) == (2, {stored.url("/story"): ["+field heading: Spring tides"]})

    assert broken.stand_in.reason == crawl.reasons()[served.url("/broken")] == Reason.ERROR_PAGE
    render = crawl.sql("SELECT state, detail FROM internal.renders WHERE url = ?", app.url("/broken"))
    assert render == [("failed", broken.stand_in.detail)]
    assert crawl.reasons()[app.url("/broken")] == Reason.ERROR_PAGE
    assert crawl.sql("SELECT url FROM internal.pages WHERE fields['heading'] = 'Service Unavailable'") == []
