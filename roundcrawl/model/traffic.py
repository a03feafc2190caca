"""Sums over rows of `fetches`, which checkpoints and commits keep so that metrics read no table."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any

TRAFFIC_COLUMNS = ("status", "error", "wire_bytes", "duration_ms")
LATENCY_BOUNDS = (0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, float("inf"))  # in seconds
OUTCOME_PREFIX = "outcome "


def sum_traffic(fetches: Iterable[Mapping[str, Any]]) -> Counter[str]:
    """Count requests by outcome and by latency. All sums are whole numbers, so any order of adding gives the same."""
    sums: Counter[str] = Counter()
    for fetch in fetches:
        sums[f"{OUTCOME_PREFIX}{fetch['error'] or fetch['status']}"] += 1
        sums[f"within {LATENCY_BOUNDS[bisect_left(LATENCY_BOUNDS, fetch['duration_ms'] / 1000)]}"] += 1
        sums["bytes"] += fetch["wire_bytes"]
        sums["milliseconds"] += max(round(fetch["duration_ms"]), 0)  # the clock may have been set back
    return sums
