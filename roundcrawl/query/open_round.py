"""How far the open round has come, from its checkpoints and from what its batches report as they go."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from roundcrawl.store.manifests import Commit, Stage
from roundcrawl.store.progress import Figures, read_progress
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.store import Store

_STALE_SECONDS = 60  # an unfinished batch that has not reported for so long has died


@dataclass(frozen=True)
class RoundProgress:
    """The progress of the open round, over all hosts."""

    round: int
    opened_at: datetime
    shards: int
    finished_shards: dict[str, int]  # by stage
    chosen_urls: int
    requests: int
    pages: int
    errors: int


@dataclass(frozen=True)
class CrawlProgress:
    """The figures of the progress line. Pages and errors count from the start of the command or run."""

    round: int
    pages: int
    pages_per_second: float
    queued: int
    errors: int
    seconds_left: float  # for the URLs that are known and due


def read_open_round(
    store: Store, head: Commit, host: str | None, *, is_alive: bool
) -> tuple[RoundProgress | None, CrawlProgress | None, Figures | None]:
    """Return the progress of the open round and of the crawl, and the figures of `host` or else of all hosts.

    `is_alive` says that a crawl is running.
    """
    if head.plan is None:
        return None, None, None
    round_ = OpenRound(store, head)
    counts: Counter[str] = Counter()
    for output in round_.saved_batches():
        counts.update(output.counts)
    finished = {stage: round_.outputs(stage) for stage in Stage}
    batches = [
        batch
        for batch in (read_progress(store, round_.number) if is_alive else ())
        if batch.written_at > time.time() - _STALE_SECONDS or batch.shards[0] in finished[Stage.FETCH]
    ]
    work = _sum(batches if host is None else [batch.hosts[host] for batch in batches if host in batch.hosts])
    chosen = sum(output.counts["rows"] for output in finished[Stage.FRONTIER].values())
    requests = max(counts["rows"], sum(batch.requests for batch in batches))
    if host is None:
        work = work or Figures(queued=max(chosen - requests, 0))
        work.requests = requests
    is_first = head.round < 0  # so that the crawl's figures are the round's
    pages, errors = sum(batch.pages for batch in batches), sum(batch.errors for batch in batches)
    total = _sum(batches)
    rate = sum(batch.pages_per_second for batch in batches)
    return (
        RoundProgress(
            round=round_.number,
            opened_at=datetime.fromtimestamp(head.plan.opened_at, UTC),
            shards=head.shards,
            finished_shards={stage: len(outputs) for stage, outputs in finished.items()},
            chosen_urls=chosen,
            requests=requests,
            pages=max(counts["pages"], pages * is_first),
            errors=max(counts["errors"], errors * is_first),
        ),
        CrawlProgress(round_.number, pages, rate, total.queued, errors, total.seconds_left) if total else None,
        work,
    )


def _sum(parts: Sequence[Figures]) -> Figures | None:
    if not parts:
        return None
    return Figures(
        requests=sum(part.requests for part in parts),
        queued=sum(part.queued for part in parts),
        seconds_left=max(part.seconds_left for part in parts),
        last_request_at=max(part.last_request_at or 0 for part in parts) or None,
    )
