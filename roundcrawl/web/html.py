"""An HTML document, parsed as a browser parses it, and what its markup says."""

from collections.abc import Iterator

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser, LexborNode, SelectolaxError

from roundcrawl.errors import InputError
from roundcrawl.web.charsets import decode, encode_query
from roundcrawl.web.links import Link
from roundcrawl.web.urls import normalize

_PAGING = frozenset({"next", "prev", "previous"})
_META_KEYS = ("name", "property", "http-equiv", "itemprop")
_VALUE_KEYS = ("content", "datetime", "value", "href", "src")


def check_selector(css: str) -> None:
    """Raise InputError unless `css` is a selector that `Document.select` understands."""
    try:
        LexborHTMLParser("<p>").css_first(css)
    except (SelectolaxError, ValueError):
        raise InputError(f"{css!r} is not a valid CSS selector") from None


def parse(markup: str) -> LexborHTMLParser:
    return LexborHTMLParser(markup, options=LexborDocumentOptions.WO_EVENTS)


def script_type(script: LexborNode) -> str:
    """In lower case and without parameters; empty where there is none."""
    return (script.attributes.get("type") or "").partition(";")[0].strip().lower()


class Document:
    """URLs come out as they are written, but for queries, which are escaped in the page's encoding."""

    def __init__(self, body: bytes, content_type: str | None) -> None:
        self.markup, self.encoding = decode(body, content_type, is_html=True)
        self.tree = parse(self.markup)
        self.meta = [pair for element in self.tree.tags("meta") for pair in _read_meta(element)]
        self._related = [
            (href, (link.get("rel") or "").lower().split(), link)
            for link in self.attributes_of("link")
            if (href := link.get("href"))
        ]

    def attributes_of(self, tag: str) -> list[dict[str, str | None]]:
        """For each such element, in document order. An attribute with no value has None."""
        return [element.attributes for element in self.tree.tags(tag)]

    def base_url(self, url: str) -> str:
        """HTML 4.2.3: the first <base> with an href counts."""
        href = next((base["href"] for base in self.attributes_of("base") if "href" in base), None)
        return (href and normalize(href, url)) or url

    def title(self) -> str | None:
        titles = (title for title in self.tree.tags("title") if not _is_inside(title, "svg"))
        return next((title.text().strip() for title in titles), None) or self.first_meta("og:title")

    def language(self) -> str | None:
        root = self.tree.root.attributes if self.tree.root else {}
        return root.get("lang") or root.get("xml:lang") or self.first_meta("content-language", "og:locale")

    def first_meta(self, *names: str) -> str | None:
        """The content for the first of `names` that the page has."""
        return next((content for wanted in names for name, content in self.meta if name == wanted), None)

    def canonical_url(self) -> str | None:
        return next((encode_query(href, self.encoding) for href, rel, _ in self._related if "canonical" in rel), None)

    def links(self) -> list[Link]:
        """Links to other pages, not to what this one embeds, frames apart."""
        links = []
        settled = set()  # menus repeat themselves, and a repeat adds nothing to a plain link with a text
        for anchor in self.tree.tags("a"):
            attributes = anchor.attributes
            href = attributes.get("href")
            if href and href not in settled:
                link = Link(href, anchor.text().strip() or _image_text(anchor), _may_follow(attributes.get("rel")))
                links.append(link)
                if link.text and link.follow:
                    settled.add(href)
        for tag, target, label in (("area", "href", "alt"), ("frame", "src", "title"), ("iframe", "src", "title")):
            links += [
                Link(href, element.get(label) or "", _may_follow(element.get("rel")))
                for element in self.attributes_of(tag)
                if (href := element.get(target))
            ]
        links += [
            Link(href, link.get("title") or "", "nofollow" not in rel)
            for href, rel, link in self._related
            if not _PAGING.isdisjoint(rel) or ("alternate" in rel and link.get("hreflang"))
        ]
        if self.encoding == "utf-8":
            return links
        return [Link(encode_query(href, self.encoding), text, follow) for href, text, follow in links]

    def select(self, css: str) -> str | None:
        """The text of the first match. For an element without text, such as <meta>, the value it carries."""
        element = self.tree.css_first(css)
        if element is None:
            return None
        return " ".join(element.text().split()) or next(filter(None, map(element.attributes.get, _VALUE_KEYS)), "")


def _read_meta(element: LexborNode) -> Iterator[tuple[str, str]]:
    """Each name that a <meta> has, in lower case, with its content."""
    attributes = element.attributes
    for key in _META_KEYS:
        name, content = (attributes.get(key) or "").strip().lower(), attributes.get("content")
        # A refresh in <noscript> leads to a page that asks for scripts, and must not stand in for this one.
        is_inert = name == "refresh" and (key != "http-equiv" or _is_inside(element, "noscript"))
        if name and content and not is_inert:
            yield name, content


def _may_follow(rel: str | None) -> bool:
    return not rel or "nofollow" not in rel.lower().replace(",", " ").split()


def _image_text(anchor: LexborNode) -> str:
    image = anchor.css_first("img[alt]")
    return (image and image.attributes["alt"]) or ""


def _is_inside(element: LexborNode, tag: str) -> bool:
    parent = element.parent
    while parent is not None and parent.tag != tag:
        parent = parent.parent
    return parent is not None
