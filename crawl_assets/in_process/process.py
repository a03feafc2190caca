"""The process that runs `recording.py`. This imports next to nothing, so that a command can start it first of all."""

import subprocess
import sys
from multiprocessing.connection import Pipe
from typing import Self


class RecordingProcess:
    """Once started, the process loads Dagster. It touches nothing until it is sent a store over `channel`."""

    def __init__(self) -> None:
        self.channel, self._theirs = Pipe()
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        """End a process that has turned out not to be needed."""
        if self._process:
            self._process.kill()
            self._process.wait()
        self.channel.close()
        self._theirs.close()

    def start(self) -> subprocess.Popen[bytes]:
        """Return the process, and start it if this is the first call."""
        if self._process is None:
            with self._theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", f"{__package__}.recording", str(self._theirs.fileno())],
                    stdin=subprocess.DEVNULL,
                    stdout=2,
                    pass_fds=[self._theirs.fileno()],
                    process_group=0,  # out of reach of Ctrl-C
                )
        return self._process
