"""Which URLs belong to the crawl, and how much each matters."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import HOUR, Outlinks, Purpose
from roundcrawl.policy.scope import as_directory, reach_of
from roundcrawl.settings import Settings, Site
from roundcrawl.web.session_links import signs_out
from roundcrawl.web.suffixes import SuffixList
from roundcrawl.web.urls import MAX_URL_LENGTH, domain_of, host_of, without_route

MAX_HOPS = 10  # redirects in a row, and levels of sitemap index
# Added to the depth of what is imported from a domain with no seed, to keep it and its links out of the scope `web`.
UNREACHED = 1_000_000
HOT_SECONDS = 0.75 * HOUR  # leaves a quarter of an hour for the round that picks the page up


def page_url(url: str, settings: Settings) -> str:
    """Return the URL by which the crawl knows a page. A route counts only on a host whose pages are rendered."""
    return without_route(url) if "#" in url and settings.render_mode(host_of(url)) == "never" else url


@dataclass(frozen=True)
class _HostRules:
    site: Site
    in_scope: bool
    prefixes: tuple[str, ...]
    has_session: bool


class Admission:
    """Applies the settings and the seeds to URLs. `seeds` has to include those of every domain that is asked about."""

    def __init__(
        self,
        settings: Settings,
        seeds: Iterable[str],
        added_by: Mapping[str, str | None] | None = None,
        suffixes: SuffixList | None = None,
    ) -> None:
        """`added_by` maps each seed that a redirect added to the URL that redirected."""
        self._settings = settings
        self.checks_links = settings.check_links
        self.domain_of = suffixes.domain_of if suffixes else domain_of
        self._schemes = tuple(f"{scheme}://" for scheme in settings.schemes)
        self._prefixes: dict[str, set[str]] = defaultdict(set)  # by host, without `www.`
        self._domains: set[str] = set()
        self._hosts: dict[str, _HostRules] = {}
        for seed in seeds:
            reach = reach_of(seed, settings.scope, added_by or {})
            if reach.is_domain:
                self._domains.add(self.domain_of(host_of(seed)))
            elif reach.prefix:
                self._prefixes[host_of(seed).removeprefix("www.")].add(reach.prefix)

    def refusal(
        self,
        url: str,
        host: str,
        purpose: str,
        depth: int,
        hops: int,
        named_by: str | None = None,
        listed_by: str | None = None,
    ) -> Reason | None:
        """Return why a URL is not part of the crawl, or None. Keep `kind_of` and frontier/sql/cases.sql in step."""
        rules = self._hosts.get(host) or self._rules(host)
        site = rules.site
        if len(url) > MAX_URL_LENGTH:
            return Reason.URL_TOO_LONG
        if not url.startswith(self._schemes):
            return Reason.SCHEME
        if hops > MAX_HOPS:
            return Reason.TOO_MANY_HOPS
        if site.exclude and site.matches(site.exclude, url):
            return Reason.EXCLUDE_PATTERN
        if rules.has_session and signs_out(url):
            return Reason.SIGN_OUT
        if purpose == Purpose.CHECK:
            return Reason.CHECK_ONLY
        if purpose == Purpose.SITEMAP and (named_by or depth) and not listed_by:
            return None if self._takes_found_sitemap(host, named_by or host) else Reason.SCOPE
        if purpose != Purpose.PAGE or depth == 0:  # a seed, or a file that a site in scope needs
            return None
        is_within = rules.in_scope and (not rules.prefixes or as_directory(url).startswith(rules.prefixes))
        if not listed_by and (not is_within or self._settings.scope == "seeds"):
            return Reason.SCOPE
        if depth >= UNREACHED:
            return Reason.SCOPE
        if site.include and not site.matches(site.include, url):
            return Reason.INCLUDE_PATTERN
        if site.max_depth is not None and depth > site.max_depth:
            return Reason.MAX_DEPTH
        return None

    def admits_link(self, url: str, host: str, links: Outlinks) -> bool:
        """Whether one of the targets of `links` is part of the crawl."""
        place = (links.target_purpose, links.target_depth, links.target_hops, links.named_by, links.listed_by)
        return self.refusal(url, host, *place) is None

    def page_url(self, url: str) -> str:
        """Return the URL by which this crawl knows a page."""
        return page_url(url, self._settings)

    def extend(self, other: "Admission") -> None:
        """Take in the seeds of more domains."""
        self._prefixes |= other._prefixes
        self._domains |= other._domains
        self._hosts.clear()

    def covers(self, host: str) -> bool:
        """Whether any of the host's URLs are in scope."""
        return self._rules(host).in_scope

    def kind_of(self, host: str) -> tuple[int, bool] | None:
        """Return a key that is equal for hosts whose URLs are all admitted alike, or None if the path matters."""
        rules = self._rules(host)
        site = rules.site  # the settings cache one Site for each set of tables, so its id is stable
        if rules.prefixes or site.exclude or site.include or site.hot or rules.has_session:
            return None
        return id(site), rules.in_scope

    def importance(self, host: str, depth: int, linker_bits: int) -> float:
        """Return a URL's priority: breadth first, raised by links from other domains and by the site's `priority`."""
        linked = 1 + math.log1p(linker_bits.bit_count()) if linker_bits else 1
        return self._rules(host).site.priority * linked / (1 + depth)

    def is_hot(self, url: str, host: str) -> bool:
        site = self._rules(host).site
        return site.matches(site.hot, url)

    def fixed_interval(self, url: str, host: str) -> float | None:
        """Return the seconds between visits if the operator has set them, or else None."""
        site = self._rules(host).site
        fixed = site.revisit_hours * HOUR if site.revisit_hours else None
        return min(HOT_SECONDS, fixed or HOT_SECONDS) if site.hot and self.is_hot(url, host) else fixed

    def _takes_found_sitemap(self, host: str, owner: str) -> bool:
        """The seeds of other domains are not known here, so a sitemap that another domain names is admitted."""
        return self._settings.scope != "seeds" and (self.domain_of(owner) != self.domain_of(host) or self.covers(owner))

    def _rules(self, host: str) -> _HostRules:
        rules = self._hosts.get(host)
        if rules is None:
            is_whole = self._settings.scope == "web" or (bool(self._domains) and self.domain_of(host) in self._domains)
            prefixes = {"/"} if is_whole else self._prefixes.get(host.removeprefix("www."), set())
            narrow = () if "/" in prefixes else tuple(prefixes)
            site = self._settings.for_host(host)
            rules = self._hosts[host] = _HostRules(site, bool(prefixes), narrow, site.has_session)
        return rules
