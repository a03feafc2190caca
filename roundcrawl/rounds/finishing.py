"""What follows a commit. A crawl with nothing due does this too, so it needs no Arrow."""

from roundcrawl.model.controls import Action
from roundcrawl.query.views import publish_views
from roundcrawl.store import inbox, leases
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.sweep import sweep, sweep_scratch


def finish_commit(store: Store) -> None:
    """Publish the views, finish a purge, and delete the inbox items that the last round took.

    The items go last: one that is still there tells the next process to do all this again.
    """
    head = store.head()
    publish_views(store)
    left = set(head.taken).intersection(inbox.keys(store))
    if any(inbox.action_of(key) is Action.PURGE for key in left):
        with leases.wait_for(store, leases.UPKEEP):
            sweep_scratch(store, head.round)
            sweep(store, grace_seconds=0)
    store.blobs.delete(sorted(left))
