"""Finds a host's addresses, filters them by the address guard, and decides whose fault a failure to connect is."""

from collections.abc import Callable, Iterable, Sequence

from roundcrawl.fetch.host_state import HostState
from roundcrawl.model.reasons import Reason
from roundcrawl.net.exchange import Failure, Request, Response
from roundcrawl.net.resolver import DnsAnswer, Resolver
from roundcrawl.policy import pace
from roundcrawl.policy.addresses import AddressGuard
from roundcrawl.policy.outages import NetworkEvidence, OutageWatch
from roundcrawl.web.urls import host_of, origin_of, port_of


class HostReachability:
    """Resolves hosts and tracks outages. An excused failure is not blamed on the host, which just waits to retry."""

    def __init__(
        self, guard: AddressGuard, resolver: Resolver, now: Callable[[], float], hosts: Iterable[HostState] = ()
    ) -> None:
        self._guard = guard
        self._resolver = resolver
        self._now = now
        self._dns = OutageWatch()
        self._connections = OutageWatch()
        for host in hosts:
            if host.record.unreachable_since_at and host.record.latency_seconds:
                (self._dns if host.record.problem == Reason.DNS else self._connections).recall(host.name)

    async def resolve(self, host: HostState, url: str) -> tuple[DnsAnswer, bool]:
        """Return the addresses for `url`, with those that failed last at the end, and whether a failure is excused."""
        target, record, started_at = host_of(url), host.record, self._now()
        if record.addresses and (record.addresses_expire_at or 0) >= started_at:
            return DnsAnswer(record.addresses, record.addresses_expire_at or 0), False
        evidence = self._dns.evidence()
        found = await self._resolver.resolve(target)
        if not found.addresses:
            is_excused = self._excuse(self._dns, host, url, evidence, is_our_fault=False)
            if is_excused:
                self._resolver.forget(target)
            host.record = host.record.replace(problem=Reason.DNS)
            return found, is_excused
        if found.asked_at >= started_at - 1:  # neither a literal, nor from the cache
            self._dns.answered(target, started_at)
        addresses = record.addresses if set(found.addresses) == set(record.addresses) else found.addresses
        host.record = host.record.replace(addresses=addresses, addresses_expire_at=found.expires_at)
        return DnsAnswer(addresses, found.expires_at), False

    def allowed(self, addresses: Sequence[str], url: str) -> list[str]:
        host, port = host_of(url), port_of(url)
        return [address for address in addresses if self._guard.allows(address, host, port)]

    def evidence(self) -> NetworkEvidence:
        return self._connections.evidence()

    def note(
        self,
        host: HostState,
        request: Request,
        response: Response,
        evidence: NetworkEvidence,
        started_at: float,
        *,
        fails_over: bool,
    ) -> bool:
        """Record an attempt, and return whether it is an excused failure. If it `fails_over`, the next one decides."""
        if response.status is not None:
            self._connections.answered(host.name, started_at)
            if host.record.unreachable_since_at:
                host.record = host.record.replace(unreachable_since_at=None)
        if response.failure in (Failure.connection, Failure.timeout):
            others = [other for other in host.record.addresses if other != request.address]
            host.record = host.record.replace(addresses=(*others, request.address))
        if response.was_sent or fails_over:
            return False
        return self._excuse(self._connections, host, request.url, evidence, is_our_fault=response.is_our_fault)

    def _excuse(
        self, watch: OutageWatch, host: HostState, url: str, evidence: NetworkEvidence, *, is_our_fault: bool
    ) -> bool:
        record, origin, now = host.record, host.rules_files.get(origin_of(url)), self._now()
        used_to_answer = origin is not None and origin.rules is not None and origin.problem is None
        is_charged_already = record.problem in (Reason.DNS, Reason.CONNECTION) and record.backoff_seconds > 0
        wait = watch.wait_after_failure(
            record,
            evidence,
            now,
            used_to_answer=used_to_answer and (bool(record.unreachable_since_at) or not is_charged_already),
            is_our_fault=is_our_fault,
        )
        if wait is None:
            host.record = record.replace(unreachable_since_at=None)
            return False
        until = max(now + wait, now + pace.first_backoff(record, host.limits), record.held_until_at or 0)
        host.record = record.replace(unreachable_since_at=record.unreachable_since_at or now, held_until_at=until)
        return True
