"""What operators and pinging sites ask for, and which of it is in force."""

import math
from collections.abc import Iterable, Mapping
from enum import StrEnum

from pydantic import BaseModel, ConfigDict

from roundcrawl.web.urls import matches_wildcard, twins


class Action(StrEnum):
    SEED = "seed"
    UNSEED = "unseed"
    RECRAWL = "recrawl"
    BLOCK = "block"
    UNBLOCK = "unblock"
    THROTTLE = "throttle"
    PAUSE = "pause"
    RESUME = "resume"
    PURGE = "purge"
    PRUNE = "prune"
    REPROCESS = "reprocess"
    RESHARD = "reshard"
    ACCEPT = "accept"
    PING = "ping"


# A running batch obeys these as they arrive. Any other action, except a ping, waits for a new round.
STANDING = (Action.BLOCK, Action.UNBLOCK, Action.THROTTLE, Action.PAUSE, Action.RESUME, Action.PURGE)


class Control(BaseModel):
    """One item of the inbox. store/schema/ describes the fields."""

    model_config = ConfigDict(frozen=True)

    action: Action
    created_at: float
    who: str
    reason: str | None = None
    host: str | None = None
    urls: list[str] = []
    delay_seconds: float | None = None
    until_at: float | None = None
    shards: int | None = None
    of_rounds: list[int] = []
    admission_digest: str | None = None  # of the rules that a prune was asked under
    key: str | None = None
    key_url: str | None = None


class Controls:
    """The blocks, pauses and throttles in force. Where several cover a host, the strictest counts."""

    def __init__(self, controls: Iterable[Control] = ()) -> None:
        """`controls` come from a store, which may have one for each name of a site."""
        self.blocks: dict[str | None, Control] = {}  # None stands for every host: a pause
        self.throttles: dict[str | None, Control] = {}
        for control in controls:
            self._enter(control)

    def apply(self, control: Control) -> None:
        """Replace the earlier control on the same site, even if that one named its `www.` twin."""
        if control.host and control.action in STANDING:
            for name in twins(control.host):
                (self.throttles if control.action is Action.THROTTLE else self.blocks).pop(name, None)
        self._enter(control)

    def _enter(self, control: Control) -> None:
        if control.action in (Action.BLOCK, Action.PURGE, Action.PAUSE):
            self.blocks[control.host] = control
        elif control.action in (Action.UNBLOCK, Action.RESUME):
            self.blocks.pop(control.host, None)
        elif control.action is Action.THROTTLE:
            self.throttles[control.host] = control

    def standing(self, now: float = -math.inf) -> list[Control]:
        """Return the controls that have not been lifted, and have not ended by `now`."""
        throttles = (control for control in self.throttles.values() if control.delay_seconds)
        return [control for control in (*self.blocks.values(), *throttles) if _end(control) > now]

    def blocked_until(self, host: str) -> float:
        return max(map(_end, _covering(self.blocks, host)), default=0)

    def paused_until(self) -> float:
        return _end(self.blocks.get(None))

    def throttle(self, host: str, now: float) -> Control | None:
        """Return the slowest throttle in force on `host`, if any."""
        in_force = (control for control in _covering(self.throttles, host) if _end(control) > now)
        return max(in_force, key=lambda control: control.delay_seconds or 0, default=None)

    def throttle_seconds(self, host: str, now: float) -> float:
        control = self.throttle(host, now)
        return (control.delay_seconds or 0) if control else 0


def covers(target: str, host: str) -> bool:
    """Whether `target` covers `host`. `*.example.org` covers example.org and all below, and a name its `www.` twin."""
    return matches_wildcard(target, host) or host in twins(target)


def _covering(controls: Mapping[str | None, Control], host: str) -> list[Control]:
    if not controls:
        return []
    labels = host.split(".")
    targets = (*twins(host), *("*." + ".".join(labels[start:]) for start in range(len(labels))))
    return [controls[target] for target in targets if target in controls]


def _end(control: Control | None) -> float:
    return 0 if control is None else control.until_at or math.inf


def final_seed_states(controls: Iterable[Control]) -> tuple[set[str], set[str]]:
    """Return the URLs that end up seeded, and those that end up withdrawn. `controls` are in the inbox's order."""
    last = {url: each.action for each in controls if each.action in (Action.SEED, Action.UNSEED) for url in each.urls}
    typed = {url for url, action in last.items() if action is Action.SEED}
    return typed, last.keys() - typed
