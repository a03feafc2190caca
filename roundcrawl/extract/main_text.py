"""The extractors `trafilatura` and `fast`: the chosen library, or a cheaper one where that would lose the page.

Each library parses for itself, and spends most of its time on parts that it then throws away. So it is handed the
page without those parts. The text comes out the same, except for menu lines that trafilatura would fall back on, and
index pages where resiliparse finds next to none.
"""

from functools import cache
from typing import Any, NamedTuple

import turbohtml
from resiliparse.extract.html2text import extract_plain_text
from turbohtml import Document

from roundcrawl.extract.cpu_limit import OutOfTime, within_cpu_seconds
from roundcrawl.extract.whole_page import WHOLE_PAGE

# Counted as "<" in the markup. Past this size it takes seconds.
_MOST_TAGS_FOR_TRAFILATURA = 60_000
_TRAFILATURA_CPU_SECONDS = 4
# A library that finds less than this looks again at what it threw away, so then it needs the whole page.
_SHORT_TEXT_LENGTH = 250
_CODE = 'style, script:not([type*="ld+json" i])'  # trafilatura looks for the text in JSON-LD too
_CONTENT_MARKS = "main, article, h1, [role=main]"
# resiliparse judges deeper elements by their share of links, which pruning inside them would change.
_UNREAD_BY_RESILIPARSE = "body > :is(nav, aside, footer), body > :is(header, div, main) > :is(nav, aside)"
_UNREAD_BY_TRAFILATURA = "nav, aside, footer"
_MENUS = "nav, aside, footer, [role=navigation], " + ", ".join(
    f"[{key}*={word} i]" for key in ("class", "id") for word in ("menu", "nav", "sidebar", "related", "footer")
)


class MainText(NamedTuple):
    """What a library found in a page."""

    text: str
    is_boilerplate: bool = False  # for want of main text it took in menus, which other pages share
    substitute: str | None = None  # what found the text, if not the extractor that was asked
    failure: str = ""  # and why


def main_text(markup: str, extractor: str) -> MainText:
    """Find a page's text with `extractor`, or with the next cheaper one that finds any."""
    tree = turbohtml.parse(markup, positions=False, allow_declarative_shadow_roots=False)
    tags = markup.count("<")
    tree.remove(_CODE)
    if extractor == "trafilatura":
        found = _limited_trafilatura_text(tree, markup, tags)
        if isinstance(found, MainText):
            return found
        fallback = MainText(_by_resiliparse(markup), False, "fast", f"trafilatura: {found}")
    else:
        _empty(tree, _UNREAD_BY_RESILIPARSE)
        fallback = MainText(_fast_text(tree))
    if fallback.text or not (text := _visible_text(markup)):
        return fallback
    return MainText(text, True, WHOLE_PAGE, fallback.failure or "fast: found no text")


def _limited_trafilatura_text(tree: Document, markup: str, tags: int) -> MainText | str:
    """Return what trafilatura finds within its limits, or why it found nothing."""
    if tags > _MOST_TAGS_FOR_TRAFILATURA:
        return f"over {_MOST_TAGS_FOR_TRAFILATURA:,} tags"
    try:
        found = within_cpu_seconds(_TRAFILATURA_CPU_SECONDS, lambda: _trafilatura_text(tree, markup))
    except OutOfTime:
        return f"over {_TRAFILATURA_CPU_SECONDS} CPU seconds"
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return found if found.text else "found no text"


def _visible_text(markup: str) -> str:
    """All that a reader sees, menus included."""
    return _by_resiliparse(markup, main_content=False)


def _fast_text(tree: Document) -> str:
    """resiliparse drops every list of links, but on an index page the list in <main> is the content."""
    text = _by_resiliparse(tree.html)
    if len(text) >= _SHORT_TEXT_LENGTH or (region := tree.select_one("main, [role=main]")) is None:
        return text
    region.remove(_MENUS)
    declared = _visible_text(region.html)
    return declared if len(declared) > 2 * len(text) else text


def _trafilatura_text(tree: Document, markup: str) -> MainText:
    is_pruned = _empty(tree, _UNREAD_BY_TRAFILATURA)
    text = _by_trafilatura(tree.html)
    if is_pruned and len(text) < _SHORT_TEXT_LENGTH:
        text = _by_trafilatura(markup)
    elif len(text) >= _SHORT_TEXT_LENGTH and not _looks_like_a_menu(text, tree):
        return MainText(text)
    # trafilatura's last resort is the whole page. A second opinion tells that from an article.
    return MainText(text, is_boilerplate=len(text) > 2 * len(_fast_text(tree)))


def _looks_like_a_menu(text: str, tree: Document) -> bool:
    """Whether most of it is bare link text. A list that trafilatura takes for content gets bullets."""
    linked = {word for anchor in tree.select("a") for word in anchor.text.split()} | {"|"}
    return 2 * sum(len(line) for line in text.splitlines() if linked.issuperset(line.split())) > len(text)


def _empty(tree: Document, selector: str) -> bool:
    """The elements stay, as they break lines. One that was never closed may hold the content, and is spared."""
    elements = [each for each in tree.select(selector) if not each.select_one(_CONTENT_MARKS)]
    elements = [each for each in elements if not each.matches(_CONTENT_MARKS)]
    for element in elements:
        element.clear()
    return bool(elements)


def _by_resiliparse(markup: str, main_content: bool = True) -> str:
    return extract_plain_text(
        markup, main_content=main_content, alt_texts=False, comments=False, list_bullets=False, post_meta=False
    ).strip()


def _by_trafilatura(markup: str) -> str:
    """Empty for a page that lxml cannot hold, which it would cut off where it nests too deeply."""
    from lxml import etree
    from trafilatura import extract
    from trafilatura.utils import get_html_parser

    parser = get_html_parser()
    tree = etree.fromstring(markup.encode(), parser)
    if tree is None or parser.error_log.filter_from_fatals():
        return ""
    return extract(tree, options=_trafilatura_options()) or ""


@cache
def _trafilatura_options() -> Any:
    from trafilatura.settings import Extractor

    return Extractor(fast=True, comments=False)
