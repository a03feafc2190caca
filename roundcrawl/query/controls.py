"""The controls in force and in the inbox, as they are shown."""

from dataclasses import dataclass
from datetime import UTC, datetime

from roundcrawl.model.controls import Action, Control
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_after
from roundcrawl.store.store import Store


@dataclass(frozen=True)
class Order:
    """A control as it is shown."""

    action: Action
    host: str | None
    who: str
    reason: str | None
    delay_seconds: float | None
    created_at: datetime
    until_at: datetime | None
    in_inbox: bool


def posted_controls(store: Store) -> list[Control]:
    """What operators have posted and no round has committed. Call it before connecting, so that none is missed."""
    keys = [key for key in inbox.keys(store) if inbox.action_of(key) is not Action.PING]
    found = {key: inbox.find(store, key) for key in keys}
    taken = set(store.head().taken)
    return [control for key, control in found.items() if control and key not in taken]


def orders_in_force(store: Store, posted: list[Control], now: float) -> list[Order]:
    standing = controls_after(store, store.head(), posted).standing(now)
    return [as_order(control, in_inbox=control in posted) for control in standing]


def as_order(control: Control, *, in_inbox: bool) -> Order:
    return Order(
        *(control.action, control.host, control.who, control.reason, control.delay_seconds),
        created_at=datetime.fromtimestamp(control.created_at, UTC),
        until_at=None if control.until_at is None else datetime.fromtimestamp(control.until_at, UTC),
        in_inbox=in_inbox,
    )
