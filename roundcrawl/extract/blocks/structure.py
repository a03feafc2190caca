"""From the model's scores to a verdict on each block, in passes that mend the scores by the page's structure."""

import numpy as np

from roundcrawl.extract.blocks.barred import barred_blocks
from roundcrawl.extract.blocks.features import Features, Numbers
from roundcrawl.extract.blocks.marks import FURNITURE, PAGE_FURNITURE, PANEL, mark
from roundcrawl.extract.blocks.outline import HEADING_LEVELS, Box, Outline
from roundcrawl.extract.parts import LeftOut

_BAR = 0.58  # of the F1 that the scores promise
_DENSE, _DENSE_IF_WHOLE = 0.6, 0.3  # a box with this share of its text kept is content
_LEAST_BETWEEN, _LEAST_AT_EDGE = 0.0, 0.4
_SHORT_TEXT = 200
_CORE_SHARE = 0.9

_MAIN, _ARTICLE, _MANUAL, _CONTENTS = mark("<main>"), mark("<article>"), mark("manual"), mark("toc")
_BESIDE = mark("<nav>", "<aside>", "<footer>")
_AUTHORS_OWN = PANEL | mark("note", "references")
_WHOLE = frozenset({"ul", "ol", "li", "dl", "dd", "table", "tr", "td", "blockquote", "details"})
_SUBDIVISIONS = _WHOLE | {"section", "p", "pre"}


class Selection:
    """`reasons` has None for each block that is kept."""

    def __init__(self, outline: Outline, features: Features, scores: Numbers) -> None:
        self._outline, self._boxes, self._features, self._scores = outline, outline.boxes, features, scores
        barred = barred_blocks(outline, features, scores)
        self._allowed = np.array([reason is None for reason in barred])
        self._kept = self._allowed & (scores >= _threshold(scores * self._allowed, features.length))
        self._settle_what_is_beside_main()
        self._keep_a_manual_whole()
        self._fill_gaps()
        self._keep_headings_with_their_sections()
        self.reasons = [
            None if is_kept else reason or (LeftOut.LINKS if share > 0.5 else LeftOut.LOW_SCORE)
            for is_kept, reason, share in zip(self._kept.tolist(), barred, features.link_share.tolist(), strict=True)
        ]

    def _settle_what_is_beside_main(self) -> None:
        """On an index or a short notice the model has little to go by, and the page says where its content is."""
        mains = [number for number, box in enumerate(self._boxes) if box.marks & _MAIN and box.end > box.start]
        if not mains:
            return
        in_main, kept_length = self._features.under(_MAIN), self._features.length * self._kept
        if kept_length @ in_main >= _SHORT_TEXT:
            self._kept &= in_main | ~self._features.under(_BESIDE)
        elif kept_length.sum() < _SHORT_TEXT and (own := self._unmarked(mains[0], FURNITURE)).any():
            self._kept = own | (self._kept & in_main)

    def _keep_a_manual_whole(self) -> None:
        """In a manual or a wiki, all that is in the content's box was put there by the author."""
        features, boxes = self._features, self._boxes
        inside = features.in_boxes(features.length * self._kept)
        core = int(np.flatnonzero(inside >= _CORE_SHARE * inside[0])[-1])
        if not self._is_manual(boxes[core]):
            return
        while boxes[core].tag in _SUBDIVISIONS or boxes[boxes[core].parent].marks & (_MAIN | _ARTICLE):
            if boxes[core].marks & (_MAIN | _ARTICLE):
                break
            core = boxes[core].parent
        self._kept |= self._unmarked(core, PAGE_FURNITURE)

    def _is_manual(self, core: Box) -> bool:
        linkable = sum(core.start <= at < core.end for at in self._outline.permalinks)
        return linkable > 0 or bool(core.inherited & _MANUAL) or self._features.is_code[core.start : core.end].sum() > 1

    def _unmarked(self, outer: int, furniture: int) -> Numbers:
        """The blocks in a box, but for those in furniture that the model kept nothing of."""
        boxes, kept = self._boxes, self._features.in_boxes(self._kept).tolist()
        within = np.zeros(len(self._kept), bool)
        within[boxes[outer].start : boxes[outer].end] = True
        for number in range(outer + 1, len(boxes)):
            box = boxes[number]
            if box.parent < outer:
                break
            if (
                box.marks & furniture
                and not kept[number]
                and is_furniture(box)
                and not self._is_in_titled_contents(box)
            ):
                within[box.start : box.end] = False
        return within & self._allowed  # type: ignore[no-any-return]

    def _is_in_titled_contents(self, box: Box) -> bool:
        """A wiki's table of contents stands in the text under a heading, as a section of it."""
        if not box.inherited & _CONTENTS or box.end == box.start:
            return False
        while self._boxes[box.parent].inherited & _CONTENTS:
            box = self._boxes[box.parent]
        return self._outline.tag_of(self._outline.blocks[box.start]) in HEADING_LEVELS

    def _fill_gaps(self) -> None:
        """Within content, what nothing marks as furniture is content too, however little it looks like prose."""
        features, boxes = self._features, self._boxes
        size = (features.free + features.length / 5) * self._allowed
        taken, whole = features.in_boxes(size * self._kept).tolist(), features.in_boxes(size).tolist()
        homes: list[Box | None] = []  # for each box, the nearest around it that is content
        for box, kept, all_ in zip(boxes, taken, whole, strict=True):
            if kept:
                homes.append(box if kept > all_ * (_DENSE_IF_WHOLE if box.tag in _WHOLE else _DENSE) else None)
            else:
                home = homes[box.parent] if homes else None
                homes.append(None if home is None or is_furniture(box) else home)
        before = [0, *np.cumsum(self._kept).tolist()]
        blocks = self._outline.blocks
        for number in np.flatnonzero(self._allowed & ~self._kept).tolist():
            if home := homes[blocks[number].box]:
                is_between = (
                    before[home.start] < before[number] < before[home.end] and features.link_share[number] < 0.5
                )
                least = _LEAST_BETWEEN if is_between else _LEAST_AT_EDGE
                self._kept[number] = home.tag in _WHOLE or features.is_code[number] or self._scores[number] >= least

    def _keep_headings_with_their_sections(self) -> None:
        boxes, blocks, kept = self._boxes, self._outline.blocks, self._kept
        ends = [len(kept)] * 7  # for each level, where the next heading of it or a higher one is
        for number in np.flatnonzero(self._features.is_heading)[::-1].tolist():
            level = HEADING_LEVELS[self._outline.tag_of(blocks[number])]
            near = kept[number : min(ends[level], number + (13 if level == 1 else 4))]
            if not kept[number] and self._allowed[number] and near.any():
                marks = boxes[blocks[number].box].inherited & ~boxes[blocks[number + near.argmax()].box].inherited
                kept[number] = not marks & PAGE_FURNITURE
            ends[level:] = [number] * (7 - level)


def is_furniture(box: Box) -> bool:
    return bool(box.marks & FURNITURE) and not box.marks & _AUTHORS_OWN and box.tag != "pre"


def _threshold(scores: Numbers, lengths: Numbers) -> float:
    """A block raises F1 if its chance is over about half the F1 that can be had. So a hard page has a lower bar."""
    order = np.argsort(-scores)
    hits = np.cumsum((scores * lengths)[order])
    best_f1 = np.max(2 * hits / (np.cumsum(lengths[order]) + hits[-1]))
    return float(min(scores.max(), _BAR * best_f1))
