"""Followers of the feed: copies of the corpus in other systems, such as the Delta table.

Each records its position in the store, and `update.py` brings it up to date from there. To add a kind, implement
`Follower` and list its `FollowerKind` in KINDS. Rounds, their check, `purge` and `backup` then take it in. The search
index is not listed: it is a cache, which a search updates, and which `purge` or a site's refusal of a use deletes.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from roundcrawl.errors import CrawlError
from roundcrawl.query.followers.delta import DELTA_TABLE
from roundcrawl.query.followers.follower import FollowerKind
from roundcrawl.query.followers.update import folder_at, is_locked, is_present, read_if_current, update
from roundcrawl.store import follower_notes, leases
from roundcrawl.store.store import Store

KINDS = (DELTA_TABLE,)


@dataclass
class PurgeOutcome:
    """What has become of the followers of one kind after a purge."""

    kind: FollowerKind
    updated: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)  # moved or deleted since their last update
    problems: list[str] = field(default_factory=list)  # why one may still have the text


def catch_up_followers(store: Store) -> list[str]:
    """Update the followers that the settings name. Failures stop no crawl: they are returned, and noted for checks."""
    if store.settings.use:
        from roundcrawl.query.followers.search.reader import drop_refused_text  # which loads tantivy

        drop_refused_text(store)
    failures = []
    for kind, location in _configured(store):
        failure = None
        try:
            update(store, kind, location)
        except CrawlError as error:
            failure = str(error)
            failures.append(f"its {kind.noun} is behind: {failure}")
        follower_notes.note_failure(store, kind.notes_folder, location, failure)
    return failures


def lagging_followers(store: Store) -> list[str]:
    """Say why each follower that the settings name is behind, unless it is catching up. This writes nothing."""
    faults = []
    for kind, location in _configured(store):
        try:
            if read_if_current(store, kind, location):
                continue
            if failure := follower_notes.last_failure(store, kind.notes_folder, location):
                faults.append(failure)
            elif not (is_locked(store, kind, location) or leases.is_crawling(store, store.head().shards)):
                faults.append(f"the {kind.noun} {location} is behind the store: run `{kind.command}` on it")
        except CrawlError as error:
            faults.append(str(error))
    return faults


def is_any_updating(store: Store) -> bool:
    """Whether a follower that the settings name is being updated now."""
    with suppress(CrawlError):  # the round's check reports that
        return any(is_locked(store, kind, location) for kind, location in _configured(store))
    return False


def purge_followers(store: Store) -> list[PurgeOutcome]:
    """Update every follower that the settings name or this user has made. Name those that only the store tells of."""
    return [_purge(store, kind) for kind in KINDS]


def _purge(store: Store, kind: FollowerKind) -> PurgeOutcome:
    outcome, own = PurgeOutcome(kind), follower_notes.own_locations(store, kind.notes_folder)
    configured = [location for each, location in _configured(store) if each is kind]
    for location in dict.fromkeys([*configured, *sorted(own)]):
        if location in outcome.updated:
            continue
        try:
            if location in configured or is_present(store, kind, location):
                update(store, kind, location)
                outcome.updated.append(folder_at(kind, location).location)
            else:
                outcome.missing.append(location)
        except CrawlError as error:
            outcome.problems.append(str(error))
    outcome.problems += [
        f"{location!r} was exported by another user, or from another copy of this store. If it is to follow this "
        f"copy, export to it. If not, delete {store.where(key)}"
        for location, key in follower_notes.noted_locations(store.blobs, kind.notes_folder).items()
        if location not in (*own, *outcome.updated)
    ]
    return outcome


def _configured(store: Store) -> Iterator[tuple[FollowerKind, str]]:
    for kind in KINDS:
        if kind.setting and (location := getattr(store.settings, kind.setting)):
            yield kind, location
