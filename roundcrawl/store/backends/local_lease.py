"""Leases in a local store: an exclusive flock, which the kernel drops when its holder dies.

A paused holder keeps its lock, so nobody can take over from it. Lock files are never deleted, since two
processes could then lock two files of one name.
"""

import fcntl
import os
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from roundcrawl.errors import LeaseLostError
from roundcrawl.store.backends.blobs import Lease

_ATTEMPTS = 100
_held: set[BinaryIO] = set()


class _LockedFile(Lease):
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        _held.add(file)

    def is_certain(self) -> bool:
        if self._file.closed:
            raise LeaseLostError(f"the lease {self._file.name} is no longer held")
        return True

    def release(self) -> None:
        # A child on its way to exec shares the lock for a moment, so closing alone might not free it.
        with suppress(OSError, ValueError), self._file:
            fcntl.flock(self._file, fcntl.LOCK_UN)
        _held.discard(self._file)


def try_lease(path: Path) -> Lease | None:
    """Lock the file at `path`, or return None if another process holds it."""
    with ExitStack() as closing:
        file = closing.enter_context(path.open("ab", buffering=0))
        for _ in range(_ATTEMPTS):
            if _try_lock(file, fcntl.LOCK_EX):
                closing.pop_all()
                return _LockedFile(file)
            if is_leased(path):
                break
            time.sleep(0.002)  # Only the brief shared lock of another's `is_leased` was in the way.
    return None


def is_leased(path: Path) -> bool:
    try:
        with path.open("rb", buffering=0) as file:
            return not _try_lock(file, fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _try_lock(file: BinaryIO, kind: int) -> bool:
    try:
        fcntl.flock(file, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _close_inherited() -> None:
    """A forked worker that outlives a killed holder must not keep the lease alive."""
    while _held:
        _held.pop().close()


os.register_at_fork(after_in_child=_close_inherited)
