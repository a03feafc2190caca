"""What an element's markup says of its purpose, as the bits of one integer.

Authors write class names in English whatever the language of the page, so these hold in any language. The model
learns what each mark is worth: change them, and it has to be trained again.
"""

import re
from collections.abc import Callable, Mapping
from itertools import groupby
from operator import itemgetter

# Parts of a class, id, role or itemprop. One in angle brackets has to be a whole word.
_STEMS = {
    "navigation": "nav menu",
    "footer": "footer <foot> colophon contentinfo copyright legal disclaim disclos",
    "header": "header masthead <head> topbar toolbar",
    "sidebar": "sidebar aside <side> <rail> complementary secondary",
    "comment": "comment disqus respond",
    "reply": "repl answer message thread topic question discussion",
    "related": "relat recommend similar <also> <more> popular trending recent latest upsell crosssell suggest teaser",
    "share": "share sharing social follow <like> <likes> reaction <vote>",
    "consent": "cookie consent gdpr onetrust <cmp> privacy",
    "dialog": "modal popup dialog overlay drawer tooltip popover flyout offcanvas lightbox",
    "breadcrumb": "crumb",
    "signup": "newsletter subscri signup login regist optin paywall",
    "advert": "promo banner advert sponsor <ad> <ads> affiliate",
    "widget": "widget",
    "content": "content",
    "article": "article story",
    "post": "<post> entry blog",
    "main": "main primary",
    "body": "body",
    "prose": "prose <rich> richtext markdown <rte> wysiwyg editor cooked",
    "text": "text paragraph <copy>",
    "description": "desc summary intro <lead> overview",
    "excerpt": "excerpt snippet preview",
    "product": "product <pdp>",
    "card": "card <item> <tile>",
    "list": "grid list results collection archive <feed> <loop>",
    "filter": "filter facet <sort> refine",
    "pager": "pagina pager <prev> previous <next>",
    "author": "author byline <bio> <user> username profile avatar",
    "meta": "meta <date> <time> timestamp publish <info> <stats>",
    "tags": "<tag> <tags> categor label badge",
    "caption": "caption credit",
    "media": "image <img> photo gallery video <media> player figure",
    "title": "title heading headline",
    "hero": "hero",
    "panel": "faq accordion collaps <tab> <tabs> tabbed tabpanel tablist tabpane spoiler expand",
    "review": "review rating",
    "testimonial": "testimonial",
    "price": "price pricing",
    "cart": "cart checkout shipping delivery payment wishlist",
    "toc": "<toc> tableofcontents",
    "hidden": "hidden <hide> invisible <none>",
    "button": "btn button <cta> action",
    "signature": "signature",
    "quote": "quote",
    "search": "search",
    "carousel": "carousel slide swiper slick",
    "mobile": "mobile dropdown",
    "details": "<spec> <specs> specific detail feature attribute",
    "manual": "<doc> <docs> document wiki <api> manual manpage refentry chapter <sect> refsect",
    "note": "admonition callout <note> <warning> <tip> <caution> <important>",
    "references": "footnote referenc citation bibliogr sources",
    "form": "<form> contact feedback",
    "section": "section <sect> refsect",
    "embed": "embed twitter tweet instagram",
    "print": "noprint nocontent <print>",
}
_TAGS = (
    *("main", "article", "nav", "header", "footer", "aside", "form", "li", "table", "figure", "figcaption", "button"),
    *("blockquote", "pre", "section", "details", "dialog", "label", "dl", "noscript"),
)
# "unseen" is hidden from every reader. An element that "controls" opens one that is "controlled", such as a panel.
_STATES = ("unseen", "aria_hidden", "controls", "controlled", "article_body")
_LEARNED = (*_STEMS, *(f"<{tag}>" for tag in _TAGS), *_STATES)
LEARNED_MARKS = len(_LEARNED)
MARK_BYTES = 16
# An "ornament" is no text, such as a copy button. "spoken" is for screen readers alone, a "listing" is code outside a
# <pre>, and a "switcher" links to the page's translations. "keep" and "drop" come from a site's rules.
_NOT_LEARNED = ("ornament", "spoken", "formula", "listing", "switcher", "keep", "drop")
_BITS = {name: 1 << n for n, name in enumerate((*_LEARNED, *_NOT_LEARNED))}


def mark(*names: str) -> int:
    """Return the bits of the named marks. A name in angle brackets is that of a tag."""
    return sum(_BITS[name] for name in names)


def mark_number(name: str) -> int:
    """Return the position of a mark's bit."""
    return _LEARNED.index(name)


PANEL = mark("panel", "controlled", "<details>")
# What a site puts around any content, and with it what it puts around articles and products.
PAGE_FURNITURE = mark(
    *("<nav>", "<footer>", "<form>", "navigation", "footer", "sidebar", "comment", "related", "share", "consent"),
    *("dialog", "breadcrumb", "signup", "advert", "pager", "toc", "print", "form", "button"),
)
FURNITURE = PAGE_FURNITURE | mark(
    *("<aside>", "<figcaption>", "filter", "author", "meta", "signature", "search", "carousel", "cart", "caption")
)
TAG_MARKS = {tag: mark(f"<{tag}>") for tag in _TAGS}
ROLE_MARKS = TAG_MARKS | {
    "navigation": mark("<nav>"),
    "banner": mark("<header>"),
    "contentinfo": mark("<footer>"),
    "complementary": mark("<aside>"),
    "alertdialog": mark("<dialog>"),
    "tab": mark("controls"),
    "tabpanel": mark("controlled"),
}

_LINE_NUMBERS = """
    lineno linenos linenodiv lnt line-numbers-rows linenumber line-number code-line-number hljs-ln-numbers
    line-no line-num react-syntax-highlighter-line-number cm-gutters crayon-nums pre-numbering"""
LINE_NUMBER_NAMES = frozenset(_LINE_NUMBERS.split())
# Edit links, copy buttons, icon fonts, tooltips, and the second rendering of a formula.
_ORNAMENTS = """
    mw-editsection editsection secedit headerlink copybtn copy-btn copy-button
    copybutton copy-code-button katex-html material-icons material-icons-outlined material-symbols-outlined
    material-symbols-rounded MathJax_Preview mwe-math-fallback-image-inline mwe-math-fallback-image-display
    tooltiptext"""
_FORMULAS = """
    math latex tex arithmatex math-container math-tex mathjax MathJax katex ztext-math ql-img-inline-formula formulaInl
    formulaDsp"""
# What highlighters and editors put around lines of code, in place of a <pre>.
_LISTINGS = "syntaxhighlighter crayon-pre urvanov-syntax-highlighter-pre cm-content js-file-line-container fragment"
_FOR_SCREEN_READERS = "sr-only visually-hidden visuallyhidden u-visually-hidden screen-reader-text show-for-sr"
_WHOLE_NAMES = {
    **dict.fromkeys([*LINE_NUMBER_NAMES, *_ORNAMENTS.split()], mark("ornament")),
    **dict.fromkeys(_FOR_SCREEN_READERS.split(), mark("spoken")),
    **dict.fromkeys(_FORMULAS.split(), mark("formula")),
    **dict.fromkeys(_LISTINGS.split(), mark("listing")),
}
_WHOLE_NAME_SET = frozenset(_WHOLE_NAMES)
_CAMEL_CASE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])").findall
_STEM_MARKS = {
    stem: mark(*(name for name, others in _STEMS.items() if stem in others.split()))
    for stem in " ".join(_STEMS.values()).split()
}
# The longest stem wins. Grouped by their first letter, few are tried at each place.
_BY_INITIAL = groupby(sorted(_STEM_MARKS, key=lambda stem: (stem[0], -len(stem))), itemgetter(0))
_FIND_STEMS = re.compile("|".join(f"{c}(?:{'|'.join(stem[1:] for stem in stems)})" for c, stems in _BY_INITIAL)).findall
# A blog copies a post's own tags into its classes, and a utility class such as "md:text-lg" only styles.
_SAY_NOTHING = ("tag-", "category-", "has-", "no-", "with-", "text-", "bg-", "overflow-")
_LONGEST_NAMES = 400
_MOST_REMEMBERED = 50_000


def has_whole_name(names: str) -> bool:
    """Whether these classes make an element an ornament, a formula, a listing, or text for screen readers alone."""
    return not _WHOLE_NAME_SET.isdisjoint(names.split())


class _Remembered(dict[str, int]):
    """A cache with no call in Python for a hit. It starts afresh when it is full."""

    def __init__(self, find: Callable[[str], int]) -> None:
        self._find = find

    def __missing__(self, key: str) -> int:
        marks = self._find(key)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        if len(key) <= _LONGEST_NAMES:
            self[key] = marks
        return marks


def _marks_of_word(word: str) -> int:
    if not (word.isalpha() and word.islower() and word.isascii()):
        word = "><".join(_CAMEL_CASE(word)).lower()
    marks = 0
    for stem in _FIND_STEMS(f"<{word}>"):
        marks |= _STEM_MARKS[stem]
    return marks


def _marks_of_name(name: str) -> int:
    if ":" in name or "[" in name or name.startswith(_SAY_NOTHING):
        return 0
    marks = _WHOLE_NAMES.get(name, 0)
    for word in name.replace("_", "-").split("-"):
        if not word.isdigit():
            marks |= _OF_WORD[word]
    return marks


def _marks_of_names(names: str) -> int:
    marks = 0
    for name in names[:_LONGEST_NAMES].split():
        marks |= _OF_NAME[name]
    return marks


_OF_WORD, _OF_NAME = _Remembered(_marks_of_word), _Remembered(_marks_of_name)
MARKS_OF_NAMES: Mapping[str, int] = _Remembered(_marks_of_names)  # for the value of an attribute
# Within a line, only the classes of `has_whole_name` make a difference.
MARKS_IN_LINE: Mapping[str, int] = _Remembered(lambda names: MARKS_OF_NAMES[names] if has_whole_name(names) else 0)
