"""Requests that a visit needs from another host of its domain, for a cookie or a login.

A shard owns whole domains, so no other process speaks to such a host. It has its own robots.txt and pace.
"""

import asyncio
from collections.abc import Callable, Iterable

from roundcrawl.fetch.gate import Gate
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.limiter import HostClosed, RequestLimiter
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal
from roundcrawl.model.reasons import Reason
from roundcrawl.net.exchange import Response
from roundcrawl.web.urls import host_of


class SisterHosts:
    def __init__(
        self,
        gate: Gate,
        limiter: RequestLimiter,
        hosts: Iterable[HostState],
        read_host: Callable[[str], HostState],
        domain_of: Callable[[str], str],
    ) -> None:
        """`hosts` are those of the batch, and `read_host` reads any other from the store."""
        self._gate = gate
        self._domain_of = domain_of
        self._limiter = limiter
        self._hosts = {host.name: host for host in hosts}
        self._read_host = read_host

    async def state_of(self, name: str) -> HostState:
        if name not in self._hosts:
            self._hosts.setdefault(name, await asyncio.to_thread(self._read_host, name))
        return self._hosts[name]

    async def fetch(self, host: HostState, pending: PendingRequest) -> Response | Refusal:
        """Through the gate, on behalf of `host`."""
        name = host_of(pending.url)
        if self._domain_of(name) != self._domain_of(host.name):
            return Refusal(Reason.SCOPE, f"{name} belongs to another domain")
        try:
            return await self._gate.fetch(await self.state_of(name), pending)
        except HostClosed:
            if name == host.name:
                raise
            self._limiter.require_open(host)
            return Refusal(Reason.WAITING, f"{name} may not be asked now", is_lasting=False)
