"""Rounds and shards as Dagster partitions, and the tags that put a run on them. The store decides which exist."""

import hashlib
import json
from collections.abc import Sequence
from typing import NamedTuple

import dagster as dg

from crawl_resources.names import Names
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import Store

_ROUNDS, _SHARDS, _STORES = "roundcrawl_rounds", "roundcrawl_shards", "roundcrawl_stores"
LISTED_ROUNDS = 200  # the partition grid slows down with every round in it

STORE_TAG = "roundcrawl/store"
ROUND_TAG = "roundcrawl/round"
SHARDS_TAG = "roundcrawl/shards"
IN_PROCESS_TAG = "roundcrawl/in_process"  # on a run of `roundcrawl crawl`, which no launcher knows


class _Grid(NamedTuple):
    store_id: str
    place: str  # a store that is moved keeps its id, and one that is made anew keeps its place
    last: int
    shards: int


def partitions_of(names: Names) -> dg.MultiPartitionsDefinition:
    """Define the grid of rounds and shards on which the stages are partitioned."""
    rounds, shards = (dg.DynamicPartitionsDefinition(name=names.of(name)) for name in (_ROUNDS, _SHARDS))
    return dg.MultiPartitionsDefinition({"round": rounds, "shard": shards})


def partition_key(round_: int, shard: int) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"round": f"{round_:06}", "shard": f"{shard:03}"})


def round_and_shard(key: str) -> tuple[int, int]:
    """Parse a partition's key."""
    round_, shard = key.split("|")
    return int(round_), int(shard)


def run_tags(head: Commit, round_: int, shards: Sequence[int]) -> dict[str, str]:
    """Return the tags of one run over a range of shards. The run skips those that have finished."""
    return shard_tags(head, round_, shards) | {
        "dagster/asset_partition_range_start": str(partition_key(round_, min(shards))),
        "dagster/asset_partition_range_end": str(partition_key(round_, max(shards))),
    }


def shard_tags(head: Commit, round_: int, shards: Sequence[int]) -> dict[str, str]:
    """Return the tags that name a store, a round and a range of shards, for a job with no partitions."""
    return {STORE_TAG: head.store_id, ROUND_TAG: str(round_), SHARDS_TAG: f"{min(shards)}-{max(shards)}"}


def shards_of(run: dg.DagsterRun, head: Commit) -> range:
    """Return the shards that a run's tag names, or else all."""
    first, _, last = run.tags.get(SHARDS_TAG, f"0-{head.shards - 1}").partition("-")
    return range(int(first), min(int(last) + 1, head.shards))


def is_in_process(run: dg.DagsterRun) -> bool:
    """Whether `roundcrawl crawl` made this run. One that the UI has executed again has only copied its tag."""
    return IN_PROCESS_TAG in run.tags and run.remote_job_origin is None


def register(instance: dg.DagsterInstance, names: Names, store: Store, head: Commit | None) -> None:
    """Make the partitions those of the store's latest rounds. This also refills a Dagster database that was lost.

    Round 0 is listed from the start, so that there is always something to materialize.
    """
    last = max(0, head.plan.round if head.plan else head.round) if head else 0
    place = hashlib.sha256(store.blobs.location.encode(errors="replace")).hexdigest()[:16]
    own = _Grid(head.store_id if head else place, place, last, head.shards if head else store.settings.shards)
    # Several stores may use these names on one instance. Each notes what it lists, so that no other deletes that.
    noted = [_Grid(*json.loads(key)) for key in instance.get_dynamic_partitions(names.of(_STORES))]
    grids = [own, *(grid for grid in noted if grid.store_id != own.store_id and grid.place != own.place)]
    rounds = {number for grid in grids for number in range(max(0, grid.last + 1 - LISTED_ROUNDS), grid.last + 1)}
    _set_keys(instance, names.of(_STORES), [json.dumps(grid) for grid in grids])
    _set_keys(instance, names.of(_ROUNDS), [f"{number:06}" for number in sorted(rounds)])
    _set_keys(instance, names.of(_SHARDS), [f"{shard:03}" for shard in range(max(grid.shards for grid in grids))])


def _set_keys(instance: dg.DagsterInstance, name: str, wanted: list[str]) -> None:
    known = set(instance.get_dynamic_partitions(name))
    if missing := [key for key in wanted if key not in known]:
        instance.add_dynamic_partitions(name, missing)
    for key in known.difference(wanted):
        instance.delete_dynamic_partition(name, key)
