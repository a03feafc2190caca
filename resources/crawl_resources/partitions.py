"""Rounds and shards as Dagster partitions, and the tags that put a run on them. The store decides which exist."""

from collections.abc import Sequence

import dagster as dg

from roundcrawl.store.manifests import Commit

ROUNDS = dg.DynamicPartitionsDefinition(name="roundcrawl_rounds")
SHARDS = dg.DynamicPartitionsDefinition(name="roundcrawl_shards")
PARTITIONS = dg.MultiPartitionsDefinition({"round": ROUNDS, "shard": SHARDS})
LISTED_ROUNDS = 200  # the partition grid slows down with every round in it

STORE_TAG = "roundcrawl/store"
ROUND_TAG = "roundcrawl/round"
SHARDS_TAG = "roundcrawl/shards"
IN_PROCESS_TAG = "roundcrawl/in_process"  # on a run inside the process that holds the crawl lease


def partition_key(round_: int, shard: int) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"round": f"{round_:06}", "shard": f"{shard:03}"})


def round_and_shard(key: str) -> tuple[int, int]:
    round_, shard = key.split("|")
    return int(round_), int(shard)


def run_tags(head: Commit, round_: int, shards: Sequence[int]) -> dict[str, str]:
    """For one run over the shards from the first of `shards` to the last. It skips those that have finished."""
    first, last = min(shards), max(shards)
    return {
        "dagster/asset_partition_range_start": str(partition_key(round_, first)),
        "dagster/asset_partition_range_end": str(partition_key(round_, last)),
        STORE_TAG: head.store_id,
        ROUND_TAG: str(round_),
        SHARDS_TAG: f"{first}-{last}",
    }


def register(instance: dg.DagsterInstance, head: Commit) -> None:
    """Make the partitions those of the store's latest rounds. This also refills a Dagster database that was lost."""
    last = head.plan.round if head.plan else head.round
    rounds = [f"{number:06}" for number in range(max(0, last + 1 - LISTED_ROUNDS), last + 1)]
    for definition, wanted in ((ROUNDS, rounds), (SHARDS, [f"{shard:03}" for shard in range(head.shards)])):
        name = str(definition.name)
        known = set(instance.get_dynamic_partitions(name))
        for key in known - set(wanted):
            instance.delete_dynamic_partition(name, key)
        if missing := [key for key in wanted if key not in known]:
            instance.add_dynamic_partitions(name, missing)
