"""The addresses and dates in an XML sitemap, sitemap index, RSS feed or Atom feed.

The parser never sees an ampersand: each is masked on the way in, and only XML's own five entities and character
references are decoded afterwards. So no declared entity can be expanded, and the commonest fault in real
sitemaps, a bare "&" in a URL, costs nothing.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from html import unescape
from xml.parsers import expat

from roundcrawl.web.urls import MAX_URL_LENGTH, normalize, normalize_with_route

_MAX_DEPTH = 100
_MAX_ELEMENTS = 2_000_000
_MAX_FIELD_LENGTH = 4 * MAX_URL_LENGTH

_MASK = "\ufdd0"  # A noncharacter that XML accepts.
_FORBIDDEN_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_STANDARD_REFERENCE = re.compile(r"&(?:amp|lt|gt|quot|apos|#[0-9]{1,7}|#x[0-9A-Fa-f]{1,6});")
_OTHER_ENTITY = re.compile(r"&(?!(?:amp|lt|gt|quot|apos);)[A-Za-z_][\w.-]*+;")

_ENTRIES_BY_ROOT = {
    "urlset": ("url", "sitemap"),
    "sitemapindex": ("sitemap", "url"),
    "rss": ("item",),
    "rdf": ("item",),
    "feed": ("entry",),
}
_DATE_FIELDS = ("lastmod", "updated", "modified", "pubdate", "dc:date", "published")
_FIELDS = frozenset(("loc", "link", "guid", *_DATE_FIELDS))


class SitemapError(Exception):
    """The rest of the sitemap cannot be read. The message says why."""


@dataclass(frozen=True, slots=True)
class RawEntry:
    """An entry as the site wrote it. The address is empty where it cannot be read."""

    address: str
    date: str = ""
    is_sitemap: bool = False
    base: str | None = None  # where the format allows a relative address
    is_post: bool = False  # of a feed

    def url(self, file_url: str | None) -> str | None:
        """Return the normalized URL. The protocol wants absolute ones: "/page" is accepted, but a bare word is not."""
        is_path = self.address.startswith(("/", "./", "../"))
        normal_form = normalize if self.is_sitemap else normalize_with_route
        return normal_form(self.address, self.base or (file_url if is_path else None)) if self.address else None


def read_listings(text: Iterable[str], url: str | None) -> Iterator[RawEntry]:
    """Every entry up to the first fault in the XML."""
    reader = _EntryReader(url)
    try:
        for chunk in text:
            reader.parser.Parse(_FORBIDDEN_IN_XML.sub(" ", chunk).replace("&", _MASK), False)
            yield from reader.take_listings()
        reader.parser.Parse("", True)
    except (expat.ExpatError, SitemapError) as error:
        yield from reader.take_listings()
        if isinstance(error, SitemapError):
            raise
        # Caches and hosts append banners, which take nothing from a complete document.
        if not reader.complete:
            raise SitemapError(f"its XML is broken: {error}") from None
    yield from reader.take_listings()


class _EntryReader:
    """Takes fields only from an entry's own children, which leaves out image:loc and the like."""

    def __init__(self, url: str | None) -> None:
        # Without namespace processing, since sitemaps often use a prefix that they never declare.
        self.parser = expat.ParserCreate()
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start
        self.parser.EndElementHandler = self._end
        self.parser.CharacterDataHandler = self._text
        self.parser.AttlistDeclHandler = self._refuse_attribute_defaults
        self.complete = False
        self._listings: list[RawEntry] = []
        self._entry_names: tuple[str, ...] = ()
        self._prefix = ""
        self._depth = 0
        self._elements = 0
        self._entry_depth = 0
        self._fields: dict[str, str] = {}
        self._open_field: str | None = None
        self._url = url
        self._bases: list[str | None] = [None]  # the xml:base in force at each open element (RFC 4287 2)
        self._link_base: str | None = None

    def take_listings(self) -> list[RawEntry]:
        listings, self._listings = self._listings, []
        return listings

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._elements += 1
        self._open_field = None
        if self._depth > _MAX_DEPTH or self._elements > _MAX_ELEMENTS:
            raise SitemapError(f"it has more than {_MAX_ELEMENTS:,} elements or {_MAX_DEPTH} levels")
        base = self._bases[-1]
        if "xml:base" in attributes:
            base = normalize(_unmask(attributes["xml:base"]), base or self._url)
        self._bases.append(base if len(base or "") <= MAX_URL_LENGTH else None)
        name = tag.lower().removeprefix(self._prefix)
        if self._depth == 1:
            self._start_root(name)
        elif not self._entry_depth:
            if name in self._entry_names:
                self._entry_depth, self._fields, self._link_base = self._depth, {}, None
        elif self._depth == self._entry_depth + 1 and name in _FIELDS and name not in self._fields:
            if name == "link" and "href" in attributes:
                if attributes.get("rel", "alternate") == "alternate":
                    self._fields[name], self._link_base = attributes["href"], self._bases[-1] or self._url
            elif attributes.get("isPermaLink") != "false":
                self._open_field, self._fields[name] = name, ""
                if name in ("loc", "link"):
                    self._link_base = self._bases[-1]

    def _start_root(self, tag: str) -> None:
        prefix, colon, name = tag.rpartition(":")
        if name not in _ENTRIES_BY_ROOT:
            raise SitemapError(f"it is not a sitemap: it starts with <{name[:40]}>")
        self._prefix, self._entry_names = prefix + colon, _ENTRIES_BY_ROOT[name]

    def _text(self, text: str) -> None:
        if self._open_field and len(self._fields[self._open_field]) <= _MAX_FIELD_LENGTH:
            self._fields[self._open_field] += text

    def _end(self, tag: str) -> None:
        self._open_field = None
        if self._depth == self._entry_depth:
            self._entry_depth = 0
            fields = {name: text for name, text in self._fields.items() if text.strip()}
            address = fields.get("loc") or fields.get("link") or fields.get("guid", "")
            date = next((fields[name] for name in _DATE_FIELDS if name in fields), "")
            is_sitemap, is_post = tag.lower().endswith("sitemap"), "url" not in self._entry_names
            self._listings.append(RawEntry(_unmask(address), _unmask(date), is_sitemap, self._link_base, is_post))
        self._bases.pop()
        self._depth -= 1
        self.complete = self._depth == 0

    def _refuse_attribute_defaults(self, *_: object) -> None:
        """Refuse attribute defaults, which are copied to every element and so can blow up like entities."""
        raise SitemapError("its DOCTYPE declares attributes")


def _unmask(field: str) -> str:
    text = field.replace(_MASK, "&")
    if len(text) > _MAX_FIELD_LENGTH or _OTHER_ENTITY.search(text):
        return ""
    return _STANDARD_REFERENCE.sub(lambda reference: unescape(reference[0]), text).strip()
