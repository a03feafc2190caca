"""Chooses the content of a page that has too many blocks for the model, by its markup alone."""

from collections import Counter

from roundcrawl.extract.blocks.marks import PAGE_FURNITURE, PANEL, mark
from roundcrawl.extract.blocks.outline import Outline
from roundcrawl.extract.parts import LeftOut

_DROP, _HIDDEN = mark("drop"), mark("unseen", "spoken", "<noscript>", "<dialog>")
_FURNITURE = PAGE_FURNITURE | mark("<aside>", "<button>")
_MOST_FURNITURE = 500  # blocks, in all the boxes of one class


def choose_by_markup(outline: Outline) -> list[LeftOut | None]:
    """Why each block is left out, or None. A mark on the bulk of the page, or on each of its rows, is no reason."""
    marked = [box for box in outline.boxes if box.marks & (_DROP | _HIDDEN | _FURNITURE)]
    sizes = Counter[int]()
    for box in marked:
        sizes[box.style] += box.end - box.start
    reasons: list[LeftOut | None] = [None] * len(outline.blocks)
    for box in reversed(marked):  # so that the outermost reason is the one given
        size = box.end - box.start
        if box.marks & _DROP:
            reasons[box.start : box.end] = [LeftOut.DROP_RULE] * size
        elif box.marks & _HIDDEN and not box.marks & PANEL and size <= _MOST_FURNITURE:
            reasons[box.start : box.end] = [LeftOut.HIDDEN] * size
        elif box.marks & _FURNITURE and sizes[box.style] <= _MOST_FURNITURE:
            reasons[box.start : box.end] = [LeftOut.LOW_SCORE] * size
    return reasons
