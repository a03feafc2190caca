"""Takes one parsed page through the extractor's steps."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from heapq import merge
from itertools import compress, islice
from operator import itemgetter, not_

from turbohtml import Element

from roundcrawl.extract.blocks.choosing.features import Features
from roundcrawl.extract.blocks.choosing.forest import Forest, load_model
from roundcrawl.extract.blocks.choosing.huge import choose_by_markup
from roundcrawl.extract.blocks.choosing.measures import Measures, Numbers
from roundcrawl.extract.blocks.choosing.regions import is_furniture
from roundcrawl.extract.blocks.choosing.structure import Selection
from roundcrawl.extract.blocks.choosing.summary import DeclaredSummary, summarize
from roundcrawl.extract.blocks.cutting.walk import read_outline
from roundcrawl.extract.blocks.marks import mark
from roundcrawl.extract.blocks.outline import Block
from roundcrawl.extract.blocks.writing.inline import InlineWriter
from roundcrawl.extract.blocks.writing.writer import PartWriter
from roundcrawl.extract.parts import Dropped, LeftOut, Part
from roundcrawl.web.html import Document

_KEEP, _DROP = mark("keep"), mark("drop")
_CAPTION = mark("caption")
_UNSEEN = mark("unseen", "<noscript>", "<dialog>")
_MENUS = mark("<nav>", "<aside>", "<footer>", "navigation", "sidebar", "footer")
_MOST_BLOCKS_FOR_MODEL = 200_000  # its features take over a kilobyte for each


class ContentReader:
    """Finds the content of one page. `keep` and `drop` are the elements that a site's rules name."""

    def __init__(
        self,
        document: Document,
        keep: Sequence[Element] = (),
        drop: Sequence[Element] = (),
        model: Forest | None = None,
    ) -> None:
        self._document, self._is_ruled = document, bool(keep)
        self._outline = read_outline(document.tree, dict.fromkeys(keep, _KEEP) | dict.fromkeys(drop, _DROP))
        self._scores: Numbers | None = None
        self._reasons: list[LeftOut | None] = []
        self.measures: Measures | None = None  # these two only where the model chose the content
        self.summary: DeclaredSummary | None = None
        if keep:
            self._reasons = [_by_rules(self._marks(block)) for block in self._outline.blocks]
        elif len(self._outline.blocks) > _MOST_BLOCKS_FOR_MODEL:
            self._reasons = choose_by_markup(self._outline)
        elif self._outline.blocks:
            model = model or load_model()
            page, summary = Measures(self._outline), summarize(document)
            self.measures, self.summary = page, summary
            features = Features(self._outline, page, summary)
            self._scores = features.even_out(model.score(features.of_markup()))
            self._reasons = Selection(self._outline, page, self._scores, is_article=summary.is_article).reasons

    @property
    def kept(self) -> list[bool]:
        """For each block, whether it is content."""
        return list(map(not_, self._reasons))

    def parts(self, base_url: str) -> list[Part]:
        """Write the blocks that are kept, and the images among them, as parts."""
        writer = PartWriter(self._outline, InlineWriter(base_url, self._document.encode_query))
        return writer.parts(self._content)

    def hrefs(self) -> set[str]:
        """Return the targets of the links in the content, as `Document.links` gives them."""
        anchors: list[Element] = []
        for block in self._content:
            if block.spans:
                anchors += [element for _, _, kind, element in block.spans if kind == "link"]
            elif (box := self._outline.boxes[block.box]).tag == "pre" or block.linked:  # read at once, with no spans
                anchors += box.element.select("a")
        return {self._document.encode_query(anchor.attr("href") or "") for anchor in anchors}

    def is_boilerplate(self) -> bool:
        """Whether, for want of anything else, most of what was kept lies in menus."""
        boxes, in_menus, in_all = self._outline.boxes, 0, 0
        for block, reason in zip(self._outline.blocks, self._reasons, strict=True):
            if not reason:
                in_all += (length := len(block.text))
                if 2 * block.linked > length and boxes[block.box].inherited & _MENUS:
                    in_menus += length
        return not self._is_ruled and 2 * in_menus > in_all

    def dropped(self) -> Iterator[Dropped]:
        """Yield each block that was left out, with its reason."""
        for number, (block, reason) in enumerate(zip(self._outline.blocks, self._reasons, strict=True)):
            if reason:
                score = None if self._scores is None else round(float(self._scores[number]), 2)
                yield Dropped(block.text, reason, _selector(self._outline.boxes[block.box].element), score)
        yield from (Dropped(text, LeftOut.DROP_RULE) for text in self._outline.cut_out)

    @cached_property
    def _content(self) -> list[Block]:
        kept: Iterator[tuple[int, Block]] = compress(enumerate(self._outline.blocks), map(not_, self._reasons))
        if pictures := [(at, picture) for at, picture in self._outline.pictures if self._shows(picture, at)]:
            kept = merge(pictures, kept, key=itemgetter(0))
        return [block for _, block in kept]

    def _marks(self, block: Block) -> int:
        return self._outline.boxes[block.box].inherited

    def _shows(self, picture: Block, at: int) -> bool:
        """An image by itself has no score, and goes with the text next to it in the smallest box that has any."""
        if self._is_ruled or self._marks(picture) & _DROP:
            return _by_rules(self._marks(picture)) is None
        boxes = self._outline.boxes
        box = boxes[picture.box]
        while box is not boxes[0] and (box.start == box.end or (box.tag == "figure" and self._reasons[box.start])):
            if (is_furniture(box) and not box.marks & _CAPTION) or box.marks & _UNSEEN:
                return False
            box = boxes[box.parent]
        beside = self._reasons[max(at - 1, box.start) : min(at + 1, box.end)]
        return None in beside if box is not boxes[0] else not any(beside)


def _by_rules(marks: int) -> LeftOut | None:
    return LeftOut.DROP_RULE if marks & _DROP else None if marks & _KEEP else LeftOut.KEEP_RULE


def _selector(element: Element) -> str:
    """The element, after the nearest two around it that have an id or a class."""
    named = (outer for outer in element.ancestors if isinstance(outer, Element) and _step(outer) != outer.tag)
    return " ".join(map(_step, reversed([element, *islice(named, 2)])))


def _step(element: Element) -> str:
    names = [("#", element.attr("id") or ""), *((".", name) for name in (element.attr("class") or "").split())]
    return element.tag + next((sign + name for sign, name in names if name.replace("-", "_").isidentifier()), "")
