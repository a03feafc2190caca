"""Rules out a mass change from MinHash signatures alone, so that few texts have to be read."""

from collections.abc import Collection, Container, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from roundcrawl.policy.holds.evidence import MANY, folder_of
from roundcrawl.policy.holds.sightings import Visit
from roundcrawl.policy.stand_ins.marks import SHORT_WORDS

_LEAST_UNSHARED = 0.6  # texts that count as the same have a far smaller unique share
_MINIMA = 64  # the number of MinHash values compared in each signature


class PageSignature(NamedTuple):
    url_id: int
    host: str
    word_count: int
    signature: bytes


def long_and_unique(pages: Sequence[PageSignature]) -> set[int]:
    """Return the ids of pages whose text is mostly unique on their host, and too long to be a stand-in."""
    shares = _unshared(pages)
    own_words = shares * [page.word_count for page in pages]
    return {page.url_id for page in compress(pages, (shares >= _LEAST_UNSHARED) & (own_words > 2 * SHORT_WORDS))}


def is_plainly_well(visits: Collection[Visit], rewritten: Container[int], unique: Container[int]) -> bool:
    """Whether every answer of a host that has no holds can be accepted without reading the old texts.

    `unique` is the result of `long_and_unique`. This has to agree with `HoldEvidence.vouches`.
    """
    last_in_folder: dict[str, Visit] = {}
    for visit in sorted(visits, key=lambda visit: visit.at):
        key = visit.after.url_id
        if not visit.gave_page:
            if visit.document:
                return False
        elif key in unique or (visit.before.content_hash and key not in rewritten):
            last_in_folder[folder_of(visit.after.url)] = visit
        else:
            return False
    is_being_redesigned = sum(visit.after.url_id in rewritten for visit in visits) >= MANY
    return is_being_redesigned or all(visit.after.url_id not in rewritten for visit in last_in_folder.values())


def _unshared(pages: Sequence[PageSignature]) -> NDArray[np.float64]:
    """For each page, the share of its minima that no other page of its host has in the same place."""
    numbers: dict[str, int] = {}
    hosts = np.array([numbers.setdefault(page.host, len(numbers)) for page in pages], np.int64)
    minima = np.frombuffer(b"".join(page.signature[: 2 * _MINIMA] for page in pages), "<u2").reshape(-1, _MINIMA)
    keys = (hosts[:, None] * _MINIMA + np.arange(_MINIMA)) << 16 | minima
    _, which, counts = np.unique(keys.ravel(), return_inverse=True, return_counts=True)
    shares: NDArray[np.float64] = (counts[which] == 1).reshape(-1, _MINIMA).mean(axis=1)
    return shares
