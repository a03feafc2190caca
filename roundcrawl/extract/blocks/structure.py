"""From the model's scores to a verdict on each block, in passes that mend the scores by the page's structure."""

from itertools import accumulate

import numpy as np

from roundcrawl.extract.blocks.features import Features, Numbers
from roundcrawl.extract.blocks.marks import mark
from roundcrawl.extract.blocks.outline import HEADING_LEVELS, Box, Outline
from roundcrawl.extract.parts import LeftOut

THRESHOLD = 0.47
DENSE = 0.6  # a box with this share of its text kept is content as a whole
SHORT_TEXT = 200
LEAST = 0.0
EDGE = 0.25

_KEEP, _DROP = mark("keep"), mark("drop")
_HIDDEN = mark("unseen", "spoken", "<noscript>")
_BARRING = _HIDDEN | mark("<dialog>", "<button>", "drop")
_PANEL = mark("panel", "controlled", "<details>")
_NOTE = mark("note", "references")
_MAIN = mark("<main>")
_BESIDE = mark("<nav>", "<aside>", "<footer>")
_FURNITURE = mark(
    *("<nav>", "<aside>", "<footer>", "<form>", "<figcaption>", "navigation", "footer", "sidebar", "comment"),
    *("related", "share", "consent", "dialog", "breadcrumb", "signup", "advert", "filter", "pager", "author", "meta"),
    *("toc", "button", "signature", "search", "carousel", "cart", "print", "caption", "form"),
)
_WHOLE = frozenset({"ul", "ol", "li", "dl", "dd", "table", "tr", "td", "blockquote", "details"})
_TERMS = {"dt": 7, "summary": 7}


class Selection:
    """`reasons` has None for each block that is kept."""

    def __init__(self, outline: Outline, features: Features, scores: Numbers) -> None:
        self._outline, self._boxes, self._blocks = outline, outline.boxes, outline.blocks
        self._features, self._scores = features, scores
        self._tags = [outline.tag_of(block) for block in outline.blocks]
        self._barred: list[LeftOut | None] = [None] * len(scores)
        self._bar_what_is_not_shown()
        self._allowed = np.array([reason is None for reason in self._barred])
        allowed = scores * self._allowed
        self._kept: list[bool] = (allowed > min(THRESHOLD, allowed.max() * 0.6)).tolist()
        self._take_main_if_next_to_nothing_is_kept()
        self._leave_out_what_is_beside_main()
        self._fill_gaps()
        self._keep_headings_with_their_sections()
        self.reasons = [
            None if is_kept else barred or (LeftOut.LINKS if share > 0.5 else LeftOut.LOW_SCORE)
            for is_kept, barred, share in zip(self._kept, self._barred, features.link_share.tolist(), strict=True)
        ]

    def _bar_what_is_not_shown(self) -> None:
        free = [0.0, *accumulate(self._features.free.tolist())]
        for box in self._boxes:
            if box.marks & _BARRING and (reason := self._why_barred(box, free[box.end] - free[box.start], free[-1])):
                self._barred[box.start : box.end] = [reason] * (box.end - box.start)

    def _why_barred(self, box: Box, length: float, page_length: float) -> LeftOut | None:
        if box.marks & _DROP:
            return LeftOut.DROP_RULE
        if box.marks & mark("<button>") and box.tag == "button":
            opens_panel = box.marks & mark("controls", "panel") or self._boxes[box.role] is not box
            return None if opens_panel else LeftOut.CONTROL
        tags = self._tags[box.start : box.end]
        holds_page = length > page_length / 2
        if box.marks & mark("<dialog>"):
            return (
                None
                if holds_page and "h1" in tags and "h1" not in self._tags[: box.start] + self._tags[box.end :]
                else LeftOut.DIALOG
            )
        if not box.marks & _HIDDEN or tags == ["h1"]:
            return None
        parent = self._boxes[box.parent]
        if box.tag != "noscript" and (box.marks | parent.marks | self._boxes[parent.parent].marks) & _PANEL:
            return None
        # Scripts unfold the rest of a long text, and show a whole page once it has loaded.
        is_long = length > SHORT_TEXT and (box.tag != "noscript" or len(tags) > 3)
        return None if is_long and (holds_page or self._scores[box.start : box.end].max() > 0.6) else LeftOut.HIDDEN

    def _take_main_if_next_to_nothing_is_kept(self) -> None:
        """An index or a short notice: the page says where its content is, and the model has little to go by."""
        if self._features.length @ self._kept >= SHORT_TEXT:
            return
        main = next((number for number, box in enumerate(self._boxes) if box.marks & _MAIN and box.end > box.start), 0)
        if main:
            own = self._unmarked_blocks(main)
            if own:
                box = self._boxes[main]
                self._kept = [was and box.start <= number < box.end for number, was in enumerate(self._kept)]
            for number in own:
                self._kept[number] = True

    def _leave_out_what_is_beside_main(self) -> None:
        marks = [
            self._boxes[block.box].inherited if kept else 0
            for block, kept in zip(self._blocks, self._kept, strict=True)
        ]
        if self._features.free @ [bool(mark & _MAIN) for mark in marks] >= SHORT_TEXT:
            self._kept = [
                kept and bool(mark & _MAIN or not mark & _BESIDE) for kept, mark in zip(self._kept, marks, strict=True)
            ]

    def _unmarked_blocks(self, outer: int) -> list[int]:
        within = {outer}
        for number in range(outer + 1, len(self._boxes)):
            box = self._boxes[number]
            if box.parent in within and not is_furniture(box):
                within.add(number)
        numbers = range(self._boxes[outer].start, self._boxes[outer].end)
        return [number for number in numbers if self._blocks[number].box in within and not self._barred[number]]

    def _fill_gaps(self) -> None:
        """Within content, what nothing marks as furniture is content too, however little it looks like prose."""
        features, kept = self._features, self._kept
        size = (features.free + features.length / 5) * self._allowed
        taken, whole = ([0.0, *accumulate(sizes.tolist())] for sizes in (size * kept, size))
        homes: list[Box | None] = []  # for each box, the nearest with kept text, if that is mostly kept
        for box in self._boxes:
            if amount := taken[box.end] - taken[box.start]:
                share = 0.3 if box.tag in _WHOLE else DENSE
                homes.append(box if amount > share * (whole[box.end] - whole[box.start]) else None)
            else:
                home = homes[box.parent] if homes else None
                homes.append(None if home is None or is_furniture(box) else home)
        for number, block in enumerate(self._blocks):
            if kept[number] or self._barred[number] or (home := homes[block.box]) is None:
                continue
            is_between = taken[home.start] < taken[number] < taken[home.end]
            is_text = features.link_share[number] < 0.5
            score = self._scores[number]
            kept[number] = bool(
                home.tag in _WHOLE
                or self._tags[number] == "pre"
                or (is_between and is_text and score >= LEAST)
                or score > EDGE
            )

    def _keep_headings_with_their_sections(self) -> None:
        kept, boxes = self._kept, self._boxes
        following = [len(kept)] * 8  # for each level, where the next heading of it or a higher one is
        next_kept = len(kept)
        for number in reversed(range(len(kept))):
            if level := HEADING_LEVELS.get(self._tags[number]):
                box = boxes[self._blocks[number].box]
                if not kept[number] and not self._barred[number] and next_kept < following[level]:
                    is_near = next_kept - number <= (3 if level > 1 else 12)
                    extra = box.inherited & ~boxes[self._blocks[next_kept].box].inherited
                    kept[number] = is_near and not extra & _FURNITURE & ~mark("meta", "author")
                following[level:] = [number] * (8 - level)
            if kept[number]:
                next_kept = number


def is_furniture(box: Box) -> bool:
    return bool(box.marks & _FURNITURE) and not box.marks & (_NOTE | _PANEL) and box.tag != "pre"
