"""A page that sends us round for a cookie needs the detour now, not when its turn comes: cookies last one batch."""

from collections.abc import Callable
from dataclasses import replace

from roundcrawl.fetch.gate import Gate, location
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal
from roundcrawl.model.records import Purpose, Url
from roundcrawl.net.exchange import Response
from roundcrawl.policy.admission import Admission
from roundcrawl.web.urls import host_of

_MOST_IN_VAIN = 2  # for a host in a batch
_MOST_HOPS = 3


class CookieDetour:
    """Follows a redirect at once, where it may lead back to the page with a cookie."""

    def __init__(self, gate: Gate, admission: Admission) -> None:
        self._gate = gate
        self._admission = admission

    def is_worth_trying(self, host: HostState, url: Url, answer: Response) -> bool:
        """Return whether the answer is a temporary redirect within the site that the queue would not follow in time."""
        target = location(url.url, answer)
        if not target or target == url.url or answer.status in (301, 308) or host.cookie_probes >= _MOST_IN_VAIN:
            return False
        if host_of(target) == host.name:  # where links are followed at once, the queue takes the detour by itself
            return not host.follows_links or url.content_hash is not None
        return self._admission.domain_of(host_of(target)) == self._admission.domain_of(host.name)

    async def gives_cookie(self, host: HostState, url: Url, answer: Response, as_logged: Callable[[str], str]) -> bool:
        """Follow the redirect of `answer`, and say whether it leads back to `url` with a cookie set on the way."""
        host.cookie_probes += 1
        target, has_cookie = location(url.url, answer), bool(answer.header("set-cookie"))
        for hop in range(1, _MOST_HOPS + 1):
            # As for a seed, the scope does not count: nothing of the detour is kept.
            if target is None or self._admission.refusal(target, host_of(target), url.purpose, 0, url.hops + hop):
                return False
            pending = PendingRequest(
                target, url.purpose, lambda _: 0, "HEAD", follows_up=True, logged_url=as_logged(target)
            )
            pending = replace(pending, is_content=url.purpose == Purpose.PAGE)
            step = await self._gate.fetch_in_domain(host, pending)
            if isinstance(step, Response) and step.status in (405, 501):
                step = await self._gate.fetch_in_domain(host, replace(pending, method="GET"))
            if isinstance(step, Refusal):
                return False
            target, has_cookie = location(target, step), has_cookie or bool(step.header("set-cookie"))
            if target == url.url:
                return has_cookie
        return False
