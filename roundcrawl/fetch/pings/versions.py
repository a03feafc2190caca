"""A round holds one version of a page. Where a ping has had a page fetched again, the batch keeps only the last."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

import pyarrow as pa
import pyarrow.compute as pc

from roundcrawl.model.records import PingState, StoredPing
from roundcrawl.store import parquet
from roundcrawl.store.manifests import DataFile, files_of
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import OUTLINKS, PAGES, RESPONSES, Table
from roundcrawl.web.urls import url_id

_Version = tuple[int, datetime]  # a URL's id, and when it was fetched


def pinged_ids(pings: Iterable[StoredPing]) -> set[int]:
    return {url_id(url) for ping in pings if ping.state == PingState.ACCEPTED for url in ping.urls}


def last_versions(
    round_: OpenRound, files: Sequence[DataFile], ids: Collection[int], with_page: Collection[int]
) -> list[DataFile]:
    """`files`, with those rewritten that hold an earlier version of one of `ids`, or a page of one not `with_page`."""
    if not ids:
        return list(files)
    replaced: dict[str, list[DataFile]] = {}
    pages: dict[int, datetime] = {}
    for table in (PAGES, RESPONSES, OUTLINKS):
        versions = {file: _versions(round_, table, file, ids) for file in files_of(table, files)}
        kept = dict(sorted(version for each in versions.values() for version in each))
        if table is PAGES:
            kept = pages = {page: at for page, at in kept.items() if page in with_page}
        elif table is RESPONSES:
            kept |= pages  # the body that the text came from, even if a later one could not be read
        for file, held in versions.items():
            if stale := held - kept.items():
                replaced[file.key] = _without(round_, table, file, stale)
    return [each for file in files for each in replaced.get(file.key, [file])]


def _versions(round_: OpenRound, table: Table, file: DataFile, ids: Collection[int]) -> set[_Version]:
    rows = parquet.read(round_.store, table, [file], ["url_id", "fetched_at"])
    return set(_listed(rows.filter(pc.is_in(rows["url_id"], pa.array(list(ids), pa.uint64())))))


def _without(round_: OpenRound, table: Table, file: DataFile, stale: Collection[_Version]) -> list[DataFile]:
    rest = (
        batch.filter(pa.array([version not in stale for version in _listed(batch)]))
        for batch in parquet.batches(round_.store, table, [file])
    )
    return parquet.write(round_.store, table, rest, round_.number, by_shard=True)


def _listed(rows: pa.Table | pa.RecordBatch) -> list[_Version]:
    return list(zip(rows["url_id"].to_pylist(), rows["fetched_at"].to_pylist(), strict=True))
