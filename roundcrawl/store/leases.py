"""The store's leases, by name."""

import time
from collections.abc import Callable

from roundcrawl.store.backends.blobs import Lease
from roundcrawl.store.store import Store

CRAWL = "crawl"  # held by whoever runs whole rounds in one process
UPKEEP = "upkeep"  # held while files are merged or deleted
_POLL_SECONDS = 0.2


def shard_lease(shard: int) -> str:
    """Return the name of the lease that a shard's batch holds."""
    return f"shard-{shard:03}"


def wait_for(store: Store, name: str) -> Lease:
    """Take a lease, however long its holder keeps it."""
    while (lease := store.blobs.try_lease(name)) is None:
        time.sleep(_POLL_SECONDS)
    return lease


def wait_unless(store: Store, name: str, give_up: Callable[[], bool]) -> Lease | None:
    """Wait for a lease and take it, or return None once `give_up` says so."""
    if (lease := store.blobs.try_lease(name)) is None and (head := store.head_if_any()):
        # On S3 a takeover counts from the first look. A dead holder's leases are then waited out all at once.
        for shard in range(head.shards):
            store.blobs.is_leased(shard_lease(shard))
    started = looked = time.monotonic()
    while lease is None and not give_up():
        time.sleep(_POLL_SECONDS)
        if (now := time.monotonic()) - looked >= min((now - started) / 20, store.blobs.poll_seconds):
            lease, looked = store.blobs.try_lease(name), now
    return lease


def take_unless_held(store: Store, name: str) -> Lease | None:
    """Take a lease, or return None at once if its holder is alive. On S3, one of a dead holder takes a wait."""
    return wait_unless(store, name, lambda: store.blobs.is_leased(name))


def is_crawling(store: Store, shards: int) -> bool:
    """Return whether any process runs rounds or fetches a shard."""
    return any(map(store.blobs.is_leased, [CRAWL, *map(shard_lease, range(shards))]))
