"""What the forest is told about each block: a row of bytes for each feature, with a column for each block.

Nothing here knows a word of any language. Change a feature, and the model has to be trained again.
"""

import numpy as np

from roundcrawl.extract.blocks.choosing.feature_table import FeatureTable
from roundcrawl.extract.blocks.choosing.measures import STOPS, TAG_NUMBERS, Measures, Numbers, numbered, running
from roundcrawl.extract.blocks.choosing.summary import DeclaredSummary
from roundcrawl.extract.blocks.marks import LEARNED_MARKS, mark, mark_number
from roundcrawl.extract.blocks.outline import Outline

_LONG_PAGE = 20_000  # characters. The expected texts of longer pages are often cut short, which must not be learned
_CUT_OFF = 1
_READ_MORE = 16  # characters that may follow the dots at the end of a teaser
_ENDINGS = {
    **dict.fromkeys("\u2026>\u203a\u2192\u00bb]\u3011", _CUT_OFF),
    **dict.fromkeys("0123456789", 2),
    **dict.fromkeys(":\uff1a", 4),
    **dict.fromkeys(STOPS, 8),
    **dict.fromkeys("?\uff1f\u061f", 5),
    **dict.fromkeys("!\uff01", 6),
    **dict.fromkeys('"\u201c\u201d\u00ab\u300d)', 7),
}
_LINK_KINDS = {"h": 1, "/": 2, "#": 3}  # by the first character: most likely another site, this site, this page
_PAGE_KINDS = ("article", "posting", "product", "itemlist", "collection", "forum", "question", "single", "categor")
_PAGE_MARKS = [mark_number(name) for name in ("comment", "reply", "product", "card", "<main>", "<article>")]
_ARTICLE = mark("<article>")
_AFTER_CONTENT = [mark_number(name) for name in ("comment", "related", "review", "share", "tags", "<footer>")]
# Steps from a block to its neighbours, and to the starts and ends of the stretches around it.
_NEXT_ONE = np.array([[-1], [1]])
_TEXT_WINDOWS = np.array([[[-3], [-12]], [[4], [13]]])
_SHARE_OF_PEERS = 0.3  # in a block's score


class Features:
    """Works out the features of one page's blocks."""

    def __init__(self, outline: Outline, page: Measures, summary: DeclaredSummary) -> None:
        self._outline, self._page, self._summary = outline, page, summary
        style = page.box_style[page.box] * 31 + page.box_style[page.box_parent[page.box]]
        self._depth = page.box_depth[page.box]
        # Blocks that are set alike, that stand in like boxes, that share a heading, and that lie within the same tags.
        self._groups = [numbered(style), numbered(page.box_style[page.ancestors[0]]), page.heading]
        self._groups.append(numbered(page.box_path[page.box]))

    def of_markup(self) -> Numbers:
        """Return the features of the markup and the shape of the text."""
        page, table = self._page, FeatureTable(len(self._page.at))
        in_title, in_description = self._likeness(self._summary.title), self._likeness(self._summary.description)
        table.shares(in_title, in_description)
        is_h1 = page.tag == TAG_NUMBERS["h1"]
        headline = (is_h1 + in_title * (1 + page.is_heading) - page.link_share / 2).argmax()
        opening = (in_description * page.free).argmax()
        endings = np.array([_ending(text) for text in page.texts])
        self._add_text(table, endings)
        self._add_place(table, headline, opening)
        self._add_neighbours(table)
        self._add_boxes(table, headline, opening, endings)
        self._add_marks(table, headline)
        return table.rows()

    def even_out(self, scores: Numbers) -> Numbers:
        """Move each score towards the mean of the blocks that are set alike, since they tend to be content together."""
        peers, length = self._groups[0], self._page.length
        mean = np.bincount(peers, scores * length)[peers] / np.bincount(peers, length)[peers]
        return scores + _SHARE_OF_PEERS * (mean - scores)

    def _add_text(self, table: FeatureTable, endings: Numbers) -> None:
        page, texts = self._page, self._page.texts
        seen: dict[str, int] = {}
        first = np.fromiter(map(seen.setdefault, texts, range(len(texts))), np.intp, len(texts))
        link_kinds, stressed = bytearray(len(texts)), bytearray(len(texts))
        for number, block in enumerate(self._outline.blocks):
            if block.spans:
                start, end, kind, element = block.spans[-1]
                if kind == "link":
                    link_kinds[number] = _LINK_KINDS.get((element.attr("href") or "")[:1], 0)
                elif kind in ("strong", "emphasis") and end - start >= len(block.pieces) - 1:
                    stressed[number] = 1 + (kind == "emphasis")
        table.sizes(page.length, page.free, page.commas, page.stops, page.signs)
        table.shares(page.link_share, page.digits / page.length)
        table.codes(endings, np.frombuffer(stressed, np.uint8), np.frombuffer(link_kinds, np.uint8))
        table.codes(page.tag, page.box_tag[page.box_parent[page.box]])
        table.codes(np.bincount(first)[first], first < page.at)

    def _add_place(self, table: FeatureTable, headline: int, opening: int) -> None:
        page = self._page
        at, prose, free = page.at, running(page.prose), page.free.sum() + 1
        # Readability's measure: the box that is the parent or grandparent of most prose.
        direct = np.bincount(page.ancestors[0], page.prose, len(page.box_parent))
        held = direct + np.bincount(page.box_wider, direct, len(direct)) / 2
        best = held.argmax()
        table.shares(at / len(at), prose[:-1] / (prose[-1] + 1), held[page.ancestors[0]] / (held[best] + 1))
        table.distances(at - headline, at - opening, (prose[:-1] - prose[headline]) / 50)
        table.distances(np.maximum(page.box_start[best] - at, at + 1 - page.box_end[best]))
        table.distances(self._depth - np.bincount(self._depth, page.prose).argmax())
        table.sizes(at - page.heading)
        sections = running(np.array([page.is_heading, page.tag >= TAG_NUMBERS["h2"], page.link_share > 0.5]))[:, 1:]
        table.distances((sections - sections[:, headline, None]).ravel())
        table.codes(page.tag[page.heading])
        table.shares(page.link_share[page.heading])
        for group in self._groups:
            count, length, own = (np.bincount(group, amounts)[group] for amounts in (None, page.length, page.free))
            table.sizes(count, length / count)
            table.shares(own / length, own / free)
        sizes = np.minimum([40 * len(at), free, prose[-1]], _LONG_PAGE)
        kinds = [kind in self._summary.kinds for kind in _PAGE_KINDS]
        table.of_page(*_size(sizes), 255 * prose[-1] / page.length.sum(), *kinds)

    def _add_neighbours(self, table: FeatureTable) -> None:
        page = self._page
        beside = (page.at + _NEXT_ONE).ravel()
        table.sizes(page.length.take(beside, mode="clip"))
        table.shares(page.link_share.take(beside, mode="clip"))
        table.codes(page.tag.take(beside, mode="clip"))
        table.distances((self._depth.take(beside, mode="clip").reshape(2, -1) - self._depth).ravel())
        sums = running(np.array([page.length, page.free, np.ones(len(page.at))]))
        starts, ends = (page.at + _TEXT_WINDOWS).reshape(2, -1)
        length, free, count = sums.take(ends, 1, mode="clip") - sums.take(starts, 1, mode="clip")
        table.sizes(length / count)
        table.shares(free / length)

    def _add_boxes(self, table: FeatureTable, headline: int, opening: int, endings: Numbers) -> None:
        page, boxes = self._page, FeatureTable(len(self._page.box_parent))
        is_teaser = (page.is_heading & (page.link_share > 0.5)) | (endings == _CUT_OFF)
        amounts = np.array([page.length, page.free, page.prose, page.is_heading, is_teaser])
        length, free, prose, headings, teasers = page.in_boxes(amounts)
        count = np.maximum(page.box_end - page.box_start, 1)
        alike = numbered(page.box_style * 31 + page.box_wider)
        twins, has_headline, share = np.bincount(alike)[alike], page.holding(headline), length / length[0]
        boxes.shares(share, free / (length + 1), prose / (prose[0] + 1))
        boxes.shares(headings / count, teasers / count, page.box_images / count / 2)
        boxes.sizes(length / count, count, twins, page.box_inputs)
        # Teasers and posts are built alike even where each has a class of its own, and teasers start with a link.
        built_alike = numbered(page.box_path * 31 + page.box_wider + (np.minimum(count, 4) << 40))
        boxes.sizes(np.bincount(built_alike)[built_alike])
        boxes.shares(page.link_share.take(page.box_start, mode="clip"))
        boxes.codes(page.box_tag, has_headline * 2 + page.holding(opening))
        table.add(boxes.rows().take(page.ancestors, 1).reshape(-1, len(page.at)))
        table.shares(((page.at - page.box_start[page.ancestors]) / count[page.ancestors]).ravel())
        # The smallest box that a block shares with the headline, or with the middle of the prose, and so on.
        middle = page.holding(page.prose.cumsum().searchsorted(prose[0] / 2))
        is_article = page.marked(_ARTICLE)
        around = np.array([has_headline, middle, is_article & has_headline, is_article & ~has_headline]) * (
            1.02 - share
        )
        table.shares(page.inherited(np.array([*around, np.log1p(twins * (count > 1)) / 6]).T).T.ravel())

    def _add_marks(self, table: FeatureTable, headline: int) -> None:
        """0 without the mark. A mark on a box that holds the whole page says little, so smaller boxes give more."""
        page = self._page
        size = page.in_boxes(page.free + page.length / 10)
        weight = (255 - 250 * np.sqrt(size / size[0])).astype(np.uint8)
        marks = page.inherited(np.unpackbits(page.box_marks, 1, LEARNED_MARKS, "little") * weight[:, None]).T
        table.of_page(*255 * ((marks[_PAGE_MARKS] > 0) @ page.prose) / (page.prose.sum() + 1))
        table.add(marks)
        passed = running((marks[_AFTER_CONTENT] > 50) * (page.at > headline) * page.length)
        table.sizes(passed[:, :-1].ravel())

    def _likeness(self, line: str) -> Numbers:
        """How much of a title or description each block makes up, or 1 for a block that holds its start."""
        start, size, texts = line[:40], len(line), self._page.texts
        if size < 4:
            return np.zeros(len(texts))
        return np.array([len(text) / size if text in line else 1.0 if start in text else 0.0 for text in texts])


def _ending(text: str) -> int:
    end = text[-_READ_MORE:]
    return _CUT_OFF if "..." in end or "\u2026" in end else _ENDINGS.get(text[-1], 3)


def _size(values: Numbers) -> Numbers:
    return np.log1p(values) * 20
