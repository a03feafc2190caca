"""Splits Markdown at its headings. It reads the Markdown that the extractors write, not every kind there is."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import quote

CODE = "\0"  # stored text never has it
_LONGEST_HEADING = 1000  # in a trail, which every chunk below it repeats
_SAFE_IN_FRAGMENT = "!$&'()*+,;=:@/?"
_OPENING_FENCE = re.compile(r"(?:[ >]|[-*+] |\d+[.)] )*(`{3,})[^`]*")
_HEADING = re.compile(r"\n(#{1,6}) +([^\n]*)")
_MARKUP = re.compile(
    r"\\(?P<escaped>[!-/:-@\[-`{-~])|(?P<ticks>`+) ?(?P<code>.+?) ?(?P=ticks)|\]\((?:<[^>]*>|[^()\s]*)\)|!?\[|\*+|~~"
)
_MAY_BE_MARKUP = re.compile(r"[\\`\[\]*~]").search


class Section(NamedTuple):
    """A heading and what stands before the next one, of whatever level."""

    headings: tuple[str, ...]  # its own last, as plain text
    anchor: str  # that of the nearest of them that has one, percent-encoded
    markdown: str
    masked: str  # the same, with each character of a code block replaced by CODE


def sections(markdown: str, anchors: Sequence[str]) -> Iterator[Section]:
    """`anchors` has one for each heading."""
    markdown = f"\n{markdown}"
    masked = _mask_code(markdown)
    levels: list[int] = []  # of the headings above
    names: tuple[str, ...] = ()
    trail = [""]  # their anchors, after that of the top
    start = 0
    for number, heading in enumerate([*_HEADING.finditer(masked), None]):
        end = heading.start() if heading else len(markdown)
        if (text := markdown[start:end].strip("\n")) and not text.isspace():
            yield Section(names, trail[-1], text, text if masked is markdown else masked[start:end].strip("\n"))
        if heading:
            above = bisect_left(levels, level := len(heading[1]))
            own = quote(anchors[number], _SAFE_IN_FRAGMENT) if number < len(anchors) else ""
            levels[above:], trail[above + 1 :] = [level], [own or trail[above]]
            names, start = (*names[:above], _plain(heading[2][:_LONGEST_HEADING])), end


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
    if not _MAY_BE_MARKUP(heading):
        return heading.strip()
    return _MARKUP.sub(lambda match: match["escaped"] or match["code"] or "", heading).strip()
