"""Passes what the shards send each other through two levels of relays, so that each opens one file and not one of each.

The shards form groups of about the square root of their number. A relay of the first level reads a share of the files
that were sent, and writes one for each group. That of the second reads one group's, and writes one for each shard.
"""

import math
import time
from collections.abc import Collection

from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import RELAYS, OpenRound
from roundcrawl.store.schema import TABLES, Table
from roundcrawl.store.snapshot import Snapshot

_MOST_FILES_OPENED = 16  # of a table, by each shard, without relays
_TO_GROUPS, _TO_SHARDS = RELAYS


def received(round_: OpenRound, table: Table, shards: Collection[int]) -> list[DataFile]:
    """Return the files with all that was sent to `shards`. They may have rows for others too."""
    groups = {shard - shard % _groups(round_).step for shard in shards}
    if _needs_relays(round_) and len(round_.outputs(_TO_SHARDS, groups)) == len(groups):
        return Snapshot.of(round_.written(_TO_SHARDS, groups), shards).files(table)
    return round_.files(Stage.LINKS, table, round_.shards)


def next_relays(round_: OpenRound) -> tuple[str, list[int]] | None:
    """Return the level that is due, and the shards that have yet to run a relay of it."""
    for level in RELAYS if _needs_relays(round_) else ():
        if shards := round_.unfinished(level, _groups(round_)):
            return level, shards
    return None


def relay(round_: OpenRound, level: str, shard: int) -> None:
    """Run the relay of the group that begins with `shard`."""
    from roundcrawl.store import parquet  # which loads Arrow

    started_at, store, groups, written = time.time(), round_.store, _groups(round_), []
    for table in _exchanged_tables():
        if level == _TO_GROUPS:
            files = round_.files(Stage.LINKS, table, round_.shards)[groups.index(shard) :: len(groups)]
        else:
            files = Snapshot.of(round_.written(_TO_GROUPS, groups), [shard]).files(table)
        rows = parquet.batches(store, table, files, at_once=True)
        width = groups.step if level == _TO_GROUPS else 1
        written += parquet.write(store, table, rows, round_.number, by_shard=True, shards_a_file=width)
    round_.publish_step(level, shard, written, started_at)


def _groups(round_: OpenRound) -> range:
    """Return the first shard of each group."""
    return round_.shards[:: math.ceil(math.sqrt(round_.head.shards))]


def _needs_relays(round_: OpenRound) -> bool:
    sent = round_.written(Stage.LINKS, round_.shards)
    return round_.has_gathered_links and any(len(sent.files(each)) > _MOST_FILES_OPENED for each in _exchanged_tables())


def _exchanged_tables() -> list[Table]:
    return [table for table in TABLES.values() if table.is_exchanged]
