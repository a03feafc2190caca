"""Which of a page's titles and headings is the headline, and how it reads without the site's name."""

# ruff: noqa: RUF001, since the patterns are in several scripts

import re
from collections.abc import Collection, Sequence
from itertools import pairwise
from urllib.parse import urlsplit

from turbohtml import Element

from roundcrawl.web.html import Document
from roundcrawl.web.shown import without_break_hints

_SEPARATOR = re.compile(r"(\s+(?:[-–—·•»«›/<]|::|--)\s+|\s*[|｜]\s*|(?<=[^\x00-\u2e7f])[-_]+|[-_]+(?=[^\x00-\u2e7f]))")
_NO_LETTERS = re.compile(r"[\W_]+")
_MOST_HEADINGS, _MOST_OTHER_TITLES, _MOST_SEGMENTS, _LONGEST = 30, 200, 6, 400
_ALIKE = 0.3
_HOME = re.compile(r"(?:(?:https?:)?//[^/]+/?|/)(?:index\.\w+)?")
_APART = "nav, dialog, [role=dialog], [class*=logo], [class*=site-title], [id*=logo]"
_OTHER_TITLES = "h3, h4, legend, b, strong, font, [class*=title i], [id*=title i], [class*=headline i]"
_MENUS = "nav, li, [class*=crumb i]"
_NO_WORDS = "script, style, svg, button, rt, rp, .sr-only:first-child, .headerlink, .header-anchor"


def fold(text: str) -> str:
    """Return the letters and digits alone, in one case, for comparison."""
    return _NO_LETTERS.sub("", text[:_LONGEST]).casefold()


def names_of_site(stated: Sequence[str], url: str) -> set[str]:
    """Return what the site may be called, folded: the stated names, and its host with and without the ending."""
    labels = (urlsplit(url).hostname or "").removeprefix("www.").split(".")
    return {fold(name) for name in (*stated, "".join(labels), "".join(labels[-2:]), *labels[-3:-1][-1:])} - {""}


def find_headline(
    document: Document, declared: str | None, titles: Sequence[str], site: Collection[str]
) -> tuple[str | None, Element | None]:
    """Return the headline and the heading that shows it. `declared` is the main entity's, and `titles` the page's."""
    stated = [_without_site(title[:_LONGEST], site) for title in (declared, *titles) if title]
    wanted = {run for title in set(stated) for run in _runs(title)}.difference(site)
    main = [(_without_extras(text, each, wanted), each) for text, each in _headings(document, "h1", site)]
    shown = [pair for pair in main if fold(pair[0]) in wanted]
    longest = max(map(fold, stated), key=len, default="")
    if not any(3 * len(fold(text)) > len(longest) for text, _ in shown):  # the main heading may be the site's name
        is_rest_in_title = bool(main) and all(fold(text) in longest for text, _ in main)
        for text, each in _headings(document, "h2", site):
            is_most = 2 * len(folded := fold(text)) > len(longest)
            if (folded in wanted and (is_most or not main)) or (is_most and is_rest_in_title and folded in longest):
                shown.append((text, each))
    if shown:
        text, shows = max(shown, key=lambda pair: len(pair[0]))
        if not declared or _likeness(text, stated[:1]) > _ALIKE or text in stated:  # or it names only the section
            return text, shows
    text, heading = max(main, key=lambda pair: _likeness(pair[0], stated), default=("", None))
    if text and not declared and (len(main) == 1 or not stated or _likeness(text, stated) > _ALIKE):
        return text, heading
    if not stated:
        return None, None
    if marked := _marked_as_title(document, wanted, max(map(len, stated))):
        return (stated[0] if declared else " ".join(marked.text.split())), marked
    is_bare = declared or stated[0] != titles[0] or (len(titles) > 1 and titles[0] != titles[-1])
    return stated[0] if is_bare else max(_SEPARATOR.split(stated[0])[::2], key=len), heading


def _without_extras(text: str, heading: Element, wanted: Collection[str]) -> str:
    """Leave out a label or a button in the heading, where the rest of it is the title."""
    longest = " ".join(max(heading.strings, key=len).split())
    return longest if fold(text) not in wanted and fold(longest) in wanted and 2 * len(longest) > len(text) else text


def _marked_as_title(document: Document, wanted: Collection[str], length: int) -> Element | None:
    """Find the headline of a page that does not set it as a main heading."""
    for element in document.tree.select(_OTHER_TITLES)[:_MOST_OTHER_TITLES]:
        if 2 * len(text := element.text.strip()) > length and fold(text) in wanted and not element.closest(_MENUS):
            return element
    return None


def _likeness(heading: str, titles: Sequence[str]) -> float:
    """Return the greatest share of pairs of letters that it has in common with a title: not all scripts have words."""
    own, *others = (set(pairwise(fold(text))) for text in (heading, *titles))
    return max((len(own & other) / (len(own | other) or 1) for other in others), default=0)


def _headings(document: Document, tag: str, site: Collection[str]) -> list[tuple[str, Element]]:
    found = []
    for heading in document.tree.select(tag)[:_MOST_HEADINGS]:
        text = " ".join(heading.strings) if heading.select_one("br, div, p") else _set_apart(heading)
        if tag == "h1":
            link = heading.select_one("a[href]") or heading.closest("a[href]")
            if heading.matches(_APART) or fold(text) in site or (link and _HOME.fullmatch(link.attr("href") or "")):
                continue
            for extra in heading.select(_NO_WORDS):
                text = "".join(text.rsplit(extra.text, 1)) if extra.text.strip() else text
        if 0 < len(text := " ".join(without_break_hints(text).split()).strip("¶\u200b ")) <= _LONGEST:
            found.append((text, heading))
    return found


def _set_apart(heading: Element) -> str:
    """A style sheet puts a kicker on a line of its own, with no space between it and the title."""
    pairs = pairwise(["", *heading.strings])
    return "".join(" " * (len(last) > 3 and last[-1].islower() and text[:1].isupper()) + text for last, text in pairs)


def _without_site(title: str, site: Collection[str]) -> str:
    pieces = _SEPARATOR.split(title.strip())  # with the separators at the odd places
    for place in range(2, len(pieces), 2):
        is_section = "|" in pieces[place - 1] and fold(pieces[place].partition(" ")[0]) in site  # as in "| Post Sport"
        if is_section or fold(pieces[place]) in site or fold("".join(pieces[place:])) in site:
            return "".join(pieces[: place - 1])
    return "".join(pieces[2:] if len(pieces) > 1 and fold(pieces[0]) in site else pieces)


def _runs(title: str) -> set[str]:
    """Return the title and each run of its segments, folded."""
    segments = [fold(segment) for segment in _SEPARATOR.split(title, _MOST_SEGMENTS)[::2]]
    return {"".join(segments[start:end]) for end in range(len(segments) + 1) for start in range(end)} - {""}
