"""Tells the slides of a presentation apart. anydoc gives one row of blocks, so each slide is marked beforehand."""

import io
import re
from collections.abc import Iterator, Sequence
from itertools import count
from zipfile import ZipFile

from anydoc import Block

from roundcrawl.extract.office.package import read_entries

_LINKS_OF_SLIDE = re.compile(r".*/slides/_rels/([\w.-]+)\.rels")
_SELF_LINK = (
    '<Relationship Id="self" Target="{}" '
    'Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide"/></Relationships>'
)
_PAGE_START = re.compile(rb"<draw:page(?:\s[^>]*)?>")
_MARK = "roundcrawl-slide-"
_MARK_AS_TITLE = (
    '<draw:frame presentation:class="title"><draw:text-box><text:p>{}</text:p></draw:text-box></draw:frame>'
)


def mark_slides(body: bytes) -> bytes:
    """Return the presentation with a mark at the start of each slide, and without its pictures and films."""
    marked = io.BytesIO()
    with ZipFile(marked, "w") as archive:
        for name, xml in read_entries(body, "mimetype", ".xml", ".rels"):
            if slide := _LINKS_OF_SLIDE.fullmatch(name):  # a PowerPoint slide that is linked to gets an anchor
                xml = xml.replace(b"</Relationships>", _SELF_LINK.format(slide[1]).encode())
            archive.writestr(name, _mark_pages(xml) if name == "content.xml" else xml)
    return marked.getvalue()


def _mark_pages(xml: bytes) -> bytes:
    numbers = count(1)
    return _PAGE_START.sub(lambda start: start[0] + _MARK_AS_TITLE.format(f"{_MARK}{next(numbers)}").encode(), xml)


def split_slides(blocks: Sequence[Block]) -> Iterator[tuple[int, list[Block]]]:
    """Yield the number and the blocks of each slide that `mark_slides` has marked."""
    number, slide = 1, list[Block]()
    for block in blocks:
        label = "".join(inline.anchor or inline.text or "" for inline in block.content or ())
        is_anchor = [inline.kind for inline in block.content or ()] == ["anchor"]
        if mark := re.fullmatch(rf"{'slide-' if is_anchor else _MARK}(\d+)", label):
            yield number, slide
            number, slide = int(mark[1]), []
        else:
            slide.append(block)
    yield number, slide
