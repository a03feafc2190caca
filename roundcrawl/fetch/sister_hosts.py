"""Requests that a visit needs from another host of its domain, for a cookie or a login.

A shard owns whole domains, so such a host is the batch's own. It has its own robots.txt and pace.
"""

from roundcrawl.fetch.gate import Gate
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.hosts import Hosts
from roundcrawl.fetch.sending.limiter import HostClosed, RequestLimiter
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal
from roundcrawl.model.reasons import Reason
from roundcrawl.net.exchange import Response
from roundcrawl.web.urls import host_of


class SisterHosts:
    def __init__(self, gate: Gate, limiter: RequestLimiter, hosts: Hosts) -> None:
        self._gate = gate
        self._limiter = limiter
        self._domain_of = hosts.domain_of
        self.state_of = hosts.state_of

    async def fetch(self, host: HostState, pending: PendingRequest) -> Response | Refusal:
        """Send a request through the gate on behalf of `host`. A URL of another domain is refused."""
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
