"""Outages, mends, real edits and kills, in a seeded random order."""

import os
import random
from contextlib import suppress

import pytest

import roundcrawl
from roundcrawl.errors import StoreError
from roundcrawl.store.upkeep.verify import verify
from tests.corpus.holds.outages import DAY, HOUR, OUTAGES, break_site, held
from tests.simweb.model import Reply
from tests.simweb.pages import article, prose
from tests.support.failing_blobs import failing

pytestmark = pytest.mark.slow

STEPS = 8
KINDS = sorted(OUTAGES.keys() - {"challenge"})  # which slows the crawl down


class LiveSite:
    """A site whose pages are edited, added and removed, and that breaks for a few steps at a time."""

    def __init__(self, web, rng, size):
        self.site, self._rng = web.site("live", name=f"pages{size}.test"), rng
        self.keys, self.written, self.removed = {}, set(), set()
        self._mend, self._steps_broken = None, 0
        for number in range(size - 1):
            self._write(f"/p{number}")
        self._write("/")

    def step(self):
        if self._mend:
            self._steps_broken += 1
            if self._steps_broken == 3 or self._rng.random() < 0.4:
                self.mend()
            elif self._rng.random() < 0.3:
                self.site.fallback = OUTAGES[self._rng.choice(KINDS)]
            return
        path, chance = self._rng.choice(sorted(self.keys)), self._rng.random()
        if chance < 0.4:
            self._mend, self._steps_broken = break_site(self.site, OUTAGES[self._rng.choice(KINDS)]), 0
        elif chance < 0.7:
            self._write(path)
        elif chance < 0.85:
            self._write(f"/new{len(self.written)}")
            self._write("/")
        elif path != "/" and len(self.keys) > 2:
            del self.keys[path]
            self.removed.add(self.site.url(path))
            self.site.pages[path] = Reply("", self._rng.choice([404, 410]))

    def mend(self):
        if self._mend:
            self._mend()
        self._mend = None

    def _write(self, path):
        key = self.keys[path] = f"{self.site.host} {len(self.written)}"
        self.written.add(opening(key))
        self.site.pages[path] = Reply(article(key, self.keys if path == "/" else ()))


def opening(key):
    return prose(key)[3:60]


def run_until_killed(crawl, at):
    store = crawl.store
    crawl.store = failing(store, at)
    with suppress(StoreError):
        crawl.run()
    crawl.store = store


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "1"))))
def test_the_feed_adds_up_has_no_stand_in_and_ends_equal_to_the_sites(web, start, clock, seed):
    rng = random.Random(seed)
    sites = [LiveSite(web, rng, size) for size in (2, 3, 4, 6, 9, 14)]
    site_rules = [{"host": "*", "revisit_hours": 48}]
    crawl = start(shards=1, scope="host", site=site_rules, checkpoint_seconds=0.05, linger_seconds=0)
    crawl.run()
    index, cursor = {}, None

    def follow_feed():
        nonlocal cursor
        for change in roundcrawl.changes(crawl.location, after=cursor, text=True):
            cursor = change.cursor
            if change.op == "delete":
                assert any(change.url in live.removed for live in sites), f"{change.url} was never removed"
                del index[change.url]
            else:
                assert any(text in change.text for live in sites for text in live.written), f"a stand-in: {change}"
                index[change.url] = change.text
        assert index == crawl.documents()

    for _ in range(STEPS):
        for live in sites:
            live.step()
        clock.advance(rng.choice([0.2, 1.1, 5, 12]) * HOUR)
        # A few pages at a time, as revisits come: the first to meet an outage meet it alone.
        crawl.operator.recrawl(
            live.site.url(rng.choice(sorted(live.keys))) for live in sites for _ in range(rng.choice([1, 1, 4]))
        )
        if rng.random() < 0.3:
            run_until_killed(crawl, rng.randrange(4, 40))
        else:
            crawl.run()
        follow_feed()

    for live in sites:
        live.mend()
    for seconds in (4 * HOUR, 2 * DAY, 4 * DAY):
        clock.advance(seconds)
        crawl.run()
    follow_feed()
    expected = {live.site.url(path): opening(key) for live in sites for path, key in live.keys.items()}
    assert index.keys() == expected.keys()
    assert all(expected[url] in text for url, text in index.items())
    assert held(crawl) == {}
    assert verify(crawl.store) == []
