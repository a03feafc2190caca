"""Ranks the documents of the last commit, and commits the ranks. That is safe to kill, and safe beside a crawl."""

import logging
from functools import partial
from typing import Any

from roundcrawl.corpus.ranks.links import write_ranks
from roundcrawl.errors import StoreError
from roundcrawl.query.views import publish_views
from roundcrawl.store import leases
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Commit, DataFile
from roundcrawl.store.schema import CATALOG, OUTLINKS, RANKS, SUFFIXES
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.compaction import retire

_FEW_BYTES = 4 * 2**20  # of stored links, which a crawl ranks after any change
_MOST_BYTES = 200 * 2**20  # that it ranks at all
_LEAST_NEW_SHARE = 0.1  # in between; ranking then costs far less than fetching those pages did
_log = logging.getLogger(__name__)


def rank_if_stale(store: Store) -> None:
    """Bring the ranks up to date. The caller holds the upkeep lease, so that no sweep takes the files in use."""
    while _written_since_ranking(head := store.head()):
        with database(store) as db:
            ranks = write_ranks(db, head)
        if not (ranks or head.files_of(RANKS)):
            return
        retire(store, head.files_of(RANKS))
        if store.commit(partial(_with_ranks, ranks, head)):
            publish_views(store)
            return


def rank_if_cheap(store: Store) -> None:
    """Rank for a crawl, unless that would hold it up. A failure stops no crawl."""
    head = store.head()
    size, new = (sum(file.size for file in files) for files in (head.files_of(OUTLINKS), _written_since_ranking(head)))
    is_cheap = size <= _FEW_BYTES or size <= min(_MOST_BYTES, new / _LEAST_NEW_SHARE)
    if new and is_cheap and (lease := store.blobs.try_lease(leases.UPKEEP)):
        try:
            with lease:
                rank_if_stale(store.under(lease))
        except StoreError as error:
            _log.warning("The ranks are out of date: %s. `roundcrawl rank` tries again.", error)


def _written_since_ranking(head: Commit) -> list[DataFile]:
    ranked = min((file.first_round for file in head.files_of(RANKS)), default=-1)
    return [file for table in (OUTLINKS, CATALOG) for file in head.files_of(table) if file.last_round > ranked]


def _with_ranks(ranks: list[DataFile], ranked: Commit, head: Commit) -> dict[str, Any] | None:
    """Replace the ranks, unless a purge or a reshard may have come since the commit that was `ranked`."""
    then, now = ((each.controls, each.shards, each.files_of(SUFFIXES), each.files_of(RANKS)) for each in (ranked, head))
    return {"files": [*(file for file in head.files if file.table != RANKS.name), *ranks]} if then == now else None
