"""The second step of a visit: the requests that it takes to get an answer for a URL, each through the gate."""

from dataclasses import replace

from roundcrawl.extract.parsing import Parsing
from roundcrawl.fetch.gate import REDIRECTS, Gate, location
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.limiter import RequestLimiter
from roundcrawl.fetch.sender import PendingRequest, Refusal
from roundcrawl.model.records import Hint, Purpose, Url
from roundcrawl.net.exchange import UNWANTED, Response
from roundcrawl.policy import pace
from roundcrawl.policy.admission import Admission
from roundcrawl.web.mime import type_by_extension
from roundcrawl.web.sitemaps import MAX_SITEMAP_BYTES
from roundcrawl.web.urls import host_of

_MOST_BYTES: dict[str, int] = {Purpose.SITEMAP: MAX_SITEMAP_BYTES, Purpose.RESOURCE: 10 * 2**20}
_MOST_COOKIE_PROBES = 2  # for a host in a batch


class Asking:
    def __init__(self, gate: Gate, limiter: RequestLimiter, admission: Admission, parsing: Parsing) -> None:
        self._gate = gate
        self._limiter = limiter
        self._admission = admission
        self._parsing = parsing

    async def ask(self, host: HostState, url: Url) -> Response | Refusal:
        host.depth = url.depth
        while True:
            answer = await self._request(host, url)
            if isinstance(answer, Refusal) or answer.failure or not await self._detour_gave_cookie(host, url, answer):
                return answer

    async def _request(self, host: HostState, url: Url) -> Response | Refusal:
        is_page = url.purpose == Purpose.PAGE
        validators = {"If-None-Match": url.etag, "If-Modified-Since": url.last_modified}
        pending = PendingRequest(
            url.url,
            url.purpose,
            self._parsing.size_limit if is_page else lambda _: _MOST_BYTES[url.purpose],
            headers={name: value for name, value in validators.items() if value},
            is_retry=url.attempts > 0,
        )
        asked_at = (url.next_due_at or 0) if url.hint == Hint.OPERATOR and not url.attempts else 0
        if is_page and url.content_hash is None and self._looks_wasteful(url.url) and self._has_time_for_two(host):
            head = await self._gate.fetch(host, replace(pending, method="HEAD"), asked_at)
            # Servers refuse HEAD in every way there is, so only a clear verdict or a plea to slow down is believed.
            if isinstance(head, Refusal) or head.failure in UNWANTED or head.status in (*REDIRECTS, 429, 503):
                return head
            pending = replace(pending, follows_up=True)
        return await self._gate.fetch(host, pending, asked_at)

    async def _detour_gave_cookie(self, host: HostState, url: Url, answer: Response) -> bool:
        """Cookies last one batch. A page that sends us round for one needs the detour now, not when its turn comes."""
        target = location(url.url, answer)
        is_followed = host.follows_links and url.content_hash is None
        if is_followed or answer.status in (301, 308) or host.cookie_probes >= _MOST_COOKIE_PROBES:
            return False
        if target is None or target == url.url or host_of(target) != host.name or not self._has_time_for_two(host):
            return False
        if self._admission.refusal(target, host.name, url.purpose, url.depth, url.hops + 1):
            return False
        host.cookie_probes += 1
        back = await self._gate.fetch(host, PendingRequest(target, url.purpose, lambda _: 0, "HEAD", follows_up=True))
        if isinstance(back, Refusal) or location(target, back) != url.url:
            return False
        return any(each.header("set-cookie") for each in (answer, back))

    def _has_time_for_two(self, host: HostState) -> bool:
        """A visit that does not fit in a batch would start over in each."""
        return 3 * pace.delay(host.record, host.limits) < self._limiter.deadline - self._limiter.now()

    def _looks_wasteful(self, url: str) -> bool:
        mime_type = type_by_extension(url)
        return mime_type is not None and self._parsing.extractors.kind_of(mime_type) in (None, "media")
