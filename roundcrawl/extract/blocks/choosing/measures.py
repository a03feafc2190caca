"""A page's outline as arrays, and the sums over them that the features and the structure passes share."""

from struct import pack
from typing import Any

import numpy as np

from roundcrawl.extract.blocks.marks import MARK_BYTES
from roundcrawl.extract.blocks.outline import BOX_TAGS, Outline

Numbers = Any  # a NumPy array; its operators are not typed closely enough to say more

TAG_NUMBERS = {tag: number for number, tag in enumerate(BOX_TAGS)}
STOPS = ".!?\u3002\uff01\uff1f\u061f\u0964\u06d4\u0589\u1362"
_COMMAS = ",;\uff0c\u3001\u060c\uff1b"
_PROSE_LENGTH = 80
_ANCESTORS = 4
_NO_MARKS = bytes(MARK_BYTES)
_WIDE_LETTERS = 2.5  # a character of Chinese, Japanese or Korean says as much as this many letters
# Five counters of 12 bits in one number, so that one sum counts them all.
_SHIFTS = np.arange(0, 60, 12)
_COUNTERS = np.zeros(0x10000, np.int64)
for _number, _characters in enumerate((_COMMAS, STOPS, "0123456789", "|©®@•·$€£¥₹%")):
    _COUNTERS[[ord(character) for character in _characters]] = 1 << _SHIFTS[_number]
_COUNTERS[0x3040:0xA000] = _COUNTERS[0xAC00:0xD7B0] = 1 << _SHIFTS[4]


class Measures:
    """An attribute has a value for each block, unless its name says that it is for boxes."""

    def __init__(self, outline: Outline) -> None:
        blocks, boxes = outline.blocks, outline.boxes
        self.texts = [block.text for block in blocks]
        self.at = np.arange(len(blocks))
        self.box, linked = _integers([block.box for block in blocks]), _integers([block.linked for block in blocks])
        self.box_parent, role = _integers([box.parent for box in boxes]), _integers([box.role for box in boxes])
        self.box_start, self.box_end = _integers([box.start for box in boxes]), _integers([box.end for box in boxes])
        self.box_style = _integers([box.style for box in boxes])
        self.box_images = _integers([box.images for box in boxes])
        self.box_inputs = _integers([box.inputs for box in boxes])
        self.box_tag = _integers([TAG_NUMBERS.get(box.tag, 0) for box in boxes])
        packed = b"".join([box.marks.to_bytes(MARK_BYTES, "little") if box.marks else _NO_MARKS for box in boxes])
        self.box_marks = np.frombuffer(packed, np.uint8).reshape(-1, MARK_BYTES)
        self._low_marks, self._high_marks = self.box_marks.view("<u8").T.copy()
        self.tag = self.box_tag[role[self.box]]
        self.is_heading, self.is_code = self.tag >= TAG_NUMBERS["h6"], self.tag == TAG_NUMBERS["pre"]
        self.heading = np.maximum.accumulate(self.at * self.is_heading)  # the last one up to here

        characters = _integers(list(map(len, self.texts)))
        self.commas, self.stops, self.digits, self.signs, wide = _count_characters(self.texts, characters)
        self.length = characters + (_WIDE_LETTERS - 1) * wide
        self.link_share = np.minimum(linked / characters, 1)
        self.free = self.length * (1 - self.link_share)  # what is no link
        self.prose = self.free * (self.length > _PROSE_LENGTH)

        self._jumps = [self.box_parent]  # to the box 1, 2, 4 and more levels up
        while np.count_nonzero(self._jumps[-1]):
            self._jumps.append(self._jumps[-1][self._jumps[-1]])
        self.box_wider = self._wider_boxes()
        ancestors = [self.box_wider[self.box]]
        while len(ancestors) < _ANCESTORS:
            ancestors.append(self.box_wider[ancestors[-1]])
        self.ancestors = np.array(ancestors)
        self.box_depth = np.sign(np.arange(len(boxes)))
        self.box_path = (self.box_tag + 1) ** 5 * self.box_depth  # equal for boxes within the same tags
        for jump in self._jumps:
            self.box_depth = self.box_depth + self.box_depth[jump]
            self.box_path = self.box_path + self.box_path[jump] * 31

    def in_boxes(self, amounts: Numbers) -> Numbers:
        """For each box, the sum over its blocks."""
        sums = running(amounts)
        return sums.take(self.box_end, -1) - sums.take(self.box_start, -1)

    def holding(self, block: int) -> Numbers:
        """For each box, whether it holds this block."""
        return (self.box_start <= block) & (block < self.box_end)

    def inherited(self, values: Numbers) -> Numbers:
        """For each block, the greatest value of the boxes around it."""
        for jump in self._jumps:
            values = np.maximum(values, values.take(jump, 0))
        return values.take(self.box, 0)

    def under(self, marks: int) -> Numbers:
        """For each block, whether a box around it has one of the marks."""
        is_marked = self.marked(marks)
        return self.inherited(is_marked) if np.count_nonzero(is_marked) else np.zeros(len(self.at), bool)

    def marked(self, marks: int) -> Numbers:
        """For each box, whether it has one of the marks itself."""
        high, low = divmod(marks, 1 << 64)
        return (self._low_marks & low | self._high_marks & high) > 0

    def _wider_boxes(self) -> Numbers:
        """For each box, the nearest one around it that holds more blocks."""
        count, wider = self.box_end - self.box_start, self.box_parent
        while np.count_nonzero(is_same := (count[wider] == count) & (wider > 0)):
            wider = np.where(is_same, wider[wider], wider)
        return wider


def running(values: Numbers) -> Numbers:
    """The sums of the first 0, 1, 2 and more values."""
    sums = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.add.accumulate(values, -1, float, sums[..., 1:])
    return sums


def numbered(keys: Numbers) -> Numbers:
    """Small numbers that are equal where the keys are."""
    return np.sort(keys).searchsorted(keys)


def _integers(values: list[int]) -> Numbers:
    """Several times quicker than np.array, which looks at each value's type first."""
    return np.frombuffer(pack(f"{len(values)}q", *values), np.int64)


def _count_characters(texts: list[str], lengths: Numbers) -> Numbers:
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "replace"), np.uint32)
    sums = np.add.reduceat(_COUNTERS.take(codes, mode="clip"), lengths.cumsum() - lengths)
    return sums >> _SHIFTS[:, None] & 0xFFF
