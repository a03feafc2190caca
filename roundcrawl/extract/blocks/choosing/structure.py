"""From the model's scores to a verdict on each block, in passes that mend the scores by the page's structure."""

import numpy as np

from roundcrawl.extract.blocks.choosing import regions, strays
from roundcrawl.extract.blocks.choosing.barred import barred_blocks
from roundcrawl.extract.blocks.choosing.measures import TAG_NUMBERS, Measures, Numbers
from roundcrawl.extract.blocks.marks import FURNITURE, PAGE_FURNITURE, mark
from roundcrawl.extract.blocks.outline import HEADING_LEVELS, Outline
from roundcrawl.extract.parts import LeftOut

_HIGHEST_THRESHOLD = 0.7
_UNLIKELY = 0.15
_SHORT_TEXT = 200
_REACH, _REACH_OF_HEADLINE = 3, 12
_FREE_IN_MENU = 0.2  # the largest share of a menu's text that lies outside links
_MAIN, _MENU = mark("<main>"), mark("<nav>", "navigation")
_BESIDE = mark("<nav>", "<aside>", "<footer>", "consent")
_MAY_REPEAT = mark("<blockquote>", "<table>", "<pre>", "<dl>", "quote")


class Selection:
    """Decides which blocks are content. `reasons` has None for each that is kept, and else why it is not."""

    def __init__(self, outline: Outline, page: Measures, scores: Numbers, *, is_article: bool) -> None:
        self._outline, self._page, self._scores = outline, page, scores
        self.reasons = barred_blocks(outline, page, scores)
        self._allowed = np.array([reason is None for reason in self.reasons])
        self._kept = self._allowed & (scores >= _threshold(scores * self._allowed, page.length))
        self._leave_out_menus()
        self._settle_what_is_beside_main()
        documentation = regions.manual_text(outline, page, self._kept)
        self._add(regions.other_posts(page, self._kept) if documentation is None else documentation)
        self._add(regions.tables_of_facts(outline, page, self._kept))
        self._add(regions.tables_after_text(outline, page, self._kept))
        self._add(regions.gaps(page, self._kept, self._allowed, scores))
        self._add(regions.labels_of_folds(outline, page, self._kept))
        self._add(regions.recurring_notes(page, self._kept))
        if documentation is None:
            self._leave_out_repeats()
            if is_article:
                self._kept &= ~(strays.teasers(page, self._kept) | strays.doubtful_comments(page, self._kept, scores))
        self._keep_headings_with_their_sections()
        if documentation is None:
            self._kept &= ~strays.closing_teasers(page, self._kept, scores)
        is_links = (page.link_share > 0.5).tolist()
        for number in np.flatnonzero(~self._kept).tolist():
            self.reasons[number] = self.reasons[number] or (LeftOut.LINKS if is_links[number] else LeftOut.LOW_SCORE)

    def _add(self, blocks: Numbers) -> None:
        self._kept = self._kept | (blocks & self._allowed)

    def _leave_out_menus(self) -> None:
        """Drop menus, which can pass for a listing when they are long, unless too little text would remain."""
        page = self._page
        free, length = page.in_boxes(np.array([page.free, page.length]))
        in_menu = page.inherited(page.marked(_MENU) & (free < _FREE_IN_MENU * length))
        if page.free @ (self._kept & ~in_menu) >= _SHORT_TEXT:
            self._kept &= ~in_menu

    def _settle_what_is_beside_main(self) -> None:
        page = self._page
        mains = np.flatnonzero(page.marked(_MAIN) & (page.box_end > page.box_start))
        if not len(mains):
            return
        in_main, kept_length = page.under(_MAIN), page.length * self._kept
        inside, total = kept_length @ in_main, kept_length.sum()
        has_headline = (in_main & (page.tag == TAG_NUMBERS["h1"])).any()
        if inside < _SHORT_TEXT and (has_headline or total < _SHORT_TEXT):
            # On an index or a short notice the model has little to go by, and the page says where its content is.
            self._add(regions.unmarked_blocks(self._outline, page, self._kept, mains[0], FURNITURE))
        if (self._kept & in_main).any():
            is_all = total < _SHORT_TEXT or (has_headline and 2 * inside > total)
            self._allowed &= in_main if is_all else in_main | ~page.under(_BESIDE)
            self._kept &= self._allowed

    def _leave_out_repeats(self) -> None:
        """A page may have its text twice, for a narrow screen and for a wide one."""
        page = self._page
        may_go = self._kept & ~page.under(_MAY_REPEAT)
        if (copy := strays.run_together_copy(page, may_go)) is not None:
            self._kept[copy], self.reasons[copy] = False, LeftOut.REPEAT
        for number in strays.second_copies(page, may_go, self._kept | (page.is_heading & self._allowed)):
            self._kept[number], self.reasons[number] = False, LeftOut.REPEAT

    def _keep_headings_with_their_sections(self) -> None:
        boxes, blocks, kept = self._outline.boxes, self._outline.blocks, self._kept.tolist()
        ends = [len(kept)] * 7  # for each level, where the next heading of it or a higher one is
        for number in np.flatnonzero(self._page.is_heading)[::-1].tolist():
            level = HEADING_LEVELS[self._outline.tag_of(blocks[number])]
            near = kept[number : min(ends[level], number + 1 + self._reach(number, level))]
            if not kept[number] and True in near and self._allowed[number]:
                marks = boxes[blocks[number].box].inherited & ~boxes[blocks[number + near.index(True)].box].inherited
                kept[number] = not marks & PAGE_FURNITURE
            elif level > 1 and True not in kept[number + 1 : ends[level]]:
                first = slice(number + 1, min(ends[level], number + _REACH))
                if (self._page.is_heading[first] & (self._page.link_share[first] > 0.5)).any():
                    kept[number] = False  # it heads teasers, which are left out
            ends[level:] = [number] * (7 - level)
        self._kept = np.array(kept)

    def _reach(self, heading: int, level: int) -> int:
        """How many blocks may lie between a heading and the first that it heads, plus one."""
        if level == 1 and self._page.link_share[heading] < 0.5:  # a linked one may be the logo
            return _REACH_OF_HEADLINE
        return _REACH if self._scores[heading] > _UNLIKELY else 1


def _threshold(scores: Numbers, lengths: Numbers) -> float:
    """Lower where the scores promise a lower F1, since on such a page a doubtful block is more likely to raise it."""
    order = np.argsort(-scores)
    hits = np.cumsum((scores * lengths)[order])
    best_f1 = np.max(2 * hits / (np.cumsum(lengths[order]) + hits[-1]))
    return float(min(scores.max(), _HIGHEST_THRESHOLD * best_f1**2))
