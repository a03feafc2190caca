"""The store's leases, by name."""

import time
from collections.abc import Callable

from roundcrawl.store.backends.blobs import Lease
from roundcrawl.store.store import Store

CRAWL = "crawl"  # held by whoever runs whole rounds in one process
UPKEEP = "upkeep"  # held while files are merged or deleted
_POLL_SECONDS = 0.2


def shard_lease(shard: int) -> str:
    return f"shard-{shard:03}"


def wait_for(store: Store, name: str) -> Lease:
    while (lease := store.blobs.try_lease(name)) is None:
        time.sleep(_POLL_SECONDS)
    return lease


def wait_unless(store: Store, name: str, give_up: Callable[[], bool]) -> Lease | None:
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
    """None at once if its holder is alive. From one that has died, S3 gives it up only after a wait."""
    return wait_unless(store, name, lambda: store.blobs.is_leased(name))


def is_crawling(store: Store, shards: int) -> bool:
    return any(map(store.blobs.is_leased, [CRAWL, *map(shard_lease, range(shards))]))
