"""Groups a document's parts into sections, one for each heading."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple
from urllib.parse import quote

from roundcrawl.extract.parts import SEPARATOR, Part, markdown_of

CODE = "\0"  # masks a character of code; stored text never has it
_LONGEST_HEADING = 1000  # in a trail, which every chunk below it repeats
_SAFE_IN_FRAGMENT = "!$&'()*+,;=:@/?"
_CONTAINER_MARKERS = " >-*+0123456789.)"  # of the quotes and list items that a code block is in


class Section(NamedTuple):
    """A heading and what stands before the next one, of whatever level."""

    headings: tuple[str, ...]  # its own last, as plain text
    anchor: str  # that of the nearest of them that has one, percent-encoded
    markdown: str
    parts: Sequence[Part]
    ends: Sequence[int]  # for each part, the offset at which the next one starts

    def mask_code(self) -> str:
        """Return the Markdown with each character of a code block replaced by CODE."""
        return SEPARATOR.join(map(_mask_code, self.parts)).strip("\n")

    def page_at(self, offset: int) -> int | None:
        """Return the page that an offset in the Markdown lies on."""
        number = bisect_right(self.ends, offset)
        part = self.parts[number]
        return part.page and part.page + (offset >= self.ends[number] - len(SEPARATOR) - part.overflow)


def split_sections(parts: Sequence[Part]) -> Iterator[Section]:
    """Yield the sections in order, starting with what stands before the first heading."""
    levels: list[int] = []  # of the headings above
    names: tuple[str, ...] = ()
    anchors = [""]  # that of the top, and then theirs
    starts = [number for number, part in enumerate(parts) if part.level or not number]
    for start, end in pairwise([*starts, len(parts)]):
        if (heading := parts[start]).level:
            above = bisect_left(levels, heading.level)
            levels[above:] = [heading.level]
            safe = _SAFE_IN_FRAGMENT + "%" * heading.anchor.startswith(("/", "!"))  # a route is encoded already
            anchors[above + 1 :] = [quote(heading.anchor, safe) or anchors[above]]
            names = (*names[:above], heading.text[:_LONGEST_HEADING].strip())
        own = parts[start:end]
        if (markdown := markdown_of(own)).strip():
            stripped = len(markdown) - len(markdown.lstrip("\n"))
            ends = [offset - stripped for offset in accumulate(len(part.markdown) + len(SEPARATOR) for part in own)]
            yield Section(names, anchors[-1], markdown.strip("\n"), own, ends)


def _mask_code(part: Part) -> str:
    if not part.code_lines:
        return part.markdown
    lines = part.markdown.split("\n")
    for start, end in reversed(part.code_lines):
        block = "\n".join(lines[start:end])
        margin = block.removesuffix(block.lstrip(_CONTAINER_MARKERS))
        lines[start:end] = [margin.ljust(len(block), CODE)]
    return "\n".join(lines)
