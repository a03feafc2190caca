"""Writes what a review has decided."""

from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from roundcrawl.model.holds import Hold
from roundcrawl.policy.sharding import shard_of
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOLDS, TABLES, Table


def write_holds(round_: OpenRound, holds: Sequence[Hold]) -> list[DataFile]:
    rows = to_arrow(
        HOLDS,
        sorted(holds, key=lambda hold: (hold.host, hold.hold_id)),
        hold_id=lambda hold: hold.hold_id,
        shard=lambda hold: shard_of(hold.host, round_.head.shards),
        round=round_.number,
    )
    return parquet.write(round_.store, HOLDS, rows, round_.number)


def without_urls(round_: OpenRound, files: Sequence[DataFile], ids: Mapping[Table, Collection[int]]) -> list[DataFile]:
    """`files` of the open round, with the rows of `ids` taken out of each table. Most stay as they are."""
    store, result = round_.store, []
    unwanted = {table: pa.array(list(each), pa.uint64()) for table, each in ids.items() if each}
    for file in files:
        table = TABLES[file.table]
        own = unwanted.get(table)
        if own and pc.any(pc.is_in(parquet.read(store, table, [file], ["url_id"])["url_id"], own)).as_py():
            batches = parquet.batches(store, table, [file])
            rest = (batch.filter(pc.invert(pc.is_in(batch["url_id"], own))) for batch in batches)
            result += parquet.write(store, table, rest, round_.number, by_shard=True)
        else:
            result.append(file)
    return result
