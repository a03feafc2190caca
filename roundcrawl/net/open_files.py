"""Fits the number of connections to the process's limit on open files."""

import resource
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

_MOST_IDLE = 500  # an idle TLS connection uses up to 300 kB
_OTHER_FILES = 200  # the store, Dagster's databases, the parsers' pipes, DNS
_WANTED_FILES = 16_384  # shards that share a process share its limit

_restoring = threading.Lock()
_limits_found: list[tuple[int, int]] = []  # one for each block of `restoring_limit` that is running, oldest first


@contextmanager
def restoring_limit() -> Iterator[None]:
    """Put the limit back as it was when the last of these blocks ends, since crawls on other threads may need it."""
    with _restoring:
        _limits_found.append(resource.getrlimit(resource.RLIMIT_NOFILE))
    try:
        yield
    finally:
        with _restoring:
            found = _limits_found.pop()
            if not _limits_found:
                resource.setrlimit(resource.RLIMIT_NOFILE, found)


def fit_connections(wanted: int) -> tuple[int, int]:
    """Raise the soft limit on open files if possible, and return how many connections may be busy, and idle."""
    files = _raise_limit(max(_WANTED_FILES, wanted + _MOST_IDLE + _OTHER_FILES))
    sockets = files - min(_OTHER_FILES, files // 2)
    busy = max(1, min(wanted, sockets * 4 // 5))
    return busy, max(1, min(_MOST_IDLE, sockets - busy))


def _raise_limit(wanted: int) -> int:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return wanted
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
        return allowed
    return soft
