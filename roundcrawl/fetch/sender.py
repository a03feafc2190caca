"""Sends one request: to a checked address, in its host's turn, with its outcome logged and fed back into the pace.

Only the gate calls this, since it does not look at robots.txt.
"""

import random
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.limiter import HostClosed, RequestLimiter
from roundcrawl.fetch.results import BatchResults
from roundcrawl.model.failures import INTERRUPTED
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Purpose
from roundcrawl.net.exchange import STALE_CONNECTION, UNWANTED, Failure, Request, Response
from roundcrawl.net.fetchers import Fetchers
from roundcrawl.net.resolver import Resolver
from roundcrawl.policy import pace
from roundcrawl.policy.addresses import AddressGuard
from roundcrawl.policy.pace import Health
from roundcrawl.settings import Settings
from roundcrawl.web.retry_after import retry_after_seconds
from roundcrawl.web.urls import domain_of, host_of, port_of


@dataclass(frozen=True)
class PendingRequest:
    """A request, before it has an address and a turn."""

    url: str
    purpose: str
    size_limit: Callable[[str], int]
    method: str = "GET"
    headers: Mapping[str, str] = field(default_factory=dict)
    is_retry: bool = False
    follows_up: bool = False
    logged_url: str | None = None  # where `url` may hold a secret
    body: bytes | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Refusal:
    """Why no request was sent."""

    reason: Reason
    detail: str | None
    is_lasting: bool = True
    retry_at: float = 0


def is_transient(response: Response) -> bool:
    """Whether it is a failure that the same request may not meet again."""
    if response.failure:
        return response.failure not in UNWANTED
    return response.status in (408, 425, 429) or (response.status or 0) >= 500


class Sender:
    def __init__(
        self,
        settings: Settings,
        guard: AddressGuard,
        resolver: Resolver,
        fetchers: Fetchers,
        limiter: RequestLimiter,
        results: BatchResults,
    ) -> None:
        self._settings = settings
        self._guard = guard
        self._resolver = resolver
        self._fetchers = fetchers
        self._limiter = limiter
        self._results = results
        logins = (site.login.url for site in settings.site if site.login)
        self._https_logins = {domain_of(host_of(url)) for url in logins if url.startswith("https:")}

    async def send(self, host: HostState, pending: PendingRequest) -> Response | Refusal:
        """`pending` is for `host`, or for wherever its robots.txt redirects to."""
        target = host_of(pending.url)
        self._limiter.require_open(host)
        if self._limiter.controls.blocked_until(target) > self._limiter.now():
            return Refusal(Reason.BLOCKED, f"{target} is blocked")
        address = await self._checked_address(host, target, port_of(pending.url))
        if isinstance(address, Refusal):
            return address
        if address not in host.record.asked_addresses:
            host.record = host.record.but(asked_addresses=(*host.record.asked_addresses, address))
        site = self._settings.for_host(target) if target != host.name else host.site
        headers = {**site.headers(), **pending.headers} if site.headers_from_env else pending.headers
        keep_start = pending.purpose == Purpose.ROBOTS
        timeout = self._settings.timeout_seconds
        request = Request(
            pending.url, address, pending.method, headers, timeout, pending.size_limit, keep_start, pending.body
        )
        if self._https_logins and pending.url.startswith("http:") and domain_of(target) in self._https_logins:
            request = replace(request, sends_cookies=False)  # a session cookie need not be marked Secure
        self._results.touched.add(host)

        started_at = await self._limiter.acquire(host, address, follows_up=pending.follows_up)
        if self._limiter.controls.blocked_until(target) > started_at:
            self._limiter.release(host)
            raise HostClosed
        connections = pace.connections(host.record, host.limits)
        gap = max(host.limits.floor, min(host.record.crawl_delay_seconds, pace.LONGEST_WAIT_SECONDS))
        response = None
        try:
            response = await self._fetchers.fetch(request)
        finally:
            now = self._limiter.now()
            self._adjust_pace(host, pending, response, now, now - started_at)
            self._limiter.release(host)
            seen = response or Response()
            self._results.rows.fetches.append(
                {
                    "url": pending.logged_url or pending.url,
                    "host": target,
                    "purpose": pending.purpose,
                    "method": pending.method,
                    "address": address,
                    "started_at": started_at,
                    "duration_ms": 1000 * (now - started_at),
                    "status": seen.status,
                    "error": seen.failure if response else INTERRUPTED,
                    "detail": seen.detail,
                    "mime_type": seen.mime_type,
                    "wire_bytes": seen.wire_bytes,
                    "required_gap_seconds": gap if target == host.name else None,
                    "connections": connections,
                    "owner": host.name,
                }
            )
        if response.failure in (Failure.connection, Failure.timeout) and target == host.name:
            others = [other for other in host.record.addresses if other != address]
            host.record = host.record.but(addresses=(*others, address))
        return response

    async def _checked_address(self, host: HostState, target: str, port: int) -> str | Refusal:
        addresses = host.record.addresses if target == host.name else ()
        if not addresses or (host.record.addresses_expire_at or 0) < self._limiter.now():
            answer = await self._resolver.resolve(target)
            if not answer.addresses:
                return Refusal(Reason.DNS, answer.problem, answer.permanent, answer.expires_at)
            if set(answer.addresses) != set(addresses):  # else the one that works stays in front
                addresses = answer.addresses
            if target == host.name:
                host.record = host.record.but(addresses=addresses, addresses_expire_at=answer.expires_at)
        for address in addresses:
            if self._guard.allows(address, target, port):
                return address
        return Refusal(Reason.ADDRESS_REFUSED, f"{addresses[0]} is not a public address")

    def _adjust_pace(
        self, host: HostState, pending: PendingRequest, response: Response | None, now: float, seconds: float
    ) -> None:
        asked = response and (response.status or 0) >= 300 and response.header("retry-after")
        retry_after = retry_after_seconds(asked, now, response.header("date")) if response and asked else None
        health = _health(pending, response)
        host.record = pace.after_response(
            host.record,
            host.limits,
            now,
            health=health,
            seconds=seconds,
            retry_after=retry_after or 0,
            jitter=random.random(),
        )
        host.just_failed = health is Health.BAD
        problem = (response.failure or Reason.SERVER_ERROR) if response and is_transient(response) else None
        if problem != host.record.problem:
            host.record = host.record.but(problem=problem)
        self.note_change(host)

    def note_change(self, host: HostState) -> None:
        self._results.touched.add(host)
        if host.has_unsaved_wait(self._limiter.now()):
            self._results.waiting.add(host)


def _health(pending: PendingRequest, response: Response | None) -> Health:
    if response is None or response.detail == STALE_CONNECTION or response.status in (401, 403, 501):
        return Health.UNKNOWN
    if not is_transient(response):
        return Health.GOOD
    if pending.purpose == Purpose.ROBOTS and response.failure in (Failure.connection, Failure.tls):
        return Health.UNKNOWN  # that origin backs off by itself, and the host's other ports may be well
    return Health.BAD_AGAIN if pending.is_retry and response.status not in (429, 503) else Health.BAD
