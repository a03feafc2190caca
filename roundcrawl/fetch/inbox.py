"""Reads the inbox while a batch runs. Standing controls and pings take effect in it, and the rest need a new round."""

from collections.abc import Collection
from dataclasses import dataclass

from roundcrawl.model.controls import STANDING, Action, Control
from roundcrawl.model.records import StoredPing
from roundcrawl.store import inbox
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound

_NEED_NO_ROUND = (Action.BLOCK, Action.THROTTLE, Action.PAUSE, Action.PING)


@dataclass(frozen=True)
class News:
    """What has arrived in the inbox since the batch last looked."""

    controls: list[Control]
    pings: list[StoredPing]  # for the batch's own shards
    needs_round: bool
    others_are_pinged: bool  # a ping has come during this batch for a shard of another process
    others_miss_pings: bool  # and that shard's batch has already ended


class BatchInbox:
    def __init__(self, round_: OpenRound, shards: Collection[int], checked_pings: Collection[str]) -> None:
        """`checked_pings` are those that this batch took in before a crash."""
        self._round = round_
        self._shards = shards
        self._seen = {*round_.plan.inbox, *checked_pings}
        self._other_shards_pinged: set[int] = set()

    def read(self) -> News:
        waiting = inbox.waiting(self._round.store, self._round.head)
        new = [key for key in waiting if key not in self._seen and inbox.action_of(key) in (*STANDING, Action.PING)]
        self._seen.update(new)
        items = {key: inbox.read(self._round.store, key) for key in new}
        pings = [ping for key, item in items.items() if (ping := inbox.as_ping(key, item))]
        shards, others = [self._round.shard_of(ping.host) for ping in pings], self._other_shards_pinged
        others.update(shard for shard in shards if shard not in self._shards)
        return News(
            controls=[item for item in items.values() if item.action in STANDING],
            pings=[ping for ping, shard in zip(pings, shards, strict=True) if shard in self._shards],
            needs_round=any(inbox.action_of(key) not in _NEED_NO_ROUND for key in waiting),
            others_are_pinged=bool(others),
            others_miss_pings=bool(others) and len(self._round.unfinished(Stage.FETCH, others)) < len(others),
        )
