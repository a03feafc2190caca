"""Watches for links that only the next round can follow, so that an idle batch does not keep them waiting."""

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from roundcrawl.fetch.ending.rules import BatchDeadline, Workers, has_address_in
from roundcrawl.fetch.following import LinkFollower
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.limiter import RequestLimiter
from roundcrawl.model.records import Outlinks
from roundcrawl.web.urls import domain_of, host_of

_USUAL_SECONDS = 2
_SOONEST_SECONDS = 0.3


@dataclass(eq=False)
class LinkWatch:
    following: LinkFollower
    limiter: RequestLimiter
    ending: BatchDeadline
    any_is_new: Callable[[Mapping[str, Outlinks]], bool]  # whether these or another process's links are new work

    async def run(self, hosts: Mapping[str, HostState], workers: Workers) -> None:
        """Poll until new links are waiting while most connections are idle, and then set `links_wait`."""
        ending, looked_at = self.ending, self.limiter.now()
        while not ending.links_wait:
            await asyncio.sleep(_SOONEST_SECONDS)
            is_urgent = self.following.foreign and ending.would_end_if_links_waited(workers)
            if is_urgent or self.limiter.now() > looked_at + _USUAL_SECONDS:
                looked_at = self.limiter.now()
                if ending.count_busy(workers) < self.limiter.connections / 2:
                    ending.links_wait = await asyncio.to_thread(self.any_is_new, self._take_links(hosts, workers))
        self.limiter.retries_dead_hosts = False  # each try could hold up the next round for seconds

    def _take_links(self, hosts: Mapping[str, HostState], workers: Workers) -> dict[str, Outlinks]:
        """Return the unseen links, except those to crowded domains, whose queues a new round would only lengthen."""
        sample, self.following.foreign = self.following.foreign, {}
        crowded = self.limiter.crowded_addresses()
        domains = {domain_of(host.name) for host in workers.values() if has_address_in(host, crowded)}
        unseen = {url: links for url, links in sample.items() if not _is_covered(hosts.get(host_of(url)), url)}
        if not domains:
            return unseen
        elsewhere = {url: links for url, links in unseen.items() if domain_of(host_of(url)) not in domains}
        self.ending.more_is_due |= len(elsewhere) < len(unseen)
        return elsewhere


def _is_covered(host: HostState | None, url: str) -> bool:
    # A host that is still being crawled may reach the page by its own links.
    return host is not None and (url in host.seen or (bool(host.workers or host.parses) and host.follows_links))
