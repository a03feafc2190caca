"""Chooses which of the feeds that pages announce are polled.

Many sites have a feed for every post, tag or page, so a host has room for only a few. Pages nearest to the seeds are
fetched first, and so have the first pick. By the convention of RSS autodiscovery, a page names its main feed first.
"""

from roundcrawl.fetch.outlinks import feed_links
from roundcrawl.fetch.visit.outcome import VisitOutcome
from roundcrawl.policy.admission import Admission
from roundcrawl.web.urls import host_of

_MOST_FEEDS_A_HOST = 5


def with_feeds(outcome: VisitOutcome, admission: Admission, now: float) -> VisitOutcome:
    """Add to the outcome of a page the links to its main feed, or to all of a seed's, as far as its host has room."""
    url, page, record = outcome.before, outcome.page, outcome.host
    if not (page and page.feed_urls and record):
        return outcome
    wanted = page.feed_urls[:1] if url.depth else page.feed_urls
    links = feed_links(url, list(dict.fromkeys([*(record.feeds or ()), *wanted])), now)
    polled = [feed for feed in links.targets if admission.admits_link(feed, host_of(feed), links)]
    # Those that the settings rule out have room of their own, and are known if the settings come to admit them.
    others = [feed for feed in links.targets if feed not in polled]
    taken = (*polled[:_MOST_FEEDS_A_HOST], *others[:_MOST_FEEDS_A_HOST])
    if not (own := [feed for feed in wanted if feed in taken]):
        return outcome
    # They go first, since the page may have an ordinary link to the same URL.
    return outcome.replace(host=record.replace(feeds=taken), links=[feed_links(url, own, now), *outcome.links])
