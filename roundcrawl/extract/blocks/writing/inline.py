"""The Markdown within one block: links, images, code and emphasis."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator, Sequence
from itertools import islice

from ada_url import join_url
from turbohtml import Element

from roundcrawl.extract.blocks.outline import LINE_BREAK, Block, Span, collapse_spaces, lines_of
from roundcrawl.extract.markdown import code_span, escape, escape_around_tex, formula
from roundcrawl.web.links import join_if_normal, resolve_once
from roundcrawl.web.urls import MAX_URL_LENGTH, origin_of

_SIGNS = {"strong": "**", "emphasis": "*", "struck": "~~"}
_WRITTEN = frozenset({"link", "image", "formula", "code", *_SIGNS})
_SCHEMES = ("http://", "https://", "ftp://", "mailto:", "tel:")
_UNSAFE_IN_URL = re.compile(r"[\s<>\\|`]")
_ENTITY = re.compile(r"&(?=#?\w+;)")
_PLAIN_FRAGMENT = re.compile(r"[\w.,:/%()\[\]-]*+", re.ASCII).fullmatch  # which nothing escapes
_IMAGE_SOURCES = ("data-src", "data-lazy-src", "data-lazy", "data-original", "data-actualsrc", "src")
_MOST_SOURCES = 8  # of a <picture>, with the spaces between them
_CANDIDATE = re.compile(r"([^\s,]\S*[^\s,])(?:\s+(\d+(?:\.\d+)?)[wx])?")


class InlineWriter:
    """Writes the lines of one page's blocks as Markdown."""

    def __init__(self, base_url: str, encode_query: Callable[[str], str]) -> None:
        self._base_url, self._encode_query = base_url, encode_query
        self._origin = origin_of(base_url)
        self._schemes = (*_SCHEMES, "file://") if base_url.startswith("file://") else _SCHEMES
        self._linked: set[Element] = set()
        self._targets: dict[str | None, str | None] = {}  # by `href`, as a page links to many places more than once

    def lines(self, block: Block, without: Collection[str] = ()) -> list[str]:
        """Return a block's lines. The kinds of span in `without` stay plain; "local" is a link within the page."""
        if not block.spans:
            return escape_around_tex(block.text).split("\n")
        spans = [span for span in block.spans if span[2] in _WRITTEN and not (without and _is_among(span, without))]
        if len(spans) > 1:
            # The first and outermost comes last. Spans were noted as they closed, which settles a tie.
            spans.sort(key=lambda span: (-span[0], span[1]))
        written = collapse_spaces(self._write(block.pieces, 0, len(block.pieces), spans, ()))
        if written and LINE_BREAK not in written:
            return [written]
        return lines_of(written)

    def _write(self, pieces: Sequence[str], at: int, end: int, spans: list[Span], outer: tuple[str, ...]) -> str:
        """Takes from the end of `spans` those that start before `end`."""
        out: list[str] = []
        while spans and spans[-1][0] < end:
            start, stop, kind, element = spans.pop()
            if kind in outer or start < at:
                continue
            if at < start and (before := escape_around_tex("".join(pieces[at:start]))):
                out.append(before)
            at = stop
            if kind == "code":
                while spans and spans[-1][2] == "code" and spans[-1][0] == at < end:
                    at = spans.pop()[1]
                _append(out, self._code(pieces, start, at, spans, outer))
                continue
            if kind in ("image", "formula"):
                out.append(self._image(element) if kind == "image" else formula(pieces[start]))
                continue
            if spans and spans[-1][0] < at:
                inner = self._write(pieces, start, at, spans, (*outer, kind))
            else:
                inner = escape_around_tex("".join(pieces[start:at]))
            lead, text, trail = _trimmed(inner)
            if text and kind == "link":
                inner = self._link(element, lead, text, trail) or inner
            elif text:
                is_joined = bool(spans) and spans[-1][0] == at < end
                after = "*" if is_joined else "".join(pieces[at : at + 2])[:1] if at < end or outer else ""
                before = lead or "".join(out[-2:]) or "".join(pieces[max(start - 2, 0) : start])
                # CommonMark 6.2: next to a letter or another such sign, the signs would show as they are.
                if _sets_off(before[-1:], text[0]) and _sets_off((trail or after)[:1], text[-1]):
                    inner = f"{lead}{_SIGNS[kind]}{text}{_SIGNS[kind]}{trail}"
            _append(out, inner)
        if at < end:
            out.append(escape_around_tex("".join(pieces[at:end])))
        return "".join(out)

    def _link(self, anchor: Element, lead: str, text: str, trail: str) -> str | None:
        """A link around several blocks, such as a card, is written on the first that has text."""
        if (href := anchor.attr("href")) not in self._targets:
            self._targets[href] = self._target(href)
        if (target := self._targets[href]) is None or anchor in self._linked:
            return None
        if not text.startswith("!["):
            self._linked.add(anchor)
        return f"{lead}[{text}]({target}){trail}"

    def _code(self, pieces: Sequence[str], start: int, end: int, spans: list[Span], outer: tuple[str, ...]) -> str:
        link = None
        while spans and spans[-1][0] < end:
            _, _, kind, element = spans.pop()
            if link is None and kind == "link" and "link" not in outer:
                link = element
        whole = "".join(pieces[start:end])
        lead, text, trail = _trimmed(whole)
        if not text:
            return whole
        written = code_span(text) if LINE_BREAK not in text else LINE_BREAK.join(map(code_span, lines_of(text)))
        return (link and self._link(link, lead, written, trail)) or f"{lead}{written}{trail}"

    def _image(self, image: Element) -> str:
        description = escape(" ".join((image.attr("alt") or "").split()))
        target = next(filter(None, map(self._target, _addresses_of(image))), None)
        return f"![{description}]({target or ''})"

    def _target(self, href: str | None) -> str | None:
        """Absolute, with its fragment. None for scripts, embedded data and what is no URL."""
        if not href or href == "#" or len(href) > MAX_URL_LENGTH:
            return None
        if url := join_if_normal(href, self._origin):
            return url
        address, mark, fragment = href.partition("#")  # a manual links to many places in few pages
        href, fragment = (address + mark, fragment) if _PLAIN_FRAGMENT(fragment) else (href, "")
        url = resolve_once(_escaped_url, self._encode_query(href), self._base_url)
        if url is None or not url.startswith(self._schemes):
            return None
        url += fragment
        return f"<{url}>" if "(" in url or ")" in url else url


def _escaped_url(href: str, base: str) -> str | None:
    try:
        url = join_url(base, href)
    except ValueError:
        return None
    return _ENTITY.sub("&amp;", _UNSAFE_IN_URL.sub(lambda match: f"%{ord(match[0]):02X}", url))


def _addresses_of(image: Element) -> Iterator[str | None]:
    """Yield where an image may be, the likeliest first. Of a `srcset`, that is the largest."""
    yield from map(image.attr, _IMAGE_SOURCES)
    before = islice(image.previous_siblings, _MOST_SOURCES)
    for element in (image, *(node for node in before if type(node) is Element and node.tag == "source")):
        for name in ("data-srcset", "data-lazy-srcset", "srcset"):
            if candidates := _CANDIDATE.findall(element.attr(name) or ""):
                yield max(candidates, key=lambda candidate: float(candidate[1] or 1))[0]
    if type(twin := image.next_sibling) is Element and twin.tag == "noscript":
        yield from (each.attr("src") for each in twin.select("img"))


def _append(out: list[str], markdown: str) -> None:
    """Keep apart what would read as one sign: the backticks of two code spans, or "!" and the bracket of a link."""
    seam = out[-1][-1:] + markdown[:1] if out else ""
    if seam == "``":
        markdown = f" {markdown}"
    elif seam == "![":
        out[-1] = out[-1][:-1] + "\\!"
    if markdown:
        out.append(markdown)


def _is_among(span: Span, kinds: Collection[str]) -> bool:
    _, _, kind, element = span
    return kind in kinds or (kind == "link" and "local" in kinds and (element.attr("href") or "#")[0] == "#")


def _trimmed(text: str) -> tuple[str, str, str]:
    """The space before, the text, and the space after."""
    if text.strip() == text and LINE_BREAK not in text:
        return "", text, ""
    spaced = text.replace(LINE_BREAK, " ")
    start, end = len(text) - len(spaced.lstrip()), len(spaced.rstrip())
    return text[:start], text[start:end], text[max(start, end) :]


def _sets_off(outside: str, inside: str) -> bool:
    if not outside or outside.isspace() or outside == LINE_BREAK:
        return True
    if outside in "*~":
        return False
    # Chinese and Japanese put no space around a word.
    return unicodedata.category(outside)[0] == "P" or (outside >= "\u3040" and inside.isalnum())
