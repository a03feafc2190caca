"""Builds the gate with its resolver, fetchers and sender, and closes their sockets afterwards."""

from collections.abc import AsyncIterator, Callable, Collection, Iterable
from contextlib import asynccontextmanager
from importlib.metadata import version

from roundcrawl.fetch.gate import Gate
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.hosts import Hosts
from roundcrawl.fetch.loans import Borrower
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.fetch.sending.reachability import HostReachability
from roundcrawl.fetch.sending.sender import Sender
from roundcrawl.net.exchange import FetcherOptions
from roundcrawl.net.fetchers import Fetchers
from roundcrawl.net.resolver import Resolver
from roundcrawl.policy.addresses import AddressGuard
from roundcrawl.policy.credentials import Credentials
from roundcrawl.settings import Settings
from roundcrawl.web.robots.rules import Robots


def fetchers_for(settings: Settings) -> Fetchers:
    user_agent = f"{settings.agent}/{version('roundcrawl')}" + (f" (+{settings.contact})" if settings.contact else "")
    sign = None
    if settings.signing_key_file or settings.signature_agent:
        from roundcrawl.net.signing import RequestSigner, SigningKey

        sign = RequestSigner(SigningKey(settings.signing_key_file), settings.signature_agent).headers_for
    options = FetcherOptions(user_agent, settings.ca_file, settings.proxy, settings.max_connections, sign)
    return Fetchers(settings.schemes, options)


@asynccontextmanager
async def open_gate(
    settings: Settings,
    limiter: RequestLimiter,
    results: BatchResults,
    guard: AddressGuard,
    seeded: Collection[str],
    credentials: Credentials,
    hosts: Hosts,
    borrower: Borrower | None,
    chosen: Iterable[HostState] = (),
    on_rules: Callable[[HostState, str, Robots], None] = lambda *_: None,
) -> AsyncIterator[Gate]:
    """Open a gate. `seeded` names the hosts that the user typed, and `on_rules` is called for each robots.txt."""
    resolver, fetchers = Resolver(settings.dns_servers, seeded), fetchers_for(settings)
    try:
        reachability = HostReachability(guard, resolver, limiter.now, chosen)
        sender = Sender(settings, reachability, fetchers, limiter, results, credentials, borrower)
        yield Gate(settings, sender, limiter, hosts, on_rules)
    finally:
        await fetchers.close()
        await resolver.close()
