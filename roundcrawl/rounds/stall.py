"""Whether the crawl has stalled: URLs are due, and nothing is being fetched."""

import math
from dataclasses import dataclass

from roundcrawl.model.controls import Action
from roundcrawl.store import inbox, parquet
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.manifests import Commit, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CONTROLS
from roundcrawl.store.store import Store

_MAKE_WORK = (Action.SEED, Action.RECRAWL, Action.PING)


@dataclass(frozen=True)
class Stall:
    """A stretch of time in which URLs were due and none was fetched."""

    since: float
    last_fetch_at: float  # the same for as long as this stall lasts; 0 if nothing was ever fetched


def find_stall(store: Store, now: float) -> Stall | None:
    """Return the stall, if one has lasted `stall_seconds`. Time counts while URLs are due and no pause is in force."""
    keys, head = inbox.keys(store), store.head()
    asked_at = [inbox.posted_at(key) for key in keys if inbox.action_of(key) in _MAKE_WORK and key not in head.taken]
    due_at = min([math.inf if head.due_at is None else head.due_at, *asked_at])
    if head.is_demo or now - due_at < store.settings.stall_seconds:  # the demo's web is gone
        return None
    last_fetch_at = _last_fetch_at(store, head)
    since = max(due_at, last_fetch_at, controls_in_force(store).paused_until(), _resumed_at(store, head, keys))
    return Stall(since, last_fetch_at) if now - since >= store.settings.stall_seconds else None


def has_work(store: Store, head: Commit, now: float) -> bool:
    """Whether a round is open or should be. Unlike `next_step`, this does not depend on the process's settings."""
    is_due = head.due_at is not None and head.due_at <= now and controls_in_force(store).paused_until() <= now
    return bool(head.plan or is_due or inbox.waiting(store, head))


def _last_fetch_at(store: Store, head: Commit) -> float:
    series = OpenRound(store, head).series(Stage.FETCH).values() if head.plan else ()
    saved_at = [output.finished_at for outputs in series for output in outputs if output.counts.get("rows")]
    return max([head.last_fetch_at or 0, *saved_at])


def _resumed_at(store: Store, head: Commit, inbox_keys: list[str]) -> float:
    rows = parquet.read(store, CONTROLS, head, ["action", "created_at"]).to_pylist()
    committed = [row["created_at"].timestamp() for row in rows if row["action"] == Action.RESUME]
    posted = [inbox.posted_at(key) for key in inbox_keys if inbox.action_of(key) is Action.RESUME]
    return max([0, *committed, *posted])
