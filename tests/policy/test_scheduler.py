"""No order of events makes the scheduler break a host's or an address's pace."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roundcrawl.model.records import Host
from roundcrawl.policy import pace
from roundcrawl.policy.pace import Health, PaceLimits
from roundcrawl.policy.scheduler import AddressSlots, Scheduler

RATE, SHARDS, START = 4, 3, 1.8e9
SLACK = 1e-5  # floats near START are this coarse

events = st.lists(
    st.tuples(
        st.integers(0, 5),  # the host
        st.sampled_from([0, 0, 0.01, 0.13, 0.7, "until its turn"]),
        st.sampled_from([None, *Health, Health.GOOD, Health.GOOD]),  # None asks for a turn
        st.sampled_from([0, 0, 0, 2.5]),  # Retry-After
    ),
    min_size=30,
    max_size=200,
)


@settings(max_examples=150)
@given(events, st.sampled_from([0, 0.3, 1]), st.sampled_from([1, 2]), st.booleans(), st.booleans())
def test_no_order_of_events_breaks_a_pace(events, floor, connections, is_fleet, has_askers):
    limits = PaceLimits(first_delay=1, floor=floor, connections=connections)
    askers = {"address-0": [0, 2]} if has_askers else {}
    alone = Scheduler(RATE, AddressSlots(SHARDS, range(SHARDS), askers))
    schedulers = [
        Scheduler(RATE, AddressSlots(SHARDS, [shard], askers)) if is_fleet else alone for shard in range(SHARDS)
    ]
    hosts = [Host(host=f"host-{n}", successes=pace.HEALTHY_SUCCESSES) for n in range(6)]
    in_flight, not_before, starts = Counter(), defaultdict(float), defaultdict(list)
    now = START
    for n, wait, health, retry_after in events:
        scheduler, address = schedulers[n % SHARDS], f"address-{n % 2}"
        turn = scheduler.earliest(hosts[n], limits, address, now)
        now = (turn if turn < math.inf else now) if wait == "until its turn" else now + wait
        if health and in_flight[n]:
            scheduler.finish(hosts[n].host)
            hosts[n] = pace.after_response(
                hosts[n], limits, now, health=health, seconds=0.05, retry_after=retry_after, jitter=0.5
            )
            in_flight[n] -= 1
            backoff = max(2 * floor, 0.5) if health in (Health.BAD, Health.BAD_AGAIN) else 0
            not_before[n] = max(not_before[n], now + max(floor, retry_after, backoff))
        elif scheduler.earliest(hosts[n], limits, address, now) <= now:
            assert now >= not_before[n] - SLACK
            assert in_flight[n] < (1 if hosts[n].backoff_seconds else connections)
            scheduler.start(hosts[n].host, address, now)
            in_flight[n] += 1
            not_before[n] = now + floor
            starts[address].append(now)

    for times in starts.values():
        assert max(Counter(math.floor(at * RATE) for at in times).values()) == 1
        assert is_fleet or all(after - before >= 1 / RATE - SLACK for before, after in pairwise(times))


def test_a_shard_that_did_not_ask_for_an_address_waits_a_round():
    scheduler = Scheduler(RATE, AddressSlots(SHARDS, [1], {"asked": [0, 2]}))
    assert scheduler.address_ready_at("asked", START) == math.inf
    assert scheduler.address_ready_at("unlisted", START) < START + SHARDS / RATE


def answered(host, health, now=START):
    return pace.after_response(host, PaceLimits(1, 0.5), now, health=health, seconds=0.01, retry_after=0, jitter=0)


def test_backoff_starts_at_twice_the_delay_doubles_and_eases():
    host, waits = Host(host="a"), []
    for step, health in enumerate([Health.BAD] * 4 + [Health.GOOD] * 8):
        host = answered(host, health, now := START + 100 * step)
        waits.append(pace.ready_at(host, PaceLimits(1, 0.5)) - now)
    assert waits[:7] == pytest.approx([2, 4, 8, 16, 8, 4, 2])
    assert waits[-1] == pytest.approx(0.5)
