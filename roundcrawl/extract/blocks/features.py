"""What the model is told about each block: a row of bytes for each feature, with a column for each block.

Nothing here knows a word of any language. The first model sees the markup and the shape of the text. The second also
sees what the first made of the block's surroundings. Change a feature, and the models have to be trained again.
"""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from roundcrawl.extract.blocks.marks import LEARNED_MARKS, mark_number
from roundcrawl.extract.blocks.outline import BOX_TAGS, Outline
from roundcrawl.extract.blocks.summary import Summary

Numbers = NDArray[Any]

_TAG_NUMBERS = {tag: number for number, tag in enumerate(BOX_TAGS)}
_H1, _H6 = _TAG_NUMBERS["h1"], _TAG_NUMBERS["h6"]
_PROSE_LENGTH = 80
_ANCESTORS = 4
_LONG_PAGE = 20_000  # characters. The expected texts of longer pages are often cut short, which must not be learned
_COMMAS, _STOPS = ",;\uff0c\u3001\u060c\uff1b", ".!?\u3002\uff01\uff1f\u061f\u0964\u06d4\u0589\u1362"
_ENDINGS = {
    **dict.fromkeys("\u2026>\u203a\u2192]", 1),
    **dict.fromkeys("0123456789", 2),
    **dict.fromkeys(":\uff1a", 4),
    **dict.fromkeys(_STOPS, 8),
    **dict.fromkeys("?\uff1f\u061f", 5),
    **dict.fromkeys("!\uff01", 6),
    **dict.fromkeys('"\u201c\u201d\u00bb\u00ab\u300d)', 7),
}
# Five counters of 12 bits in one number, so that one sum counts them all.
_COMMA, _STOP, _DIGIT, _SIGN, _WIDE = (1 << 12 * n for n in range(5))
_COUNTERS = np.zeros(0x10000, np.int64)
_COUNTERS[0x3040:0xA000] = _COUNTERS[0xAC00:0xD7B0] = _WIDE
for _characters, _counter in ((_COMMAS, _COMMA), (_STOPS, _STOP), ("0123456789", _DIGIT), ("|©®@•·$€£¥₹%", _SIGN)):
    _COUNTERS[[ord(character) for character in _characters]] = _counter
_LINK_KINDS = {"h": 1, "/": 2, "#": 3}  # by the first character: most likely another site, this site, this page
_WIDE_LETTERS = 2.5  # a character of Chinese, Japanese or Korean says as much as this many letters
_PAGE_KINDS = ("article", "posting", "product", "itemlist", "collection", "forum", "question", "service", "website")
_PAGE_KINDS += ("single", "categor", "archive", "home", "topic", "faqpage", "offer")


class Features:
    def __init__(self, outline: Outline, summary: Summary) -> None:
        blocks, boxes = outline.blocks, outline.boxes
        self._outline, self._summary = outline, summary
        self._texts = [block.text for block in blocks]
        self._at = np.arange(len(blocks))
        self._box = np.array([block.box for block in blocks])
        rows = [
            (b.parent, b.start, b.end, _TAG_NUMBERS.get(b.tag, 0), b.role, b.style, b.images, b.inputs) for b in boxes
        ]
        self._parent, self._start, self._end, self._tag, role, self._style, self._images, self._inputs = np.array(
            rows
        ).T
        self._kind = self._tag[role[self._box]]
        characters = np.array([len(text) for text in self._texts])
        self._counts = _count_characters(self._texts, characters)
        self.length: Numbers = characters + (_WIDE_LETTERS - 1) * self._counts[4]
        self.link_share: Numbers = np.minimum(np.array([block.linked for block in blocks]) / characters, 1)
        self.free = self.length * (1 - self.link_share)
        self._prose = self.free * (self.length > _PROSE_LENGTH)
        self._wider = self._wider_boxes()
        self._ancestors = [self._wider[self._box]]
        while len(self._ancestors) < _ANCESTORS:
            self._ancestors.append(self._wider[self._ancestors[-1]])
        style = self._style[self._box] * 31 + self._style[self._parent[self._box]]
        self._groups = [np.unique(key, return_inverse=True)[1] for key in (style, self._style[self._ancestors[0]])]
        self._titles = [np.maximum.accumulate(np.where(self._kind >= _H6, self._at, 0))]

    def in_boxes(self, amounts: Numbers) -> Numbers:
        """For each box, the sum over its blocks."""
        sums = _running(amounts)
        return sums[self._end] - sums[self._start]  # type: ignore[no-any-return]

    def under(self, marks: int) -> Numbers:
        """For each block, whether a box around it has one of the marks."""
        return np.array([box.inherited & marks != 0 for box in self._outline.boxes])[self._box]

    @property
    def is_heading(self) -> Numbers:
        return self._kind >= _H6  # type: ignore[no-any-return]

    @property
    def is_code(self) -> Numbers:
        return self._kind == _TAG_NUMBERS["pre"]  # type: ignore[no-any-return]

    def of_markup(self) -> NDArray[np.uint8]:
        in_title, in_description = self._likeness(self._summary.title), self._likeness(self._summary.description)
        headline = int(np.argmax((self._kind == _H1) + in_title * (1 + (self._kind >= _H6)) - self.link_share / 2))
        opening = int(np.argmax(in_description * self.free))
        rows = [
            *self._of_text(),
            _share(in_title),
            _share(in_description),
            *self._of_place(headline, opening),
            *self._of_neighbours(),
            *self._of_page(),
        ]
        return np.vstack([_bytes(rows), *self._of_boxes(headline, opening), self._of_marks()])

    def of_scores(self, score: Numbers) -> NDArray[np.uint8]:
        """From the first model's scores, which run from 0 to 1."""
        length, at = self.length, self._at
        kept = score * length
        sums, lengths = _running(kept), _running(length)
        total = sums[-1] + 1
        rows = [_share(score), *(_share(_shifted(score, step)) for step in (-2, -1, 1, 2))]
        for before, after in ((4, 0), (-1, 5), (15, 0), (-1, 16)):
            start, end = np.clip(at - before, 0, len(at)), np.minimum(at + after, len(at))
            rows.append(_share((sums[end] - sums[start]) / (lengths[end] - lengths[start] + 1)))
        inside = sums[self._end] - sums[self._start]
        density = inside / (lengths[self._end] - lengths[self._start] + 1)
        for box in self._ancestors:
            rows += [_share(density[box]), _share(inside[box] / total)]
        for group in (*self._groups, *self._titles):
            amount = np.bincount(group, kept)[group]
            rows += [_share(amount / np.bincount(group, length)[group]), _share(amount / total)]
        for least in (0.6, 0.9):
            core = np.flatnonzero(inside >= least * inside[0])[-1]
            rows += [_signed(np.maximum(self._start[core] - at, at + 1 - self._end[core])), _share(density[core])]
        sure = score > 0.7
        rows += [
            _size(at - np.maximum.accumulate(np.where(sure, at, -1000))),
            _size(np.minimum.accumulate(np.where(sure, at, len(at) + 1000)[::-1])[::-1] - at),
            _share(sums[:-1] / total),
            _share(score[self._titles[0]]),
            _share(score / (score.max() + 1e-9)),
            _size(min(total, _LONG_PAGE)),
            _share(kept @ score / total),
            _share(total / lengths[-1]),
        ]
        return _bytes(rows)

    def _of_text(self) -> list[Numbers]:
        texts, length = self._texts, self.length
        commas, stops, digits, signs, _ = self._counts
        times = Counter(texts)
        first = dict(zip(reversed(texts), reversed(range(len(texts))), strict=True))
        links, stressed, local = np.zeros((3, len(texts)))
        for number, block in enumerate(self._outline.blocks):
            for start, end, kind, element in block.spans:
                if kind == "link":
                    links[number] += 1
                    local[number] = _LINK_KINDS.get((element.attr("href") or "")[:1], 0)
                elif kind in ("strong", "emphasis") and end - start >= len(block.pieces) - 1:
                    stressed[number] = 1 + (kind == "emphasis")
        return [
            *(_size(count) for count in (length, self.free, commas, stops, signs, links)),
            *(_share(self.link_share), _share(digits / length), stressed, local, self._kind),
            self._tag[self._parent[self._box]],
            np.array([_ENDINGS.get(text[-1], 3) for text in texts]),
            np.array([times[text] for text in texts]),
            np.array([first[text] for text in texts]) < self._at,
        ]

    def _of_place(self, headline: int, opening: int) -> list[Numbers]:
        at, prose = self._at, _running(self._prose)
        # Readability's measure: the box that is the parent or grandparent of most prose.
        direct = np.bincount(self._ancestors[0], self._prose, len(self._parent))
        held = direct + np.bincount(self._wider, direct, len(direct)) / 2
        best = int(np.argmax(held))
        rows = [
            _share(at / len(at)),
            _share(_running(self.length)[:-1] / self.length.sum()),
            _share(prose[:-1] / (prose[-1] + 1)),
            _signed(at - headline),
            _signed(at - opening),
            _signed((prose[:-1] - prose[headline]) / 50),
            _signed(np.maximum(self._start[best] - at, at + 1 - self._end[best])),
            _share(held[self._ancestors[0]] / (held[best] + 1)),
            _size(at - self._titles[0]),
            self._kind[self._titles[0]],
        ]
        for group in (*self._groups, *self._titles):
            count, length = np.bincount(group)[group], np.bincount(group, self.length)[group]
            free = np.bincount(group, self.free)[group]
            rows += [_size(count), _size(length / count), _share(free / length), _share(free / (self.free.sum() + 1))]
        return rows

    def _of_neighbours(self) -> list[Numbers]:
        at, lengths, free = self._at, _running(self.length), _running(self.free)
        rows = [
            _shifted(row, step) for row in (_size(self.length), _share(self.link_share), self._kind) for step in (-1, 1)
        ]
        for reach in (3, 12):
            start, end = np.maximum(at - reach, 0), np.minimum(at + reach + 1, len(at))
            length = lengths[end] - lengths[start]
            rows += [_size(length / (end - start)), _share((free[end] - free[start]) / length)]
        return rows

    def _of_page(self) -> list[Numbers]:
        kinds = [np.array(kind in self._summary.kinds) for kind in _PAGE_KINDS]
        sizes = [_size(min(amount, _LONG_PAGE)) for amount in (40 * len(self._at), self.free.sum(), self._prose.sum())]
        return [*sizes, _share(self._prose.sum() / self.length.sum()), *kinds]

    def _of_boxes(self, headline: int, opening: int) -> list[NDArray[np.uint8]]:
        start, end = self._start, self._end
        sums = _running(np.array([self.length, self.free, self._prose, self._kind >= _H6]))
        length, free, prose, headings = sums[:, end] - sums[:, start]
        count = np.maximum(end - start, 1)
        _, twins, twin_counts = np.unique(self._style * 31 + self._wider, return_inverse=True, return_counts=True)
        table = _bytes(
            [
                *(_share(length / length[0]), _share(free / (length + 1)), _share(prose / (prose[0] + 1))),
                *(_size(length / count), _size(count), _size(twin_counts[twins]), self._tag),
                *(_share(headings / count), _share(self._images / count / 2), _size(self._inputs)),
                ((start <= headline) & (headline < end)) * 2 + ((start <= opening) & (opening < end)),
            ]
        )
        places = _bytes([_share((self._at - start[box]) / count[box]) for box in self._ancestors])
        # How far up from a block one has to go to reach the headline: the share of the page that this box holds.
        shared = self._inherit(np.where((start <= headline) & (headline < end), 255 - 250 * length / length[0], 0))
        repeated = self._inherit(_size(twin_counts[twins] * (count > 1)))
        return [*(table[:, box] for box in self._ancestors), places, _bytes([shared[self._box], repeated[self._box]])]

    def _of_marks(self) -> NDArray[np.uint8]:
        """0 without the mark. A mark on a box that holds the whole page says little, so smaller boxes give more."""
        packed = b"".join([box.marks.to_bytes(16, "little") for box in self._outline.boxes])
        bits = np.unpackbits(np.frombuffer(packed, np.uint8).reshape(-1, 16), 1, LEARNED_MARKS, "little")
        free = _running(self.free + self.length / 10)
        weight = 255 - 250 * np.sqrt((free[self._end] - free[self._start]) / free[-1])
        marks = self._inherit(bits * weight.astype(np.uint8)[:, None])[self._box].T
        on_page = (marks > 0).astype(np.float32) @ self._prose.astype(np.float32) / (self._prose.sum() + 1)
        return np.vstack([marks, np.repeat(_share(on_page[PAGE_MARKS]).astype(np.uint8)[:, None], len(self._at), 1)])

    def _inherit(self, values: Numbers) -> Numbers:
        """For each box, the greatest value of it and the boxes around it. Each pass doubles the levels covered."""
        above = self._parent
        while above.any():
            values, above = np.maximum(values, values[above]), above[above]
        return np.maximum(values, values[0])  # type: ignore[no-any-return]

    def _wider_boxes(self) -> Numbers:
        """For each box, the nearest one around it that holds more blocks."""
        count, wider = self._end - self._start, self._parent
        while (is_same := (count[wider] == count) & (wider > 0)).any():
            wider = np.where(is_same, wider[wider], wider)
        return wider  # type: ignore[no-any-return]

    def _likeness(self, line: str) -> Numbers:
        """How much of a title or description each block makes up, or 1 for a block that holds its start."""
        start, size = line[:40], len(line)
        if size < 4:
            return np.zeros(len(self._texts))
        return np.array([len(text) / size if text in line else start in text for text in self._texts], float)


PAGE_MARKS = [
    mark_number(name) for name in ("comment", "reply", "product", "card", "<main>", "<article>", "article_body")
]


def _count_characters(texts: list[str], lengths: Numbers) -> Numbers:
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    sums = np.add.reduceat(_COUNTERS.take(codes, mode="clip"), np.cumsum(lengths) - lengths)
    return sums >> np.arange(0, 60, 12)[:, None] & 0xFFF  # type: ignore[no-any-return]


def _running(values: Numbers) -> Numbers:
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, out=sums[..., 1:])
    return sums


def _shifted(values: Numbers, step: int) -> Numbers:
    return values.take(np.arange(step, len(values) + step), mode="clip")


def _share(values: Any) -> Any:
    return values * 255


def _size(values: Any) -> Any:
    return np.log1p(values) * 20


def _signed(values: Numbers) -> Any:
    return 128 + np.sign(values) * np.log1p(np.minimum(np.abs(values), 100)) * 16


def _bytes(rows: list[Numbers]) -> NDArray[np.uint8]:
    table = np.empty((len(rows), len(rows[0])), np.float32)
    for number, row in enumerate(rows):
        table[number] = row
    return table.clip(0, 255).astype(np.uint8)
