"""Queues a page's new links to its own host within the batch, so that each level of depth does not cost a round."""

from array import array
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from roundcrawl.fetch.gate import loaded_rules
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.outlinks import robots_links
from roundcrawl.fetch.results import BatchResults
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Hint, LinkKind, Outlinks, Url
from roundcrawl.policy.admission import Admission
from roundcrawl.policy.outcomes import excluded
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.urls import host_of, normalize, origin_of, url_id

_MOST_QUEUED = 5_000  # for one host; the stage dedup_set queues the links beyond this limit
_MOST_FOREIGN = 2_000  # links to other hosts that are kept as a sample
_MOST_CHECKED = 500  # links of one page that are checked against robots.txt, which blocks the event loop


class LinkFollower:
    def __init__(self, admission: Admission, results: BatchResults, known_ids: "array[int]") -> None:
        """`known_ids` is sorted, and has every known URL of the hosts that follow links."""
        self._admission = admission
        self._results = results
        self._known_ids = known_ids
        self.foreign: dict[str, Outlinks] = {}  # a sample of the links that have to wait for the next round

    def record(self, host: HostState, found: Iterable[Outlinks]) -> None:
        """Add links to the batch's rows, and queue those that are new and on the same host."""
        for links in found:
            self._results.rows.outlinks.append(links)
            self._results.count_unsaved(200 * len(links.targets))
            if links.are_followed:
                self._follow(host, links)

    def record_sitemaps(self, host: HostState, origin: str, robots: Robots) -> None:
        """Record the sitemaps that a robots.txt names, or else the usual /sitemap.xml."""
        if not self._admission.covers(host.name):
            return
        robots_url = f"{origin}/robots.txt"
        named = [url for written in robots.sitemaps if (url := normalize(written, robots_url))]
        usual = [f"{origin}/sitemap.xml"] if origin.startswith(("http://", "https://")) else []
        found_at = host.rules_files[origin].checked_at
        self.record(host, robots_links(robots_url, list(dict.fromkeys(named)) or usual, host.depth, found_at))

    def _follow(self, host: HostState, links: Outlinks) -> None:
        """Queue the new links. Those that robots.txt forbids are excluded here, ten times cheaper than by a visit."""
        origin = origin_of(links.url)
        own = self._split_unseen(host, links, origin)
        if not own or not host.follows_links or len(host.queue) >= _MOST_QUEUED:
            return
        robots, same_origin = loaded_rules(host, origin), f"{origin}/"
        queued = self._child(own[0], host, links)  # the others differ from it in their URLs alone
        forbidden = excluded(queued, Reason.ROBOTS, links.fetched_at)
        for number, (target, target_id) in enumerate(self._new_targets(host, links, own)):
            is_checked = number < _MOST_CHECKED and target.startswith(same_origin)
            if robots and is_checked and (rule := robots.forbidding_rule(target)):
                self._results.add_url(forbidden.replace(url=target, url_id=target_id, detail=rule))
            else:
                host.queue.push(queued.replace(url=target, url_id=target_id))
                if len(host.queue) >= _MOST_QUEUED:
                    break

    def _split_unseen(self, host: HostState, links: Outlinks, origin: str) -> list[str]:
        """Return the unseen links to `host` itself, and add those to other hosts to `foreign`."""
        own, same_origin = [], f"{origin}/"
        for target in filterfalse(host.seen.__contains__, links.targets):
            if target.startswith(same_origin) or (host.name in target and host_of(target) == host.name):
                own.append(target)
            elif len(self.foreign) < _MOST_FOREIGN:
                self.foreign.setdefault(target, links)
        return own

    def _new_targets(self, host: HostState, links: Outlinks, targets: list[str]) -> Iterator[tuple[str, int]]:
        """Yield the targets that are admitted, and known neither to the store nor to this batch, with their ids."""
        for target in targets:
            if target not in host.seen and self._admission.admits_link(target, host.name, links):
                host.seen.add(target)
                if not self._is_known(target_id := url_id(target)):
                    yield target, target_id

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
            listed_by=links.listed_by,
            discovered_from=links.url,
            in_sitemap=links.kind == LinkKind.LISTED,
            hint=Hint.SITEMAP if links.is_reread else None,
            priority=self._admission.importance(host.name, links.target_depth, 0),
        )
