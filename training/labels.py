"""Finds the blocks of a page that its expected text was taken from.

Each word of the expected text is given to one block at most, so a heading is told from its line in a table of contents.
"""

from bisect import bisect
from collections import Counter, defaultdict
from itertools import compress

import numpy as np

from roundcrawl.extract.blocks.choosing.features import Features
from roundcrawl.extract.blocks.choosing.measures import Measures
from roundcrawl.extract.blocks.choosing.summary import summarize
from roundcrawl.extract.blocks.cutting.walk import read_outline
from roundcrawl.extract.blocks.outline import Outline
from roundcrawl.web.html import Document
from training.datasets import CONTENT_TYPE, TOKENS, Example, word_f1
from training.forests import LabelledPage

_RUN = 3
_LONG = 6  # words; a shorter block is also found by chance
_LONG_TEXT = 6000  # characters
_ARTICLE_WEIGHT = 2  # they are few, and add news and more languages
_NEAR = 6  # blocks


def labelled_pages(examples: list[Example], articles: list[Example]) -> list[LabelledPage]:
    """Without the pages whose expected text is not in their markup, as when a script writes it."""
    pages = []
    for example in [*examples, *articles]:
        document = Document(example.body(), CONTENT_TYPE)
        outline = read_outline(document.tree, {})
        texts = [block.text for block in outline.blocks]
        labels = label_blocks(texts, example.expected)
        if labels.any() and word_f1("\n".join(compress(texts, labels > 0.5)), example.expected, TOKENS) > 0.6:
            page = Measures(outline)
            features = Features(outline, page, summarize(document))
            weights = block_weights(outline, page, labels, example.expected)
            weights *= _ARTICLE_WEIGHT if example in articles else 1
            pages.append(LabelledPage(example.domain, features.of_markup(), labels, weights))
    return pages


def block_weights(outline: Outline, page: Measures, labels: np.ndarray, expected: str) -> np.ndarray:
    words = np.array([len(TOKENS(block.text)) for block in outline.blocks])
    # F1 divides by the words that are expected and those that are kept, and more are kept of a longer page.
    weights = (words + 1) / (0.7 * len(TOKENS(expected)) + 0.3 * words @ (1 - 0.7 * page.link_share) + 50)
    # The expected text of a long page is often cut short. What goes on in the same style then teaches nothing.
    boxes = [outline.boxes[block.box] for block in outline.blocks]
    styles = np.array([hash((box.style, outline.boxes[box.parent].style)) for box in boxes])
    last = np.searchsorted(np.cumsum(words * labels), 0.98 * words @ labels)
    goes_on = np.isin(styles, styles[labels > 0.5]) & (np.arange(len(words)) > last) & (labels < 0.5)
    if len(expected) > _LONG_TEXT and page.free @ goes_on > _LONG_TEXT / 2:
        weights[goes_on] *= 0.01
    return weights


def label_blocks(texts: list[str], expected: str) -> np.ndarray:
    """For each block, the share of its words that are expected."""
    alignment = _Alignment(expected)
    blocks = [tuple(TOKENS(text.lower())) for text in texts]
    times = Counter(blocks)
    labels = np.zeros(len(blocks))
    unique = [number for number, words in enumerate(blocks) if len(words) >= _LONG and times[words] == 1]
    for number in sorted(unique, key=lambda number: -len(blocks[number])):
        labels[number] = alignment.claim_runs(number, blocks[number])
    candidates = [
        (alignment.distance(number, at) / min(len(words), _LONG), number, at)
        for number, words in enumerate(blocks)
        if words and not labels[number]
        for at in alignment.places(words)
    ]
    for distance, number, at in sorted(candidates):
        size = len(blocks[number])
        is_likely = size >= _LONG or alignment.is_line(at, size) or (distance <= _NEAR and alignment.fills(at, size))
        if not labels[number] and is_likely and alignment.claim(at, size):
            labels[number] = 1
    for number, words in enumerate(blocks):
        if len(words) > _RUN and not labels[number]:
            labels[number] = alignment.claim_runs(number, words)
    return labels


class _Alignment:
    def __init__(self, expected: str) -> None:
        self._words: list[str] = []
        self._line_ends = {0}
        for line in expected.lower().splitlines():
            self._words += TOKENS(line)
            self._line_ends.add(len(self._words))
        self._taken = bytearray(len(self._words) + 1)
        self._starts = defaultdict(list)
        for at, word in enumerate(self._words):
            self._starts[word,].append(at)
            self._starts[tuple(self._words[at : at + _RUN])].append(at)
        self._anchors: list[tuple[int, int]] = []  # a place in the expected text, and the block that is there

    def claim_runs(self, number: int, words: tuple[str, ...]) -> float:
        found: dict[int, int] = {}
        last = -1
        for offset in range(len(words) - _RUN + 1):
            free = [at for at in self._starts.get(words[offset : offset + _RUN], ()) if not self._taken[at + 1]]
            if free:
                last = last + 1 if last + 1 in free else max(free[:20], key=lambda at: self._run(at, words, offset))
                found.update((offset + step, last + step) for step in range(_RUN))
        places = sorted(set(found.values()))
        if len(places) < 0.45 * len(words):
            return 0
        for at in places:
            self._taken[at] = 1
        for at in (places[0], places[-1]):
            self._anchors.insert(bisect(self._anchors, (at,)), (at, number))
        return min(1, len(places) / len(words))

    def places(self, words: tuple[str, ...]) -> list[int]:
        starts = self._starts.get(words[:_RUN] if len(words) >= _RUN else words[:1], ())
        return [at for at in starts if not self._taken[at] and tuple(self._words[at : at + len(words)]) == words][:60]

    def distance(self, number: int, at: int) -> float:
        """How far a block is from where the blocks on either side of a place would put it."""
        after = bisect(self._anchors, (at,))
        gaps = [number - block for _, block in self._anchors[max(after - 1, 0) : after]]
        gaps += [block - number for _, block in self._anchors[after : after + 1]]
        return min((gap if gap > 0 else 3 - 3 * gap for gap in gaps), default=0)

    def is_line(self, at: int, size: int) -> bool:
        return at in self._line_ends and at + size in self._line_ends

    def fills(self, at: int, size: int) -> bool:
        return bool(self._taken[at - 1] or self._taken[at + size] or {at, at + size} & self._line_ends)

    def claim(self, at: int, size: int) -> bool:
        if any(self._taken[at : at + size]):
            return False
        self._taken[at : at + size] = b"\1" * size
        return True

    def _run(self, at: int, words: tuple[str, ...], offset: int) -> int:
        return sum(
            ours == theirs for ours, theirs in zip(words[offset : offset + 12], self._words[at : at + 12], strict=False)
        )
