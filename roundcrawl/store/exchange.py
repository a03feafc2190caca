"""What shards send each other in a round: tables that are sorted by the shard that each row is for."""

from collections.abc import Sequence

from roundcrawl.store import parquet
from roundcrawl.store.manifests import DataFile, files_of
from roundcrawl.store.schema import TABLES
from roundcrawl.store.store import Store

_MOST_GATHERED_BYTES = 16 * 2**20  # of a table, since one process does it


def gathered(store: Store, files: Sequence[DataFile], round_: int) -> list[DataFile]:
    """Return `files` with the small ones of each exchanged table merged, so that no shard opens one from each other."""
    result = list(files)
    for table in TABLES.values():
        own = sorted(files_of(table, files), key=lambda file: file.size) if table.is_exchanged else []
        while sum(file.size for file in own) > _MOST_GATHERED_BYTES:
            own.pop()
        if len(own) > 1:
            rows = parquet.read(store, table, own).sort_by("shard")
            result = [file for file in result if file not in own] + parquet.write(store, table, rows, round_)
    return result
