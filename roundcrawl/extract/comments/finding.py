"""Finds readers' comments by their markup, and takes them out of the page before its text is chosen.

So what readers write has no bearing on the article's text. For the same reason, whether a page is an article or a
forum's thread is never judged by how many comments it has, or how long they are.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import takewhile
from typing import NamedTuple

from turbohtml import Element

from roundcrawl.extract.blocks.choosing.summary import summarize
from roundcrawl.extract.blocks.marks import MARKS_OF_NAMES, mark
from roundcrawl.extract.blocks.outline import HEADING_LEVELS
from roundcrawl.extract.blocks.writing.inline import InlineWriter
from roundcrawl.extract.comments.writing import Comment, names_of, read_comment
from roundcrawl.extract.parts import Part
from roundcrawl.web.html import Document

_BOXES = frozenset({"li", "div", "article", "section", "blockquote", "dd", "dl", "ol", "ul", "aside", "tr", "table"})
_DECLARED = "[itemprop~=comment], [itemtype$=Comment], [itemtype$=UserComments], [typeof$=Comment]"
_NAMED = "[class*=omment], [id*=omment]"
# In lower case with hyphens, as `names_of` gives them. "has-comment" and "card--comment" describe something else.
_ONE_COMMENT = re.compile(
    r"(?!(?:has|no|with|tag|category|section|tone|type|add|new|leave|write|js)-)(?:[a-z]+-){0,3}"
    r"(?:comment-?\d*|comments?-(?:list-)?(?:item|entry|wrap|wrapper|container|block|box|row|card|body)(?:-root)?)"
).fullmatch
_LIST = re.compile(r"comments$|comments?-?list$").search
_FROM_ELSEWHERE = re.compile(r"(?:recent|latest|last|popular)-?comments?(?:$|-(?:list|widget|\d))").search
_ARTICLE_TYPES = ("newsarticle", "blogposting")
_THREAD_WORD = r"(?:forums?|bbs|questions?|(?:view|show)?(?:threads?|topic)|discussions?)"
# Also "discussion-topics" and "thread-12-1", but no headline that has one of the words among others.
_THREAD_WORDS = re.compile(
    rf"(?<![a-z-]){_THREAD_WORD}(?:-(?:{_THREAD_WORD}|topics|posts?|\d+(?!\d)))*(?![a-z-])"
).search
_POST_TEXT = ".entry-content, .post-content, .post-body, [itemprop=articleBody]"
_HIDDEN_OR_REVIEW = "[hidden], [style*='display:none'], [style*='display: none'], .review"
_HEADLINE_OR_POST = "h1, main, [itemprop=articleBody]"
_SHORTEST_ARTICLE = 80
_LONGEST_INVITATION = 80  # such as "No comments yet. Leave a reply"
_COMMENT = mark("comment")


class _Place(NamedTuple):
    """Where an element that may be a comment stood, before any was taken out."""

    element: Element
    ancestors: list[Element]  # the nearest first
    wrappers: list[Element]  # the nearest of them, as far as they only add its replies to it


def take_comments(document: Document, url: str, keep: Sequence[Element], drop: Sequence[Element]) -> list[Part]:
    """Remove the comments from the tree, and return their parts. A thread's posts stay, as does what `keep` names."""
    if any(map(_is_about_comments, keep)):
        return []
    named = document.tree.select(f"{_NAMED}, {_DECLARED}")
    if not (candidates := _candidates(document, named, set(keep), set(drop))):
        _remove_empty_sections(named)
        return []
    first = next(iter(candidates))
    above = list(takewhile(lambda each: each != first, document.tree.iter_elements()))
    paragraphs = [each for each in above if each.tag == "p" and not each.closest("nav, aside, dialog, noscript")]
    if _is_thread(document, url, above, paragraphs):
        return []
    places = [_place(element, candidates) for element in candidates]
    for element in drop:
        if not candidates.keys().isdisjoint(element.ancestors):
            element.extract()
    inline = InlineWriter(url, document.encode_query)
    found: list[tuple[_Place, Comment]] = []
    around: dict[Element, set[str]] = {}  # the styles of the comments in each element
    for place in reversed(places):  # so that a comment is read without its replies
        element, style = place.element, _style(place.element)
        is_listed = any(map(_is_about_comments, place.ancestors)) and style in around.get(element, {style})
        needs_no_author = is_listed and element not in around and candidates.keys().isdisjoint(place.ancestors)
        if comment := read_comment(element, place.wrappers, inline, is_listed, needs_no_author):
            found.append((place, comment))
            element.extract()
            for outer in place.ancestors:
                around.setdefault(outer, set()).add(style)
    _remove_sections([place for place, _ in found], paragraphs)
    holders = {(place.element, *place.wrappers)[-1] for place, _ in found}
    return [
        part
        for place, comment in reversed(found)
        for part in comment.parts(depth=len(holders.intersection(place.ancestors[len(place.wrappers) :])))
    ]


def _candidates(
    document: Document, named: Sequence[Element], keep: set[Element], drop: set[Element]
) -> dict[Element, list[Element]]:
    """The elements that may be one comment each, in the page's order, with their ancestors."""
    found = {}
    for element in _marked(named):
        path = [element, *(outer for outer in element.ancestors if isinstance(outer, Element))]
        is_wanted = drop.isdisjoint(path) and not (keep and keep.isdisjoint(path))
        if is_wanted and not element.select_one(_HEADLINE_OR_POST):
            found[element] = path[1:]
    if not found:
        return {}
    barred = set(filter(_shows_other_pages, set(found).union(*found.values())))
    barred.update(each for each in found if each.matches(_HIDDEN_OR_REVIEW))
    ordered = filter(found.__contains__, document.tree.iter_elements())
    return {each: found[each] for each in ordered if barred.isdisjoint([each, *found[each]])}


def _marked(named: Sequence[Element]) -> Iterator[Element]:
    """Each element that is marked as one comment, and each item of a list of comments."""
    for element in named:
        if element.tag in _BOXES:
            if any(map(_ONE_COMMENT, names := names_of(element))) or element.matches(_DECLARED):
                yield element
            elif any(map(_LIST, names)):
                yield from (child for child in element.children if isinstance(child, Element) and child.tag == "li")


def _shows_other_pages(element: Element) -> bool:
    return element.tag in _BOXES and any(map(_FROM_ELSEWHERE, names_of(element)))


def _is_thread(document: Document, url: str, above: Sequence[Element], paragraphs: Sequence[Element]) -> bool:
    """Whether the comments are the content: on a forum, under a link that readers vote on, or under no article."""
    summary = summarize(document)
    if summary.is_thread:
        return True
    if any(kind in summary.kinds for kind in _ARTICLE_TYPES):
        return False
    if _THREAD_WORDS(url.lower()):
        return True
    if document.tree.select_one(_POST_TEXT):
        return False
    has_votes = not set(document.tree.select("[class*=vote]")).isdisjoint(above)
    return has_votes or sum(len(each.text.strip()) for each in paragraphs) < _SHORTEST_ARTICLE


def _place(element: Element, candidates: Mapping[Element, list[Element]]) -> _Place:
    ancestors, wrappers, inner = candidates[element], [], element
    for outer in takewhile(candidates.__contains__, ancestors):
        children = (child for child in outer.children if isinstance(child, Element) and child.text.strip())
        if next(children, None) != inner or _style(inner) in map(_style, children):
            break
        wrappers.append(inner := outer)
    return _Place(element, ancestors, wrappers)


def _remove_sections(places: Sequence[_Place], paragraphs: Sequence[Element]) -> None:
    """Remove the section around the comments too, and the heading before it, since "3 responses" changes."""
    longest = max(paragraphs, key=lambda each: len(each.text), default=None)
    holds_article = set(longest.ancestors if longest else ())
    named = filter(_is_about_comments, {outer for place in places for outer in place.ancestors} - holds_article)
    sections = [each for each in named if not each.select_one(_HEADLINE_OR_POST)]
    # All are chosen before any is removed, as the order of a set differs from one parse to the next.
    before = [
        next((each for each in section.previous_siblings if isinstance(each, Element)), None) for section in sections
    ]
    headings = [each for each in before if each and HEADING_LEVELS.get(each.tag, 0) > 1]
    for element in (*headings, *sections):
        element.extract()


def _remove_empty_sections(named: Sequence[Element]) -> None:
    """Remove a section that has only the reply form, so that the first comment does not change the text either."""
    for form in [each for each in named if each.tag == "form" and each.select_one("textarea")]:
        length, ancestors = len("".join(form.text.split())) + _LONGEST_INVITATION, set(form.ancestors)
        # From the outside in, so that each is measured with all that it holds.
        for outer in filter(_is_about_comments, [each for each in named if each in ancestors]):
            if len("".join(outer.text.split())) <= length and not outer.select_one(_HEADLINE_OR_POST):
                outer.extract()


def _is_about_comments(element: Element) -> bool:
    marks = MARKS_OF_NAMES[element.attr("class") or ""] | MARKS_OF_NAMES[element.attr("id") or ""]
    return bool(marks & _COMMENT) and element.tag not in ("body", "html", "main")


def _style(element: Element) -> str:
    return element.tag + "".join((element.attr("class") or "").split()[:1])
