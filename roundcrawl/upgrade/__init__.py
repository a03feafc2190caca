"""Converts a store that an older release wrote, so that the rest of the engine knows only the current format.

Reading needs no conversion: see `Column.since`. Neither does posting to the inbox, so `block` and `pause` never wait
for one. Whatever runs a round or merges files calls `upgrade` first.
"""

from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import Store


def upgrade(store: Store) -> Commit:
    """Convert the store if an older release wrote it, and return its head. This is safe to kill and to repeat."""
    if store.head().older:
        from roundcrawl.upgrade.conversion import convert  # it loads Arrow, which is slow to import

        convert(store)
    return store.head()
