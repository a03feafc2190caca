"""Taking over, on S3, from a process that has died."""

import json

import pytest

from roundcrawl.store import leases
from roundcrawl.store.store import Store
from tests.support.programs import wait_until


@pytest.fixture
def abandoned(s3_location):
    store = Store.at(s3_location)
    for name in [leases.CRAWL, *map(leases.shard_lease, range(store.create().shards))]:
        store.blobs.write(f"leases/{name}", json.dumps({"holder": "dead", "term_seconds": 2}).encode())
    return store


def test_a_process_that_tries_once_gets_a_dead_holders_lease_but_not_a_live_ones(abandoned, s3_location):
    wait_until(lambda: not Store.at(s3_location).blobs.is_leased(leases.CRAWL))
    with leases.take_unless_held(Store.at(s3_location), leases.CRAWL):
        assert leases.take_unless_held(Store.at(s3_location), leases.CRAWL) is None


def test_a_dead_holders_leases_are_waited_out_together(abandoned):
    with leases.wait_unless(abandoned, leases.CRAWL, lambda: False):
        looks = []
        for shard in range(4):
            with leases.wait_unless(abandoned, leases.shard_lease(shard), lambda: looks.append(1)):
                pass
    assert len(looks) < 8  # each wait of its own would take about ten
