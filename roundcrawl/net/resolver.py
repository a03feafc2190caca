"""Resolves host names asynchronously, and caches failures as well as addresses."""

import asyncio
import ipaddress
import time
from collections.abc import Container, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from socket import SOCK_STREAM
from typing import TYPE_CHECKING

from roundcrawl.policy.addresses import literal_address
from roundcrawl.settings.values import dns_endpoint

if TYPE_CHECKING:
    import aiodns

_MIN_TTL_SECONDS = 60.0
_MAX_TTL_SECONDS = 6 * 3600.0
_NO_SUCH_NAME_SECONDS = 600.0
_SERVER_FAILURE_SECONDS = 5.0
_MAX_CACHED = 200_000
_MAX_QUERIES = 64
_SLOT_SECONDS = 0.25  # a query frees its slot after this, so that slow names cannot block the others
_FAILOVER_SECONDS = 2.0  # how long a server has while another is still to be asked
_LAST_SERVER_SECONDS = 10.0
_REST_SECONDS = 60.0
_ARES_AI_NOSORT = 1 << 7  # sorting would connect a UDP socket to each address before the guard has seen it


@dataclass(frozen=True, slots=True)
class DnsAnswer:
    addresses: tuple[str, ...]  # IPv4 and IPv6 alternate, in a stable order
    expires_at: float  # by time.time()
    problem: str | None = None
    permanent: bool = False  # the name does not exist, as opposed to a failure of the server
    asked_at: float = 0  # when a server gave these addresses


@dataclass(slots=True)
class _Server:
    address: str | None  # None stands for the system's configuration, with its hosts file
    channels: "dict[bool, aiodns.DNSResolver]" = field(default_factory=dict)  # with search domains, and without
    rests_until: float = 0.0


class Resolver:
    def __init__(self, dns_servers: Sequence[str], seeded: Container[str] = ()) -> None:
        """The system's search domains apply only to the `seeded` hosts, and to names with no dot."""
        self._seeded = seeded
        self._servers = [_Server(dns_endpoint(server)) for server in dns_servers] or [_Server(None)]
        self._turn = 0
        self._cache: dict[str, DnsAnswer] = {}
        self._pending: dict[str, asyncio.Task[DnsAnswer]] = {}
        self._slots = asyncio.Semaphore(_MAX_QUERIES)

    async def resolve(self, host: str) -> DnsAnswer:
        """Look up a host. Concurrent callers share one query, and a failure is an answer with no addresses."""
        now = time.time()
        if (cached := self._cache.get(host)) and cached.expires_at > now:
            return cached
        if (literal := literal_address(host)) is not None:
            return self._remember(host, DnsAnswer((literal,), now + _MAX_TTL_SECONDS))
        if host.removesuffix(".").rpartition(".")[2] == "localhost":  # RFC 6761, 6.3
            return self._remember(host, DnsAnswer(("127.0.0.1", "::1"), now + _MAX_TTL_SECONDS))
        if host not in self._pending:
            self._pending[host] = asyncio.create_task(self._look_up(host))
        return await asyncio.shield(self._pending[host])  # a caller's cancellation must not affect other callers

    def forget(self, host: str) -> None:
        self._cache.pop(host, None)

    async def close(self) -> None:
        for task in self._pending.values():
            task.cancel()
        await asyncio.gather(*self._pending.values(), return_exceptions=True)
        self._pending.clear()
        for server in self._servers:
            while server.channels:
                await server.channels.popitem()[1].close()

    def _remember(self, host: str, answer: DnsAnswer) -> DnsAnswer:
        if len(self._cache) >= _MAX_CACHED:
            self._cache = dict(list(self._cache.items())[_MAX_CACHED // 2 :])
        self._cache[host] = answer
        return answer

    async def _look_up(self, host: str) -> DnsAnswer:
        try:
            await self._slots.acquire()
            asking = asyncio.create_task(self._ask_in_turn(host))
            try:
                await asyncio.wait([asking], timeout=_SLOT_SECONDS)
            except asyncio.CancelledError:
                asking.cancel()
                raise
            finally:
                self._slots.release()
            return self._remember(host, await asking)
        finally:
            del self._pending[host]

    async def _ask_in_turn(self, host: str) -> DnsAnswer:
        searches = "." not in host or host in self._seeded
        *first, last = self._servers_in_turn()
        for server in first:
            answer = await _ask(server, host, _FAILOVER_SECONDS, searches)
            if answer.addresses or answer.permanent:
                return answer
        return await _ask(last, host, _LAST_SERVER_SECONDS, searches)

    def _servers_in_turn(self) -> list[_Server]:
        """Return the servers in rotation, with those that recently failed to answer at the end."""
        now = time.time()
        awake = [server for server in self._servers if server.rests_until <= now]
        resting = [server for server in self._servers if server.rests_until > now]
        start = self._turn % len(awake) if awake else 0
        self._turn += 1
        return awake[start:] + awake[:start] + sorted(resting, key=lambda server: server.rests_until)


async def _ask(server: _Server, host: str, seconds: float, searches: bool) -> DnsAnswer:
    from aiodns import error as codes

    if searches not in server.channels:
        server.channels[searches] = _open_channel(server.address, searches)
    try:
        async with asyncio.timeout(seconds):
            result = await server.channels[searches].getaddrinfo(host, type=SOCK_STREAM, flags=_ARES_AI_NOSORT)
    except TimeoutError:
        code, reason = codes.ARES_ETIMEOUT, f"no answer in {seconds:g} s"
    except UnicodeError:
        code, reason = codes.ARES_EBADNAME, "Misformatted domain name"
    except codes.DNSError as error:
        code, reason = error.args
    else:
        if result.nodes:
            server.rests_until = 0.0
            found = {ipaddress.ip_address(node.addr[0].decode()) for node in result.nodes}
            ttl = min([node.ttl for node in result.nodes] + [alias.ttl for alias in result.cnames])
            families = [sorted((each for each in found if each.version == version), key=int) for version in (4, 6)]
            addresses = tuple(str(each) for pair in zip_longest(*families) for each in pair if each is not None)
            return DnsAnswer(
                addresses, time.time() + min(max(ttl, _MIN_TTL_SECONDS), _MAX_TTL_SECONDS), asked_at=time.time()
            )
        code, reason = codes.ARES_ENODATA, "The name has no address"
    now = time.time()
    if code in (codes.ARES_ENOTFOUND, codes.ARES_ENODATA, codes.ARES_ENONAME, codes.ARES_EBADNAME):
        return DnsAnswer((), now + _NO_SUCH_NAME_SECONDS, f"{host}: {reason}", permanent=True)
    if code != codes.ARES_ESERVFAIL:  # that one is usually the fault of the name's own servers
        server.rests_until = now + _REST_SECONDS
    return DnsAnswer((), now + _SERVER_FAILURE_SECONDS, f"{host}: {reason} (DNS of {server.address or 'the system'})")


def _open_channel(address: str | None, searches: bool) -> "aiodns.DNSResolver":
    import aiodns
    import pycares

    if address is None:
        return aiodns.DNSResolver(flags=pycares.ARES_FLAG_EDNS | (0 if searches else pycares.ARES_FLAG_NOSEARCH))
    # No search domains, and this server's refusals come back instead of being retried. The hosts file still counts:
    # pycares 5.2 frees the string of `lookups` before c-ares has read it, and then every query may fail.
    flags = pycares.ARES_FLAG_NOSEARCH | pycares.ARES_FLAG_NOALIASES | pycares.ARES_FLAG_NOCHECKRESP
    return aiodns.DNSResolver([address], flags=flags, timeout=1.0, tries=5)
