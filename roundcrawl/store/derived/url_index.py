"""The index of a shard's known URLs by id. A look-up reads only the row groups in whose ranges its ids fall."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter

import numpy as np
import numpy.typing as npt
import pyarrow as pa

from roundcrawl.store import parquet
from roundcrawl.store.arrow import arrow_schema
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, files_of, rows_by_shard
from roundcrawl.store.schema import URL_INDEX, URLS
from roundcrawl.store.sql import Relation, queries_beside
from roundcrawl.store.store import Store

LEAST_URLS = 100_000  # of a shard; fewer are quicker to scan
_sql = queries_beside(__file__)
_LOOKED_UP = ("url_id", "place", "linker_bits", "due_at")
Ids = npt.NDArray[np.uint64]


def indexed_shards(files: Sequence[DataFile]) -> set[int]:
    return {file.shard for file in files_of(URL_INDEX, files) if file.shard is not None}


def large_shards(files: Sequence[DataFile]) -> set[int]:
    counts = rows_by_shard(files_of(URLS, files))
    return {shard for shard, rows in counts.items() if shard is not None and rows >= LEAST_URLS}


def entries_of(urls: Relation, now: datetime) -> Relation:
    """What the index says of these rows of `urls`, but for `is_new` and `round`."""
    return _sql("index_entries", urls=urls, now=now)


def packed(entries: Relation) -> Relation:
    """Entries as the index stores them."""
    return _sql("packed", entries=entries)


def unpacked(stored: Relation) -> Relation:
    return _sql("unpacked", stored=stored)


def look_up(db: Database, files: Sequence[DataFile], wanted: Relation, shards: Collection[int]) -> Relation:
    """The current entries of the `url_id` in `wanted` that its `shard` knows. `files` has the index of `shards`."""
    schema = pa.schema(map(arrow_schema(URL_INDEX).field, _LOOKED_UP))
    found = [schema.empty_table()]
    asked = db.arrow("SELECT url_id, shard FROM wanted", wanted=wanted)
    for shard in shards:
        ids = np.sort(asked["url_id"].to_numpy()[asked["shard"].to_numpy() == shard])
        own = sorted((file for file in files if file.shard == shard), key=attrgetter("last_round"), reverse=True)
        for _, layer in groupby(own, attrgetter("last_round")):
            is_found = np.zeros(len(ids), bool)
            for file in layer if len(ids) else ():
                for places, rows in _matches(db.store, file, ids):
                    is_found[places] = True
                    found.append(rows)
            ids = ids[~is_found]
    return unpacked(db.load(pa.concat_tables(found).combine_chunks()))


def _matches(store: Store, file: DataFile, ids: Ids) -> Iterator[tuple[npt.NDArray[np.intp], pa.Table]]:
    """For each row group that may have some of the sorted `ids`: the places of those that it has, and their rows."""
    with parquet.opened(store, file) as source:
        for group in range(source.num_row_groups):
            span = source.metadata.row_group(group).column(0).statistics
            start, end = ids.searchsorted(np.uint64(span.min)), ids.searchsorted(np.uint64(span.max), "right")
            if start < end:
                rows = source.read_row_group(group, _LOOKED_UP, use_threads=False)
                stored = rows["url_id"].to_numpy()
                at = stored.searchsorted(ids[start:end])
                hits = np.flatnonzero(stored[at] == ids[start:end])
                yield start + hits, rows.take(at[hits])
