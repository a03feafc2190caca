"""Where several shards each place a part of the pages that meet across shards, they find what one process finds."""

import random
from contextlib import suppress

import pytest

from roundcrawl.corpus.copies.crossing import CrossingPages
from roundcrawl.errors import StoreError
from roundcrawl.settings import Settings
from roundcrawl.store.rounds import MATCHED, PLACED, RELAYS
from roundcrawl.store.store import Store
from tests.support.drafted_rounds import commit_catalog, match_as, match_by_shard, open_drafted, page
from tests.support.failing_blobs import failing
from tests.support.small_webs import names_in_shards

SHARDS = 5
HOSTS = names_in_shards(range(SHARDS), SHARDS)
BAND_BYTES = 16


def new_store(folder):
    store = Store.at(str(folder), Settings(shards=SHARDS))
    store.create()
    return store


def edition(rng, story):
    """A signature that differs a little in most bands, so that near copies often meet only through a third page."""
    signature = bytearray(random.Random(story).randbytes(256))
    for band in rng.sample(range(12), rng.choice([0, 8, 9, 10, 10])):
        signature[band * BAND_BYTES] = rng.randrange(256)
    return bytes(signature)


def changes(rng, live, number):
    """Return a round's new and changed pages, and the URLs that go."""
    touched = rng.sample(sorted(live), len(live) // 4)
    new = [f"http://{rng.choice(HOSTS)}/{number}/{n}{rng.choice(['', '?a=1', '?a=1&b=2'])}" for n in range(90)]
    urls, pages = [*new, *touched[::2]], []
    for url in urls:
        story, canonical = rng.randrange(30), rng.choice(urls) if rng.random() < 0.05 else None
        title = "Home" if HOSTS[0] in url and story < 12 else f"Story {story}"
        pages.append(page(url, edition(rng, story), number, title=title, canonical_url=canonical))
    live.update(new)
    live.difference_update(touched[1::2])
    return pages, touched[1::2]


@pytest.mark.parametrize("seed", [0, 1])
def test_parts_that_are_killed_and_retried_leave_the_catalog_of_one_process(tmp_path, monkeypatch, seed):
    rng, live, steps, placings = random.Random(seed), set(), set(), []
    whole, parted = new_store(tmp_path / "whole"), new_store(tmp_path / "parted")
    place = CrossingPages._place_clusters

    def counted(self, clusters, shard):
        placings.append("dropped" in clusters.text)
        return place(self, clusters, shard)

    def killed_or_not(store, shard):
        with suppress(StoreError):
            match_as(failing(store, rng.randrange(12), after=rng.random() < 0.5), shard)

    for number in range(4):
        pages, gone = changes(rng, live, number)
        for store in (whole, parted):
            open_drafted(store, lambda shard, pages=pages: [each for each in pages if each.host == HOSTS[shard]], gone)
        expected = commit_catalog(whole)
        with monkeypatch.context() as patch:
            patch.setattr(CrossingPages, "_place_clusters", counted)
            patch.setattr("roundcrawl.corpus.copies.crossing._PAGES_A_PART", 5)
            patch.setattr("roundcrawl.rounds.next_step._MOST_SHARDS_AT_ONCE", 1)
            patch.setattr("roundcrawl.store.exchange._MOST_GATHERED_BYTES", 0)
            patch.setattr("roundcrawl.store.relays._MOST_FILES_OPENED", 1)
            if number != 2:  # in that round, one process places all the parts
                steps.update(match_by_shard(parted, killed_or_not))
            assert commit_catalog(parted).to_pylist() == expected.to_pylist()
    assert expected["standing"].to_pylist().count("copy") > 100
    assert {*RELAYS, MATCHED, PLACED} <= steps
    assert any(placings), "some parts have to reach the same page"
