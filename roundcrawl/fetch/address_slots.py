"""Reads what a batch needs to keep the pace of IP addresses that other shards, or the last round, have contacted."""

import time
from collections.abc import Sequence

from roundcrawl.policy.scheduler import AddressSlots
from roundcrawl.store import parquet
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import ADDRESS_ASKERS, HOSTS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import queries_beside

_sql = queries_beside(__file__)


def address_slots(round_: OpenRound, shards: Sequence[int]) -> AddressSlots:
    """Return which shards share the time slots of each address in this round."""
    if len(shards) == round_.head.shards:
        return AddressSlots(round_.head.shards, shards, {})
    rows = parquet.read(round_.store, ADDRESS_ASKERS, write_address_askers(round_)).to_pydict()
    return AddressSlots(round_.head.shards, set(shards), dict(zip(rows["address"], rows["shards"], strict=True)))


def write_address_askers(round_: OpenRound) -> list[DataFile]:
    """Write which shards contacted each address in the last round. This is done once for all shards."""

    def write() -> list[DataFile]:
        head = round_.head
        latest = Snapshot.of(head).of_rounds([head.round])
        with database(round_.store) as db:
            rows = _sql("address_askers", hosts=db.all(HOSTS, latest), last=head.round)
            return db.write(ADDRESS_ASKERS, rows, round_.number)

    return round_.compute_once(ADDRESS_ASKERS.name, write)


def contacted_at(db: Database, round_: OpenRound) -> dict[str, float]:
    """Return when each address was last contacted, for those that are so recent that they still have to wait."""
    head, since = round_.head, time.time() - 1 / db.settings.ip_requests_per_second
    if head.last_fetch_at is not None and head.last_fetch_at < since:
        return {}
    return dict(db.rows(_sql("contacted_addresses", hosts=db.all(HOSTS, head), since=since)))
