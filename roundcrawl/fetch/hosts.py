"""Keeps one `HostState` for each host that a batch or `try` contacts, read from the store when first needed."""

import asyncio
from collections.abc import Callable, Iterable

from roundcrawl.fetch.host_state import HostState
from roundcrawl.model.records import Host


class Hosts:
    def __init__(
        self,
        chosen: Iterable[HostState],
        read_own: Callable[[str], HostState],
        read_borrowed: Callable[[str], HostState],
        domain_of: Callable[[str], str],
    ) -> None:
        self.domain_of = domain_of
        self._read_own = read_own
        self._read_borrowed = read_borrowed
        self._own = {host.name: host for host in chosen}
        self._borrowed: dict[str, HostState] = {}
        self._domains = set(map(domain_of, self._own))

    async def state_of(self, name: str) -> HostState:
        """Return the state of a host in the batch's own shards."""
        if name not in self._own:
            self._own.setdefault(name, await asyncio.to_thread(self._read_own, name))
            self._domains.add(self.domain_of(name))
        return self._own[name]

    async def state_for(self, asker: HostState, name: str) -> HostState:
        """Return the state of any host. One outside the batch's domains is borrowed, and logged under `asker`."""
        if self.domain_of(name) in self._domains:
            return await self.state_of(name)
        if name not in self._borrowed:
            host = await asyncio.to_thread(self._read_borrowed, name)
            host.logged_under = asker.logged_under
            self._borrowed.setdefault(name, host)
        return self._borrowed[name]

    def record_of(self, name: str) -> Host:
        """Return the host's record, or a blank one if the batch has not loaded the host."""
        return self._own[name].record if name in self._own else Host(host=name)
