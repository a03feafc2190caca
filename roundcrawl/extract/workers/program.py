"""The program that a parser process runs.

The kernel enforces the limits, since Python cannot interrupt a parser that is stuck in native code: the timers'
signals are left to end the process, and the pool reads the cause from its exit status.
"""

import fcntl
import gc
import logging
import os
import pickle
import resource
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from roundcrawl.errors import LockedFileError
from roundcrawl.extract.page import build_page
from roundcrawl.extract.records import ParseFailure, Source
from roundcrawl.extract.registry import Extractors
from roundcrawl.extract.workers.protocol import ParseLimits, Request, Setup, SitemapSource, frame

_WARM_UP = b"<html><body><article><p>" + b"Parsing one page loads all that the next one needs. " * 10
_LONGEST_DETAIL = 300
_LONGEST_START_SECONDS = 300


def serve(channel: socket.socket) -> None:
    """Load the extractors, then answer requests in order until the pool closes the channel."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    _die_with_parent()
    logging.disable()  # libraries log every flaw of every page
    requests = channel.makefile("rb")
    setup: Setup = _receive(requests)
    limits = setup.limits
    _enforce(limits)
    _set_timers(0, _LONGEST_START_SECONDS)
    extractors = Extractors(setup.content)
    if extractors.kind_of("text/html") == "html":
        _parse(Source("http://localhost/", _WARM_UP, "text/html", (), setup.options), extractors)
    gc.freeze()
    gc.set_threshold(20_000)
    _set_timers(0, 0)
    channel.sendall(frame(None))
    while request := _receive(requests):
        allowed = limits.for_page(request)
        _set_timers(allowed.cpu_seconds, allowed.wall_seconds)
        answer = _answer(request, extractors, limits)
        message = frame(answer)
        _set_timers(0, 0)
        channel.sendall(message)


def _die_with_parent() -> None:
    """Nobody writes to stdin, so its one event is the parent's end, and the SIGIO for that is fatal."""
    fcntl.fcntl(0, fcntl.F_SETOWN, -os.getpid())  # the whole process group, with the programs that extractors run
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)


def _enforce(limits: ParseLimits) -> None:
    fatal = (signal.SIGIO, signal.SIGPROF, signal.SIGALRM, signal.SIGPIPE)
    for number in fatal:
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, fatal)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    _, ceiling = resource.getrlimit(resource.RLIMIT_DATA)
    if sys.platform == "linux" and not 0 <= ceiling < limits.memory_bytes:
        resource.setrlimit(resource.RLIMIT_DATA, (limits.memory_bytes, ceiling))


def _set_timers(cpu_seconds: float, wall_seconds: float) -> None:
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
    signal.setitimer(signal.ITIMER_REAL, wall_seconds)


def _receive(requests: BinaryIO) -> Any:
    try:
        return pickle.load(requests)
    except (EOFError, pickle.UnpicklingError):  # the pool has closed the channel
        sys.exit()


def _answer(request: Request, extractors: Extractors, limits: ParseLimits) -> object:
    _reset_peak()
    try:
        return _parse(request, extractors)
    except LockedFileError as error:
        return ParseFailure("locked", str(error))
    except BaseException as error:  # a panic in Rust is no Exception, nor is a plugin's sys.exit()
        if isinstance(error, MemoryError) or limits.is_memory_spent(_peak_kilobytes()):
            return ParseFailure("parse_memory", f"needs more than {limits.memory_bytes >> 20} MiB")
        detail = f"{type(error).__name__}: {error}"[:_LONGEST_DETAIL]
        return ParseFailure("parse_error", detail.encode(errors="replace").decode())


def _reset_peak() -> None:
    """Keep one page's peak of memory from explaining the failure of a later one. See proc_pid_clear_refs(5)."""
    with suppress(OSError):
        Path("/proc/self/clear_refs").write_bytes(b"5")


def _peak_kilobytes() -> int:
    """Of this program alone: getrusage would count the peak of the process that started it. 0 if unknown."""
    try:
        with Path("/proc/self/status").open() as status:
            return next(int(line.split()[1]) for line in status if line.startswith("VmHWM:"))
    except OSError:
        return 0


def _parse(request: Request, extractors: Extractors) -> object:
    if isinstance(request, SitemapSource):
        from roundcrawl.web.sitemaps.entries import read_sitemap

        return read_sitemap(request.body, request.url)
    extractor = extractors.extractor_for(request.mime_type)
    if extractor is None:
        return ParseFailure("parse_error", f"no extractor is turned on for {request.mime_type!r}")
    return build_page(request, extractor.extract(request))


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
