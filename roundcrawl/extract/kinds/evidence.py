"""What a page's URL, metadata and layout say of its kind, as named numbers of about the size of 1.

The weights are stored by these names. After a change here, fit them again with `training.kinds`.
"""

import re
from collections.abc import Sequence
from math import log1p

import numpy as np

from roundcrawl.extract.blocks.choosing.measures import TAG_NUMBERS, Measures, Numbers
from roundcrawl.extract.blocks.choosing.summary import DeclaredSummary
from roundcrawl.extract.blocks.marks import mark, mark_number
from roundcrawl.web.currencies import CURRENCY_SIGN
from roundcrawl.web.html import Document
from roundcrawl.web.urls import host_of, target_with_route

Evidence = dict[str, float]

# Words of a URL, which are mostly English whatever the language of the page.
_URL_WORDS = {
    "article": "blog blogs news article articles post posts story stories insights magazine opinion recipe recipes",
    "advice": "how what why best vs guide guides tips review learn resources wiki",
    "documentation": "doc docs documentation manual reference api tutorial handbook developer developers readthedocs"
    " latest stable javadoc apidocs man kb help",
    "product": "product products p dp item itm pd produkt produit producto",
    "shop": "shop store catalog catalogue buy",
    "listing": "collections collection category categories c tag tags archive archives search list browse author page",
    "forum": "forum forums community thread threads t topic questions discussion discussions discuss viewtopic"
    " showthread bbs comments",
    "other": "services service solutions about contact pricing features platform consulting privacy terms login",
}
_GROUP_OF_WORD = {word: group for group, words in _URL_WORDS.items() for word in words.split()}
# What is looked for in a page's declared types and in the classes of its body.
_DECLARED = (
    *("article", "blogposting", "newsarticle", "techarticle", "recipe", "product", "offer", "aggregaterating"),
    *("collection", "itemlist", "category", "archive", "search", "discussionforumposting", "qapage", "question"),
    *("forum", "topic", "thread", "service", "localbusiness", "faqpage", "softwareapplication", "person", "website"),
    *("single", "page-template", "home", "blog", "doc"),
)
_META = ("article:published_time", "article:author", "author", "product:price:amount", "og:price:amount")
_MARKS = (
    *("comment", "reply", "related", "share", "article", "post", "prose", "description", "excerpt", "product", "card"),
    *("list", "filter", "pager", "author", "meta", "tags", "hero", "panel", "review", "testimonial", "price", "cart"),
    *("toc", "button", "signature", "quote", "carousel", "details", "manual", "note", "references", "form", "section"),
    *("sidebar", "media", "title", "<article>", "<section>", "<form>", "<table>", "<li>", "<dl>", "<pre>"),
)
_MARK_NUMBERS = np.array([mark_number(name) for name in _MARKS])
_WORDS = re.compile("[a-z]+").findall
_YEAR = re.compile(r"/(?:19|20)\d\d[/-]?[01]\d")
_NUMBER = re.compile(r"\d{4}")
_CURRENCY = re.compile(CURRENCY_SIGN)
_PLACES = ("boxes", "boxes in content", "text under", "near headline")
_MARK_NAMES = [f"{place} {name}" for place in _PLACES for name in _MARKS]
_TAGS = ("p", "pre", "code", "article", "section", "time", "img", "dt", "h2", "h3", "form", "select", "table", "button")
_NEAR = 12  # blocks after the headline
_LONGEST_PRICE = 40
_MOST_PRICES = 300


def of_url(url: str) -> Evidence:
    """Return what the words and the shape of a URL say."""
    target = target_with_route(url).lower()
    *folders, name = target.partition("?")[0].strip("/").split("/")
    words = _WORDS(name)
    places = {"host": _WORDS(host_of(url))[:-1][:2], "folder": _WORDS(" ".join(folders))}
    places["name" if len(words) < 3 else "slug"] = words
    found = {f"{at} {_GROUP_OF_WORD[word]}": 1.0 for at in places for word in places[at] if word in _GROUP_OF_WORD}
    return found | {
        f"segments {min(len(folders) + bool(name), 3)}": 1,
        f"words in name {min(len(words) // 2, 3)}": 1,
        "dated": bool(_YEAR.search(target)),
        "numbered": bool(_NUMBER.search(target)),
    }


def of_metadata(document: Document, summary: DeclaredSummary) -> Evidence:
    """Return what the page's <meta> tags, schema.org types and body classes say."""
    meta = dict(document.meta)
    found = {f"declares {word}": 1.0 for word in _DECLARED if word in summary.kinds}
    found |= {f"meta {name}": 1.0 for name in _META if name in meta}
    return found | {f"og {meta.get('og:type', '').lower()}": 1, "class page": "page" in summary.kinds.split()}


def of_tags(document: Document) -> Evidence:
    """Return how often some tags occur, for a page whose layout has not been measured."""
    return {f"tag {tag}": log1p(len(document.tree.select(tag))) / 2 for tag in _TAGS}


def of_layout(page: Measures, is_kept: Sequence[bool]) -> Evidence:
    """Return what the page's blocks say, given which of them are its content."""
    kept = np.array(is_kept)
    content, length = np.flatnonzero(kept), page.length * kept
    first, last = content[[0, -1]] if len(content) else (0, 0)
    total = length.sum() + 1
    headlines = np.flatnonzero(page.tag == TAG_NUMBERS["h1"])
    top = [*headlines[kept[headlines]][:1], *headlines[-1:], first][0]
    inside = (page.box_end > first) & (page.box_start <= last)
    near = (page.box_start >= top - 2) & (page.box_start <= top + _NEAR)
    is_marked = np.unpackbits(page.box_marks, axis=1, bitorder="little")[:, _MARK_NUMBERS]
    places = np.array([np.ones(len(near)), inside, page.in_boxes(length) / total, near], np.float32)
    sums = places @ is_marked.astype(np.float32)
    scaled = np.concatenate([np.log1p(sums[:2].ravel()) / 3, np.minimum(sums[2], 1) ** 0.5, (sums[3] > 0) * 0.6])
    found = dict(zip(_MARK_NAMES, scaled.tolist(), strict=True))

    is_link = page.link_share > 0.8
    counts = {
        "length": total / 100,
        "longest block": length.max() / 100,
        "block length": total / (len(content) + 1) / 10,
        "blocks": len(content),
        "paragraphs": np.count_nonzero(length > 200),
        "headings": np.count_nonzero(kept & page.is_heading),
        "code": np.count_nonzero(kept & page.is_code),
        "linked headings": np.count_nonzero(page.is_heading & is_link),
        "kept linked headings": np.count_nonzero(kept & page.is_heading & is_link),
        "images": page.box_images @ inside,
        "inputs": page.box_inputs @ inside,
    }
    shares = {
        "prose": page.prose @ kept / total,
        "links": page.link_share @ length / total,
        "kept": total / (page.length.sum() + 1),
        "digits": min(1, 10 * (page.digits @ kept) / total),
        "stops": min(1, 50 * (page.stops @ kept) / total),
        "gaps": 1 - len(content) / (last - first + 1),
    }
    in_tags = (np.bincount(page.tag, length, len(TAG_NUMBERS)) / total) ** 0.5
    found |= {f"text in {tag}": in_tags[TAG_NUMBERS[tag]] for tag in ("p", "li", "div", "td", "pre", "h2", "h3")}
    found |= {name: log1p(count) / 2 for name, count in counts.items()}
    found |= {name: 2 * share for name, share in shares.items()}
    found["linked heading next"] = 1.5 * (page.is_heading & is_link)[top + 1 : top + 8].any()
    return found | _of_prices(page, kept, top, is_link)


def _of_prices(page: Measures, kept: Numbers, top: int, is_link: Numbers) -> Evidence:
    """A product's price follows its headline, which is block `top`. In a listing, a link to the product comes first."""
    is_number = (page.digits > 0) & (page.length < _LONGEST_PRICE)
    is_price = is_number & page.under(mark("price"))
    for block in np.flatnonzero(is_number & (page.signs > 0))[:_MOST_PRICES]:
        is_price[block] |= bool(_CURRENCY.search(page.texts[block]))
    counts = {"prices": is_price, "kept prices": is_price & kept, "next prices": is_price[top : top + 3 * _NEAR]}
    found = {name: log1p(np.count_nonzero(blocks)) / 2 for name, blocks in counts.items()}
    for distance in np.flatnonzero(is_price[top : top + _NEAR])[:1]:
        is_name = is_link & ((page.digits < 2) | (page.length > 25))  # and not a count of reviews
        is_own = not is_name[top + 1 : top + distance].any()
        found |= {"own price": 2 * is_own, "own price next": 2 * (is_own and distance <= 3), "linked price": not is_own}
    return found
