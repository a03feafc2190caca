"""Crawls a simulated web with the engine, in this process and without Dagster, or with the installed command."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path

import tomlkit

from roundcrawl.corpus.copies.catalog import match_shards
from roundcrawl.fetch.progress import Progress
from roundcrawl.operate.controls import Operator
from roundcrawl.query.connection import connect
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.loop import run_due_rounds
from roundcrawl.rounds.next_step import Fetch, Match, Merge, next_step
from roundcrawl.rounds.observer import Observer
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings import Settings
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.store import Store
from tests.simweb.model import ALLOWED_NETWORK

PROGRAM = str(Path(sys.executable).with_name("roundcrawl"))
_MOST_ROUNDS = 60
_idle_parsers = {}


class Crawl:
    """A store at `location` (by default in `folder`), with quick settings for `web`."""

    def __init__(self, web, folder, location=None, **settings):
        self.web = web
        self.folder = Path(folder)
        self.location = location or str(self.folder / "store")
        self.config = self.folder / "crawl.toml"
        self.settings = {}
        quick = {
            "contact": "https://crawler.example/about",
            "scope": "web",
            "extractor": "fast",
            "parse_workers": 1,
            "delay_seconds": web.delay,
            "min_delay_seconds": web.delay,
            "ip_requests_per_second": 1000,
            "allow_networks": [ALLOWED_NETWORK],
            "dns_servers": [f"127.0.0.1:{web.port}"],
            "timeout_seconds": 10,
            "linger_seconds": 3,
        }
        self.configure(**quick | web.settings | settings)

    def configure(self, **settings):
        self.settings |= settings
        self.store = Store.at(self.location, Settings(**self.settings))
        self.config.write_text(tomlkit.dumps(self.settings))

    @property
    def operator(self):
        return Operator(self.store, "tester", "a test")

    def seed(self, *urls):
        self.store.create()
        self.operator.seed(urls or self.web.seeds())
        return self

    def run(self, progress=None, rounds=None):
        """Run rounds until nothing is due, as `roundcrawl crawl` does. Return the requests that the web saw."""
        logged, progress = len(self.web.log), progress or Progress()
        with Runner(self.store, progress) as runner, _sharing_parsers(runner):
            done = run_due_rounds(runner, Observer(), max_rounds=rounds or _MOST_ROUNDS)
        assert rounds or done < _MOST_ROUNDS, "the crawl does not end"
        return self.web.log[logged:]

    def run_round_by_shard(self, each=lambda shard, work: work()):
        """One round as a fleet runs it: each part of each shard with a store of its own, through `each`."""

        def run(stages, shard):
            with Runner(Store(self.store.blobs, self.store.settings)) as runner, _sharing_parsers(runner):
                for stage in stages:
                    runner.run(stage, number, [shard])

        def match(shard):
            store = Store(self.store.blobs, self.store.settings)
            match_shards(OpenRound(store, store.head()), [shard])

        number = open_round(self.store).number
        parts = {Fetch: partial(run, list(Stage)[:3]), Match: match, Merge: partial(run, list(Stage)[3:])}
        while part := parts.get(type(step := next_step(self.store, time.time()))):
            for shard in step.shards:
                each(shard, partial(part, shard))

    def sql(self, query, *parameters):
        with _connection(self.store, self.store.head().encode()).cursor() as connection:
            return connection.execute(query, parameters).fetchall()

    def documents(self):
        return dict(self.sql("SELECT url, text FROM documents"))

    def reasons(self):
        return dict(self.sql("SELECT url, reason FROM urls WHERE purpose = 'page'"))

    def feed(self, after=""):
        return self.sql("SELECT op, url, reason FROM changes WHERE cursor > ? ORDER BY cursor", after)

    def cursor(self):
        return self.sql("SELECT coalesce(max(cursor), '') FROM changes")[0][0]

    def command(self, *words):
        return [PROGRAM, *map(str, words), "--store", self.location, "--config", str(self.config)]

    def cli(self, *words, status=0, **options):
        done = subprocess.run(
            self.command(*words), capture_output=True, text=True, cwd=self.folder, timeout=300, check=False, **options
        )
        assert done.returncode == status, done.stderr
        return done


@contextmanager
def _sharing_parsers(runner):
    """Starting a parser process costs as much as a small round, so a run takes over those of the last."""
    settings = runner.store.settings
    key = (settings.extractor, tuple(settings.content), settings.parse_workers, os.environ.get("PYTHONPATH"))
    runner.parsing.pool = shared = _idle_parsers.pop(key, runner.parsing.pool)
    yield  # after a failure the runner closes them
    del runner.parsing  # so that it does not close them
    for other in list(_idle_parsers):
        if pool := _idle_parsers.pop(other, None):
            pool.close()
    _idle_parsers[key] = shared


@lru_cache(maxsize=2)
def _connection(store, _commit):
    """Making the views costs more than most queries, so those on one commit share them."""
    return connect(store)
