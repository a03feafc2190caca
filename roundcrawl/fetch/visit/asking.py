"""The second step of a visit: the requests that it takes to get an answer for a URL, each through the gate."""

import sys
from dataclasses import replace

from roundcrawl.extract.parsing import PageParser, new_directives
from roundcrawl.fetch.gate import REDIRECTS, Gate
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.login.logins import Logins
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal
from roundcrawl.fetch.visit.checking import asks_to_wait
from roundcrawl.fetch.visit.cookie_detour import CookieDetour
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Hint, Purpose, Url
from roundcrawl.net.exchange import UNWANTED, Response, conditional_headers
from roundcrawl.policy import pace
from roundcrawl.web.mime import type_by_extension
from roundcrawl.web.sitemaps.entries import MAX_SITEMAP_BYTES
from roundcrawl.web.sitemaps.sniffing import may_hold_sitemap
from roundcrawl.web.urls import route_of, without_route


class Requester:
    """Sends the requests of a visit: a HEAD where the body may be unwanted, the GET, and any sign-in or detour."""

    def __init__(
        self, gate: Gate, limiter: RequestLimiter, logins: Logins, detour: CookieDetour, parsing: PageParser
    ) -> None:
        self._gate = gate
        self._limiter = limiter
        self._logins = logins
        self._detour = detour
        self._parsing = parsing

    async def ask(self, host: HostState, url: Url) -> Response | Refusal:
        """Return the answer for a URL, or why no request was sent."""
        host.depth = url.depth
        return await self._logins.ask(host, url, lambda: self._request_with_cookie(host, url))

    async def check(self, host: HostState, url: Url) -> Response | Refusal:
        """Return the status and headers of a URL, or why no request was sent."""
        return await self._logins.ask(host, url.replace(purpose=Purpose.CHECK), lambda: self._request_head(host, url))

    async def _request_head(self, host: HostState, url: Url) -> Response | Refusal:
        """Servers refuse HEAD in every way there is, so a failure is put to a GET, whose body is left unread."""
        get = PendingRequest(without_route(url.url), Purpose.CHECK, lambda _: 0)
        asked_at = (url.next_due_at or 0) if url.hint == Hint.OPERATOR else 0
        if self._has_time_for_two(host, host.record.backoff_seconds):
            head = await self._gate.fetch(host, replace(get, method="HEAD", size_limit=lambda _: sys.maxsize), asked_at)
            if isinstance(head, Refusal) or (head.status and head.status < 400) or asks_to_wait(head):
                return head
            get = replace(get, follows_up=True, is_retry=True)
        return await self._gate.fetch(host, get, asked_at)

    async def _request_with_cookie(self, host: HostState, url: Url) -> Response | Refusal:
        answer = await self._request(host, url)
        if isinstance(answer, Refusal) or answer.failure or not self._detour.is_worth_trying(host, url, answer):
            return answer
        as_logged = self._logins.without_secrets
        if self._has_time_for_two(host) and await self._detour.gives_cookie(host, url, answer, as_logged):
            answer = await self._request(host, url)
            host.cookie_probes -= isinstance(answer, Response) and answer.status not in REDIRECTS
        return answer

    async def _request(self, host: HostState, url: Url) -> Response | Refusal:
        is_page = url.purpose == Purpose.PAGE
        pending = PendingRequest(
            without_route(url.url),
            Purpose.RESOURCE if host.renders and route_of(url.url) else url.purpose,  # routes share their shell
            self._parsing.size_limit if is_page else lambda _: MAX_SITEMAP_BYTES,
            headers=conditional_headers(url.etag, url.last_modified),
            is_retry=url.attempts > 0,
            may_be_sitemap=is_page and url.depth == 0 and url.content_hash is None,
            is_content=is_page,
        )
        is_asked_for = url.hint == Hint.OPERATOR and not url.attempts
        probes_rules = url.hint == Hint.PROBE and url.reason == Reason.ROBOTS
        asked_at = (url.next_due_at or 0) if is_asked_for or probes_rules else 0
        if is_page and url.content_hash is None and self._looks_wasteful(pending) and self._has_time_for_two(host):
            head = await self._gate.fetch(host, replace(pending, method="HEAD"), asked_at)
            # Servers refuse HEAD in every way there is, so only a clear verdict or a plea to slow down is believed.
            if isinstance(head, Refusal) or head.failure in UNWANTED or head.status in (*REDIRECTS, 429, 503):
                return head
            pending = replace(pending, follows_up=True)
        answer = await self._gate.fetch(host, pending, asked_at)
        if is_page and isinstance(answer, Response) and answer.status == 304:
            directives = new_directives(answer.headers, url.answer_hash)
            if directives and self._has_time_for_two(host):
                return await self._read_again(host, pending, directives)
        return answer

    async def _read_again(
        self, host: HostState, pending: PendingRequest, directives: tuple[tuple[str, str], ...]
    ) -> Response | Refusal:
        """The whole page, under the `directives` that a 304 has brought. A batch has no stored body to parse anew."""
        answer = await self._gate.fetch(host, replace(pending, headers={}, follows_up=True))
        if isinstance(answer, Refusal):
            return answer
        lacking = tuple((name, value) for name, value in directives if answer.header(name) is None)
        return replace(answer, headers=answer.headers + lacking)

    def _has_time_for_two(self, host: HostState, backoff: float = 0) -> bool:
        """A visit that does not fit in a batch would start over in each."""
        return 3 * (pace.delay(host.record, host.limits) + backoff) < self._limiter.deadline - self._limiter.now()

    def _looks_wasteful(self, pending: PendingRequest) -> bool:
        mime_type = type_by_extension(pending.url)
        if pending.may_be_sitemap and may_hold_sitemap(mime_type):
            return False
        return mime_type is not None and self._parsing.extractors.kind_of(mime_type) in (None, "media")
