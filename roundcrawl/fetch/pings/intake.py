"""Readies a running batch for pings that have just arrived, which may be for hosts that it has not heard of."""

import asyncio
from collections.abc import Sequence

from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.inputs import BatchInputs, pinged_urls
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sister_hosts import SisterHosts
from roundcrawl.model.records import StoredPing, Url
from roundcrawl.policy.admission import Admission
from roundcrawl.store.database import database
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.seeds import admission_for, seed_files, seeded_hosts
from roundcrawl.web.urls import url_id


class PingIntake:
    def __init__(
        self,
        round_: OpenRound,
        checkpoints: Checkpoints,
        inputs: BatchInputs,
        hosts: SisterHosts,
        results: BatchResults,
    ) -> None:
        self._round = round_
        self._checkpoints = checkpoints
        self._inputs = inputs
        self._hosts = hosts
        self._results = results
        self._domain_of = round_.sharding.suffixes.domain_of
        self._domains = {self._domain_of(host.name) for host in inputs.hosts}

    async def take(self, pings: Sequence[StoredPing]) -> list[HostState]:
        """Queue each ping at its host, and return the hosts."""
        unread = [ping for ping in pings if any(url_id(url) not in self._results.latest for url in ping.urls)]
        if unread:
            self._inputs.pinged.update(await asyncio.to_thread(self._read_urls, unread))
        if strangers := {ping.host for ping in pings if self._domain_of(ping.host) not in self._domains}:
            admission, seeded = await asyncio.to_thread(self._prepare_for, strangers)
            self._inputs.admission.extend(admission)
            self._inputs.seeded.update(seeded)
            self._domains.update(map(self._domain_of, strangers))
        hosts = [await self._hosts.state_of(ping.host) for ping in pings]
        for host, ping in zip(hosts, pings, strict=True):
            host.pings.append(ping)
        return hosts

    def _read_urls(self, pings: Sequence[StoredPing]) -> dict[str, Url]:
        with database(self._round.store) as db:
            return pinged_urls(db, self._round, sorted({self._round.shard_of(ping.host) for ping in pings}), pings)

    def _prepare_for(self, hosts: set[str]) -> tuple[Admission, set[str]]:
        shards = {self._round.shard_of(host) for host in hosts}
        self._checkpoints.claim(shards)
        seeds = seed_files(self._round, shards)
        with database(self._round.store) as db:
            return admission_for(db, seeds, hosts), seeded_hosts(db, seeds, hosts)
