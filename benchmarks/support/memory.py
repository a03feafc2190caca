"""The memory and CPU time of a process tree."""

import threading
from contextlib import suppress

import psutil

SAMPLE_SECONDS = 0.25


class PeakMemory:
    """Samples the summed PSS of all processes below this one, which counts their shared pages once."""

    def __init__(self):
        self.megabytes = 0
        self._cpu = {}
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._sample)

    def __enter__(self):
        self._thread.start()

    def __exit__(self, *exception):
        self._done.set()
        self._thread.join()

    @property
    def cpu_seconds(self):
        """The time of each process when it was last sampled."""
        return sum(self._cpu.values())

    def _sample(self):
        while not self._done.wait(SAMPLE_SECONDS):
            total = 0
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    total += process.memory_full_info().pss
                    self._cpu[process] = sum(process.cpu_times()[:2])
            self.megabytes = max(self.megabytes, total / 1e6)
