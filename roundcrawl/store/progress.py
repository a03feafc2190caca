"""How far the batches of the open round have come. Each replaces a small file every second, for `status` to read.

These files make nothing visible and nothing depends on them, so one that cannot be written or read is passed over.
"""

from contextlib import suppress

from pydantic import BaseModel, ValidationError

from roundcrawl.errors import StoreError
from roundcrawl.store.store import Store, round_folder


class Figures(BaseModel):
    """The progress of a batch, or of one of its hosts."""

    requests: int = 0  # in this batch
    queued: int = 0  # due now, whether in the batch or not
    seconds_left: float = 0
    last_request_at: float | None = None


class BatchProgress(Figures):
    """What a running batch last reported."""

    written_at: float
    shards: list[int]
    pages: int  # as the progress line has them: since its crawl was started
    errors: int
    pages_per_second: float
    hosts: dict[str, Figures]  # the busiest


def write_progress(store: Store, round_: int, progress: BatchProgress) -> None:
    with suppress(StoreError):
        store.blobs.write(f"{_folder(round_)}{min(progress.shards):03}", progress.model_dump_json().encode())


def read_progress(store: Store, round_: int) -> list[BatchProgress]:
    """Read the progress of the round's batches. Where one has taken over another's shards, only the later counts."""
    found = []
    for blob in store.blobs.list(_folder(round_)):
        with suppress(ValidationError):
            found.append(BatchProgress.model_validate_json(store.blobs.read(blob.key) or b""))
    latest: list[BatchProgress] = []
    for progress in sorted(found, key=lambda each: -each.written_at):
        if all(set(progress.shards).isdisjoint(other.shards) for other in latest):
            latest.append(progress)
    return latest


def _folder(round_: int) -> str:
    return f"{round_folder(round_)}progress/"
