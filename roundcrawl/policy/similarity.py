"""Near copies: MinHash signatures of text, the LSH bands that find candidates, and the test that confirms them.

Signatures and band keys are stored, so a change to how they are made needs a new revision in `extract.registry`.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh32_intdigest

BANDS = 12
NEAR_COPY = 0.8
MIN_WORDS = 20

_ROWS = 8  # a pair of similarity s shares a band with probability 1 - (1 - s ** _ROWS) ** BANDS
_PERMUTATIONS = 128
_NUMBERS = [xxh3_64_intdigest(b"permutation %d" % n) for n in range(_PERMUTATIONS)]  # alike in every release
_FACTORS = np.array([number >> 32 | 1 for number in _NUMBERS], np.uint32)
_OFFSETS = np.array([number & 0xFFFFFFFF for number in _NUMBERS], np.uint32)
_SHINGLE_WORDS = 3
_BATCH = 4096  # shingles hashed at once, which bounds memory
_VALUE = np.dtype("<u2")  # of each minimum; two that differ agree in these bits once in 65,536 times
_MOST_DATES = 4
_LONGEST_DATE_LINE = 80
# 09:15, 2025-03-01, 1.3.2025, 1 March 2025 and March 1st, 2025, in any language. One digit leads, for a quick scan.
_DATE = re.compile(
    r"[0-9](?<![0-9.][0-9])"
    r"(?:[0-9]?:[0-5][0-9]|[0-9]{3}[-/.年][0-9]{1,2}[-/.月][0-9]{1,2}|[0-9]?[^0-9\n]{1,16}(?:[0-9]{1,2}[-/.])?20[0-9]{2})"
    r"(?![0-9])"
)
# Thai, Lao, Tibetan, Myanmar, Khmer, kana and Han are written without spaces.
_UNSPACED = re.compile("([\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003ffff])")
# Those, and the spaces that bytes.split does not know, as units of UTF-16.
_MAY_SPLIT = np.zeros(0x10000, bool)
for _start, _end in ((0x1C, 0x20), (0x85, 0x86), (0xA0, 0xA1), (0xE00, 0x1800), (0x2000, 0x200B), (0x2028, 0x2030)):
    _MAY_SPLIT[_start:_end] = True
_MAY_SPLIT[0x205F] = _MAY_SPLIT[0x3000:0xFB00] = True


def words(text: str) -> list[bytes]:
    """The words in lower case. In a script without spaces, each character counts as one."""
    if not text.isascii() and _needs_splitting(text):
        text = " ".join(" ".join(_UNSPACED.split(text)).split())
    return text.lower().encode(errors="replace").split()


def signature(text: str) -> bytes | None:
    """256 bytes, or None where there is too little text to tell a copy from a coincidence."""
    tokens = words(_without_date_lines(text))
    if len(tokens) < MIN_WORDS:
        return None
    minima = []
    for start in range(0, len(tokens), _BATCH):
        shifted = (tokens[start + offset : start + offset + _BATCH] for offset in range(_SHINGLE_WORDS))
        minima.append(_minima(map(b" ".join, zip(*shifted, strict=False))))
    return bytes(np.min(minima, axis=0).astype(_VALUE))


def band_keys(signatures: Sequence[bytes]) -> NDArray[np.uint64]:
    """A row of `BANDS` keys for each signature. Keys of different bands differ, so one column can hold them all."""
    per_key = 8 // _VALUE.itemsize
    packed = np.frombuffer(b"".join(signatures), "<u8").reshape(len(signatures), _PERMUTATIONS // per_key)
    bands = packed[:, : BANDS * _ROWS // per_key].reshape(len(signatures), BANDS, _ROWS // per_key)
    keys = np.tile(np.arange(1, BANDS + 1, dtype=np.uint64), (len(signatures), 1))
    for part in range(bands.shape[2]):
        keys = _mix(keys) ^ bands[:, :, part]
    return _mix(keys)


def similarity(a: bytes, b: bytes) -> float:
    """An estimate of the share of shingles that two texts have in common (their Jaccard index)."""
    return int(np.count_nonzero(np.frombuffer(a, _VALUE) == np.frombuffer(b, _VALUE))) / _PERMUTATIONS


def _needs_splitting(text: str) -> bool:
    """Most text that is not ASCII has only accents and quotation marks, and looking those up beats any scan."""
    return bool(_MAY_SPLIT.take(np.frombuffer(text.encode("utf-16-le", "surrogatepass"), np.uint16)).any())


def _without_date_lines(text: str) -> str:
    """A short page is mostly its "last updated" line. Where dates are many, as in a timetable, they are content."""
    dates = list(islice(_DATE.finditer(text), _MOST_DATES + 1))
    if len(dates) > _MOST_DATES:
        return text
    lines = {(text.rfind("\n", 0, date.start()) + 1, text.find("\n", date.end())) for date in dates}
    for start, end in sorted(lines, reverse=True):
        end = len(text) if end < 0 else end
        if end - start <= _LONGEST_DATE_LINE:
            text = text[:start] + text[end:]
    return text


def _mix(keys: NDArray[np.uint64]) -> NDArray[np.uint64]:
    keys = keys * np.uint64(0x9E3779B97F4A7C15)
    return keys ^ (keys >> np.uint64(32))


def _minima(shingles: Iterable[bytes]) -> NDArray[np.uint32]:
    """Each permutation is a * hash + b modulo 2 ** 32, with a odd, after MurmurHash3's finalizer.

    datasketch's MinHash gives the same values, but importing it loads SciPy, which costs every worker a CPU second.
    """
    hashes = np.fromiter(map(xxh32_intdigest, shingles), np.uint32)
    hashes = (hashes ^ (hashes >> 16)) * np.uint32(0x85EBCA6B)
    hashes = (hashes ^ (hashes >> 13)) * np.uint32(0xC2B2AE35)
    hashes ^= hashes >> 16
    minima: NDArray[np.uint32] = (hashes[:, None] * _FACTORS + _OFFSETS).min(axis=0, initial=2**32 - 1)
    return minima
