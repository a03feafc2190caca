"""Chooses which of the feeds that pages announce are polled.

Many sites have a feed for every post, tag or page, so a host has room for only a few. Pages nearest to the seeds are
fetched first, and so have the first pick. By the convention of RSS autodiscovery, a page names its main feed first.
"""

from roundcrawl.fetch.outlinks import feed_links
from roundcrawl.fetch.visit.outcome import VisitOutcome

_MOST_FEEDS_A_HOST = 5


def with_feeds(outcome: VisitOutcome, now: float) -> VisitOutcome:
    """Add to the outcome of a page the links to its main feed, or to all of a seed's, as far as its host has room."""
    url, page, record = outcome.before, outcome.page, outcome.host
    if not (page and page.feed_urls and record):
        return outcome
    wanted = page.feed_urls[:1] if url.depth else page.feed_urls
    taken = tuple(dict.fromkeys([*(record.feeds or ()), *wanted]))[:_MOST_FEEDS_A_HOST]
    # They go first, since the page may have an ordinary link to the same URL.
    links = [*feed_links(url, [feed for feed in wanted if feed in taken], now), *outcome.links]
    return outcome.replace(host=record.replace(feeds=taken), links=links)
