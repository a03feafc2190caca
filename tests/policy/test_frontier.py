from collections import Counter

import pytest

from roundcrawl.model.records import Url
from roundcrawl.policy.frontier import HostQueue, allot
from tests.support.sharding import shard_of


@pytest.mark.parametrize(
    ("due", "capacity", "allotted"),
    [
        ({"a": [0, 500, 500]}, 1000, {"a": [0, 75, 25]}),
        ({"a": [0, 10, 500]}, 1000, {"a": [0, 10, 90]}),
        ({"a": [0, 500, 5]}, 1000, {"a": [0, 95, 5]}),
        ({"a": [20, 500, 500]}, 1000, {"a": [20, 60, 20]}),
        ({"a": [0, 500, 0], "b": [0, 0, 500]}, 40, {"a": [0, 30, 0], "b": [0, 0, 10]}),
        ({"a": [0, 0, 2], "b": [0, 0, 90], "c": [0, 0, 99]}, 40, {"a": [0, 0, 2], "b": [0, 0, 19], "c": [0, 0, 19]}),
    ],
)
def test_capacity_is_divided_among_lanes_and_hosts(due, capacity, allotted):
    assert allot(due, dict.fromkeys(due, 100), capacity, 0.75) == allotted


def test_a_queue_gives_hints_then_three_revisits_to_a_discovery_then_retries():
    queue = HostQueue(0.75)
    queue.postpone(Url.new("http://a.test/retry", 0), 0)
    for n in range(8):
        queue.push(Url.new(f"http://a.test/new{n}", 0, priority=n))
        queue.push(Url.new(f"http://a.test/old{n}", 0, priority=n, last_fetched_at=1))
    queue.push(Url.new("http://a.test/hinted", 0, priority=0, hint="ping"))
    order = [queue.pop().url.rpartition("/")[2] for _ in range(len(queue))]
    assert (order[0], order[-1]) == ("hinted", "retry")
    assert Counter(name[:3] for name in order[1:9]) == {"old": 6, "new": 2}
    assert [name for name in order if name.startswith("new")] == [f"new{n}" for n in reversed(range(8))]


def test_a_domain_has_one_shard_and_moves_only_to_a_new_one():
    assert len({shard_of(host, 64) for host in ("example.co.uk", "www.example.co.uk", "a.b.example.co.uk")}) == 1
    hosts = [f"site-{n}.test" for n in range(4000)]
    moved = [shard_of(host, 8) for host in hosts if shard_of(host, 7) != shard_of(host, 8)]
    assert set(moved) == {7}
    assert len(moved) == pytest.approx(4000 / 8, rel=0.15)
