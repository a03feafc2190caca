"""The controls in force and the inbox, for commands that only read: store/controls.py would load Arrow."""

from dataclasses import dataclass
from datetime import UTC, datetime

from duckdb import DuckDBPyConnection

from roundcrawl.model.controls import STANDING, Action, Control, Controls
from roundcrawl.query.connection import streamed
from roundcrawl.store import inbox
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


def orders_in_force(connection: DuckDBPyConnection, posted: list[Control], now: float) -> list[Order]:
    """The blocks, purges and throttles that have not ended, and the pause if there is one."""
    query = f"""SELECT action, host, who, reason, delay_seconds, epoch(created_at) AS created_at,
                    epoch(until_at) AS until_at
                FROM controls WHERE action IN {tuple(map(str, STANDING))}"""
    committed = [Control(**row) for row in streamed(connection, query)]
    controls = Controls(sorted([*committed, *posted], key=lambda control: control.created_at))
    throttles = [control for control in controls.throttles.values() if control.delay_seconds]
    return [
        as_order(control, in_inbox=control in posted)
        for control in [*controls.blocks.values(), *throttles]
        if control.until_at is None or control.until_at > now
    ]


def as_order(control: Control, *, in_inbox: bool) -> Order:
    return Order(
        *(control.action, control.host, control.who, control.reason, control.delay_seconds),
        created_at=datetime.fromtimestamp(control.created_at, UTC),
        until_at=None if control.until_at is None else datetime.fromtimestamp(control.until_at, UTC),
        in_inbox=in_inbox,
    )
