"""Decides the answer to an IndexNow submission from the store, and posts it to the inbox.

It sends no request. The shard that owns the host reads the key file, for every ping, in fetch/pings/check.py.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from http import HTTPStatus

from roundcrawl.model.controls import Action, Control, Controls
from roundcrawl.model.records import PingState
from roundcrawl.pings.limits import PingLimits, RateLimit
from roundcrawl.policy.admission import Admission, page_url
from roundcrawl.policy.ping_backlog import PendingPing
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.database import database
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.schema import PINGS, SEEDS
from roundcrawl.store.seeds import admission_for
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.store import Store
from roundcrawl.store.suffixes import sharding_of
from roundcrawl.web.indexnow import Ping, PingError
from roundcrawl.web.urls import domain_of, host_of

REFUSED_SECONDS = 300  # after that a key gets another chance, since the site may have mended its file
_REFRESH_SECONDS = 1
_REMEMBERED_HOSTS = 100_000


class Submissions:
    """Checks pings against the crawl's scope and limits, and posts them. It is not thread-safe."""

    def __init__(self, store: Store, limits: PingLimits) -> None:
        self._store = store
        self._limits = limits
        self._host_rate = RateLimit(limits.host_rate)
        self._read_at = -math.inf
        self._controls = Controls()
        self._seed_files: list[DataFile] = []
        self._ping_files: list[DataFile] = []
        self._is_in_stored_scope = lru_cache(_REMEMBERED_HOSTS)(self._look_up_scope)
        self._verdicts: dict[tuple[str, str], tuple[str, float]] = {}  # by key file and key: state, received_at
        self._pending: list[PendingPing] = []
        self._posted_pings: dict[str, PendingPing] = {}
        self._posted_seeds: dict[str, dict[str, list[str]]] = {}  # by inbox key and domain

    def submit(self, pings: Sequence[Ping], now: float) -> HTTPStatus:
        """Store the pings of one submission, which are for one host, or else raise PingError and store none."""
        if abs(now - self._read_at) >= _REFRESH_SECONDS:
            self._refresh()
            self._read_at = now
        host = pings[0].host
        if self._controls.blocked_until(host) > now or not self._covers(host):
            raise PingError(HTTPStatus.FORBIDDEN, f"{host} is not being crawled")
        arriving = [PendingPing(ping.host, ping.key, ping.key_url, len(ping.urls)) for ping in pings]
        for ping in pings:
            state, received_at = self._verdicts.get((ping.key_url, ping.key), (None, 0))
            if state == PingState.REFUSED and (left := received_at + REFUSED_SECONDS - now) > 0:
                message = f"the key was not found at {ping.key_url}: mend that, and ping again in {math.ceil(left)} s"
                raise PingError(HTTPStatus.FORBIDDEN, message)
        is_proved = all(map(self._is_proved, arriving))
        self._require_room(arriving, is_proved, now)
        for ping, waiting in zip(pings, arriving, strict=True):
            urls = list(dict.fromkeys(page_url(url, self._store.settings) for url in ping.urls))
            control = Control(action=Action.PING, created_at=now, who="indexnow", **vars(replace(ping, urls=urls)))
            self._posted_pings[inbox.post(self._store, control)] = waiting
        return HTTPStatus.OK if is_proved else HTTPStatus.ACCEPTED

    def _is_proved(self, ping: PendingPing) -> bool:
        return self._verdicts.get((ping.key_url, ping.key), (None, 0))[0] == PingState.ACCEPTED

    def _require_room(self, arriving: list[PendingPing], is_proved: bool, now: float) -> None:
        host = arriving[0].host
        if not self._host_rate.allows((host, is_proved), now):
            raise PingError(HTTPStatus.TOO_MANY_REQUESTS, f"too many pings for {host}: put many URLs in one POST")
        alike = [
            ping
            for ping in (*self._pending, *self._posted_pings.values())
            if self._is_proved(ping) == is_proved and self._controls.blocked_until(ping.host) <= now
        ]
        if not self._limits.host_backlog.fits([*(ping for ping in alike if ping.host == host), *arriving]):
            raise PingError(HTTPStatus.TOO_MANY_REQUESTS, f"too many pings for {host} wait for their round to end")
        if not self._limits.backlog.fits([*alike, *arriving]):
            raise PingError(HTTPStatus.TOO_MANY_REQUESTS, "too many pings wait for their round to end")

    def _covers(self, host: str) -> bool:
        posted = (url for by_domain in self._posted_seeds.values() for url in by_domain.get(domain_of(host), ()))
        admission = Admission(self._store.settings, posted, suffixes=self._sharding.suffixes)
        return admission.covers(host) or self._is_in_stored_scope(host)

    def _look_up_scope(self, host: str) -> bool:
        shard = self._sharding.shard_of(host)
        with database(self._store) as db:
            return admission_for(db, Snapshot.of(self._seed_files, [shard]), [host]).covers(host)

    def _refresh(self) -> None:
        self._controls = controls_in_force(self._store)
        self._read_inbox()  # before the head, since an item leaves the inbox only once it is in a commit
        head = self._store.head()
        self._sharding = sharding_of(self._store, head)
        for key in head.taken:
            self._posted_pings.pop(key, None)
        seeds, pings = head.files_of(SEEDS), head.files_of(PINGS)
        if seeds != self._seed_files:
            self._is_in_stored_scope.cache_clear()
        if pings != self._ping_files:
            self._read_pings(pings)
        self._seed_files, self._ping_files = seeds, pings

    def _read_inbox(self) -> None:
        pings, seeds = {}, {}
        for key in inbox.keys(self._store):
            if key in self._posted_pings:
                pings[key] = self._posted_pings[key]
            elif key in self._posted_seeds:
                seeds[key] = self._posted_seeds[key]
            elif inbox.action_of(key) in (Action.PING, Action.SEED) and (item := inbox.find(self._store, key)):
                if item.host and item.key and item.key_url:
                    pings[key] = PendingPing(item.host, item.key, item.key_url, len(item.urls))
                else:
                    seeds[key] = _by_domain(item.urls)
        self._posted_pings, self._posted_seeds = pings, seeds

    def _read_pings(self, files: Sequence[DataFile]) -> None:
        with database(self._store) as db:
            pings = db.current(PINGS, files)
            pending = db.rows("SELECT host, key, key_url, len(urls) FROM pings WHERE state = 'pending'", pings=pings)
            verdicts = db.rows(
                """SELECT key_url, key, arg_max(state, (round, received_at)), epoch(max(received_at))
                    FROM pings WHERE state <> 'pending' GROUP BY key_url, key""",
                pings=pings,
            )
        self._pending = [PendingPing(*row) for row in pending]
        self._verdicts = {(key_url, key): (state, received_at) for key_url, key, state, received_at in verdicts}


def _by_domain(urls: Sequence[str]) -> dict[str, list[str]]:
    grouped = defaultdict(list)
    for url in urls:
        grouped[domain_of(host_of(url))].append(url)
    return grouped
