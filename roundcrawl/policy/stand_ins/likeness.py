"""Compares texts of any length by their word pairs, ignoring the addresses, codes and dates that they quote."""

import re
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from roundcrawl.policy.copies.similarity import words
from roundcrawl.web.urls import target_with_route

_SAME_IF_SHORT, _SAME_IF_LONG = 0.6, 0.8  # one word is a large part of a short text
_HASHES = 64
_ODD = np.uint32(0x9E3779B1)
_PUNCTUATION = b".,:;!?\"'()"
# An address, or a code, date or time: a run of four or more ASCII characters with a slash or a digit among them.
_QUOTED = re.compile(r"(?<![!-~])(?=[!-~]{4})[!-.:-~]*+[/0-9][!-~]*+")


def sketch(text: str, url: str, own_title: str | None = None) -> tuple[int, ...]:
    """Return the smallest hashes of the text's word pairs, without the URL and title, which a stand-in may echo."""
    for echo in (unquote(target_with_route(url)), own_title):
        if echo and len(echo) > 1:
            text = text.replace(echo, " ")
    return tuple(_pairs(text)[:_HASHES].tolist())


def share_kept(old: str, new: str) -> float:
    """Return the share of the old text that is still in the new one, whatever has been added."""
    before, after = _pairs(old), _pairs(new)
    kept = np.intersect1d(before, after, assume_unique=True)
    return len(kept) / len(before) if len(before) else float(not len(after))


def _likeness(one: Sequence[int], other: Sequence[int]) -> float:
    """An estimate of the share of pairs that the two texts have in common."""
    sample = sorted({*one, *other})[:_HASHES]
    return len(set(sample).intersection(one, other)) / len(sample) if sample else 0


def are_same(one: Sequence[int], other: Sequence[int]) -> bool:
    """Whether two sketches come from much the same text."""
    return _likeness(one, other) >= (_SAME_IF_LONG if len(one) == len(other) == _HASHES else _SAME_IF_SHORT)


@lru_cache(maxsize=2)  # a new text is compared with the old one, and then sketched
def _pairs(text: str) -> NDArray[np.uint32]:
    """Return the sorted, distinct hashes of the text's word pairs, with no Python loop over the words."""
    tokens = b" ".join(words(_QUOTED.sub(" ", text))).translate(None, _PUNCTUATION).split()
    hashes = np.fromiter(map(crc32, tokens), np.uint32, len(tokens))
    pairs = np.sort(hashes[:-1] * _ODD + hashes[1:] if len(hashes) > 1 else hashes)
    return np.delete(pairs, np.flatnonzero(pairs[1:] == pairs[:-1]))
