"""The index of a shard's known URLs by id. A look-up reads only the row groups in whose ranges its ids fall."""

from collections.abc import Collection, Iterator
from datetime import datetime
from itertools import groupby
from operator import attrgetter

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from roundcrawl.store import parquet
from roundcrawl.store.arrow import arrow_schema
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.schema import URL_INDEX, URLS
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, queries_beside
from roundcrawl.store.store import Store

LEAST_URLS = 100_000  # of a shard; fewer are quicker to scan
_sql = queries_beside(__file__)
_LOOKED_UP = ("url_id", "place", "linker_bits", "due_at")
Ids = npt.NDArray[np.uint64]


def indexed_shards(source: Source) -> set[int]:
    """Return the shards that have an index."""
    return {file.shard for file in Snapshot.of(source).files(URL_INDEX) if file.shard is not None}


def large_shards(source: Source) -> set[int]:
    """Return the shards that have enough URLs to be worth an index."""
    counts = Snapshot.of(source).count_by_shard(URLS)
    return {shard for shard, rows in counts.items() if shard is not None and rows >= LEAST_URLS}


def entries_of(urls: Relation, now: datetime) -> Relation:
    """Return the index entries of these rows of `urls`, without `is_new` and `round`."""
    return _sql("index_entries", urls=urls, now=now)


def pack_entries(entries: Relation) -> Relation:
    """Pack the small columns of entries into `place`, as the index stores them."""
    return _sql("packed", entries=entries)


def unpack_entries(stored: Relation) -> Relation:
    """Split the `place` of stored entries into its columns."""
    return _sql("unpacked", stored=stored)


def look_up(db: Database, source: Source, wanted: Relation, shards: Collection[int]) -> Relation:
    """Return the current entries of those `url_id` in `wanted` that their `shard` knows, for the indexed `shards`."""
    found = [arrow_schema(URL_INDEX, _LOOKED_UP).empty_table()]
    asked = db.arrow("SELECT url_id, shard FROM wanted", wanted=wanted)
    for shard in shards:
        ids = np.sort(asked["url_id"].to_numpy()[asked["shard"].to_numpy() == shard])
        own = sorted(Snapshot.of(source, [shard]).files(URL_INDEX), key=attrgetter("last_round"), reverse=True)
        for _, layer in groupby(own, attrgetter("last_round")):
            is_found = np.zeros(len(ids), bool)
            for file in layer if len(ids) else ():
                for places, rows in _matches(db.store, file, ids):
                    is_found[places] = True
                    found.append(rows)
            ids = ids[~is_found]
    return unpack_entries(db.load(pa.concat_tables(found).combine_chunks()))


def _matches(store: Store, file: DataFile, ids: Ids) -> Iterator[tuple[npt.NDArray[np.intp], pa.Table]]:
    """Yield, a row group at a time, the places in the sorted `ids` of those that the file has, and their rows."""
    with parquet.opened(store, file) as opened:
        for group, places, rows in parquet.find(opened, "url_id", ids):
            others = opened.read_row_group(group, _LOOKED_UP[1:], use_threads=False).take(rows)
            yield places, others.add_column(0, "url_id", pa.array(ids[places]))
