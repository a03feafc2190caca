"""The one gate. Every request passes the block list, robots.txt, the address guard, and the host's and address's pace.

This file is the part of RFC 9309 that concerns fetching and caching robots.txt. A TDMRep file is kept likewise.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import TypeVar

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.hosts import Hosts
from roundcrawl.fetch.sending.limiter import HostClosed, RequestLimiter
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal, Sender, is_transient
from roundcrawl.model.reasons import UNREACHABLE, Reason
from roundcrawl.model.records import DAY, HOUR, Purpose, RulesFile
from roundcrawl.net.exchange import Failure, Response
from roundcrawl.policy import pace, robots_doubt
from roundcrawl.policy.admission import Admission
from roundcrawl.settings import Settings
from roundcrawl.web.robots.rules import MAX_ROBOTS_BYTES, Robots, select_rules
from roundcrawl.web.tdmrep import TDMREP_PATH, select_reservations
from roundcrawl.web.urls import host_of, normalize, origin_of, route_of, target_of
from roundcrawl.web.uses import AI_USES

REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 5  # 2.3.1.2
_MOST_NESTED = 3  # the longest chain of hosts whose robots.txt waits for another host's
_CACHE_SECONDS = DAY - HOUR  # 2.4, with room for the wait between the check and the request
_QUICK_BYTES = 20_000  # longer rules are parsed and matched on a thread, so as not to block the event loop

_nesting = ContextVar("nesting", default=1)  # the length of that chain in the running task
_Result = TypeVar("_Result")


def location(url: str, response: Response) -> str | None:
    """Return the normalized URL that a response redirects to, or None. A route goes along (RFC 9110, 10.2.2)."""
    given = response.header("location") if response.status in REDIRECTS else None
    target = None if given is None else normalize(given, url)
    return f"{target}#{route_of(url)}" if target and route_of(url) and "#" not in (given or "") else target


def loaded_rules(host: HostState, name: str) -> Robots | None:
    """Return an origin's robots rules if they are loaded, and short enough to match on the event loop."""
    origin = host.rules_files.get(name)
    return host.robots.get(name) if origin and not origin.problem and len(origin.rules or "") < _QUICK_BYTES else None


@dataclass(eq=False)
class Gate:
    """Fetches, caches and applies each origin's robots.txt, and passes what it allows to the sender."""

    settings: Settings
    sender: Sender
    limiter: RequestLimiter
    hosts: Hosts
    on_rules: Callable[[HostState, str, Robots], None]

    def __post_init__(self) -> None:
        self._agent = self.settings.agent
        self._admission = Admission(self.settings, ())
        self._awaited: dict[str, str] = {}  # by host: the other host whose rules its robots.txt is waiting for
        self._started_at = self.limiter.now()

    async def fetch(self, host: HostState, pending: PendingRequest, asked_at: float = 0) -> Response | Refusal:
        """Send a request if robots.txt allows it. Rules read before `asked_at`, an operator's request, are reread."""
        if refusal := await self._check(host, pending, asked_at):
            return refusal
        answer = await self.sender.send(host, pending)
        if isinstance(answer, Refusal):
            return replace(answer, retry_at=self._fail(host, origin_of(pending.url), answer).retry_at)
        return answer

    async def _check(self, host: HostState, pending: PendingRequest, asked_at: float = 0) -> Refusal | None:
        """Return why the site's files rule a request out, if they do. They are read first if need be."""
        name = origin_of(pending.url)
        async with host.robots_lock:
            origin = host.rules_files.get(name)
            if origin is None or self._is_stale(host, origin, asked_at):
                origin = await self._read_robots(host, name)
        if origin.problem:
            return Refusal(Reason(origin.problem), origin.detail, retry_at=origin.retry_at)
        robots = await self._robots(host, origin)
        unread = host.record.unread_origins or ()
        if name in unread and pending.purpose != Purpose.CHECK and not host.is_borrowed:  # a check reads no sitemap
            host.record = host.record.replace(unread_origins=tuple(set(unread) - {name}))
            self.sender.note_change(host)
            self.on_rules(host, name, robots)
        rule = await _call_by_size(len(origin.rules or ""), robots.forbidding_rule, pending.url)
        if rule is not None:
            return Refusal(Reason.ROBOTS, rule)
        return await self._refusal_of_use(host, pending, asked_at) if self.settings.use else None

    async def fetch_in_domain(self, host: HostState, pending: PendingRequest) -> Response | Refusal:
        """Send a request that a visit to `host` needs for a cookie or a login. A URL of another domain is refused.

        A shard owns whole domains, so the request's host is the batch's own. It has its own robots.txt and pace.
        """
        name = host_of(pending.url)
        if self.hosts.domain_of(name) != self.hosts.domain_of(host.name):
            return Refusal(Reason.SCOPE, f"{name} belongs to another domain")
        try:
            return await self.fetch(await self.hosts.state_of(name), pending)
        except HostClosed:
            if name == host.name:
                raise
            self.limiter.require_open(host)
            return Refusal(Reason.WAITING, f"{name} may not be asked now", is_lasting=False)

    async def _refusal_of_use(self, host: HostState, pending: PendingRequest, asked_at: float) -> Refusal | None:
        """A sitemap is never refused, but it has the TDMRep file read again where no page is due."""
        name = origin_of(pending.url) + TDMREP_PATH
        needs_file = name.startswith("http") and AI_USES.intersection(self.settings.use)
        if needs_file and (pending.is_content or pending.purpose == Purpose.SITEMAP):
            async with host.tdmrep_lock:
                file = host.rules_files.get(name)
                if file is None or self._is_stale(host, file, asked_at):
                    file = await self._read_tdmrep(host, name)
            if file.problem:
                return Refusal(Reason.USE_UNKNOWN, f"{name}: {file.detail}", retry_at=file.retry_at)
        size = sum(len(each.rules or "") for each in host.rules_files.values())
        refusal = await _call_by_size(size, host.refusal_of_use, pending.url) if pending.is_content else None
        return Refusal(Reason.USE, str(refusal)) if refusal else None

    async def _read_tdmrep(self, host: HostState, name: str) -> RulesFile:
        earlier = host.rules_files.get(name)
        download = await self._download(host, name)
        if isinstance(download, Refusal):
            return self._fail(host, name, download)
        body, doubt = download
        if len(body) >= MAX_ROBOTS_BYTES and body.lstrip().startswith(b"["):
            return self._fail(host, name, Refusal(Reason.TOO_LARGE, f"it has over {MAX_ROBOTS_BYTES:,} bytes"))
        rules, now = select_reservations(body), self.limiter.now()
        if rules is not None:
            file = RulesFile(name, self._agent, now, rules)
        else:
            kept = robots_doubt.origin_with_kept_rules(earlier, doubt or robots_doubt.BROKEN, self._agent, now)
            file = kept or RulesFile(name, self._agent, now, None if doubt == robots_doubt.FORBIDDEN else "")
        host.rules_files[name] = file
        if earlier and earlier.rules not in (None, file.rules):
            host.record = host.record.replace(robots_changed=True)
        self.sender.note_change(host)
        return file

    def _is_stale(self, host: HostState, origin: RulesFile, asked_at: float) -> bool:
        now = self.limiter.now()
        if origin.problem:
            return host.may_try_again(origin, now, asked_at)
        if origin.doubt:  # the rules of a missing file may lapse when this batch ends, so check within the batch
            asked_at = max(asked_at, self._started_at if origin.doubt == robots_doubt.MISSING else now - HOUR)
        return origin.checked_at < max(now - _CACHE_SECONDS, asked_at) or origin.agent != self._agent

    async def _robots(self, host: HostState, origin: RulesFile) -> Robots:
        if origin.origin not in host.robots:
            host.robots[origin.origin] = await _call_by_size(len(rules := origin.rules or ""), Robots, rules)
        return host.robots[origin.origin]

    async def _read_robots(self, host: HostState, name: str) -> RulesFile:
        earlier = host.rules_files.get(name)
        if earlier and earlier.problem in UNREACHABLE:
            host.record = host.record.replace(addresses_expire_at=None)
        download = await self._download(host, name)
        if isinstance(download, Refusal):
            return self._fail(host, name, download)
        body, doubt = download
        kept = robots_doubt.origin_with_kept_rules(earlier, doubt, self._agent, self.limiter.now())
        rules = kept.rules or "" if kept else await _call_by_size(len(body), select_rules, body, self._agent)
        robots = await _call_by_size(len(rules), Robots, rules)
        others = [await self._robots(host, other) for other in host.origins.values() if other.origin != name]

        host.robots[name] = robots
        origin = host.rules_files[name] = kept or RulesFile(name, self._agent, self.limiter.now(), rules)
        host.record = host.record.replace(
            crawl_delay_seconds=max(each.crawl_delay or 0 for each in (robots, *others)),
            robots_changed=host.record.robots_changed or bool(earlier and earlier.rules not in (None, rules)),
            unread_origins=tuple({*(host.record.unread_origins or ()), name}),
        )
        self.sender.note_change(host)
        return origin

    async def _download(self, host: HostState, name: str) -> tuple[bytes, str | None] | Refusal:
        """Fetch robots.txt or a TDMRep file through its redirects. Return the body, and any doubt that it is one."""
        is_tdmrep = name.endswith(TDMREP_PATH)  # unlike robots.txt, it is subject to robots.txt
        first_url, send = (name, self.fetch) if is_tdmrep else (f"{name}/robots.txt", self.sender.send)
        earlier = host.rules_files.get(name) or RulesFile(name, self._agent, checked_at=0)
        url: str | None = earlier.next_url or first_url
        doubt: str | None = robots_doubt.BROKEN
        has_left = earlier.hops > 1  # the chain has left the host, as an earlier batch's chain may have
        for hop in range(earlier.hops, _MAX_REDIRECTS + 1):
            if url is None:
                break
            if hop:  # a slow host's next turn may lie in a later round
                host.rules_files[name] = replace(earlier, next_url=url, hops=hop)
            pending = PendingRequest(url, Purpose.ROBOTS, lambda _: MAX_ROBOTS_BYTES, follows_up=hop > 0)
            has_left |= host_of(url) != host.name
            answer = await (self._follow_elsewhere(host, pending, send) if has_left else send(host, pending))
            if answer is None:
                return b"", robots_doubt.BROKEN
            if isinstance(answer, Refusal):
                if is_tdmrep and answer.reason is Reason.ROBOTS:
                    return b"", robots_doubt.FORBIDDEN
                if url == first_url:
                    return answer
                return replace(
                    answer, reason=Reason.ROBOTS_UNAVAILABLE, detail=f"it redirects to {url}: {answer.detail}"
                )
            if answer.failure in (Failure.connection, Failure.tls) and url == first_url:
                return Refusal(Reason(answer.failure), answer.detail, is_lasting=answer.failure is Failure.tls)
            if answer.failure or is_transient(answer):  # 2.3.1.4
                return Refusal(Reason.ROBOTS_UNAVAILABLE, answer.detail or f"status {answer.status}", is_lasting=False)
            doubt = robots_doubt.classify_answer(url, answer.status, answer.body)
            if 200 <= (answer.status or 0) < 300:
                return answer.body, doubt
            url = location(url, answer)
        return b"", doubt  # 2.3.1.3: there are no rules

    async def _follow_elsewhere(
        self,
        host: HostState,
        pending: PendingRequest,
        send_at_home: Callable[[HostState, PendingRequest], Awaitable[Response | Refusal]],
    ) -> Response | Refusal | None:
        """Follow a robots.txt redirect that has left the host: with no secrets, under the target's rules and pace.

        Return None if the target's rules depend on those that are being fetched, which is a loop.
        """
        name, is_robots = host_of(pending.url), target_of(pending.url) == "/robots.txt"
        if self.limiter.controls.blocked_until(name) > self.limiter.now():
            return Refusal(Reason.BLOCKED, f"{name} is blocked")
        if not is_robots and (reason := self._admission.refusal(pending.url, name, Purpose.ROBOTS, 0, 0)):
            return Refusal(reason, f"the settings leave that out ({reason})")
        is_own_robots = is_robots and self.hosts.domain_of(name) == self.hosts.domain_of(host.name)  # as for `www.`
        pending = replace(pending, is_anonymous=not is_own_robots)
        other = host if name == host.name else await self.hosts.state_for(host, name)
        try:
            if other is host:
                return await send_at_home(host, pending)
            if is_robots:
                return await self.sender.send(other, pending)
            return await self._fetch_for_rules(host, other, pending)
        except HostClosed:
            if other is host:
                raise
            self.limiter.require_open(host)
            return Refusal(
                Reason.WAITING, f"{name} may not be asked now", False, pace.ready_at(other.record, other.limits)
            )

    async def _fetch_for_rules(
        self, host: HostState, other: HostState, pending: PendingRequest
    ) -> Response | Refusal | None:
        awaited = other.name
        while awaited in self._awaited:
            awaited = self._awaited[awaited]
        if awaited == host.name or _nesting.get() >= _MOST_NESTED:
            return None
        self._awaited[host.name], outer = other.name, _nesting.set(_nesting.get() + 1)
        try:
            answer = await self.fetch(other, pending)
        finally:
            self._awaited.pop(host.name, None)
            _nesting.reset(outer)
        if isinstance(answer, Refusal) and answer.reason is Reason.ROBOTS:
            return replace(answer, detail=f"the robots.txt of {other.name} forbids that ({answer.detail})")
        return answer

    def _fail(self, host: HostState, name: str, refusal: Refusal) -> RulesFile:
        """Back off from an origin. After a few quick tries it is parked, and probed ever more rarely."""
        now = self.limiter.now()
        earlier = host.rules_files.get(name) or RulesFile(name, self._agent, now)
        quick_tries = 0 if refusal.is_lasting else 2 if refusal.reason in UNREACHABLE else 4
        if host.record.problem == Failure.timeout:  # each try occupies a connection for a whole timeout
            quick_tries = min(quick_tries, 1)
        if earlier.failures < quick_tries:
            wait = pace.first_backoff(host.record, host.limits) * 2**earlier.failures
        else:
            wait = pace.PARKED_SECONDS * 2 ** min(earlier.failures - quick_tries, 10)
        origin = host.rules_files[name] = replace(
            earlier,
            checked_at=now,
            problem=refusal.reason,
            detail=refusal.detail,
            failures=earlier.failures + 1,
            next_url=None,
            hops=0,
            retry_at=max(now + min(wait, DAY), 0 if refusal.is_lasting else refusal.retry_at),
        )
        self.sender.note_change(host)
        return origin


async def _call_by_size(size: int, function: Callable[..., _Result], *arguments: object) -> _Result:
    """Call a function that reads `size` bytes of rules: at once if they are few, or else on a thread."""
    return function(*arguments) if size < _QUICK_BYTES else await asyncio.to_thread(function, *arguments)
