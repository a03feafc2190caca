"""Writes what a review has decided."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from roundcrawl.model.holds import Hold
from roundcrawl.model.records import Url
from roundcrawl.model.renders import Render
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOLDS, TABLES, Table


def write_holds(round_: OpenRound, holds: Sequence[Hold]) -> list[DataFile]:
    return write_records(round_, HOLDS, holds, hold_id=lambda hold: hold.hold_id)


def write_records(
    round_: OpenRound, table: Table, records: Sequence[Hold | Render | Url], **columns: Any
) -> list[DataFile]:
    ordered = sorted(records, key=lambda record: (record.host, record.url_id))
    columns |= {"shard": lambda record: round_.shard_of(record.host), "round": round_.number}
    rows = to_arrow(table, ordered, **columns)
    return parquet.write(round_.store, table, rows, round_.number)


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
