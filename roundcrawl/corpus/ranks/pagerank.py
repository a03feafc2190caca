"""PageRank by power iteration. The links lie in a file, so memory grows only with the number of pages."""

from collections.abc import Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

_DAMPING = 0.85
_TOLERANCE = 1e-6  # the share of all rank that a step may still move; each step moves at most 0.85 of the last
_EDGE = np.dtype([("source", np.int32), ("target", np.int32), ("share", np.float32)])
_EDGES_AT_ONCE = 2**18


class LinkGraph:
    """Weighted links between nodes that are numbered from 0."""

    def __init__(self, size: int, file: IO[bytes]) -> None:
        self.inlinks = np.zeros(size, np.int32)
        self._file = file

    def add(self, sources: NDArray[np.int32], targets: NDArray[np.int32], weights: NDArray[np.float64]) -> None:
        """Add all the links of some nodes. Of those between one pair, only the heaviest counts."""
        pairs, pair_of_link = np.unique(sources.astype(np.int64) << 32 | targets, return_inverse=True)
        heaviest = np.zeros(len(pairs))
        np.maximum.at(heaviest, pair_of_link, weights)
        edges = np.empty(len(pairs), _EDGE)
        edges["source"], edges["target"] = np.divmod(pairs, 2**32)
        _, source_of_pair = np.unique(edges["source"], return_inverse=True)
        edges["share"] = heaviest / np.bincount(source_of_pair, heaviest)[source_of_pair]
        np.add.at(self.inlinks, edges["target"], np.int32(1))
        self._file.write(edges.tobytes())

    def pagerank(self) -> NDArray[np.float64]:
        """Return the score of each node. They add up to 1."""
        size, moved = len(self.inlinks), 1.0
        scores = np.full(size, 1 / size)
        while moved > _TOLERANCE:
            received = np.zeros(size)
            for edges in self._edges():
                np.add.at(received, edges["target"], _DAMPING * scores[edges["source"]] * edges["share"])
            received += (1 - received.sum()) / size  # the random jumps, and the rank of pages with no links
            scores, moved = received, np.abs(received - scores).sum()
        return scores

    def _edges(self) -> Iterator[NDArray[np.void]]:
        self._file.seek(0)
        while data := self._file.read(_EDGES_AT_ONCE * _EDGE.itemsize):
            yield np.frombuffer(data, _EDGE)
