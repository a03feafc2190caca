"""Work on a store that sends no request: deriving again from stored bodies, ranking and compacting."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from roundcrawl.corpus.copies.index import with_index_rebuilt
from roundcrawl.corpus.reparse import stale_in_store
from roundcrawl.operate.controls import Operator
from roundcrawl.query.ranks import count_ranks
from roundcrawl.query.views import publish_views
from roundcrawl.rounds.ranking import rank_if_stale
from roundcrawl.rounds.runner import Runner
from roundcrawl.store import leases
from roundcrawl.store.database import database
from roundcrawl.store.manifests import files_of
from roundcrawl.store.schema import BUCKETS, CATALOG
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep import compaction
from roundcrawl.store.upkeep.sweep import sweep
from roundcrawl.upgrade import upgrade

_PAGES_A_ROUND = 50_000  # finding a round's copies takes memory for each of its pages


@dataclass(frozen=True)
class CompactionResult:
    """How many files a compaction replaced, and how many it deleted."""

    merged_files: int
    deleted_files: int


def compact(store: Store) -> CompactionResult:
    """Merge small files, expire old rows, rank, and delete the files that are past their grace period."""
    with _under_upkeep_lease(store) as leased:
        merged = compaction.compact(leased) + _rebuild_buckets(leased)
        publish_views(store)
        rank_if_stale(leased)
        return CompactionResult(merged, sweep(store, store.settings.grace_seconds))


def rank(store: Store) -> int:
    """Bring the view `ranks` up to date, and return how many rows it has."""
    with _under_upkeep_lease(store) as leased:
        rank_if_stale(leased)
        publish_views(store)  # an earlier ranking may have been killed just after its commit
    return count_ranks(store)


@contextmanager
def _under_upkeep_lease(store: Store) -> Iterator[Store]:
    store.head()
    store.blobs.check_writable()
    upgrade(store)
    with leases.wait_for(store, leases.UPKEEP) as lease:
        yield store.under(lease)


def _rebuild_buckets(store: Store) -> int:
    """Drop the rows of pages that have changed or gone from `buckets`. Return how many files were replaced."""
    head = store.head()
    old = head.files_of(BUCKETS)
    if len({file.last_round for file in old}) < 2:
        return 0
    with database(store) as db:
        new = with_index_rebuilt(db, head.files_of(CATALOG), head.shards, head.round)
    return compaction.replace(store, old, files_of(BUCKETS, new))


def reprocess(runner: Runner, operator: Operator, rounds: Collection[int] | None = None) -> int:
    """Parse again the bodies of `rounds`, or of all, that are stale and still the latest of their page.

    The results are committed as new rounds, so no old version can land on a newer one. Return how many were stale.
    """
    store = runner.store
    with database(store) as db:
        stale = stale_in_store(db, store.head(), runner.parsing)
        counts = db.rows("SELECT fetched_round, count(*) FROM stale GROUP BY 1 ORDER BY 1", stale=stale)
    counts = [(number, pages) for number, pages in counts if rounds is None or number in rounds]
    group: dict[int, int] = {}
    for number, pages in counts:
        group[number] = pages
        if sum(group.values()) >= _PAGES_A_ROUND or number == counts[-1][0]:
            runner.settle(operator.reprocess(group))
            group = {}
    return sum(pages for _, pages in counts)
