"""Writes and reads the store's Parquet files. A file is invisible until a manifest names it."""

import hashlib
import io
import math
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from numpy.typing import NDArray

from roundcrawl.errors import StoreError
from roundcrawl.store.arrow import arrow_schema, conformed
from roundcrawl.store.backends.local import reporting_os_errors
from roundcrawl.store.manifests import FORMAT, DataFile
from roundcrawl.store.schema import Table
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.store import DATA, Store

FILE_BYTES = 256 * 2**20
_SORTED_FILE_BYTES = 32 * 2**20  # of a table that is sorted by host, so that a look-up opens few
_GROUP_BYTES = 16 * 2**20  # a reader holds a row group in memory, for each of its threads
_NOT_WORTH_INDEXING = {"body", "text", "markdowns", "signature", "description"}
# These, and every INTEGER, get a dictionary, which makes whole rows of `urls` cheaper to read.
_REPETITIVE = {
    *("host", "domain", "purpose", "state", "reason", "mime_type", "extractor_version", "standing", "kind", "op"),
    *("priority", "discovered_from", "fields_hash", "checks", "changes", "changed_days"),
    *("unchanged_days", "place"),
}

Rows: TypeAlias = "pa.Table | Iterable[pa.RecordBatch]"


class Match(NamedTuple):
    """The rows of one row group that a look-up has found."""

    group: int
    places: NDArray[np.intp]  # for each row, the place of its value among those wanted
    rows: NDArray[np.intp]  # their numbers in the group


def write(
    store: Store,
    table: Table,
    rows: Rows,
    round_: int,
    *,
    first_round: int | None = None,
    by_shard: bool = False,
    shards_a_file: int = 1,
) -> list[DataFile]:
    """Stream `rows` into new files: a file for each shard if the table is sharded, or `by_shard`. No rows, no file.

    Rows that lack the column `round` get `round_`. A file for several shards counts as the first one's.
    """
    by_shard = by_shard or table.sharded
    rounds = (round_ if first_round is None else first_round, round_)
    writers: dict[int | None, _Writer] = {}
    try:
        with reporting_os_errors("write in", store.blobs.location):
            for batch in rows.to_batches(table.group_rows) if isinstance(rows, pa.Table) else rows:
                if "round" not in batch.schema.names:
                    batch = batch.append_column("round", pa.repeat(round_, batch.num_rows))
                for shard, part in _split(batch, shards_a_file) if by_shard else [(None, batch)]:
                    if shard not in writers:
                        writers[shard] = _Writer(store, table, shard, rounds)
                    writers[shard].add(conformed(table, part, arrow_schema(table)))
                if sum(writer.buffered for writer in writers.values()) > 4 * _GROUP_BYTES:
                    for writer in writers.values():
                        writer.flush()
            return [file for writer in writers.values() for file in writer.finish()]
    finally:
        for writer in writers.values():
            writer.discard()


def read(store: Store, table: Table, source: Source, columns: Sequence[str] | None = None) -> pa.Table:
    """Read all rows of a table into memory as they were written, without DuckDB."""
    return pa.Table.from_batches(list(batches(store, table, source, columns)), arrow_schema(table, columns))


def batches(
    store: Store,
    table: Table,
    source: Source,
    columns: Sequence[str] | None = None,
    url_ids: "pa.Array | None" = None,
    *,
    at_once: bool = False,
) -> Iterator[pa.RecordBatch]:
    """Stream a table's rows, or those of `url_ids`. Of a row group that has none of these, only the ids are read."""
    schema = arrow_schema(table, columns)
    for file in Snapshot.of(source).files(table):
        with opened(store, file, at_once=at_once) as parquet:
            for group, wanted in _row_groups(parquet, url_ids):
                rows = parquet.read_row_group(group, schema.names, use_threads=False)
                rows = rows if wanted is None else rows.take(wanted)
                yield from (conformed(table, batch, schema) for batch in rows.to_batches())


def versions(
    store: Store, table: Table, source: Source, wanted: pa.Table, columns: Sequence[str] | None = None
) -> Iterator[pa.RecordBatch]:
    """Stream the rows that `wanted` names in its two columns: the id of a URL, each once, and a round."""
    ids, rounds = (column.to_numpy() for column in wanted.sort_by("url_id").columns)
    files = Snapshot.of(source).of_rounds(np.unique(rounds).tolist())
    for batch in batches(store, table, files, columns and ["url_id", "round", *columns], pa.array(ids)):
        yield batch.filter(rounds[ids.searchsorted(batch["url_id"].to_numpy())] == batch["round"].to_numpy())


def find(parquet: pq.ParquetFile, column: str, wanted: NDArray[np.uint64]) -> Iterator[Match]:
    """Find the rows that have one of the sorted values `wanted` in a sorted column.

    Only that column is read, and only in the row groups whose ranges include a wanted value.
    """
    for group, first, end in _ranges(parquet, column, wanted):
        stored = parquet.read_row_group(group, [column], use_threads=False)[column].to_numpy()
        starts, ends = (stored.searchsorted(wanted[first:end], side) for side in ("left", "right"))
        counts = ends - starts
        if total := counts.sum():
            rows = (ends - counts.cumsum()).repeat(counts) + np.arange(total)  # each range from a start to its end
            yield Match(group, np.arange(first, end).repeat(counts), rows)


def _ranges(parquet: pq.ParquetFile, column: str, wanted: NDArray[np.uint64]) -> Iterator[tuple[int, np.intp, np.intp]]:
    """Yield each row group whose range includes some of the sorted values `wanted`, and where those start and end."""
    metadata = parquet.metadata
    # Not by metadata.schema, whose reference cycle would keep each footer in memory, at tens of megabytes a file.
    number = parquet.reader.column_name_idx(column)
    for group in range(metadata.num_row_groups):
        span = metadata.row_group(group).column(number).statistics
        first, end = wanted.searchsorted(np.uint64(span.min)), wanted.searchsorted(np.uint64(span.max), "right")
        if first < end:
            yield group, first, end


@contextmanager
def opened(store: Store, file: DataFile, *, at_once: bool = False) -> Iterator[pq.ParquetFile]:
    """Open a file for reading, and report any damage with its name. `at_once` gets all its bytes in one request."""
    data = store.blobs.read(file.key) if at_once else None
    with io.BytesIO(data) if data else store.blobs.open(file.key) as source:
        try:
            yield pq.ParquetFile(source, page_checksum_verification=True, pre_buffer=False)
        except (pa.ArrowException, OSError) as error:
            raise StoreError(f"{store.where(file.key)} is damaged: {error}") from None


def is_sorted_by_host(table: Table) -> bool:
    """Return whether a look-up by host can skip most of the table's files and row groups."""
    return table.sharded and "host" in (table.order or "")


def by_shard(files: Iterable[DataFile]) -> dict[int | None, list[DataFile]]:
    """Group files by their shard, which is None for those that may hold rows of several."""
    grouped: dict[int | None, list[DataFile]] = defaultdict(list)
    for file in files:
        grouped[file.shard].append(file)
    return grouped


def _row_groups(parquet: pq.ParquetFile, url_ids: "pa.Array | None") -> Iterator[tuple[int, NDArray[np.intp] | None]]:
    """Yield each row group that is to be read, with the numbers of the rows that are wanted, unless all are."""
    if url_ids is None:
        yield from ((group, None) for group in range(parquet.num_row_groups))
    elif groups := [group for group, _, _ in _ranges(parquet, "url_id", np.sort(url_ids.to_numpy()))]:
        stored = parquet.read_row_groups(groups, ["url_id"], use_threads=False)["url_id"]  # they are many and small
        is_wanted = pc.is_in(stored, url_ids).to_numpy()
        ends = np.cumsum([parquet.metadata.row_group(group).num_rows for group in groups])
        for group, own in zip(groups, np.split(is_wanted, ends[:-1]), strict=True):
            if own.any():
                yield group, np.flatnonzero(own)


def _split(batch: pa.RecordBatch, width: int) -> Iterator[tuple[int | None, pa.RecordBatch]]:
    shards = batch["shard"].to_numpy() // width * width
    distinct = np.unique(shards)
    for shard in distinct:
        yield int(shard), batch if len(distinct) == 1 else batch.filter(pa.array(shards == shard))


class _Writer:
    """Writes one shard's rows, and starts a new file whenever one is full."""

    def __init__(self, store: Store, table: Table, shard: int | None, rounds: tuple[int, int]) -> None:
        self._store, self._table, self._shard, self._rounds = store, table, shard, rounds
        self._pending: list[pa.RecordBatch] = []
        self._open: tuple[Path, pq.ParquetWriter] | None = None
        self._rows = 0
        self._hosts: list[str] = []
        self._done: list[DataFile] = []
        self.buffered = 0

    def add(self, batch: pa.RecordBatch) -> None:
        if batch.num_rows:
            self._pending.append(batch)
            self.buffered += batch.nbytes
        if self.buffered >= _GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if not self._pending:
            return
        rows = pa.Table.from_batches(self._pending)
        path, writer = self._open = self._open or self._start()
        groups = max(1, self.buffered // _GROUP_BYTES)
        writer.write_table(rows, row_group_size=min(self._table.group_rows, math.ceil(rows.num_rows / groups)))
        self._rows += rows.num_rows
        self._pending, self.buffered = [], 0
        if is_sorted_by_host(self._table):
            self._hosts += pc.min_max(rows["host"]).as_py().values()
        if path.stat().st_size >= (_SORTED_FILE_BYTES if self._hosts else FILE_BYTES):
            self._close()

    def finish(self) -> list[DataFile]:
        self.flush()
        self._close()
        return self._done

    def discard(self) -> None:
        if self._open:
            path, writer = self._open
            with suppress(OSError):
                writer.close()
            with suppress(OSError):
                path.unlink()

    def _start(self) -> tuple[Path, pq.ParquetWriter]:
        path = self._store.blobs.scratch() / f"{uuid.uuid4().hex}.part"
        names, columns = self._table.names, self._table.columns
        as_is = self._table.uncompressed
        packed = [name for name in names if name not in as_is]
        repetitive = [each.name for each in columns if each.name in _REPETITIVE or each.type == "INTEGER"]
        return path, pq.ParquetWriter(
            path,
            arrow_schema(self._table),
            compression=dict.fromkeys(packed, "zstd") if as_is else "zstd",
            compression_level=dict.fromkeys(packed, 1) if as_is else 1,
            use_dictionary=repetitive,
            column_encoding=dict.fromkeys(self._table.ascending, "DELTA_BINARY_PACKED"),
            write_statistics=[name for name in names if name not in _NOT_WORTH_INDEXING],
            write_page_checksum=True,
            max_rows_per_page=self._table.page_rows,
            write_page_index=bool(self._table.page_rows),
            store_schema=False,
        )

    def _close(self) -> None:
        if self._open is None:
            return
        path, writer = self._open
        writer.close()
        with path.open("rb") as written:
            sha256 = hashlib.file_digest(written, "sha256").hexdigest()
        first, last = self._rounds
        file = DataFile(
            key=f"{DATA}{self._table.name}/{last:08}-{path.stem}.parquet",
            table=self._table.name,
            shard=self._shard,
            first_round=first,
            last_round=last,
            rows=self._rows,
            size=path.stat().st_size,
            sha256=sha256,
            format=FORMAT,
            hosts=(min(self._hosts), max(self._hosts)) if self._hosts else None,
        )
        self._store.blobs.upload(file.key, path)
        self._done.append(file)
        self._open, self._rows, self._hosts = None, 0, []
