"""Lets a batch follow a host's own fresh links at once, so that a step of depth does not cost a round."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.outlinks import robots_links
from roundcrawl.fetch.results import BatchResults
from roundcrawl.model.records import Hint, LinkKind, Outlinks, Url
from roundcrawl.policy.admission import Admission
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.urls import host_of, normalize, origin_of, url_id

_MOST_QUEUED = 5_000  # for one host; dedup_set finds every link that is passed over here
_MOST_FOREIGN = 2_000


class Following:
    def __init__(self, admission: Admission, results: BatchResults, known_ids: "array[int]") -> None:
        """`known_ids` is sorted, and has every known URL of the hosts that follow links."""
        self._admission = admission
        self._results = results
        self._known_ids = known_ids
        self.foreign: dict[str, Outlinks] = {}  # a sample of the links that have to wait for the next round

    def record(self, host: HostState, found: Iterable[Outlinks]) -> None:
        for links in found:
            self._results.rows.outlinks.append(links)
            self._results.count_unsaved(200 * len(links.targets))
            if links.kind != LinkKind.NOFOLLOW:
                self._follow(host, links)

    def record_sitemaps(self, host: HostState, origin: str, robots: Robots) -> None:
        if not self._admission.covers(host.name):
            return
        robots_url = f"{origin}/robots.txt"
        named = [url for written in robots.sitemaps if (url := normalize(written, robots_url))]
        usual = [f"{origin}/sitemap.xml"] if origin.startswith(("http://", "https://")) else []
        found_at = host.origins[origin].checked_at
        self.record(host, robots_links(robots_url, list(dict.fromkeys(named)) or usual, host.depth, found_at))

    def _follow(self, host: HostState, links: Outlinks) -> None:
        same_origin = f"{origin_of(links.url)}/"
        for target in links.targets:
            if target in host.seen:
                continue
            if not target.startswith(same_origin) and host_of(target) != host.name:
                if len(self.foreign) < _MOST_FOREIGN:
                    self.foreign.setdefault(target, links)
            elif host.follows_links and len(host.queue) < _MOST_QUEUED and self._admits(target, host, links):
                host.seen.add(target)
                if not self._is_known(url_id(target)):
                    host.queue.push(self._child(target, host, links))

    def _admits(self, target: str, host: HostState, links: Outlinks) -> bool:
        inherited = links.target_purpose, links.target_depth, links.target_hops
        return self._admission.refusal(target, host.name, *inherited) is None

    def _is_known(self, target_id: int) -> bool:
        at = bisect_left(self._known_ids, target_id)
        return target_id in self._known_ids[at : at + 1] or target_id in self._results.latest

    def _child(self, target: str, host: HostState, links: Outlinks) -> Url:
        return Url.new(
            target,
            links.fetched_at,
            purpose=links.target_purpose,
            depth=links.target_depth,
            hops=links.target_hops,
            named_by=links.named_by,
            discovered_from=links.url,
            in_sitemap=links.kind == LinkKind.LISTED,
            hint=Hint.SITEMAP if links.is_reread else None,
            priority=self._admission.importance(host.name, links.target_depth, 0),
        )
