"""The files that a batch has stored, and parses beside its visits: every type but HTML."""

import asyncio
from collections.abc import Coroutine
from contextlib import nullcontext
from typing import Any

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.results import BatchResults

# A batch ends only when its files are parsed, and their bodies stay in memory until then, so the backlog is bounded.
_MOST_FILES = 64
_MOST_BYTES = 256 * 2**20


class SlowFiles:
    """The backlog of files that wait for a parser."""

    def __init__(self, results: BatchResults) -> None:
        self._results = results
        self._bytes = 0
        self.tasks: dict[asyncio.Task[None], HostState] = {}

    def start(self, host: HostState, size: int, parse: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Begin to parse a file of `size` bytes."""

        def release(_: object) -> None:
            self._bytes -= size

        self._bytes += size
        task = asyncio.create_task(parse)
        task.add_done_callback(release)
        self.tasks[task] = host
        return task

    async def wait_if_full(self, task: asyncio.Task[None], size: int) -> None:
        """Make a host that overfills the backlog wait for its file. At twice the bytes, all new requests wait."""
        if len(self.tasks) > _MOST_FILES or self._bytes > _MOST_BYTES:
            with self._results.parsing(size) if self._bytes > 2 * _MOST_BYTES else nullcontext():
                await asyncio.wait([task])

    def take_finished(self) -> set[HostState]:
        """Return the hosts whose files have been parsed since the last call. If a task has failed, raise its error."""
        finished = [task for task in self.tasks if task.done()]
        for task in finished:
            task.result()
        return {self.tasks.pop(task) for task in finished}
