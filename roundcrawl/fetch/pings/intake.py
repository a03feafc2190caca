"""Readies a running batch for pings that have just arrived, which may be for hosts that it has not heard of."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from roundcrawl.fetch.checkpoints import Checkpoints
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.hosts import Hosts
from roundcrawl.fetch.inputs import BatchInputs, pinged_urls
from roundcrawl.fetch.results import BatchResults
from roundcrawl.model.records import StoredPing, Url
from roundcrawl.policy.admission import Admission
from roundcrawl.store.database import database
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.seeds import admission_for, seeded_hosts, seeds_so_far
from roundcrawl.web.urls import url_id


@dataclass(eq=False)
class PingIntake:
    round_: OpenRound
    checkpoints: Checkpoints
    inputs: BatchInputs
    hosts: Hosts
    results: BatchResults

    def __post_init__(self) -> None:
        self._domains = {self.hosts.domain_of(host.name) for host in self.inputs.hosts}

    async def take(self, pings: Sequence[StoredPing]) -> list[HostState]:
        """Queue each ping at its host, and return the hosts."""
        unread = [ping for ping in pings if any(url_id(url) not in self.results.latest for url in ping.urls)]
        if unread:
            self.inputs.pinged.update(await asyncio.to_thread(self._read_urls, unread))
        if new_hosts := {ping.host for ping in pings if self.hosts.domain_of(ping.host) not in self._domains}:
            admission, seeded = await asyncio.to_thread(self._prepare_for, new_hosts)
            self.inputs.admission.extend(admission)
            self.inputs.seeded.update(seeded)
            self._domains.update(map(self.hosts.domain_of, new_hosts))
        hosts = [await self.hosts.state_of(ping.host) for ping in pings]
        for host, ping in zip(hosts, pings, strict=True):
            host.pings.append(ping)
        return hosts

    def _read_urls(self, pings: Sequence[StoredPing]) -> dict[str, Url]:
        with database(self.round_.store) as db:
            return pinged_urls(db, self.round_, sorted({self.round_.shard_of(ping.host) for ping in pings}), pings)

    def _prepare_for(self, hosts: set[str]) -> tuple[Admission, set[str]]:
        shards = {self.round_.shard_of(host) for host in hosts}
        self.checkpoints.claim(shards)
        seeds = seeds_so_far(self.round_, shards)
        with database(self.round_.store) as db:
            return admission_for(db, seeds, hosts), seeded_hosts(db, seeds, hosts)
