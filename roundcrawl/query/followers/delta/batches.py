"""Cuts the changes into ranges of URLs, a commit for each. That bounds memory, and keeps the files in URL order."""

import tempfile
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import pyarrow as pa

ROWS_AT_ONCE = 100
PART_WORDS = 2_000_000
_SPILL_OPTIONS = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
_BATCH_BYTES = 32 * 2**20  # of rows in memory, and so of a file before compression
_LEAST_SCANNED_BYTES = 4 * 2**20  # of files, that are worth a commit of their own


def in_url_order(changed: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Sort the rows through a file, one `part` at a time. DuckDB runs out of memory if it sorts a corpus's text."""
    places = defaultdict(list)
    with tempfile.TemporaryFile() as spilled:
        for rows in split_at(changed, []):
            rows, start = rows.sort_by("part"), 0
            for part, length in Counter(rows["part"].to_pylist()).items():
                places[part].append(spilled.tell())
                with pa.ipc.new_stream(spilled, rows.schema, options=_SPILL_OPTIONS) as stream:
                    stream.write_table(rows.slice(start, length))
                start += length
        for part in sorted(places):
            slices = []
            for offset in places[part]:
                spilled.seek(offset)
                slices.append(pa.ipc.open_stream(spilled).read_all())
            yield from pa.concat_tables(slices).drop_columns("part").sort_by("url").to_batches(ROWS_AT_ONCE)


def merge_cuts(files: list[dict[str, Any]]) -> list[str]:
    """Return the URLs at which to start another merge, so that each reads few of the table's files.

    A merge holds the files that it reads in memory, and mixes the rows of those that it rewrites. There is no cut
    where much would be read on both sides of it.
    """
    spans = sorted((file.get("min.url") or "", file.get("max.url") or "~", file["size_bytes"]) for file in files)
    overlapping: list[tuple[str, int]] = []
    cuts, since_cut = [], 0
    for first, last, size in spans:
        overlapping = [span for span in overlapping if span[0] >= first]
        if since_cut >= max(_LEAST_SCANNED_BYTES, sum(size for _, size in overlapping)):
            cuts.append(first)
            since_cut = 0
        overlapping.append((last, size))
        since_cut += size
    return cuts


def split_at(changed: Iterable[pa.RecordBatch], cuts: list[str]) -> Iterator[pa.Table]:
    """Group the rows into tables of bounded size that span no cut. If there are cuts, `changed` is sorted by URL."""
    group: list[pa.RecordBatch] = []
    group_part, group_bytes = 0, 0
    for batch in changed:
        start = 0
        for part, length in Counter(bisect_right(cuts, url) for url in batch["url"].to_pylist()).items():
            if group and (part != group_part or group_bytes >= _BATCH_BYTES):
                yield pa.Table.from_batches(group)
                group, group_bytes = [], 0
            group.append(batch.slice(start, length))
            group_part, group_bytes, start = part, group_bytes + group[-1].nbytes, start + length
    if group:
        yield pa.Table.from_batches(group)
