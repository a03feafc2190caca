"""Watches for links that only the next round can follow, so that an idle batch does not keep them waiting."""

import asyncio
from collections.abc import Callable, Mapping

from roundcrawl.fetch.ending.rules import BatchDeadline, Workers, is_on
from roundcrawl.fetch.following import LinkFollower
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.model.records import Outlinks
from roundcrawl.web.urls import domain_of, host_of

_USUAL_SECONDS = 2
_SOONEST_SECONDS = 0.3


class LinkWatch:
    def __init__(
        self,
        following: LinkFollower,
        limiter: RequestLimiter,
        ending: BatchDeadline,
        any_is_new: Callable[[Mapping[str, Outlinks]], bool],
    ) -> None:
        """`any_is_new` says whether any of some links, or of another process's, would give the next round work."""
        self._following = following
        self._limiter = limiter
        self._ending = ending
        self._any_is_new = any_is_new

    async def run(self, hosts: Mapping[str, HostState], workers: Workers) -> None:
        """Until links wait while most of the batch's capacity is idle."""
        ending, looked_at = self._ending, self._limiter.now()
        while not ending.links_wait:
            await asyncio.sleep(_SOONEST_SECONDS)
            is_urgent = self._following.foreign and ending.would_end_for_links(workers)
            if is_urgent or self._limiter.now() > looked_at + _USUAL_SECONDS:
                looked_at = self._limiter.now()
                if ending.busy(workers) < self._limiter.connections / 2:
                    ending.links_wait = await asyncio.to_thread(self._any_is_new, self._take_links(hosts, workers))

    def _take_links(self, hosts: Mapping[str, HostState], workers: Workers) -> dict[str, Outlinks]:
        """But for those to more hosts of a crowded domain, which a new round would only add to its queue."""
        sample, self._following.foreign = self._following.foreign, {}
        crowded = self._limiter.crowded_addresses()
        domains = {domain_of(host.name) for host in workers.values() if is_on(host, crowded)}
        unseen = {url: links for url, links in sample.items() if not _is_in_hand(hosts.get(host_of(url)), url)}
        if not domains:
            return unseen
        elsewhere = {url: links for url, links in unseen.items() if domain_of(host_of(url)) not in domains}
        self._ending.more_is_due |= len(elsewhere) < len(unseen)
        return elsewhere


def _is_in_hand(host: HostState | None, url: str) -> bool:
    # A host that is still at work may well come to the page by its own links.
    return host is not None and (url in host.seen or (host.workers > 0 and host.follows_links))
