"""The links of a page, a redirect, a sitemap or a robots.txt, with the depth and purpose that their targets get."""

from collections.abc import Callable
from dataclasses import replace
from itertools import compress
from typing import Any

from roundcrawl.extract.records import Page
from roundcrawl.model.records import LinkKind, Outlinks, Purpose, Url
from roundcrawl.settings import Site
from roundcrawl.web.session_links import says_sign_out
from roundcrawl.web.sitemaps.entries import Sitemap, may_list


def no_links(url: Url, fetched_at: float) -> list[Outlinks]:
    """Return an empty set of links, which replaces the links of an earlier fetch."""
    return [_links(url, fetched_at, LinkKind.LINK, [])]


def page_links(url: Url, page: Page, fetched_at: float, site: Site) -> list[Outlinks]:
    """Return a page's links, grouped by kind: followed, nofollow, canonical, images and anchors."""
    found = []
    followed = [True] * len(page.link_urls) if site.follow_nofollow else page.link_follows
    if site.has_session:
        followed = [
            follows and not says_sign_out(text) for follows, text in zip(followed, page.link_texts, strict=True)
        ]
    refused = [not follows for follows in followed]
    for kind, chosen in ((LinkKind.LINK, followed), (LinkKind.NOFOLLOW, refused)):
        if any(chosen):
            targets, texts = (list(compress(values, chosen)) for values in (page.link_urls, page.link_texts))
            in_content = list(compress(page.links_in_content, chosen))
            found.append(_links(url, fetched_at, kind, targets, texts=texts, in_content=in_content))
    if page.canonical_url not in (None, url.url) and not page.noindex and (any(followed) or not found):
        found.append(_links(url, fetched_at, LinkKind.CANONICAL, [page.canonical_url]))
    for kind, named in ((LinkKind.IMAGE, page.images), (LinkKind.ANCHOR, page.anchors)):
        if named:
            links = _links(url, fetched_at, kind, list(named), texts=list(named.values()))
            found.append(replace(links, target_purpose=Purpose.CHECK))
    return found or no_links(url, fetched_at)


def feed_links(url: Url, feeds: list[str], fetched_at: float) -> Outlinks:
    return replace(_links(url, fetched_at, LinkKind.FEED, feeds), target_purpose=Purpose.SITEMAP)


def redirect_link(url: Url, target: str, fetched_at: float) -> list[Outlinks]:
    return [_hop(url, fetched_at, LinkKind.REDIRECT, [target])]


def sitemap_links(url: Url, sitemap: Sitemap, fetched_at: float, page_url: Callable[[str], str]) -> list[Outlinks]:
    """Return the pages and the nested sitemaps that a sitemap is allowed to list."""
    lists_any_host = sitemap.is_feed and not url.named_by  # feeds are often served by another host than their posts
    pages, parts = (
        [entry for entry in entries if lists_any_host or may_list(url.url, entry.url, url.named_by)]
        for entries in (sitemap.pages, sitemap.sitemaps)
    )
    dates = {page_url(entry.url): entry.modified_at for entry in pages}
    listed, lastmods, is_reread = list(dates), list(dates.values()), url.last_checked_at is not None
    more = {"lastmods": lastmods, "is_reread": is_reread, "listed_by": url.listed_by}
    source = url if url.named_by else url.replace(depth=max(url.depth - 1, 0))  # a page's feed adds no depth of its own
    found = [_links(source, fetched_at, LinkKind.LISTED, listed, **more)]
    if parts:
        lastmods = [entry.modified_at for entry in parts]
        found.append(_hop(url, fetched_at, LinkKind.SITEMAP, [entry.url for entry in parts], lastmods=lastmods))
    return found


def robots_links(robots_url: str, sitemaps: list[str], depth: int, fetched_at: float) -> list[Outlinks]:
    robots = Url.new(robots_url, fetched_at, depth=depth, purpose=Purpose.SITEMAP)
    return [_hop(robots.replace(named_by=robots.host), fetched_at, LinkKind.SITEMAP, sitemaps)]


def _links(url: Url, fetched_at: float, kind: LinkKind, targets: list[Any], **more: Any) -> Outlinks:
    return Outlinks(url.url_id, url.url, url.host, fetched_at, kind, targets, Purpose.PAGE, url.depth + 1, **more)


def _hop(url: Url, fetched_at: float, kind: LinkKind, targets: list[str], **more: Any) -> Outlinks:
    """Make links whose targets take the place of `url`, so that they keep its depth and purpose."""
    inherited = (url.purpose, url.depth, url.hops + 1, url.named_by, url.listed_by)
    return Outlinks(url.url_id, url.url, url.host, fetched_at, kind, targets, *inherited, **more)
