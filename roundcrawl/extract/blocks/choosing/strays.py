"""What reads like a part of the text, and is none. Each function takes the kept blocks, and gives some to leave out."""

from collections import Counter

import numpy as np

from roundcrawl.extract.blocks.choosing.measures import TAG_NUMBERS, Measures, Numbers
from roundcrawl.extract.blocks.marks import mark

_COMMENT, _CITING = mark("comment"), mark("<li>", "<table>", "<blockquote>", "references")
_MOSTLY = 0.7
_SHORTEST_HEADLINE = 35
_LIKELY = 0.5
_SHORTEST_COPY, _SHORTEST_PARAGRAPH = 500, 60
_MOST_COMPARED = 200
_SHORTEST_REPEAT = 80
_REPEATS_FOR_ONE_NEW = 6  # so many long repeats outweigh one new block among them


def teasers(page: Measures, kept: Numbers) -> Numbers:
    """Find paragraphs that are only a linked headline, such as "Read more: ...", in an article of plain prose."""
    paragraphs = kept & (page.tag == TAG_NUMBERS["p"])
    found = paragraphs & (page.link_share > _MOSTLY) & (page.length > _SHORTEST_HEADLINE)
    if not found.any() or page.prose @ paragraphs <= _MOSTLY * (page.length @ kept):
        return np.zeros_like(kept)
    for number in np.flatnonzero(found).tolist():
        found[number] = "://" not in page.texts[number]  # an address that is spelled out is a source
    return found & ~page.under(_CITING)


def closing_teasers(page: Measures, kept: Numbers, scores: Numbers) -> Numbers:
    """Find a last section of nothing but teasers, after a longer text, unless one of them looks like content."""
    in_teaser = (page.is_heading & (page.link_share > _MOSTLY))[page.heading]
    label = np.flatnonzero(kept & ~in_teaser).max(initial=0)
    cards = kept & (page.at > label)
    is_section = page.is_heading[label] and page.tag[label] != TAG_NUMBERS["h1"] and cards.any()
    if not is_section or page.length @ cards >= page.free @ (kept & ~cards) or scores[cards].max() >= _LIKELY:
        return np.zeros_like(kept)
    return kept & (page.at >= label)


def doubtful_comments(page: Measures, kept: Numbers, scores: Numbers) -> Numbers:
    """The comments under an article, unless one of them looks like content: a thread is kept whole or not at all."""
    inside = page.in_boxes(page.length * kept)
    comments = page.inherited(page.marked(_COMMENT) & (2 * inside < inside[0]))
    return comments & ~(comments & (scores >= _LIKELY)).any()


def second_copies(page: Measures, may_go: Numbers, content: Numbers) -> list[int]:
    """The long blocks that repeat an earlier one under the same headings, with next to nothing new between the two.

    After a text that the page has just once, such as the name of another dish, a repeat says something of that.
    """
    numbers = np.flatnonzero(content).tolist()
    counts = Counter(page.texts[number] for number in numbers)
    is_long, ranks = (may_go & (page.free > _SHORTEST_REPEAT)).tolist(), (page.tag * page.is_heading).tolist()
    headings: tuple[tuple[int, str], ...] = ()
    copies, news, news_at_last = [], 0, dict[object, int]()
    for number in numbers:
        text = page.texts[number]
        if rank := ranks[number]:
            headings = (*(above for above in headings if above[0] > rank), (rank, text))
        if counts[text] == 1:
            news += _REPEATS_FOR_ONE_NEW
        elif is_long[number]:
            if (headings, text) in news_at_last and news <= news_at_last[headings, text]:
                copies.append(number)
            news_at_last[headings, text] = news = news - 1
    return copies


def run_together_copy(page: Measures, kept: Numbers) -> int | None:
    """The block that has the page's paragraphs once more in one piece, as is written for search engines."""
    lengths = page.length * kept
    longest = int(lengths.argmax())
    if lengths[longest] < _SHORTEST_COPY or lengths.sum() < (1 + _MOSTLY) * lengths[longest]:
        return None
    copy = page.texts[longest]
    others = np.flatnonzero((lengths > _SHORTEST_PARAGRAPH) & (2 * lengths < lengths[longest]))[:_MOST_COMPARED]
    repeated = {text for number in others.tolist() if (text := page.texts[number])[:_SHORTEST_PARAGRAPH] in copy}
    return longest if sum(map(len, repeated)) > _MOSTLY * len(copy) else None
