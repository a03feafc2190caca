"""Controls and pings on their way into the store. Anyone may post; a round takes what is there when it opens."""

import re
import time
import uuid

from roundcrawl.model.controls import Action, Control
from roundcrawl.model.records import StoredPing
from roundcrawl.policy.sharding import ShardMap
from roundcrawl.store.manifests import Commit, find_manifest, read_manifest
from roundcrawl.store.store import INBOX, Store, number_in

_ADDRESSEE = re.compile(r"_(\w+)_(\d+)\.").search


def post(store: Store, control: Control, to: str | None = None) -> str:
    """Store `control` durably, and return its key. `to` is its `addressee`, if it has one.

    Its key sorts after all that are in the inbox, even if their posters' clocks were ahead. Pings need no order.
    """
    store.lock_out_older_releases()
    earlier = [] if control.action is Action.PING else keys(store)
    number = max([time.time_ns(), *(number_in(key, "posted_ns") + 1 for key in earlier)])
    key = f"{INBOX}{number:020}-{uuid.uuid4().hex[:12]}{to or ''}.{control.action}.json"
    store.blobs.create(key, control.model_dump_json(exclude_defaults=True).encode())
    return key


def addressee(shard: int, sharding: ShardMap) -> str:
    """Return the part of a key that says that the item concerns one shard alone."""
    return f"_{sharding.digest}_{shard:03}"


def shard_of(key: str, sharding: ShardMap) -> int | None:
    """Return the shard that an item is for, or None if it may concern any, as when hosts have moved since."""
    found = _ADDRESSEE(key)
    return int(found[2]) if found and found[1] == sharding.digest else None


def keys(store: Store) -> list[str]:
    """List the items in the inbox, oldest first."""
    return [blob.key for blob in store.own_files(INBOX)]


def waiting(store: Store, head: Commit) -> list[str]:
    """List the items that no round has taken."""
    taken = {*head.taken, *(head.plan.inbox if head.plan else ())}
    return [key for key in keys(store) if key not in taken]


def action_of(key: str) -> Action:
    return Action(key.split(".")[-2])


def as_ping(key: str, item: Control) -> StoredPing | None:
    """Return the row of `pings` for an item, or None if it is no ping."""
    if item.action is not Action.PING or not (item.host and item.key and item.key_url):
        return None
    return StoredPing(key, item.host, item.key, item.key_url, item.urls, item.created_at, next_due_at=item.created_at)


def posted_at(key: str) -> float:
    return number_in(key, "posted_ns") / 1e9


def find(store: Store, key: str) -> Control | None:
    """Read an item, or return None if a round has committed and deleted it meanwhile."""
    return find_manifest(Control, store.blobs, key)


def read(store: Store, key: str) -> Control:
    """Read an item that has to be there."""
    return read_manifest(Control, store.blobs, key)
