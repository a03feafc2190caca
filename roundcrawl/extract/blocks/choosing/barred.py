"""What is left out whatever its score: hidden text, dialogs, buttons, adverts, and what a rule drops."""

from functools import cache, partial

from roundcrawl.extract.blocks.choosing.buttons import command_buttons
from roundcrawl.extract.blocks.choosing.measures import TAG_NUMBERS, Measures, Numbers
from roundcrawl.extract.blocks.cutting.hiding import count_names, may_be_opened
from roundcrawl.extract.blocks.marks import PANEL, mark
from roundcrawl.extract.blocks.outline import Box, Outline
from roundcrawl.extract.parts import LeftOut

_DROP, _DIALOG = mark("drop"), mark("<dialog>")
_HIDDEN = mark("unseen", "spoken", "<noscript>")
_ADVERT, _SWITCHER = mark("advert"), mark("switcher")
_ANY = _HIDDEN | _ADVERT | _SWITCHER | _DROP | _DIALOG | mark("<button>")
_LONG_TEXT = 200
_LABEL = 40
_LIKELY = 0.6


def barred_blocks(outline: Outline, page: Measures, scores: Numbers) -> list[LeftOut | None]:
    """Return for each block why it is left out whatever its score, or None."""
    reasons: list[LeftOut | None] = [None] * len(scores)
    block_filter = _BlockFilter(outline, page, scores)
    buttons = (page.box_tag == TAG_NUMBERS["button"]) & (page.box_end > page.box_start)
    commands = command_buttons(outline, buttons.nonzero()[0].tolist())
    for number in reversed(page.marked(_ANY).nonzero()[0].tolist()):  # so that the outermost reason is the one given
        box = outline.boxes[number]
        otherwise = LeftOut.CONTROL if number in commands else None
        if box.end > box.start and (reason := block_filter.reason(box) or otherwise):
            reasons[box.start : box.end] = [reason] * (box.end - box.start)
    return reasons


class _BlockFilter:
    def __init__(self, outline: Outline, page: Measures, scores: Numbers) -> None:
        self._outline, self._free, self._scores = outline, page.free, scores
        self._names = cache(partial(count_names, outline.boxes[0].element))  # it reads the whole page
        self._half_page = page.free.sum() / 2
        self._headlines = page.box_start[(page.box_tag == TAG_NUMBERS["h1"]) & (page.box_end > page.box_start)].tolist()

    def reason(self, box: Box) -> LeftOut | None:
        if box.marks & _DROP:
            return LeftOut.DROP_RULE
        if box.marks & _DIALOG and not self._is_whole_page(box):
            return LeftOut.DIALOG
        if box.marks & _HIDDEN and not self._is_shown_later(box):
            return LeftOut.HIDDEN
        if box.marks & _SWITCHER:
            return LeftOut.LINKS
        if box.marks & _ADVERT and self._is_only_a_label(box):
            return LeftOut.ADVERT
        return None

    def _is_only_a_label(self, box: Box) -> bool:
        """What is left of an advert until a script fills it in."""
        blocks = self._outline.blocks
        return (
            box.tag == "div"
            and box.end - box.start == 1
            and len(blocks[box.start].text) < _LABEL
            and self._outline.tag_of(blocks[box.start]) in ("div", "p")
        )

    def _is_whole_page(self, dialog: Box) -> bool:
        has_every_headline = self._headlines and dialog.start <= self._headlines[0] <= self._headlines[-1] < dialog.end
        return bool(has_every_headline and self._free[dialog.start : dialog.end].sum() > self._half_page)

    def _is_shown_later(self, box: Box) -> bool:
        """Scripts open tabs and accordions, unfold the rest of a long text, and show a whole page once it is loaded."""
        boxes = self._outline.boxes
        parent = boxes[box.parent]
        if box.tag == "h1" or (
            box.tag != "noscript" and (box.marks | parent.marks | boxes[parent.parent].marks) & PANEL
        ):
            return True
        length = self._free[box.start : box.end].sum()
        if length < _LONG_TEXT or (box.tag == "noscript" and box.end - box.start <= 3):
            return False
        if length > self._half_page:
            return True
        is_likely = bool(self._scores[box.start : box.end].max() > _LIKELY)
        return is_likely and (box.tag == "noscript" or may_be_opened(box.element, self._names))
