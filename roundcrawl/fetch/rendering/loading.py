"""Gets what a render needs: from the cache if it is fresh enough, or else through the gate, once for all who ask."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from roundcrawl.fetch.gate import Gate
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.login.logins import Logins
from roundcrawl.fetch.rendering.cache import ResourceCache, has_body
from roundcrawl.fetch.sending.limiter import HostClosed
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal, is_transient
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import HOUR, Hint, Purpose, Url
from roundcrawl.net.exchange import Failure, Response, conditional_headers
from roundcrawl.policy import pace
from roundcrawl.policy.clocks import is_ahead
from roundcrawl.policy.outcomes import MAX_ATTEMPTS
from roundcrawl.policy.stand_ins.marks import is_challenge
from roundcrawl.web.directives import read_directives
from roundcrawl.web.urls import host_of, url_id

_FRESH_SECONDS = HOUR
_PATIENCE_SECONDS = 120  # a page does without another host, if that may not be asked within this time


class Loaded(NamedTuple):
    """The answer to a request."""

    answer: Response | Refusal
    earlier: Response | None = None  # the last answer that had a body


def key_of(pending: PendingRequest) -> int:
    """Return the id under which the answer is stored. It is never that of a page, which is stored apart."""
    return url_id(
        repr((pending.method, pending.url, sorted(pending.headers.items()), pending.body, pending.is_anonymous))
    )


@dataclass(eq=False)
class ResourceLoader:
    gate: Gate
    logins: Logins
    cache: ResourceCache
    is_own: Callable[[str], bool]  # whether a host lies in the batch's shards; at any other, turns are borrowed

    def __post_init__(self) -> None:
        self._limiter = self.gate.limiter
        self._requests: dict[int, asyncio.Task[Response | Refusal | None]] = {}
        self._queues: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)  # so that a host answers in order

    async def cached(
        self, page: Url, url: str, key: int, *, is_script: bool = False
    ) -> tuple[Response | None, Response | None]:
        """Return the cached answer if it is fresh enough for a visit to `page`, and the last answer with a body.

        Any is that has come since the page fell due, so a render that a batch's end cuts short gets further in the
        next. One of the last hour will do for a script, and on a first visit.
        """
        known, earlier = await self.cache.find(key, url)
        if known is None:
            return None, None
        headers = (("location", known.location),) if known.location else ()
        answer = Response(known.status, headers, failure=Failure(known.error) if known.error else None)
        now, since = self._limiter.now(), max(page.next_due_at or 0, page.last_fetched_at or 0)
        is_first_visit = page.last_fetched_at is None and page.hint not in (Hint.PING, Hint.OPERATOR)
        if is_first_visit or (is_script and not answer.failure and (answer.status or 0) < 400):
            since = min(since, now - _FRESH_SECONDS)
        is_fresh = known.fetched_at >= since and not is_ahead(known.fetched_at, now)
        return (earlier if has_body(answer) else answer) if is_fresh else None, earlier

    async def load(self, asker: HostState, page: Url, pending: PendingRequest, key: int) -> Loaded:
        """Answer one request of `page`, with no redirect followed. Raise HostClosed if it needs another batch."""
        fresh, earlier = await self.cached(page, pending.url, key, is_script=not pending.is_content)
        answer = fresh or await self._fetch_once(asker, pending, key, earlier)
        shown = answer if isinstance(answer, Response) and has_body(answer) else earlier
        if shown and (refusal := await self._refusal_of_use(asker, pending, shown)):
            return Loaded(refusal)
        return Loaded(answer, earlier)

    async def cancel_requests(self) -> None:
        """End the requests that no page waits for any more."""
        for task in self._requests.values():
            task.cancel()
        await asyncio.gather(*self._requests.values(), return_exceptions=True)

    async def _fetch_once(
        self, asker: HostState, pending: PendingRequest, key: int, earlier: Response | None
    ) -> Response | Refusal:
        if not (task := self._requests.get(key)):  # a task of its own, since the page that asks first may be closed
            task = self._requests[key] = asyncio.create_task(self._fetch(asker, pending, key, earlier))
            task.add_done_callback(lambda _: self._requests.pop(key))
        await asyncio.wait([task])
        if task.cancelled():
            self._limiter.require_open(asker)
            return Refusal(Reason.INTERRUPTED, None)
        if (answer := task.result()) is None:
            raise HostClosed
        return answer

    async def _fetch(
        self, asker: HostState, pending: PendingRequest, key: int, earlier: Response | None
    ) -> Response | Refusal | None:
        host = await self._host_of(pending.url, asker)
        if earlier and pending.method == "GET":
            validators = conditional_headers(earlier.header("etag"), earlier.header("last-modified"))
            pending = replace(pending, headers={**pending.headers, **validators})
        try:
            async with self._queues[host.name]:
                for attempt in range(MAX_ATTEMPTS if pending.method == "GET" else 1):
                    self._limiter.require_open(asker)
                    answer = self._reason_to_do_without(asker, host) or await self._send(host, pending, attempt)
                    if isinstance(answer, Refusal):
                        break
                    now = self._limiter.now()
                    host.slow_down_if_refused(answer.status, now, is_bot_check=is_challenge(answer.headers))
                    self.gate.sender.note_change(host)
                    answer = earlier if earlier and answer.status == 304 else answer
                    is_refused = await self._refusal_of_use(asker, pending, answer)
                    self.cache.keep(key, pending.url, answer, now, None if is_refused else host.logged_under)
                    if not is_transient(answer):
                        break
        except HostClosed:
            return self._reason_to_do_without(asker, host)
        return answer

    async def _send(self, host: HostState, pending: PendingRequest, attempt: int) -> Response | Refusal:
        pending = replace(pending, is_retry=attempt > 0, follows_up=True)
        if pending.is_anonymous:
            return await self.gate.fetch(host, pending)
        url = Url.new(pending.url, self._limiter.now(), purpose=Purpose.RESOURCE, depth=host.depth + 1)
        return await self.logins.ask(host, url, lambda: self.gate.fetch(host, pending))

    async def _host_of(self, url: str, asker: HostState) -> HostState:
        name, hosts = host_of(url), self.gate.hosts
        return await (hosts.state_of(name) if self.is_own(name) else hosts.state_for(asker, name))

    async def _refusal_of_use(self, asker: HostState, pending: PendingRequest, answer: Response) -> Refusal | None:
        """Data and frames may refuse a use as a page does, and are then neither shown to the page nor stored."""
        settings = self.gate.settings
        if not (settings.use and pending.is_content and has_body(answer)):
            return None
        from roundcrawl.web.html import Document  # most crawls parse in their workers alone

        meta = Document(answer.body, answer.header("content-type")).meta if "html" in (answer.mime_type or "") else ()
        own = read_directives(meta, answer.headers, settings.agent).statements
        refusal = (await self._host_of(pending.url, asker)).refusal_of_use(pending.url, own)
        return Refusal(Reason.USE, str(refusal)) if refusal else None

    def _reason_to_do_without(self, asker: HostState, host: HostState) -> Refusal | None:
        now = self._limiter.now()
        if host is not asker and self._limiter.controls.blocked_until(host.name) > now:
            return Refusal(Reason.BLOCKED, None)
        if host is not asker and pace.ready_at(host.record, host.limits) > now + _PATIENCE_SECONDS:
            return Refusal(Reason.WAITING, None)
        return None
