"""Tells whether a page with scripts has text of its own, by the shape of what it shows and in any language."""

import re
from enum import Enum, auto

from turbohtml import Document, Element

from roundcrawl.extract.whole_page import read_lines

_LITTLE_TEXT = 200  # characters
_LONGEST_LABEL = 30  # bytes, which is about three words in any script
_LEAST_UNSEEN_LETTERS = 80
_MOST_LINES_IN_WAITING = 2  # such as the app's name and "Loading"
_UNSEEN = "script, style, noscript, dialog, svg, body [hidden], [style*='display:none'], [style*='display: none']"
_ROOT = "#app, #root, #__next, #__nuxt, #___gatsby, #q-app, #react-root, app-root, [ng-view], [ui-view]"
_SPACE_FOR_CONTENT = (
    f"{_ROOT}, main, [role=main], [aria-busy=true], [class*=skeleton i], :is(header, nav) ~ div[id]:has(~ footer)"
)
_FURNITURE = (
    ":is(header, footer, nav, aside, [role=banner], [role=contentinfo], [role=navigation], [role=dialog],"
    " #header, #footer, .header, .footer, .navbar, div[id*=cookie i], div[class*=cookie i], div[id*=consent i],"
    f" div[class*=consent i]):not(:has({_ROOT}, main))"
)
_TEMPLATE = "[v-cloak], [v-for], [ng-cloak], [ng-repeat]"  # attributes that are gone once their framework has run
_CONTAINERS = ("div", "section", "article", "ul", "ol", "tbody", "iframe")
_CONTENT = "h1, h2, h3, a[href], li, td, pre"  # a placeholder is none of these
_NOTICE = re.compile(r"(\.\.\.|…|。。。)\W*$|javascript", re.IGNORECASE).search
_WORDS = re.compile(r"\w+").findall
_LABEL = re.compile(r"[^\s\d.!?:。]+( [^\s\d.!?:。]+){0,2}").fullmatch


class OwnText(Enum):
    """How much text a page has apart from its menus and notices."""

    ENOUGH = auto()
    LITTLE = auto()  # its scripts may bring more
    NONE = auto()  # at most a placeholder, such as "Loading…", between the menus


def find_own_text(tree: Document, extracted: str, *, is_rendered: bool) -> OwnText:
    """Return how much text of its own a page with scripts has, given what its extractor found. This cuts the tree."""
    tree.remove(_UNSEEN)
    shown = _read_if_short(tree)
    is_bare = _is_waiting(shown, most_lines=1) and not tree.select_one(_CONTENT)
    if is_bare and (shown or not tree.select_one("img, video, audio, iframe")):
        return _unseen_text(extracted, shown)
    candidates = (each for each in tree.select(_SPACE_FOR_CONTENT) if not each.closest(_FURNITURE))
    spaces = [each for each in candidates if _is_unfilled(each, is_rendered)]
    tree.remove(_FURNITURE)
    for space in spaces:
        space.extract()
    own = _read_if_short(tree)
    if spaces and _is_waiting(own, _MOST_LINES_IN_WAITING):
        return _unseen_text(extracted, shown)
    is_behind_notice = "cookie" in own.lower() and any(space.matches(_ROOT) for space in spaces)
    if not is_rendered and (is_behind_notice or tree.select_one(_TEMPLATE)):
        return OwnText.LITTLE
    if len(own) >= _LITTLE_TEXT:
        return OwnText.ENOUGH
    may_be_filled = spaces or any(map(_awaits_content, tree.select("body *")))
    return OwnText.LITTLE if may_be_filled or len(shown) < _LITTLE_TEXT else OwnText.ENOUGH


def _awaits_content(element: Element) -> bool:
    """Whether an element is a container, or a custom element, with nothing in it but perhaps a notice."""
    if (element.tag not in _CONTAINERS and "-" not in element.tag) or element.select_one("img, video, audio"):
        return False
    return not (line := element.text.strip()) or bool(_NOTICE(line))


def _read_if_short(tree: Document) -> str:
    """Return the page's lines, or one long line if it has too much text for their breaks to matter."""
    body = tree.select_one("body")
    words = body.text.split() if body else []
    return " ".join(words) if sum(map(len, words)) > _MOST_LINES_IN_WAITING * _LITTLE_TEXT else read_lines(tree)


def _unseen_text(extracted: str, shown: str) -> OwnText:
    """LITTLE if the extractor found more than a notice in <noscript> or the like, where a forum may have its posts."""
    lines = (line for line in extracted.splitlines() if "script" not in line.lower())
    letters = sum(len(word) for line in lines for word in _WORDS(line) if word not in shown)
    return OwnText.LITTLE if letters >= _LEAST_UNSEEN_LETTERS else OwnText.NONE


def _is_waiting(text: str, most_lines: int) -> bool:
    lines = [" ".join(line.split()) for line in text.splitlines()]
    return len(lines) <= most_lines and all(map(_is_placeholder, lines))


def _is_placeholder(line: str) -> bool:
    """Whether a line trails off, names JavaScript, or is a few words that make no sentence."""
    is_label = len(line.encode(errors="replace")) <= _LONGEST_LABEL and _LABEL(line)
    return not line or (len(line) < _LITTLE_TEXT and bool(is_label or _NOTICE(line)))


def _is_unfilled(space: Element, is_rendered: bool) -> bool:
    """Any one line is a placeholder in the root of an app whose scripts have yet to run, since they replace it."""
    line = " ".join(space.text.split())
    is_root = not is_rendered and space.matches(_ROOT)
    if space.select_one(_CONTENT) or (not line and not is_root and space.select_one("img, video, audio, iframe")):
        return False
    return _is_placeholder(line) or (is_root and len(line) < _LITTLE_TEXT and len(space.select("p")) <= 1)
