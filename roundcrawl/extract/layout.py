"""Stores a page's parts as columns of `pages` and reads them back, and says which of them a template cuts out."""

import re
import struct
from collections.abc import Collection, Container, Mapping, Sequence
from itertools import groupby
from typing import Any, NamedTuple
from zlib import crc32

from roundcrawl.extract.parts import SEPARATOR, Part, PartKind, markdown_of, text_of

_TITLE = struct.Struct("<I")
_PLACE = struct.Struct("<IIIBB")
_DIGITS = re.compile(r"\d+")
_KINDS = tuple(PartKind)  # by their numbers
_LABELS = (PartKind.HEADING, PartKind.TERM)
# A shorter run, such as "In stock" or "Returns nothing.", says something of its own page however many say the same.
_SHORTEST_RUN, _SHORTEST_RUN_AT_EDGE = 100, 30
_LONGEST_REMARK = 500  # such as a warning within the page's own text


class Place(NamedTuple):
    """What a layout has of one part."""

    key: int  # equal for parts that read the same
    text_length: int
    markdown_length: int
    kind: int
    level: int


def columns_of(title: str | None, parts: Sequence[Part]) -> dict[str, Any]:
    """Return all the columns of a page that derive from its parts. `parts_of` reads them back."""
    return {
        "text": text_of(parts),
        "markdown": markdown_of(parts),
        "heading_anchors": [part.anchor for part in parts if part.level],
        "layout": pack_layout(title, parts),
        "part_details": [
            {"part": number, "page": part.page, "code_lines": part.code_lines, "overflow": part.overflow}
            for number, part in enumerate(parts)
            if part.page or part.code_lines
        ],
    }


def parts_of(row: Mapping[str, Any]) -> list[Part]:
    """Return the parts of a stored page, or of `vars(page)`. What format 2 did not store is read from the Markdown."""
    if row["layout"] is None:
        return _parse(row["markdown"] or "", row["heading_anchors"] or ())
    parts, anchors = [], iter(row["heading_anchors"])
    in_text = in_markdown = 0
    for _, text_length, markdown_length, kind, level in _PLACE.iter_unpack(row["layout"][_TITLE.size :]):
        text = row["text"][in_text : in_text + text_length]
        markdown = row["markdown"][in_markdown : in_markdown + markdown_length]
        part = Part(text, markdown, _KINDS[kind], level, next(anchors) if level else "")
        if kind == PartKind.CODE and row["part_details"] is None:
            part = part._replace(code_lines=_parse(markdown, ())[0].code_lines)
        parts.append(part)
        in_text += text_length and text_length + len(SEPARATOR)
        in_markdown += markdown_length + len(SEPARATOR)
    for details in row["part_details"] or ():
        number, code_lines = details["part"], tuple(map(tuple, details["code_lines"]))
        parts[number] = parts[number]._replace(
            page=details["page"], code_lines=code_lines, overflow=details["overflow"]
        )
    return parts


def _parse(markdown: str, anchors: Sequence[str]) -> list[Part]:
    from roundcrawl.extract.commonmark import parse_markdown  # most crawls never load the parser

    return parse_markdown(markdown, anchors)


def pack_layout(title: str | None, parts: Sequence[Part]) -> bytes:
    """Return the column `layout`: a key of the title, and then a `Place` for each part."""
    heading = next((part.text for part in parts if part.level == 1), "")
    places = [
        _PLACE.pack(_key(text or markdown), len(text), len(markdown), kind, level)
        for text, markdown, kind, level, _, _, _, _ in parts
    ]
    return _TITLE.pack(_key(_DIGITS.sub("", f"{title}\n{heading}"))) + b"".join(places)


def title_key(layout: bytes) -> int:
    """Return a key that is equal for pages whose title and headline differ in their numbers at most."""
    return int(_TITLE.unpack_from(layout)[0])


def places_of(layout: bytes) -> list[Place]:
    """Unpack a layout."""
    return list(map(Place._make, _PLACE.iter_unpack(layout[_TITLE.size :])))


def lengths_at_ends(layout: bytes, most: int) -> dict[int, int]:
    """The length of the text of the first and the last parts, by their keys."""
    places, size = layout[_TITLE.size :], most * _PLACE.size
    return {place[0]: place[1] for place in _PLACE.iter_unpack(places[:size] + places[-size:])}


def template_parts(places: Sequence[Place], template: Container[int], spared: Container[int] = ()) -> frozenset[int]:
    """The numbers of the parts to cut. Code and the parts `spared` stay, as does a page with nothing else to say."""
    repeated = [place.key in template and place.kind != PartKind.CODE for place in places]
    own = [n for n, place in enumerate(places) if place.text_length and not repeated[n] and place.kind not in _LABELS]
    if not own:
        return frozenset()
    start = next(number for number, place in enumerate(places) if place.text_length and not repeated[number])
    least_inside = max(_SHORTEST_RUN, min(_LONGEST_REMARK, sum(places[number].text_length for number in own)))
    cut: set[int] = set()
    for is_repeated, numbers in groupby(range(len(places)), repeated.__getitem__):
        run = [n for n in numbers if is_repeated and places[n].kind not in _LABELS and n not in spared]
        if run:
            least = least_inside if start < run[0] < own[-1] else _SHORTEST_RUN_AT_EDGE
            cut.update(run if sum(places[number].text_length for number in run) >= least else ())
    for number in reversed(range(len(places) - 1)):
        if (
            number + 1 in cut
            and places[number].kind in _LABELS
            and repeated[number]
            and _heads_nothing(places, number, cut)
        ):
            cut.add(number)
    return frozenset(cut)


def _heads_nothing(places: Sequence[Place], label: int, cut: Collection[int]) -> bool:
    """A repeated heading, such as "Parameters", stays as long as anything under it does."""
    following = next((places[number] for number in range(label + 1, len(places)) if number not in cut), None)
    if following is None or places[label].kind == PartKind.TERM:
        return True
    return 0 < following.level <= places[label].level


def _key(text: str) -> int:
    return crc32(text.encode(errors="replace"))
