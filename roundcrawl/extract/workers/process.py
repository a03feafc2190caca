"""One parser process as the pool sees it: messages in and out without blocking, and why it ended."""

import os
import pickle
import resource
import signal
import socket
import subprocess
import sys
from collections import deque
from contextlib import suppress
from itertools import islice

from roundcrawl.extract.records import ParseFailure
from roundcrawl.extract.workers.protocol import LENGTH, Setup

_ONE_THREAD = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"), "1")
# Otherwise glibc hands each page's memory back to the kernel, and faults it in again for the next.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(16 << 20), "MALLOC_TRIM_THRESHOLD_": str(48 << 20)}
# A parsed page is spread over megabytes, and huge pages make the walk over it a twentieth quicker.
_HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1", "MALLOC_TOP_PAD_": str(8 << 20)}
_BUFFER_BYTES = 1 << 20
_READ_BYTES = 1 << 16
_PIECES_AT_ONCE = 16


class _Unsent(deque[memoryview]):
    """As a file for `pickle.dump`, which hands over a large body as it is, with no copy."""

    def write(self, data: bytes) -> None:
        self.append(memoryview(data))


class ParserProcess:
    """A plain subprocess, since a daemonic Celery worker may not have multiprocessing's children."""

    def __init__(self, setup: Setup) -> None:
        self._limits = setup.limits
        self._channel, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-P",
                    "-W",
                    "ignore",
                    "-m",
                    "roundcrawl.extract.workers.program",
                    str(theirs.fileno()),
                ],
                stdin=subprocess.PIPE,  # the worker ends when this closes
                stdout=2,  # a plugin's print must not land among the command's data
                pass_fds=[theirs.fileno()],
                process_group=0,  # out of reach of Ctrl-C, also while it starts
                env=_HUGE_PAGES | dict(os.environ) | _ONE_THREAD | _KEEP_MEMORY,
            )
        self._channel.setblocking(False)
        self._channel.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        self.descriptor = self._channel.fileno()
        self._unsent = _Unsent()
        self._received = bytearray()
        self.enqueue(setup)
        self.flush()

    def enqueue(self, message: object) -> None:
        """Queue a message for `flush` to send."""
        pickle.dump(message, self._unsent, pickle.HIGHEST_PROTOCOL)

    def flush(self) -> bool:
        """Send what the channel takes now, and say whether that was all."""
        try:
            while self._unsent:
                sent = self._channel.sendmsg(islice(self._unsent, _PIECES_AT_ONCE))
                while self._unsent and sent >= len(self._unsent[0]):
                    sent -= len(self._unsent.popleft())
                if sent:
                    self._unsent[0] = self._unsent[0][sent:]
        except BlockingIOError:
            return False
        except ConnectionError:  # `receive` reports the end, after any answers that are still in the channel
            self._unsent.clear()
        return True

    def receive(self) -> list[object] | None:
        """The answers that have arrived in full, or None once the process has ended."""
        try:
            data = self._channel.recv(_READ_BYTES)
        except BlockingIOError:
            return []
        except ConnectionError:
            return None
        if not data:
            return None
        self._received += data
        answers = []
        while len(self._received) >= LENGTH.size:
            end = LENGTH.size + LENGTH.unpack_from(self._received)[0]
            if len(self._received) < end:
                break
            answers.append(pickle.loads(self._received[LENGTH.size : end]))
            del self._received[:end]
        return answers

    def stop(self) -> ParseFailure:
        """End the process, and any program that it started. The result is the failure of the page it was parsing."""
        code, max_rss = 0, 0
        with suppress(ProcessLookupError, PermissionError):  # macOS refuses to signal a group that has ended
            os.killpg(self._process.pid, signal.SIGKILL)
        with suppress(ChildProcessError):  # a host program may reap all children itself
            _, status, usage = os.wait4(self._process.pid, 0)
            code, max_rss = os.waitstatus_to_exitcode(status), usage.ru_maxrss
        self._process.returncode = code
        self._channel.close()
        if self._process.stdin:
            self._process.stdin.close()
        if code == -signal.SIGPROF:
            return ParseFailure("parse_timeout", f"needs more than {self._limits.cpu_seconds:g} s of CPU time")
        if code == -signal.SIGALRM:
            return ParseFailure("parse_timeout", f"not done after {self._limits.wall_seconds:g} s")
        # A child starts out with the peak of its parent.
        if max_rss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss and self._limits.is_memory_spent(max_rss):
            return ParseFailure("parse_memory", f"needs more than {self._limits.memory_bytes >> 20} MiB")
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return ParseFailure("parse_error", f"the parser process ended: {cause}")
