"""Tells a sitemap or a feed by its first bytes, since servers send them under any name and type."""

import re
from contextlib import suppress

from roundcrawl.web.inflate import InflateError, inflate
from roundcrawl.web.sitemaps.entries import MAX_SITEMAP_BYTES, decode
from roundcrawl.web.sitemaps.xml_formats import SitemapError

SITEMAP_TYPE = "application/x-sitemap"
_TYPES = re.compile(r"[/+-](?:xml|json|gzip|plain)$")
_START = re.compile(
    r"""(?:\s | <\?.*?\?> | <!--.*?--> | <!DOCTYPE[^\[>]*(?:\[.*?\]\s*)?>)*+
    (?: <(?:\w+:)?(?:urlset|sitemapindex|rss|feed)[\s>]
      | <(?:\w+:)?RDF\s.*(?:purl\.org/rss/|<channel)  # other RDF is data
      | \{.*"version"\s*:\s*"https?:[\\/]+jsonfeed\.org
      | (?:https?://\S++\s*+)++[htps:/]{0,7}\Z  # nothing but URLs, of which the last may be cut off
    )""",
    re.VERBOSE | re.DOTALL,
)
_HEAD_CHARACTERS = 4096


def may_hold_sitemap(mime_type: str | None) -> bool:
    """Whether sitemaps or feeds are commonly sent as this type."""
    return bool(_TYPES.search(mime_type or ""))


def starts_as_sitemap(start: bytes) -> bool:
    """Whether these are the first bytes of a sitemap or a feed, gzipped or not."""
    with suppress(InflateError, SitemapError):
        return bool(_START.match(next(decode(inflate(start, MAX_SITEMAP_BYTES)), "")[:_HEAD_CHARACTERS]))
    return False
