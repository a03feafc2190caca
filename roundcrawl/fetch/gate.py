"""The one gate. Every request passes the block list, robots.txt, the address guard, and the host's and address's pace.

This file is the part of RFC 9309 that concerns fetching and caching robots.txt.
"""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal, Sender, is_transient
from roundcrawl.model.reasons import UNREACHABLE, Reason
from roundcrawl.model.records import DAY, HOUR, Origin, Purpose
from roundcrawl.net.exchange import Failure, Response
from roundcrawl.policy import pace, robots_doubt
from roundcrawl.settings import Settings
from roundcrawl.web.robots.rules import MAX_ROBOTS_BYTES, Robots, select_rules
from roundcrawl.web.urls import normalize, origin_of

REDIRECTS = (301, 302, 303, 307, 308)
_MAX_REDIRECTS = 5  # 2.3.1.2
_CACHE_SECONDS = DAY - HOUR  # 2.4, with room for the wait between the check and the request
_QUICK_BYTES = 20_000  # rules longer than this can take long enough to hold up the event loop


def location(url: str, response: Response) -> str | None:
    given = response.header("location") if response.status in REDIRECTS else None
    return None if given is None else normalize(given, url)


def rules_in_hand(host: HostState, name: str) -> Robots | None:
    """Of an origin that has just answered, if they are short enough to ask on the event loop."""
    origin = host.origins.get(name)
    return host.robots.get(name) if origin and not origin.problem and len(origin.rules or "") < _QUICK_BYTES else None


class Gate:
    def __init__(
        self,
        settings: Settings,
        sender: Sender,
        limiter: RequestLimiter,
        on_rules: Callable[[HostState, str, Robots], None],
    ) -> None:
        self._agent = settings.agent
        self._sender = sender
        self._limiter = limiter
        self._on_rules = on_rules
        self._started_at = limiter.now()

    async def fetch(self, host: HostState, pending: PendingRequest, asked_at: float = 0) -> Response | Refusal:
        """If an operator asked for this at `asked_at`, what was known of robots.txt before then is not relied on."""
        name = origin_of(pending.url)
        async with host.robots_lock:
            origin = host.origins.get(name)
            if origin is None or self._is_stale(host, origin, asked_at):
                origin = await self._read_robots(host, name)
        if origin.problem:
            return Refusal(Reason(origin.problem), origin.detail, retry_at=origin.retry_at)
        robots = await self._robots(host, origin)
        if len(origin.rules or "") < _QUICK_BYTES:
            rule = robots.forbidding_rule(pending.url)
        else:
            rule = await asyncio.to_thread(robots.forbidding_rule, pending.url)
        if rule is not None:
            return Refusal(Reason.ROBOTS, rule)
        answer = await self._sender.send(host, pending)
        if isinstance(answer, Refusal):
            return replace(answer, retry_at=self._fail(host, name, answer).retry_at)
        return answer

    def _is_stale(self, host: HostState, origin: Origin, asked_at: float) -> bool:
        now = self._limiter.now()
        if origin.problem:
            return host.may_try_again(origin, now, asked_at)
        if origin.doubt:  # the rules of a missing file may lapse at the end of this batch, so that has to be news
            asked_at = max(asked_at, self._started_at if origin.doubt == robots_doubt.MISSING else now - HOUR)
        return origin.checked_at < max(now - _CACHE_SECONDS, asked_at) or origin.agent != self._agent

    async def _robots(self, host: HostState, origin: Origin) -> Robots:
        if origin.origin not in host.robots:
            host.robots[origin.origin] = await _parse(origin.rules or "")
        return host.robots[origin.origin]

    async def _read_robots(self, host: HostState, name: str) -> Origin:
        earlier = host.origins.get(name)
        if earlier and earlier.problem in UNREACHABLE:
            host.record = host.record.but(addresses_expire_at=None)
        download = await self._download(host, name)
        if isinstance(download, Refusal):
            return self._fail(host, name, download)
        body, doubt = download
        standing = robots_doubt.standing(earlier, doubt, self._agent, self._limiter.now())
        rules = standing.rules or "" if standing else await _select_rules(body, self._agent)
        robots = await _parse(rules)
        others = [await self._robots(host, other) for other in list(host.origins.values()) if other.origin != name]

        host.robots[name] = robots
        origin = host.origins[name] = standing or Origin(name, self._agent, self._limiter.now(), rules)
        host.record = host.record.but(
            crawl_delay_seconds=max(each.crawl_delay or 0 for each in (robots, *others)),
            robots_changed=host.record.robots_changed or bool(earlier and earlier.rules not in (None, rules)),
        )
        self._sender.note_change(host)
        self._on_rules(host, name, robots)
        return origin

    async def _download(self, host: HostState, name: str) -> tuple[bytes, str | None] | Refusal:
        """The body, and what speaks against its being a robots.txt."""
        first_url = f"{name}/robots.txt"
        earlier = host.origins.get(name) or Origin(name, self._agent, checked_at=0)
        url: str | None = earlier.next_url or first_url
        doubt: str | None = robots_doubt.BROKEN
        for hop in range(earlier.hops, _MAX_REDIRECTS + 1):
            if url is None:
                break
            if hop:  # a slow host's next turn may lie in a later round
                host.origins[name] = replace(earlier, next_url=url, hops=hop)
            pending = PendingRequest(url, Purpose.ROBOTS, lambda _: MAX_ROBOTS_BYTES, follows_up=hop > 0)
            answer = await self._sender.send(host, pending)
            if isinstance(answer, Refusal):
                if url == first_url:
                    return answer
                return Refusal(Reason.ROBOTS_UNAVAILABLE, f"it redirects to {url}: {answer.detail}", answer.is_lasting)
            if answer.failure in (Failure.connection, Failure.tls) and url == first_url:
                return Refusal(Reason(answer.failure), answer.detail, is_lasting=answer.failure is Failure.tls)
            if answer.failure or is_transient(answer):  # 2.3.1.4
                return Refusal(Reason.ROBOTS_UNAVAILABLE, answer.detail or f"status {answer.status}", is_lasting=False)
            doubt = robots_doubt.doubt_about(url, answer.status, answer.body)
            if 200 <= (answer.status or 0) < 300:
                return answer.body, doubt
            url = location(url, answer)
        return b"", doubt  # 2.3.1.3: there are no rules

    def _fail(self, host: HostState, name: str, refusal: Refusal) -> Origin:
        """Back off from an origin. After a few quick tries it is parked, and probed ever more rarely."""
        now = self._limiter.now()
        earlier = host.origins.get(name) or Origin(name, self._agent, now)
        quick_tries = 0 if refusal.is_lasting else 2 if refusal.reason in UNREACHABLE else 4
        if host.record.problem == Failure.timeout:  # each try holds a connection for a whole timeout
            quick_tries = min(quick_tries, 1)
        if earlier.failures < quick_tries:
            wait = pace.first_backoff(host.record, host.limits) * 2**earlier.failures
        else:
            wait = pace.PARKED_SECONDS * 2 ** min(earlier.failures - quick_tries, 10)
        origin = host.origins[name] = replace(
            earlier,
            checked_at=now,
            problem=refusal.reason,
            detail=refusal.detail,
            failures=earlier.failures + 1,
            next_url=None,
            hops=0,
            retry_at=max(now + min(wait, DAY), 0 if refusal.is_lasting else refusal.retry_at),
        )
        self._sender.note_change(host)
        return origin


async def _select_rules(body: bytes, agent: str) -> str:
    return select_rules(body, agent) if len(body) < _QUICK_BYTES else await asyncio.to_thread(select_rules, body, agent)


async def _parse(rules: str) -> Robots:
    return Robots(rules) if len(rules) < _QUICK_BYTES else await asyncio.to_thread(Robots, rules)
