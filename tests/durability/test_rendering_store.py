"""Stores in which a release of format 1 or 2 was rendering pages are crawled on from, and lose nothing.

Each has /otter rendered, /walrus waiting for its data, and an open round that has fetched that data, a new build of
/otter's shell and the shell of /newt.
"""

import json
import shutil

import pytest

from roundcrawl.rounds.runner import Runner
from roundcrawl.store.upkeep.verify import verify
from tests.durability.kept_store import DATA
from tests.render.apps import loading, script
from tests.simweb.model import Reply, Web
from tests.simweb.server import serving
from tests.support.crawling import Crawl

pytestmark = pytest.mark.slow

NAMES = ("otter", "walrus", "newt")


def test_rendered_pages_stay_and_waiting_ones_are_finished(tmp_path):
    web = Web(delay=0, settings={"shards": 1, "render": "auto"}, port=14918)  # the port is in the stores' URLs
    site = web.site("app", ip="127.10.78.1")
    site.pages["/app.js"] = script(loading("'/text' + location.pathname"))
    for name in NAMES:
        markup = f'<!doctype html><title>{name}</title><main id="app">Loading</main><script src="/app.js"></script>'
        text = " ".join(f"The {name} keeper counted {day * len(name)} of them on day {day}." for day in range(30))
        site.pages[f"/{name}"] = Reply(markup)
        site.pages[f"/text/{name}"] = Reply(json.dumps(f"<p>{text}</p>"), type="application/json")
    otter = site.url("/otter")

    with serving(web):
        for version in (1, 2):
            shutil.copytree(DATA / f"rendering-format-{version}", tmp_path / str(version) / "store")
            crawl = Crawl(web, tmp_path / str(version))
            rendered, cursor = crawl.documents()[otter], crawl.cursor()
            assert "otter keeper" in rendered
            assert verify(crawl.store) == []
            with Runner(crawl.store) as runner:
                runner.run_round(fetching=False)
            assert crawl.documents()[otter] == rendered
            assert verify(crawl.store) == []

            crawl.run()
            assert all(f"{name} keeper" in crawl.documents()[site.url(f"/{name}")] for name in NAMES)
            assert otter not in [url for _, url, _ in crawl.feed(cursor)]
            assert crawl.sql("SELECT changes FROM internal.urls WHERE url = ?", otter) == [(0,)]
            assert crawl.sql("SELECT DISTINCT state FROM internal.renders") == [("rendered",)]
            assert crawl.sql("SELECT url FROM urls WHERE purpose = 'resource'") == []
            assert crawl.sql("SELECT count(*) FROM responses WHERE url = ?", site.url("/app.js")) == [(1,)]
            assert verify(crawl.store) == []
