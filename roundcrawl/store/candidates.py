"""Rows that a source offers for publication, and the one pass that publishes the winner for each URL.

A batch, a render and a new parse each write candidates. A step that finds fault with one records a rejection, and
leaves the files alone. The stage that commits a table publishes it, and writes a file anew only if its rows change.
"""

from collections.abc import Sequence
from typing import Any

from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import Table


def write_rows(round_: OpenRound, table: Table, rows: Sequence[Any], **columns: Any) -> list[DataFile]:
    """Write records or dictionaries for the open round, each in the shard of its host. See `to_arrow` for `columns`."""

    def shard_of(row: Any) -> int:
        return round_.shard_of(row["host"] if isinstance(row, dict) else row.host)

    arrow = to_arrow(table, rows, shard=shard_of, round=round_.number, **columns)
    return parquet.write(round_.store, table, arrow, round_.number, by_shard=True)
