"""Reads one comment: its author, its date, its anchor, and its words without the buttons and counts around them."""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from turbohtml import Element

from roundcrawl.extract.blocks.cutting.walk import read_outline
from roundcrawl.extract.blocks.marks import mark
from roundcrawl.extract.blocks.outline import Block, collapse_spaces
from roundcrawl.extract.blocks.writing.inline import InlineWriter
from roundcrawl.extract.blocks.writing.writer import PartWriter
from roundcrawl.extract.markdown import escape, heading_part
from roundcrawl.extract.parts import Part, PartKind

_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|__?")
_AUTHOR = re.compile(r"(?:^|-)(?:fn|author|user|commenter|creator|nick|name)(?:-?name|-link)?$").search
_DATE = re.compile(r"(?:^|-)(?:date|time|datetime|timestamp|timeago|ago|published|created)(?:-|$)").search
_BODY = re.compile(
    r"(?!.*(?:meta|header|footer|date|reply))(?:.*comment.*|[ep]-)?(?:content|text|body|copy|message)"
).fullmatch
_FURNITURE = re.compile(
    r"(?:^|-)(?:meta|metadata|header|footer|avatar|says|submitted|byline|reply|respond|actions?|links|permalink|edit"
    r"|share|report|likes?|votes?|voting|score|count|toggle|btn|button|signature|children|replies)(?:-|$)"
).search
_FURNITURE_TAGS = frozenset({"header", "footer", "time", "small", "nav"})
_NAME_TAGS = "cite, b, strong, h3, h4, h5, h6, a"
_NAME_ENDING = re.compile(
    r"(?:[\s,]+(?:says|said|wrote|[-|\u00b7\u2022\u2013\u2014]|\d+\s?[^\W\d]+)(?!\w).*)?[\s,:\uff1a\u2026]*$"
)
_DAY = re.compile(r"\d{4}-\d\d-\d\d").match
_LONGEST_NAME, _LONGEST_BYLINE, _LONGEST_LABEL = 80, 60, 30
_UNSEEN = mark("unseen", "spoken", "<noscript>")


class Comment(NamedTuple):
    """What one reader wrote."""

    heading: str  # its author and its day, as far as they are known
    anchor: str
    body: list[Part]

    def parts(self, depth: int) -> list[Part]:
        """Return a heading and what stands under it. `depth` is 0 unless this is a reply."""
        return [heading_part(self.heading, 2 + depth, self.anchor), *self.body]


def read_comment(
    element: Element, wrappers: Sequence[Element], inline: InlineWriter, is_listed: bool, needs_no_author: bool
) -> Comment | None:
    """Return the comment that an element is, or None if it lacks words or a sign that somebody wrote them.

    In a list of comments, a name that opens one needs no markup to be its author.
    """
    copy = deepcopy(element)
    copy.remove("form, button, script, style")
    inner = {each: names_of(each) for each in copy.select("*") if not each.closest("pre, code")}
    author = _marked_author(inner)
    dates = [each for each, names in inner.items() if each.tag == "time" or any(map(_DATE, names))]
    if author is None and is_listed and not any(map(_BODY, names_of(element))):
        author = _opening_name(copy)
    is_signed = author is not None or (is_listed and dates and not any(map(_BODY, names_of(element))))
    if not (is_signed or (needs_no_author and copy.select_one("p") and not element.select_one("form"))):
        return None
    name = _name(author, dates) if author else ""
    days = (day[0] for each in dates if (day := _DAY(each.attr("datetime") or each.attr("content") or "")))
    heading = ", ".join(filter(None, [name or "Comment", next(days, "")]))
    anchor = _anchor([element, *wrappers, *inner])
    body = _body(copy, inner, author, inline)
    return Comment(heading, anchor, body) if body else None


def names_of(element: Element) -> tuple[str, ...]:
    """Return an element's classes, id and microdata properties, in lower case and with hyphens between words."""
    return _split_names(element.attr("class"), element.attr("id"), element.attr("itemprop") or element.attr("property"))


@lru_cache(maxsize=4096)
def _split_names(*values: str | None) -> tuple[str, ...]:
    return tuple(_WORD_BREAK.sub("-", " ".join(filter(None, values))).lower().split())


def _marked_author(inner: dict[Element, tuple[str, ...]]) -> Element | None:
    """The first element that is marked as the author, or the name within it."""
    found = None
    for each, names in inner.items():
        is_name = any(map(_AUTHOR, names)) or (found and each.tag in ("a", "cite", "b", "strong"))
        if is_name and 0 < len(collapse_spaces(each.text)) <= _LONGEST_NAME and not any("avatar" in n for n in names):
            if found and (found not in each.ancestors or any(map(_DATE, names)) or each.select_one("time")):
                break
            found = each
    return found


def _opening_name(comment: Element) -> Element | None:
    text = comment.text.lstrip()
    for each in comment.select(_NAME_TAGS):
        if name := each.text.strip():
            is_name = len(name) <= _LONGEST_NAME and "comment" not in name.lower() and not name[0].isdigit()
            return each if is_name and text.startswith(name) else None
    return None


def _name(author: Element, dates: Sequence[Element]) -> str:
    """The element may go on after the name, as in "Ada, 3 days ago" or "Ada says:"."""
    text = collapse_spaces(author.text)
    for date in dates:
        if author in date.ancestors:
            text = text.replace(collapse_spaces(date.text), "", 1)
    return _NAME_ENDING.sub("", text.strip())


def _anchor(elements: Sequence[Element]) -> str:
    """Of the ids in and around a comment, the one that its own permalink names wins."""
    ids = [name for each in elements if (name := each.attr("id") or (each.tag == "a" and each.attr("name")))]
    linked = {unquote(href.partition("#")[2]) for each in elements if (href := each.attr("href"))}
    return next(filter(linked.__contains__, ids), ids[0] if ids else "")


def _body(
    comment: Element, inner: dict[Element, tuple[str, ...]], author: Element | None, inline: InlineWriter
) -> list[Part]:
    """Write the elements that are marked as its words, or else all that is not marked as something else."""
    signature = {author, *author.ancestors} if author else set()
    bodies = {each for each, names in inner.items() if any(map(_BODY, names)) and each not in signature}
    bodies = {each for each in bodies if bodies.isdisjoint(each.ancestors) and author not in set(each.ancestors)}
    protected = bodies.union(*(each.ancestors for each in bodies))
    for each in list(_furniture(inner, bodies)):
        if each not in protected and (bodies or each not in signature or each.tag in ("div", "p", "header", "footer")):
            each.extract()
    has_byline = author is not None and not bodies and comment in author.ancestors
    roots = [each for each in inner if each in bodies] or [comment]
    page = Element("html", children=[Element("body", children=[Element("div", children=[each]) for each in roots])])
    for each in roots:
        if each.tag in ("li", "dd", "td", "tr", "blockquote"):
            each.unwrap()
    outline = read_outline(page, {})
    blocks = [
        block
        for block in outline.blocks
        if not outline.boxes[block.box].inherited & _UNSEEN and (bodies or not _is_only_links(block))
    ]
    if author and has_byline and len(blocks) > 1:
        byline = next((each for each in (blocks[0], blocks[-1]) if _is_byline(each.text, author)), None)
        blocks = [block for block in blocks if block is not byline]
    # Only authors are headings, so that no reader can pass for another.
    parts = PartWriter(outline, inline).parts(blocks)
    return [Part(part.text, f"**{escape(part.text)}**", PartKind.TERM) if part.level else part for part in parts]


def _furniture(inner: dict[Element, tuple[str, ...]], bodies: set[Element]) -> Iterator[Element]:
    """The dates, buttons and counts of a comment. A date or small print within its words is the reader's own."""
    for each, names in inner.items():
        is_in_words = not bodies.isdisjoint(each.ancestors) or each.closest("blockquote p")
        is_named = any(map(_FURNITURE, names)) or any(map(_DATE, names))
        is_label = each.tag in _FURNITURE_TAGS or (each.tag == "div" and any(map(_AUTHOR, names)))
        if is_named or (is_label and not is_in_words):
            yield each


def _is_only_links(block: Block) -> bool:
    """Such as "Reply | Report"."""
    return len(block.text) <= _LONGEST_LABEL and 2 * block.linked > len(block.text) and "://" not in block.text


def _is_byline(text: str, author: Element) -> bool:
    """Such as "Ada wrote, 3 days ago:"."""
    name = collapse_spaces(author.text)
    rest = text.replace(name, "", 1)
    return name in text and len(rest) <= _LONGEST_BYLINE and not re.search(r"\w[.!?\u3002]$", rest)
