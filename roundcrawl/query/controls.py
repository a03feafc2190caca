"""Reads the controls that are in force or in the inbox, for `status` and `explain` to show."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from datetime import UTC, datetime

from roundcrawl.model.controls import Action, Control
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_after
from roundcrawl.store.store import Store

_OF_OPERATORS = frozenset(Action) - {Action.PING}


@dataclass(frozen=True)
class Order:
    """A control as users see it, with datetimes and without its URLs."""

    action: Action
    host: str | None
    who: str
    reason: str | None
    delay_seconds: float | None
    created_at: datetime
    until_at: datetime | None
    in_inbox: bool


def posted_controls(
    store: Store, actions: Collection[Action] = _OF_OPERATORS, wants_seed: Callable[[str], bool] | None = None
) -> list[Control]:
    """Return the operators' controls that no round has committed. Call this before connecting, to miss none.

    There may be millions of seeds, so only those that `wants_seed` accepts are kept.
    """
    found = {}
    for key in inbox.keys(store):
        if inbox.action_of(key) in actions and (control := inbox.find(store, key)):
            if control.action is Action.SEED:
                wanted = list(filter(wants_seed, control.urls)) if wants_seed else []
                control = control.model_copy(update={"urls": wanted})
            found[key] = control
    taken = set(store.head().taken)
    return [control for key, control in found.items() if key not in taken]


def orders_in_force(store: Store, posted: list[Control]) -> list[Order]:
    standing = controls_after(store, store.head(), posted).standing(time.time())
    return [as_order(control, in_inbox=control in posted) for control in standing]


def as_order(control: Control, *, in_inbox: bool) -> Order:
    return Order(
        *(control.action, control.host, control.who, control.reason, control.delay_seconds),
        created_at=datetime.fromtimestamp(control.created_at, UTC),
        until_at=None if control.until_at is None else datetime.fromtimestamp(control.until_at, UTC),
        in_inbox=in_inbox,
    )
