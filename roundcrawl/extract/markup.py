"""Turns a file's Markdown or HTML into parts and links.

All of it goes through the writer that pages go through. So whatever the file says, the Markdown of its parts renders
no raw HTML and no link to a script, and can be cut into chunks anywhere.
"""

import html
import re
from collections.abc import Collection, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, reference
from markdown_it.token import Token

from roundcrawl.extract.blocks.cutting.elements import INPUT, KINDS, SKIPPED
from roundcrawl.extract.blocks.reading import ContentReader
from roundcrawl.extract.parts import Part
from roundcrawl.web.html import Document
from roundcrawl.web.links import Link

_UNSEEN = re.compile(r"<!--.*?-->|<(script|style)\b.*?</\1\s*>", re.IGNORECASE | re.DOTALL)
_TAG = re.compile(r"""<(?:/?([a-z][\w.:-]*+)(?:[^<>"']|"[^"]*"|'[^']*')*+>)?""", re.IGNORECASE)
_END_TAG = re.compile(r"</([\w.:-]+)")
_NEED_NO_END = frozenset({"br", "hr", "img", "input", "source", "col", "wbr", "p", "li", "dt", "dd", "tr", "td", "th"})
_KEPT_TAGS = frozenset({"sub", *(tag for tag, kind in KINDS.items() if kind not in (SKIPPED, INPUT))} - {"body"})


class Reading(NamedTuple):
    """The content of a file. The links are as written."""

    parts: list[Part]
    links: list[Link]


def read_html(markup: str, base_url: str) -> Reading:
    """Read all that a piece of HTML shows, with no search for its main content."""
    document = Document(f"<!doctype html><body>{markup}".encode(errors="replace"), "text/html; charset=utf-8")
    parts = ContentReader(document, keep=document.tree.select("body")).parts(base_url)
    return Reading(parts, document.links())


def read_markdown(markdown: str, base_url: str) -> Reading:
    """Read untrusted Markdown."""
    parser = _Parser("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    parser.block.ruler.at("reference", _read_link_definition)
    tokens = parser.parse(markdown)
    raw = list(_raw_html(tokens))
    ended = {name.lower() for token in raw for name in _END_TAG.findall(token.content)}
    for token in raw:
        token.content = _TAG.sub(partial(_tame_tag, ended), _UNSEEN.sub("", token.content))
    return read_html(parser.renderer.render(tokens, parser.options, {}), base_url)


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """The writer keeps only the words of a link that is not safe. The parser would keep its brackets too."""
        return True


def _read_link_definition(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A footnote, as in "[^1]: Ibid.", stays text. To CommonMark it defines a link, and its words are the address."""
    is_footnote = state.src.startswith("[^", state.bMarks[line] + state.tShift[line])
    return not is_footnote and reference(state, line, end, silent)


def _raw_html(tokens: Sequence[Token]) -> Iterator[Token]:
    for token in tokens:
        yield from (each for each in token.children or [token] if each.type in ("html_block", "html_inline"))


def _tame_tag(ended: Collection[str], tag: re.Match[str]) -> str:
    """Keep a tag from hiding any words. One that never ends, as in List<String>, is a word itself."""
    name = (tag[1] or "").lower()
    if name in ("script", "style") or not (name in ended or name in _NEED_NO_END or tag[0].endswith("/>")):
        return html.escape(tag[0])
    return tag[0] if name in _KEPT_TAGS else ""
