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
_BATCH = 2048  # shingles hashed at once, which bounds memory
_BUFFER_VALUES = 256  # NumPy copies rows that are shorter than its buffer, which takes longer than the arithmetic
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
_PLAIN = bytes([*range(0x1C), *range(0x20, 0x80)])  # ASCII, but for the spaces that bytes.split does not know
_SPACE = re.compile(r"\s")
_AS_SPACE_OR_X = b"".join(b" " if bytes([byte]).isspace() else b"x" for byte in range(256))


def words(text: str) -> list[bytes]:
    """The words in lower case. In a script without spaces, each character counts as one."""
    return _spaced(text).lower().split()


def word_count(text: str) -> int:
    """As many as `words` gives, without making them."""
    return (b" " + _spaced(text)).translate(_AS_SPACE_OR_X).count(b" x")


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


def exact_key(copy_key: str) -> int:
    """The bucket of a page's exact copies, beside those of its bands."""
    return int(copy_key[:16], 16)


def similarity(a: bytes, b: bytes) -> float:
    """An estimate of the share of shingles that two texts have in common (their Jaccard index)."""
    return int(np.count_nonzero(np.frombuffer(a, _VALUE) == np.frombuffer(b, _VALUE))) / _PERMUTATIONS


def _spaced(text: str) -> bytes:
    """UTF-8 that the methods of bytes can split and finish lowering, which they do far faster than those of str."""
    encoded = text.encode(errors="replace")
    if text.isascii():
        return encoded
    others = encoded.translate(None, _PLAIN).decode()  # in most text, a few accents and quotation marks
    if _UNSPACED.search(others):
        text = " ".join(_UNSPACED.split(text))
    if others.lower() != others:
        text = text.lower()
    for space in set(_SPACE.findall(others)):
        text = text.replace(space, " ")
    return text.encode(errors="replace")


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
    with np.errstate():
        np.setbufsize(_BUFFER_VALUES)  # for this block alone
        permuted = _FACTORS[:, None] * hashes
        permuted += _OFFSETS[:, None]
    minima: NDArray[np.uint32] = permuted.min(axis=1, initial=2**32 - 1)
    return minima
