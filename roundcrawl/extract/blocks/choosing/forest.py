"""Gradient-boosted trees, evaluated with NumPy alone.

LightGBM trains them. It is not needed here: its import would cost every worker more than hundreds of pages do, and on
macOS it needs a library that pip does not install. The method is QuickScorer's (Lucchese et al., 2015): each test that
goes right rules out the leaves to its left, and the first leaf that no test has ruled out is the tree's answer.
"""

from dataclasses import asdict, dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

MODEL_PATH = Path(__file__).with_name("model.npz")
LEAVES = 16
_BLOCKS_AT_ONCE = 192  # keeps the tables in the processor's cache


@dataclass(frozen=True)
class Forest:
    """A set of trees. The first three arrays have a row for each test and a column for each tree."""

    features: NDArray[np.uint16]
    thresholds: NDArray[np.uint8]
    ruled_out: NDArray[np.uint16]  # a bit for each leaf
    leaves: NDArray[np.float32]  # a row for each tree

    def score(self, table: NDArray[np.uint8]) -> NDArray[np.float32]:
        """Score each column of `table`, which is a block, from 0 to 1."""
        sums = [self._sum(table[:, at : at + _BLOCKS_AT_ONCE]) for at in range(0, table.shape[1], _BLOCKS_AT_ONCE)]
        return np.asarray(1 / (1 + np.exp(-np.concatenate(sums))), np.float32)

    def save(self, path: Path) -> None:
        np.savez_compressed(path, **asdict(self))

    def _sum(self, table: NDArray[np.uint8]) -> NDArray[np.float32]:
        features, thresholds, places = self._distinct_tests
        tests = (table.take(features, 0) > thresholds).astype(np.uint16).take(places, 0)
        tests *= self.ruled_out.reshape(-1, 1)
        gone = np.bitwise_or.reduce(tests.reshape(LEAVES - 1, len(self.leaves), -1))
        leaf = np.bitwise_count(gone & ~(gone + 1)) + np.arange(0, self.leaves.size, LEAVES, dtype=np.uint16)[:, None]
        return np.asarray(self.leaves.take(leaf).sum(axis=0), np.float32)

    @cached_property
    def _distinct_tests(self) -> tuple[NDArray[np.intp], NDArray[np.uint8], NDArray[np.intp]]:
        """Trees share half of their tests. The feature and threshold of each, and which of them each tree makes."""
        keys, places = np.unique((self.features.astype(np.intp) << 8 | self.thresholds).ravel(), return_inverse=True)
        return keys >> 8, keys.astype(np.uint8)[:, None], places


@cache
def load_model() -> Forest:
    with np.load(MODEL_PATH) as arrays:
        return Forest(**arrays)
