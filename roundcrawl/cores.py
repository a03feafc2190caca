"""How many cores this process can keep busy. A container sees all of the machine's, whatever its quota."""

import math
import os
from contextlib import suppress
from pathlib import Path

# The files that hold a quota and its period, in version 2 and in version 1 of Linux's control groups.
_QUOTA_FILES = {"": ("cpu.max",), "cpu": ("cpu.cfs_quota_us", "cpu.cfs_period_us")}


def usable_cores(root: Path = Path("/")) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *(math.ceil(quota) for quota in _quotas(root))])


def _quotas(root: Path) -> list[float]:
    """Of this process's group, and of each group above it."""
    try:
        memberships = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return []
    quotas = []
    for _, controllers, group in memberships:
        for controller in _QUOTA_FILES.keys() & controllers.split(","):
            for level in (path := Path(group.lstrip("/")), *path.parents):
                folder = root / "sys/fs/cgroup" / controller / level
                with suppress(OSError, ValueError):  # no such file, or the quota "max"
                    text = " ".join((folder / name).read_text() for name in _QUOTA_FILES[controller])
                    quota, period = map(int, text.split())
                    quotas += [quota / period] if quota > 0 else []
    return quotas
