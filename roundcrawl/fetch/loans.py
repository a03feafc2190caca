"""Keeps a host's pace when a request to it comes from outside its own batch: from `try`, or by a robots.txt redirect.

The borrower leaves a note in the store for each request. A running batch reads the notes before its first request and
then every second. It stops requesting from the host, and replies with the host's pace. If no batch has the host's
shard, the pace is read from the store. The borrower waits for that pace, sends its request, and notes when it ended.
"""

import asyncio
import random
import time
import uuid
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.model.records import Host
from roundcrawl.policy import pace
from roundcrawl.policy.clocks import set_back
from roundcrawl.store import leases, parquet
from roundcrawl.store.arrow import to_records
from roundcrawl.store.database import database
from roundcrawl.store.loans import LoanNotes, Note, Step, open_loans
from roundcrawl.store.manifests import Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOSTS
from roundcrawl.store.store import Store
from roundcrawl.store.suffixes import sharding_of

_POLL_SECONDS = 0.2


@dataclass(eq=False)
class Lender:
    """Grants other processes a turn at the hosts of a running batch."""

    round_: OpenRound
    shards: Collection[int]
    limiter: RequestLimiter
    record_of: Callable[[str], Host]

    def __post_init__(self) -> None:
        self._notes = LoanNotes(self.round_.store)

    async def answer_notes(self) -> None:
        """Read the loan notes, and grant each request for one of our hosts that has no request in flight."""
        notes = await asyncio.to_thread(self._notes.current, deletes_expired=True)
        self.limiter.apply_loan_notes(notes)
        granted = {note.loan for note in notes if note.step is Step.GRANTED}
        for asked in open_loans(notes):
            is_ours = self.round_.shard_of(asked.host) in self.shards
            if is_ours and asked.loan not in granted and not self.limiter.scheduler.is_in_flight(asked.host):
                await asyncio.to_thread(self._notes.write, asked.answer(Step.GRANTED, self.record_of(asked.host)))


class Borrower:
    """Gets a turn at another batch's host. No grant is needed for `own_shards`, whose leases this process has."""

    def __init__(self, store: Store, limiter: RequestLimiter, own_shards: Collection[int] = ()) -> None:
        self._store = store
        self._notes = LoanNotes(store)
        self._limiter = limiter
        self._own_shards = own_shards
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def turn(self, host: HostState) -> AsyncIterator[None]:
        """Reserve the host for one request, after updating its record with the waits that other processes know of."""
        async with self._locks[host.name]:
            while True:
                await self._limiter.wait_for_host(host, follows_up=True)
                if not await self._other_loans(host):
                    async with self._asking_for(host) as asked:
                        if not await self._other_loans(host, asked.loan):  # two borrowers at once both back off
                            await self._learn_pace(host, asked)
                            yield
                            return
                await self._pause()

    @asynccontextmanager
    async def _asking_for(self, host: HostState) -> AsyncIterator[Note]:
        expires_at = self._limiter.deadline + self._store.settings.timeout_seconds
        asked = Note(
            loan=uuid.uuid4().hex, step=Step.ASKED, host=host.name, written_at=time.time(), expires_at=expires_at
        )
        try:
            await asyncio.to_thread(self._notes.write, asked)
            yield asked
        finally:
            returned = asked.answer(Step.RETURNED, host.record, pace.ready_at(host.record, host.limits))
            await asyncio.to_thread(self._notes.write, returned)

    async def _other_loans(self, host: HostState, own: str | None = None) -> list[Note]:
        notes = await asyncio.to_thread(self._notes.current)
        for note in notes:
            if note.host == host.name:
                host.adopt_waits(note)
        return [note for note in open_loans(notes) if note.host == host.name and note.loan != own]

    async def _learn_pace(self, host: HostState, asked: Note) -> None:
        shard = await asyncio.to_thread(_shard_of, self._store, host.name)
        if shard in self._own_shards:
            return
        while not await asyncio.to_thread(self._is_free, shard, asked):
            await self._pause()
        await self._other_loans(host)
        host.adopt_waits(await asyncio.to_thread(latest_record, self._store, host.name))

    def _is_free(self, shard: int, asked: Note) -> bool:
        is_granted = any((note.loan, note.step) == (asked.loan, Step.GRANTED) for note in self._notes.current())
        return is_granted or not self._store.blobs.is_leased(leases.shard_lease(shard))

    async def _pause(self) -> None:
        await self._limiter.sleep_until(self._limiter.now() + _POLL_SECONDS * (1 + random.random()), keeps_open=True)


def latest_record(store: Store, name: str) -> Host:
    """Return the host's record as the last checkpoint has it, or else the last commit."""
    if not (head := store.head_if_any()):
        return Host(host=name)
    shard = _shard_of(store, name)
    with database(store) as db:
        rows = db.arrow(db.current(HOSTS, head, only=db.texts("host", [name]), by="host"))
    records = [Host(host=name), *to_records(Host, rows)]
    series = OpenRound(store, head).series(Stage.FETCH, [shard]).get(shard, []) if head.plan else []
    files = [file for output in series for file in output.files]
    records += (record for record in to_records(Host, parquet.read(store, HOSTS, files)) if record.host == name)
    record = set_back(records[-1], now := time.time())
    has_crashed = series and not series[-1].is_final and not store.blobs.is_leased(leases.shard_lease(shard))
    return record.replace(last_request_at=now) if has_crashed else record


def _shard_of(store: Store, name: str) -> int:
    return sharding_of(store, store.head()).shard_of(name)
