"""Updates to a known URL read the same before and after they are merged, with each other or into its row."""

import pytest

from roundcrawl.model.records import Url
from roundcrawl.settings import Settings
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import database
from roundcrawl.store.manifests import files_of
from roundcrawl.store.schema import LINK_UPDATES, URLS
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.compaction import merge_piled_up, with_merges

MOVED, REWRITTEN = (Url.new(f"http://a.test/{name}", 0, depth=3, discovered_from="first") for name in "ab")


def update(url, depth, linker_bits, discovered_from=None):
    return vars(url.replace(depth=depth, linker_bits=linker_bits, discovered_from=discovered_from, priority=1 / depth))


@pytest.mark.parametrize(("others", "update_files"), [(30, 1), (0, 0)], ids=["few are updated", "many are"])
def test_the_latest_place_counts_with_the_link_that_gave_it(tmp_path, monkeypatch, others, update_files):
    monkeypatch.setattr("roundcrawl.store.upkeep.compaction._MOST_LAYERS", 2)
    store = Store.at(str(tmp_path), Settings(shards=1))
    store.create()
    rounds = [
        (URLS, [MOVED, REWRITTEN, *(Url.new(f"http://b.test/{n}", 0) for n in range(others))]),
        (LINK_UPDATES, [update(MOVED, 2, 1, "nearer"), update(REWRITTEN, 2, 1, "nearer")]),
        (URLS, [REWRITTEN.replace(depth=4, discovered_from="rewritten")]),
        (LINK_UPDATES, [update(MOVED, 2, 3)]),
        (LINK_UPDATES, [update(REWRITTEN, 4, 8)]),
    ]
    files = [
        file
        for number, (table, rows) in enumerate(rounds)
        for file in parquet.write(store, table, to_arrow(table, rows, shard=0, round=number), number)
    ]
    places = "SELECT depth, linker_bits, priority, discovered_from FROM urls WHERE host = 'a.test' ORDER BY url"
    with database(store) as db:
        merged = with_merges(files, [merge_piled_up(db, files, len(rounds))])
        for each in (files, merged):
            assert db.rows(places, urls=db.current(URLS, each)) == [(2, 3, 0.5, "nearer"), (4, 8, 0.25, "rewritten")]
    assert len(files_of(LINK_UPDATES, merged)) == update_files
