"""Sitemaps by the protocol at sitemaps.org: XML, indexes, text, RSS, Atom and JSON Feed, gzipped or not."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import chain

import webencodings

from roundcrawl.web.inflate import InflateError, inflate
from roundcrawl.web.sitemaps.xml_formats import RawEntry, SitemapError, read_listings
from roundcrawl.web.urls import MAX_URL_LENGTH, host_of

MAX_SITEMAP_BYTES = 50 * 1024 * 1024
MAX_SITEMAP_ENTRIES = 50_000

_HEAD_BYTES = 4096
# XML 1.0, appendix F. A declaration that can be read as ASCII is wrong if it says UTF-16.
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml[^>]*?encoding\s*=\s*["'](?!utf-16)([\w.:-]+)""", re.IGNORECASE).match
_DECLARED_BY_FIRST_BYTES = {b"<\0": "utf-16le", b"\0<": "utf-16be"}
_LINE = re.compile(r"\S[^\r\n]*")
# The schema allows a zone after a date (xsd:date), which `fromisoformat` would read as a time of day.
_DATE_ALONE = re.compile(r"([0-9]{4})(?:-([0-9]{2})(?:-([0-9]{2})(Z|[+-][0-9]{2}:[0-9]{2})?)?)?").fullmatch


@dataclass(frozen=True, slots=True)
class SitemapEntry:
    url: str
    modified_at: datetime | None


@dataclass(frozen=True)
class Sitemap:
    """What could be read. `problem` says why the rest could not."""

    pages: list[SitemapEntry]
    sitemaps: list[SitemapEntry]
    problem: str | None
    is_feed: bool = False


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """The entries of the sitemap fetched from `url`, each once. The content decides the format."""
    pages: dict[str, SitemapEntry] = {}
    sitemaps: dict[str, SitemapEntry] = {}
    unreadable = 0
    garbled = []
    problem, is_feed = None, False
    try:
        for count, listing in enumerate(decode_listings(inflate(body, MAX_SITEMAP_BYTES), url)):
            if count == MAX_SITEMAP_ENTRIES:
                raise SitemapError(f"it has more than {MAX_SITEMAP_ENTRIES:,} entries")
            address, is_feed = listing.url(url), listing.is_post
            if "\ufffd" in listing.address:
                garbled.append(count + 1)
            elif address is None:
                unreadable += 1
            else:
                entries = sitemaps if listing.is_sitemap else pages
                entries.setdefault(address, SitemapEntry(address, _moment(listing.date)))
    except (InflateError, SitemapError) as error:
        problem = str(error)
    if garbled and not problem:
        problem = (
            f"{len(garbled):,} of its URLs, from entry {garbled[0]:,} on, are not in the encoding that it declares: "
            "it has to be saved as UTF-8"
        )
    if unreadable and not problem:
        problem = f"{unreadable:,} of its entries had no URL" if pages or sitemaps else "it holds no URL"
    return Sitemap(list(pages.values()), list(sitemaps.values()), problem, is_feed)


def may_list(sitemap_url: str, entry_url: str, named_by_host: str | None) -> bool:
    """Whether a sitemap may list a URL: one of its own host, or of the host whose robots.txt named it."""
    return host_of(entry_url) in (host_of(sitemap_url), named_by_host)


def decode(chunks: Iterator[bytes]) -> Iterator[str]:
    """Decode as the file declares, or else as UTF-8. Nothing is guessed, so a bad byte spoils only one entry."""
    head = next(chunks, b"")
    declared = _DECLARED_ENCODING(head[:_HEAD_BYTES])
    label = declared[1].decode() if declared else _DECLARED_BY_FIRST_BYTES.get(head[:2], "")
    encoding = webencodings.lookup(label) or webencodings.UTF8
    try:
        yield from webencodings.iter_decode(chain([head], chunks), encoding)[0]
    except UnicodeError:
        # A stateful decoder gives up on an endless escape sequence, whatever its error handler.
        raise SitemapError(f"it is not valid {encoding.name}") from None


def decode_listings(chunks: Iterator[bytes], url: str | None) -> Iterator[RawEntry]:
    """The entries as they are written, in whichever format. `url` is that of the file, if it has one."""
    text = decode(chunks)
    head = next((start for chunk in text if (start := chunk.lstrip("\ufeff \t\r\n"))), "")
    # Server-side scripts print their warnings ahead of the declaration.
    head = head[max(head.find("<?xml ", 0, _HEAD_BYTES), 0) :]
    if not head:
        raise SitemapError("it is empty")
    if head[:14].lower().startswith(("<!doctype html", "<html")):
        raise SitemapError("it is an HTML page, not a sitemap")
    whole = chain([head], text)
    if head.startswith("{"):
        return _json_listings("".join(whole))
    return read_listings(whole, url) if head.startswith("<") else _text_listings(whole)


def _json_listings(text: str) -> Iterator[RawEntry]:
    try:
        for item in json.loads(text)["items"]:
            date = item.get("date_modified") or item.get("date_published") or ""
            yield RawEntry(str(item.get("url") or item.get("id") or ""), str(date), is_post=True)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise SitemapError("it is not a valid JSON Feed") from None


def _text_listings(text: Iterable[str]) -> Iterator[RawEntry]:
    unfinished = ""
    for chunk in chain(text, ["\n"]):
        lines, _, unfinished = (unfinished + chunk).replace("\r", "\n").rpartition("\n")
        unfinished = unfinished[: MAX_URL_LENGTH + 1]
        for line in _LINE.finditer(lines):
            address = line[0].rstrip()
            yield RawEntry(address if len(address) <= MAX_URL_LENGTH and address[0].isalpha() else "")


def _moment(date: str) -> datetime | None:
    """A W3C datetime, or RSS's RFC 822 date. One with no zone is taken as UTC."""
    if not date:
        return None
    if short := _DATE_ALONE(date):
        date = f"{short[1]}-{short[2] or '01'}-{short[3] or '01'}T00:00{short[4] or ''}"
    try:
        moment = datetime.fromisoformat(date.upper()) if date[:4].isdigit() else parsedate_to_datetime(date)
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    except (ValueError, OverflowError, IndexError):
        return None
