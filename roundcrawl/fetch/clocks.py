"""Moves the waits of hosts and pings back, in the first round after a clock that was ahead has been put right."""

import time
from collections.abc import Sequence

from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.results import Rows
from roundcrawl.model.records import Host, StoredPing
from roundcrawl.policy.clocks import is_ahead, set_back
from roundcrawl.store.arrow import to_records
from roundcrawl.store.database import database
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOSTS, PINGS


def set_waits_back(round_: OpenRound, shards: Sequence[int], checkpoints: Checkpoints, rows: Rows) -> None:
    """Add to a batch's final `rows` the corrected hosts and pings that the batch has not written itself."""
    head, now = round_.head, time.time()
    if not head.is_ahead_of(now):
        return
    with database(round_.store) as db:
        hosts, pings = (db.arrow(db.current(table, round_.committed(shards))) for table in (HOSTS, PINGS))
    for host in to_records(Host, hosts):
        if host.host not in checkpoints.hosts and (moved := set_back(host, now)) is not host:
            rows.hosts.setdefault(host.host, moved.replace(asked_addresses=(), robots_changed=False))
    for ping in to_records(StoredPing, pings):
        if ping.ping_id not in checkpoints.pings and is_ahead(ping.next_due_at, now):
            rows.pings.setdefault(ping.ping_id, ping.replace(next_due_at=now, received_at=min(ping.received_at, now)))
