"""An app can break while the shell that it is served as stays the same."""

import json

import pytest

from tests.corpus.holds.outages import DAY, HOUR, UNKNOWN_WORDING, held, recrawled
from tests.render.apps import loading, shell, story
from tests.simweb.model import Reply

pytestmark = pytest.mark.slow


def test_renders_that_all_turn_into_one_text_are_held(web, start, clock):
    site = web.site("app")
    stories = {f"/data/{name}": story(name) for name in "ab"}
    site.pages |= {path.removeprefix("/data"): shell(code=loading(repr(path))) for path in stories} | stories
    crawl = start(site.url("/a"), site.url("/b"), render="auto", shards=1)
    crawl.run()
    documents, cursor = crawl.documents(), crawl.cursor()

    site.pages |= dict.fromkeys(stories, Reply(json.dumps(f"<p>{UNKNOWN_WORDING}</p>"), type="application/json"))
    assert recrawled(crawl) == []
    clock.advance(4 * DAY)
    crawl.run()
    assert held(crawl) == {site.host: 2}
    assert crawl.documents() == documents

    site.pages |= stories | {"/data/b": story("edited")}
    clock.advance(4 * HOUR)
    crawl.run()
    assert crawl.feed(cursor) == [("upsert", site.url("/b"), "changed")]
    assert held(crawl) == {}
