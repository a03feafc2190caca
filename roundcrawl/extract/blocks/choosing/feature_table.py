"""Gathers rows of numbers, and scales each kind to a byte all at once, since NumPy's cost here is by the call."""

from itertools import accumulate, chain

import numpy as np

from roundcrawl.extract.blocks.choosing.measures import Numbers

_FARTHEST = 100


class FeatureTable:
    """The features of a page's blocks. Each array that is added is one row, or several rows end to end."""

    def __init__(self, columns: int) -> None:
        self._columns = columns
        self._shares: list[Numbers] = []
        self._sizes: list[Numbers] = []
        self._distances: list[Numbers] = []
        self._codes: list[Numbers] = []
        self._of_page: list[float] = []
        self._ready: list[Numbers] = []

    def shares(self, *rows: Numbers) -> None:
        """Add rows of values from 0 to 1."""
        self._shares += rows

    def sizes(self, *rows: Numbers) -> None:
        """Add rows of values from 0 up."""
        self._sizes += rows

    def distances(self, *rows: Numbers) -> None:
        """Add rows of values on either side of 0."""
        self._distances += rows

    def codes(self, *rows: Numbers) -> None:
        """Add rows of small whole numbers."""
        self._codes += rows

    def of_page(self, *values: float) -> None:
        """Add values from 0 to 255 that are the same for every block."""
        self._of_page += values

    def add(self, rows: Numbers) -> None:
        """Add rows that are bytes already."""
        self._ready.append(rows)

    def rows(self) -> Numbers:
        """Return all rows, scaled to bytes."""
        kinds = (self._shares, self._sizes, self._distances, self._codes)
        first, second, third, fourth = accumulate(sum(map(len, rows)) // self._columns for rows in kinds)
        table = np.empty((fourth + len(self._of_page), self._columns), np.float32)
        np.concatenate([*chain(*kinds)], out=table[:fourth].reshape(-1))
        table[fourth:].T[:] = self._of_page
        shares, sizes, distances = table[:first], table[first:second], table[second:third]
        shares *= 255
        sizes[:] = np.log1p(sizes) * 20
        distances[:] = 128 + np.copysign(np.log1p(np.minimum(np.abs(distances), _FARTHEST)), distances) * 24
        np.minimum(np.maximum(table, 0, out=table), 255, out=table)
        return np.concatenate([table.astype(np.uint8), *self._ready])
