"""Decides what runs next, from the store alone. The command line and the sensors both ask here."""

import math
from collections.abc import Collection
from dataclasses import dataclass

from roundcrawl.model.controls import Action
from roundcrawl.settings.rules import Rules
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.manifests import Stage
from roundcrawl.store.relays import next_relays
from roundcrawl.store.rounds import DIVIDED, MATCHED, PLACED, OpenRound, placing_shards
from roundcrawl.store.schema import BUCKET_POSTS, BUCKETS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.store import Store

# Less than this is about a second's work, and no cause for a run of each shard.
_MOST_SHARDS_AT_ONCE = 8
_MOST_POSTS_AT_ONCE = 200_000
_MOST_KEYS_READ_AT_ONCE = 100_000_000


@dataclass(frozen=True)
class Fetch:
    """These shards of the open round have yet to get through extracted_links."""

    round: int
    shards: list[int]


@dataclass(frozen=True)
class Match:
    """All shards of a large round have fetched. These have yet to do a step of relaying, or of finding copies."""

    round: int
    shards: list[int]
    step: str = MATCHED


@dataclass(frozen=True)
class Merge:
    """All shards have fetched. These have yet to get through stored_documents, which ends in the commit."""

    round: int
    shards: list[int]
    only_commits: bool = False  # every shard has finished, and the last stage of any makes the commit


@dataclass(frozen=True)
class Open:
    """No round is open, and there is a reason to open this one."""

    round: int
    why: str


@dataclass(frozen=True)
class Wait:
    """There is nothing to do for now."""

    until: float  # infinite if nothing will ever fall due by itself
    is_paused: bool


def next_step(store: Store, now: float, ignoring: Collection[Action] = ()) -> Fetch | Match | Merge | Open | Wait:
    """Return what has to run next. Inbox items with an action in `ignoring` do not open a round."""
    head = store.head()
    if head.plan:
        round_ = OpenRound(store, head)
        if head.older:  # the upgrade rewinds the round to its fetch
            return Fetch(round_.number, list(round_.shards))
        if shards := round_.unfinished(Stage.LINKS, round_.shards):
            return Fetch(round_.number, shards)
        if not round_.shared(MATCHED) and (match := _next_match(round_)):
            return match
        shards = round_.unfinished(Stage.DOCUMENTS, round_.shards)
        return Merge(round_.number, shards or [0], only_commits=not shards)
    if any(inbox.action_of(key) not in ignoring for key in inbox.waiting(store, head)):
        return Open(head.round + 1, "the inbox has new items")
    rules = Rules.of(store.settings)
    if head.round >= 0 and (head.rules != rules or head.has_stale_verdicts):
        return Open(head.round + 1, "the settings have changed")
    if head.is_ahead_of(now):
        return Open(head.round + 1, "the clock has been set back")
    paused_until = controls_in_force(store).paused_until()
    due_at = max(math.inf if head.due_at is None else head.due_at, paused_until)
    return Open(head.round + 1, "URLs are due") if due_at <= now else Wait(due_at, paused_until > now)


def _next_match(round_: OpenRound) -> Match | None:
    """What the last of some runs does for all is left to shard 0, in case that run has died."""
    if round_.head.shards > _MOST_SHARDS_AT_ONCE and not round_.has_gathered_links:
        return Match(round_.number, [0], "gathered")
    if relays := next_relays(round_):
        return Match(round_.number, relays[1], relays[0])
    if not matches_by_shard(round_):
        return None
    if divided := round_.shared(DIVIDED):
        return Match(round_.number, round_.unfinished(PLACED, placing_shards(divided.files)) or [0], PLACED)
    return Match(round_.number, round_.unfinished(MATCHED, round_.shards) or [0])


def matches_by_shard(round_: OpenRound) -> bool:
    """Whether the round is so large that each shard should look for copies in a run of its own."""
    posts = round_.written(Stage.LINKS, round_.shards).count(BUCKET_POSTS)
    if not posts:
        return False
    if round_.head.shards > _MOST_SHARDS_AT_ONCE or posts > _MOST_POSTS_AT_ONCE:
        return True
    stored = Snapshot.of(round_.head).count(BUCKETS)
    return min(stored, posts * BUCKETS.group_rows) > _MOST_KEYS_READ_AT_ONCE
