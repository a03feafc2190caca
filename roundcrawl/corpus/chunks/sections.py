"""Splits Markdown at its headings. It reads the Markdown that the extractors write, not every kind there is."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import quote

CODE = "\0"  # stored text never has it
_LONGEST_HEADING = 1000  # in a trail, which every chunk below it repeats
_SAFE_IN_FRAGMENT = "!$&'()*+,;=:@/?"
_OPENING_FENCE = re.compile(r"(?:[ >]|[-*+] |\d+[.)] )*(`{3,})[^`]*")
_HEADING = re.compile(r"\n(#{1,6}) +([^\n]*)")
_MARKUP = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])|(?P<ticks>`+) ?(?P<code>.+?) ?(?P=ticks)|\]\((?:<[^>]*>|[^()\s]*)\)|!?\[|\*+|~~"
)


@dataclass(frozen=True)
class Section:
    """A heading and what stands before the next one, of whatever level."""

    headings: tuple[str, ...]  # its own last, as plain text
    anchor: str  # that of the nearest of them that has one, percent-encoded
    markdown: str
    masked: str  # the same, with each character of a code block replaced by CODE


def sections(markdown: str, anchors: Sequence[str]) -> Iterator[Section]:
    """`anchors` has one for each heading."""
    markdown = f"\n{markdown}"
    masked = _mask_code(markdown)
    headings = list(_HEADING.finditer(masked))
    starts = [0, *(heading.start() for heading in headings), len(markdown)]
    trail: list[tuple[int, str, str]] = []
    for number, heading in enumerate([None, *headings]):
        if heading:
            level = len(heading[1])
            trail = [each for each in trail if each[0] < level]
            own = quote(anchors[number - 1], _SAFE_IN_FRAGMENT) if number <= len(anchors) else ""
            trail.append((level, _plain(heading[2][:_LONGEST_HEADING]), own or (trail[-1][2] if trail else "")))
        span = slice(starts[number], starts[number + 1])
        if (text := markdown[span].strip("\n")).strip():
            names = tuple(name for _, name, _ in trail)
            yield Section(names, trail[-1][2] if trail else "", text, masked[span].strip("\n"))


def _mask_code(markdown: str) -> str:
    if "```" not in markdown:
        return markdown
    parts, fence = [], ""
    for line in markdown.split("\n")[1:]:
        if fence:
            parts.append(CODE * (len(line) + 1))
            if fence in line and not line.strip(" >`"):
                fence = ""
        elif "```" in line and (opening := _OPENING_FENCE.fullmatch(line)):
            fence = opening[1]
            parts.append(f"\n{line[: opening.start(1)]}{CODE * (len(line) - opening.start(1))}")
        else:
            parts.append(f"\n{line}")
    return "".join(parts)


def _plain(heading: str) -> str:
    return _MARKUP.sub(lambda match: match["escaped"] or match["code"] or "", heading).strip()
