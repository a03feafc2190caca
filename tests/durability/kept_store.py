"""Writes the store that is kept in tests/data: `python -m tests.durability.kept_store`.

Once a format has been released its store stays as it is, and the next format gets a folder of its own.
"""

import shutil
import tempfile
import time
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from roundcrawl.operate import upkeep
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.manifests import FORMAT, Stage
from tests.simweb.model import Reply, Web
from tests.simweb.pages import robots
from tests.simweb.server import serving
from tests.support.crawling import Crawl

DATA = Path(__file__).parents[1] / "data"
PORT = 14917  # in the store's URLs, and outside the range of tests/support/ports.py
WRITTEN_AT = datetime(2025, 1, 1, tzinfo=UTC)  # so that all in it is overdue already, and ages no further


def page(word, links=()):
    text = " ".join(f"The {word} keeper counted {number * len(word)} of them on day {number}." for number in range(30))
    menu = "".join(f'<a href="{link}">more</a>' for link in links)
    return Reply(f"<html lang=en><title>{word}</title><nav>{menu}</nav><main><p>{text}</p></main></html>")


def kept_web():
    """The web as the store last saw it. Its two addresses are in different shards."""
    web = Web(delay=0, settings={"shards": 2}, port=PORT)
    zoo, farm = web.site("zoo", ip="127.10.77.1"), web.site("farm", ip="127.10.77.4")
    robots(zoo, "User-agent: *\nDisallow: /private\n")
    zoo.pages["/"] = page("zebra", ["/edited", "/gone", "/otter", "/otter-again", "/private"])
    zoo.pages["/edited"] = page("walrus", ["/new"])
    zoo.pages["/new"] = page("newt")
    zoo.pages["/gone"] = Reply("Gone", 410)
    zoo.pages["/otter"] = zoo.pages["/otter-again"] = page("otter")
    zoo.pages["/checkpointed"] = page("cheetah")
    farm.pages |= {"/": page("goat"), "/planned": page("pony"), "/posted": page("pigeon")}
    return web


def write(folder):
    with serving(kept_web()) as web:
        zoo, farm = web.sites.values()
        crawl = Crawl(web, folder, grace_seconds=0)
        with patch.dict(zoo.pages, {"/edited": page("weasel"), "/gone": page("dodo")}):
            crawl.seed().operator.block("blocked.test")
            crawl.run()
        crawl.operator.recrawl(everything=True)
        crawl.run()
        upkeep.compact(crawl.store)

        crawl.operator.seed([zoo.url("/checkpointed"), farm.url("/planned")])
        round_ = open_round(crawl.store)
        [(zoo_shard,)] = crawl.sql("SELECT shard FROM hosts WHERE host = ?", zoo.host)
        with Runner(crawl.store) as runner:
            runner.run(Stage.FRONTIER, round_.number, round_.shards)
            runner.run(Stage.FETCH, round_.number, [zoo_shard])
        assert "/planned" not in {request.target for request in web.log}
        crawl.operator.seed([farm.url("/posted")])
    return crawl.location


def main():
    real_time, target = time.time, DATA / f"store-format-{FORMAT}"
    ago = real_time() - WRITTEN_AT.timestamp()
    with (
        tempfile.TemporaryDirectory() as folder,
        patch("time.time", lambda: real_time() - ago),
        patch("time.time_ns", lambda: int(time.time() * 1e9)),
    ):
        written = write(folder)
        shutil.rmtree(target, ignore_errors=True)
        shutil.copytree(written, target, ignore=shutil.ignore_patterns("leases", "tmp"))


if __name__ == "__main__":
    main()
