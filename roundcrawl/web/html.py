"""An HTML document, decoded and parsed as a browser does it, and what its markup says."""

import re
from collections.abc import Iterator
from urllib.parse import quote

import numpy as np
import turbohtml
import turbohtml.detect  # registers the codecs "whatwg-*"
import webencodings
from turbohtml import Element

from roundcrawl.errors import InputError
from roundcrawl.web.links import Link
from roundcrawl.web.shown import MASKED, fill_slots, unmask_addresses, without_break_hints
from roundcrawl.web.urls import normalize
from roundcrawl.web.xhtml import is_xhtml, xhtml_to_html

_PAGING = frozenset({"next", "prev", "previous"})
_FEED_TYPES = ("application/rss+xml", "application/atom+xml", "application/feed+json")
_META_KEYS = ("name", "property", "http-equiv", "itemprop")
_FRAMES = {"area": ("href", "alt"), "frame": ("src", "title"), "iframe": ("src", "title")}
_TO_RESTORE = ("template", f"a:is({MASKED})", f"span:is({MASKED})")  # by tag, for which the parser has an index
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([\w.:-]+)""", re.IGNORECASE | re.ASCII)
_XML_DECLARATION = re.compile(rb"""<\?xml\s[^>]{0,200}?encoding\s*=\s*["']([\w.:-]+)["']""")
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


def check_selector(css: str) -> None:
    """Raise InputError unless `css` is a selector that the parser understands."""
    try:
        turbohtml.parse("<p>").select_one(css)
    except (ValueError, RecursionError):
        raise InputError(f"{css!r} is not a valid CSS selector") from None


def declared_encoding(content_type: str | None) -> str | None:
    """The WHATWG name of the encoding that a Content-Type header names, if it names one."""
    match = _CHARSET.search(content_type or "")
    encoding = webencodings.lookup(match[1]) if match else None
    return encoding.name if encoding else None


def decode_text(body: bytes, content_type: str | None) -> str:
    """Decode plain text by its byte order mark, else its header, else detection. Any <meta> in it is ignored."""
    found, declared = turbohtml.detect.detect(body.replace(b"<", b" ")), declared_encoding(content_type)
    codec = f"whatwg-{declared}" if declared and not found.bom else found.codec or "utf-8"
    return body.decode(codec).removeprefix("\ufeff")


def script_type(script: Element) -> str:
    """Return a script's type in lower case and without parameters, or "" if it has none."""
    return (script.attr("type") or "").partition(";")[0].strip().lower()


class Document:
    """A parsed HTML page. It returns URLs as written, except that queries are escaped in the page's encoding."""

    def __init__(self, body: bytes, content_type: str | None) -> None:
        self._body = body
        self.tree = _parse(body, declared_encoding(content_type))
        # HTML 13.2.3.2: an XML declaration counts where nothing else names an encoding. The parser does not read it.
        if self.tree.encoding_confidence != "certain" and (declared := _xml_encoding(body)):
            self.tree = _parse(body, declared)
        self.encoding = (self.tree.encoding or "utf-8").lower()
        self._is_xhtml = is_xhtml(body, content_type)
        if self._is_xhtml:
            self.tree = _parse(self.markup().encode(), "utf-8")
        if any(map(self.tree.select_one, _TO_RESTORE)):
            self.tree.remove("template:not([shadowrootmode])")  # a browser shows none but those that are a shadow root
            fill_slots(self.tree)
            unmask_addresses(self.tree)
        self.meta = [pair for element in self.tree.select("meta") for pair in _read_meta(element)]
        self._related = [
            (href, (link.attr("rel") or "").lower().split(), link)
            for link in self.tree.select("link")
            if (href := link.attr("href"))
        ]

    def markup(self) -> str:
        """The source, as the parser decoded it, in the syntax of HTML."""
        markup = self._body.decode(f"whatwg-{self.encoding}", "replace").removeprefix("\ufeff")
        return xhtml_to_html(markup) if self._is_xhtml else markup

    def has_more_tags_than(self, most: int) -> bool:
        if len(self._body) <= 3 * most:
            return False
        return bool(np.count_nonzero(np.frombuffer(self._body, np.uint8) == ord("<")) > most)  # bytes.count is slow

    def base_url(self, url: str) -> str:
        """HTML 4.2.3: the first <base> with an href counts."""
        base = self.tree.select_one("base[href]")
        href = base.attr("href") if base else None
        return (href and normalize(href, url)) or url

    def title(self) -> str | None:
        titles = (title for title in self.tree.select("title") if not title.closest("svg"))
        return next((without_break_hints(title.text).strip() for title in titles), None) or self.first_meta("og:title")

    def language(self) -> str | None:
        root = self.tree.root
        declared = (root.attr("lang") or root.attr("xml:lang")) if root else None
        return declared or self.first_meta("content-language", "og:locale")

    def first_meta(self, *names: str) -> str | None:
        """The content for the first of `names` that the page has."""
        return next((content for wanted in names for name, content in self.meta if name == wanted), None)

    def canonical_url(self) -> str | None:
        return next((self.encode_query(href) for href, rel, _ in self._related if "canonical" in rel), None)

    def feeds(self) -> list[str]:
        """Return the URLs of the feeds that the page announces."""
        alternates = ((href, link) for href, rel, link in self._related if "alternate" in rel and "nofollow" not in rel)
        return [self.encode_query(href) for href, link in alternates if script_type(link) in _FEED_TYPES]

    def translations(self) -> list[tuple[str, str]]:
        """Return each `hreflang` tag of the page's <link> elements, with its URL."""
        return [
            (tag, href) for href, rel, link in self._related if "alternate" in rel and (tag := link.attr("hreflang"))
        ]

    def links(self) -> list[Link]:
        """Return the links to other pages. Frames count, but images and other embedded files do not."""
        links = []
        settled = set()  # URLs that already have a followed link with text, to which a repeat adds nothing
        for anchor in self.tree.select("a"):
            href = anchor.attr("href")
            if href and href not in settled:
                text, follow = anchor.text.strip() or _image_text(anchor), _may_follow(anchor.attr("rel"))
                links.append(Link(href, text, follow))
                if text and follow:
                    settled.add(href)
        # The parser has an index for single tags, and searches the whole tree for a list of them.
        present = ", ".join(tag for tag in _FRAMES if self.tree.select_one(tag))
        for element in self.tree.select(present) if present else ():
            target, label = _FRAMES[element.tag]
            if href := element.attr(target):
                links.append(Link(href, element.attr(label) or "", _may_follow(element.attr("rel"))))
        links += [
            Link(href, link.attr("title") or "", "nofollow" not in rel)
            for href, rel, link in self._related
            if not _PAGING.isdisjoint(rel) or ("alternate" in rel and link.attr("hreflang"))
        ]
        if self.encoding == "utf-8":
            return links
        return [link._replace(url=self.encode_query(link.url)) for link in links]

    def images(self) -> list[Link]:
        """Return the `src` of each image that is a file of its own, with its `alt`."""
        return [
            Link(self.encode_query(source), image.attr("alt") or "")
            for image in self.tree.select("img[src]")
            if (source := (image.attr("src") or "").strip()) and not source.startswith(("data:", "#"))
        ]

    def anchor_ids(self) -> list[str]:
        """Return what a fragment can name (HTML 7.4.6.3)."""
        ids = [element.attr("id") or "" for element in self.tree.select("[id]")]
        return ids + [anchor.attr("name") or "" for anchor in self.tree.select("a[name]")]

    def encode_query(self, href: str) -> str:
        """Escape the query of a link in the encoding of its page (URL standard, query state)."""
        if href.isascii() or self.encoding.startswith("utf-") or self.encoding == "replacement":
            return href
        address, hash_mark, fragment = href.partition("#")
        path, mark, query = address.partition("?")
        codec = webencodings.lookup(self.encoding).codec_info
        query = _NON_ASCII.sub(lambda run: quote(codec.encode(run[0], "xmlcharrefreplace")[0], ""), query)
        return path + mark + query + hash_mark + fragment


def _parse(body: bytes, encoding: str | None) -> turbohtml.Document:
    return turbohtml.parse(
        body, encoding=encoding, detect_encoding=True, positions=False, allow_declarative_shadow_roots=False
    )


def _xml_encoding(body: bytes) -> str | None:
    match = _XML_DECLARATION.match(body)
    encoding = webencodings.lookup(match[1].decode()) if match else None
    # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    return None if encoding is None else "utf-8" if encoding.name.startswith("utf-16") else encoding.name


def _read_meta(element: Element) -> Iterator[tuple[str, str]]:
    """Each name that a <meta> has, in lower case, with its content."""
    content = element.attr("content")
    for key in _META_KEYS:
        if content and (name := (element.attr(key) or "").strip().lower()):
            # A refresh in <noscript> leads to a page that asks for scripts, so it is not a redirect.
            is_inert = name == "refresh" and (key != "http-equiv" or element.closest("noscript"))
            if not is_inert:
                yield name, content
            elif key == "http-equiv":
                yield "noscript-refresh", content


def _may_follow(rel: str | None) -> bool:
    return not rel or "nofollow" not in rel.lower().replace(",", " ").split()


def _image_text(anchor: Element) -> str:
    image = anchor.select_one("img[alt]")
    return (image.attr("alt") or "") if image else ""
