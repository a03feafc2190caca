"""Sends one request: to a checked address, in its host's turn, with its outcome logged and fed back into the pace.

Only the gate calls this, since it does not look at robots.txt.
"""

import random
from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field

from roundcrawl.errors import InputError
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.loans import Borrower
from roundcrawl.fetch.login.secrets import Secrets
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.fetch.sending.reachability import HostReachability
from roundcrawl.model.failures import INTERRUPTED
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Purpose
from roundcrawl.net.budget import BodyBudget, BodyClaim
from roundcrawl.net.exchange import STALE_CONNECTION, UNWANTED, Failure, Request, Response
from roundcrawl.net.fetchers import Fetchers
from roundcrawl.policy import pace
from roundcrawl.policy.credentials import Credentials
from roundcrawl.policy.pace import Health
from roundcrawl.settings import Settings
from roundcrawl.web.retry_after import retry_after_seconds
from roundcrawl.web.urls import domain_of

_MOST_ADDRESSES = 6  # to try for one request
_FAILOVER_SECONDS = 5  # to connect, while there is another address to try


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
    is_anonymous: bool = False  # it goes without the site's headers and cookies
    logged_url: str | None = None  # where `url` may contain a secret
    body: bytes | None = field(default=None, repr=False)
    may_be_sitemap: bool = False
    is_content: bool = False  # its text may enter the corpus, so the site's rules on use apply


@dataclass(frozen=True)
class Refusal:
    """Why no request was sent."""

    reason: Reason
    detail: str | None
    is_lasting: bool = True
    retry_at: float = 0


def is_transient(response: Response) -> bool:
    """Whether the response is a failure that a retry may not meet again."""
    if response.failure:
        return response.failure not in UNWANTED
    return response.status in (408, 425, 429) or (response.status or 0) >= 500


@dataclass(eq=False)
class Sender:
    settings: Settings
    reachability: HostReachability
    fetchers: Fetchers
    limiter: RequestLimiter
    results: BatchResults
    credentials: Credentials
    borrower: Borrower | None  # None only if no other process can be requesting from a borrowed host

    def __post_init__(self) -> None:
        self._bodies = BodyBudget(self.results.has_room)
        self._tokens: dict[str, Secrets] = {}  # by domain
        for site in self.settings.site:
            with suppress(InputError):  # a variable is not set, which the first request for its host reports
                if headers := site.headers():
                    self._tokens.setdefault(domain_of(site.host.removeprefix("*.")), Secrets()).add_headers(headers)

    async def send(self, host: HostState, pending: PendingRequest) -> Response | Refusal:
        """Send `pending` at most once. Any token of `headers_from_env` is removed from the response."""
        self.limiter.require_open(host)
        await self.limiter.wait_out_abandoned(host)
        async with self.borrower.turn(host) if self.borrower and host.is_borrowed else nullcontext():
            while (answer := await self._try(host, pending)) is None:
                self.note_change(host)
                await self.limiter.wait_for_host(host)
        return answer

    def note_change(self, host: HostState) -> None:
        """Have the next checkpoint save the host's record, and its wait at once if that is long."""
        self.results.touched.add(host)
        if host.has_unsaved_wait(self.limiter.now()):
            self.results.waiting.add(host)

    async def _try(self, host: HostState, pending: PendingRequest) -> Response | Refusal | None:
        """Try each address in turn. Return None if the host was not reached and the fault may be ours."""
        started_at = self.limiter.now()
        with self.limiter.silence.timed(host):
            found, is_excused = await self.reachability.resolve(host, pending.url)
        if not found.addresses:
            self._log(host, pending, Response(failure=Failure.dns, detail=found.problem), started_at)
            return None if is_excused else Refusal(Reason.DNS, found.problem, found.permanent, found.expires_at)
        addresses = self.reachability.allowed(found.addresses, pending.url)[:_MOST_ADDRESSES]
        if not addresses:
            return Refusal(Reason.ADDRESS_REFUSED, f"{found.addresses[0]} is not a public address")
        for address in addresses[:-1]:
            response = await self._exchange(host, pending, address, is_last=False)
            if response is None or response.was_sent:
                return response
        return await self._exchange(host, pending, addresses[-1], is_last=True)

    async def _exchange(
        self, host: HostState, pending: PendingRequest, address: str, *, is_last: bool
    ) -> Response | None:
        if address not in host.record.asked_addresses:
            host.record = host.record.replace(asked_addresses=(*host.record.asked_addresses, address))
        claim = BodyClaim(self._bodies)
        request = self._request(host, pending, address, claim, is_last=is_last)
        self.results.touched.add(host)

        is_opening = pending.purpose == Purpose.ROBOTS and not pending.follows_up
        async with self.limiter.turn(host, address, follows_up=pending.follows_up, is_opening=is_opening) as started_at:
            evidence, connections = self.reachability.evidence(), pace.connections(host.record, host.limits)
            gap = max(host.limits.floor, min(host.record.crawl_delay_seconds, pace.LONGEST_WAIT_SECONDS))
            response, is_excused = None, False
            try:
                with self.limiter.silence.timed(host, uses_connection=True):
                    response = await self.fetchers.fetch(request)
                if self._tokens and (tokens := self._tokens.get(domain_of(host.name))):
                    response = tokens.redact_keeping_cookies(response)
                fails_over = not (response.was_sent or is_last or response.is_our_fault)
                is_excused = self.reachability.note(
                    host, request, response, evidence, started_at, fails_over=fails_over
                )
                # A server may give up on a reader that our own lack of memory has slowed.
                is_blameless = is_excused or fails_over or (claim.waited_seconds > 1 and is_transient(response))
            finally:
                claim.release()
                health = Health.UNKNOWN if response is None or is_blameless else _health(pending, response)
                self._log(host, pending, response, started_at, address, gap, connections)
                self._adjust_pace(host, response, health, started_at + claim.waited_seconds)
        return None if is_excused else response

    def _request(
        self, host: HostState, pending: PendingRequest, address: str, claim: BodyClaim, *, is_last: bool
    ) -> Request:
        is_private = host.site.headers_from_env and not pending.is_anonymous
        return Request(
            pending.url,
            address,
            pending.method,
            {**self.credentials.headers_for(pending.url), **pending.headers} if is_private else pending.headers,
            self.settings.timeout_seconds,
            pending.size_limit,
            keep_start=pending.purpose == Purpose.ROBOTS,
            body=pending.body,
            connect_seconds=None if is_last else _FAILOVER_SECONDS,
            sends_cookies=not pending.is_anonymous and self.credentials.allows_cookies(pending.url),
            memory=claim,
            may_be_sitemap=pending.may_be_sitemap,
        )

    def _log(
        self,
        host: HostState,
        pending: PendingRequest,
        response: Response | None,
        started_at: float,
        address: str | None = None,
        gap: float | None = None,
        connections: int | None = None,
    ) -> None:
        seen = response or Response()
        self.results.add_fetch(
            {
                "url": pending.logged_url or pending.url,
                "host": host.name,
                "purpose": pending.purpose,
                "method": pending.method,
                "address": address,
                "started_at": started_at,
                "duration_ms": 1000 * (self.limiter.now() - started_at),
                "status": seen.status,
                "error": seen.failure if response else INTERRUPTED,
                "detail": seen.detail,
                "mime_type": seen.mime_type,
                "wire_bytes": seen.wire_bytes,
                "required_gap_seconds": gap,
                "connections": connections,
                "owner": host.logged_under,
            }
        )

    def _adjust_pace(self, host: HostState, response: Response | None, health: Health, started_at: float) -> None:
        now = self.limiter.now()
        asked = response and (response.status or 0) >= 300 and response.header("retry-after")
        retry_after = retry_after_seconds(asked, now, response.header("date")) if response and asked else None
        host.record = pace.after_response(
            host.record,
            host.limits,
            now,
            health=health,
            seconds=now - started_at,
            retry_after=retry_after or 0,
            jitter=random.random(),
        )
        host.just_failed = health is Health.BAD
        if response:
            problem = (response.failure or Reason.SERVER_ERROR) if is_transient(response) else None
            if problem != host.record.problem:
                host.record = host.record.replace(problem=problem)
        self.note_change(host)


def _health(pending: PendingRequest, response: Response) -> Health:
    if response.detail == STALE_CONNECTION or response.status in (401, 403, 501):
        return Health.UNKNOWN
    if not is_transient(response):
        return Health.GOOD
    if pending.purpose == Purpose.ROBOTS and response.failure in (Failure.connection, Failure.tls):
        return Health.UNKNOWN  # that origin backs off by itself, and the host's other ports may work
    return Health.BAD_AGAIN if pending.is_retry and response.status not in (429, 503) else Health.BAD
