"""The table `buckets`: the live pages in each LSH bucket, sorted by its key.

Rows are only added, so one may be there twice. One that a page has left behind makes it a candidate, which the
comparison then turns down.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from roundcrawl.policy.copies.names import name_key
from roundcrawl.policy.copies.similarity import band_keys, exact_key
from roundcrawl.store import parquet
from roundcrawl.store.arrow import arrow_schema
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.schema import BUCKETS, CATALOG
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import query
from roundcrawl.store.store import Store

Keys = NDArray[np.uint64]
SUFFIX_BITS = 24  # of a key, after its prefix
_LIVE = "SELECT url_id, url, copy_key, signature, shard FROM catalog WHERE standing <> 'removed'"


def in_buckets(entries: pa.Table | pa.RecordBatch, shards: int, round_: int) -> pa.Table:
    """Return the rows of `buckets` for some entries of the catalog."""
    exact = entries.filter(entries["copy_key"].is_valid())
    signed = entries.filter(entries["signature"].is_valid())
    bands = band_keys(signed["signature"].to_pylist())
    single = [*map(name_key, entries["url"].to_pylist()), *map(exact_key, exact["copy_key"].to_pylist())]
    keys = np.concatenate([np.array(single, np.uint64), bands.ravel()])
    url_ids, page_shards = (
        np.concatenate(
            [entries[name].to_numpy(), exact[name].to_numpy(), signed[name].to_numpy().repeat(bands.shape[1])]
        )
        for name in ("url_id", "shard")
    )
    columns = [prefix_of(keys), keys, url_ids, page_shards, owner_of(keys, shards), np.full(len(keys), round_)]
    return pa.table(columns, arrow_schema(BUCKETS))


def prefix_of(keys: Keys) -> Keys:
    """Return the top bits of each key, which a look-up reads first."""
    return keys >> np.uint64(SUFFIX_BITS)


def owner_of(keys: Keys, shards: int) -> Keys:
    """Return the shard that owns each bucket."""
    return keys % np.uint64(shards)


def with_index_rebuilt(db: Database, files: Sequence[DataFile], shards: int, round_: int) -> list[DataFile]:
    """Return `files`, with those of `buckets` made anew from the catalog among them."""
    live = db.batches(query(_LIVE, catalog=db.current(CATALOG, files)), CATALOG.group_rows)
    rows = (batch for entries in live for batch in in_buckets(entries, shards, round_).to_batches())
    unsorted = parquet.write(db.store, BUCKETS, rows, round_, by_shard=True)
    result = [file for file in files if file.table != BUCKETS.name]
    for own in parquet.by_shard(unsorted).values():
        result += db.write(BUCKETS, db.all(BUCKETS, own), round_, first_round=0, by_shard=True)
    db.store.blobs.delete(file.key for file in unsorted)
    return result


def stored_members(store: Store, source: Source, keys: Keys, known: Keys, shards: int) -> pa.Table:
    """Return the rows of `buckets` that have one of `keys`.

    `known` has a key once for each of its rows that the caller has. A bucket with no others may be left out, which most
    often spares reading anything but the prefixes.
    """
    found = [arrow_schema(BUCKETS).empty_table()]
    for shard, own in parquet.by_shard(Snapshot.of(source).files(BUCKETS)).items():
        wanted, had = (prefix_of(each[owner_of(each, shards) == shard]) for each in (keys, known))
        if len(wanted):
            with ExitStack() as stack:
                opened = [stack.enter_context(parquet.opened(store, file)) for file in own]
                found += _rows(opened, np.unique(wanted), np.sort(had))
    rows = pa.concat_tables(found)
    return rows.filter(pc.is_in(rows["key"], pa.array(keys)))


def _rows(files: Sequence[pq.ParquetFile], prefixes: Keys, known: Keys) -> Iterator[pa.Table]:
    """Yield the rows of those `prefixes` that have more rows in `files` than in `known`."""
    found = [(file, match) for file in files for match in parquet.find(file, "prefix", prefixes)]
    others = np.searchsorted(known, prefixes) - np.searchsorted(known, prefixes, "right")
    for _, match in found:
        np.add.at(others, match.places, 1)
    for file, match in found:
        if len(rows := match.rows[others[match.places] > 0]):
            yield file.read_row_group(match.group, use_threads=False).take(rows).cast(arrow_schema(BUCKETS))
