"""Bounds the memory of all the bodies that are being received.

A small body never waits. Larger ones draw on a common pool as they grow. A body that finds the pool empty queues until
its whole size limit is set aside in a reserve. It then runs to its end, so half-read bodies never deadlock.
"""

import asyncio
from collections import deque

_FREE_BYTES = 128 * 2**10
_USUAL_BYTES = 512 * 2**10  # a larger body also waits while finished bodies pile up
_POOL_BYTES = 48 * 2**20
_RESERVE_BYTES = 48 * 2**20  # a body that is larger has the reserve to itself
_SECONDS_A_MEGABYTE = 2  # that a request gains, so that no file is too large to arrive in time


class BodyBudget:
    def __init__(self, has_room: asyncio.Event) -> None:
        """`has_room` is clear while the consumer of finished bodies lags behind."""
        self.has_room = has_room
        self.pooled = 0
        self._reserved = 0
        self._waiting: deque[tuple[int, asyncio.Future[None]]] = deque()

    def reserve(self, size: int) -> asyncio.Future[None]:
        """Return a future that is done once `size` bytes are set aside."""
        granted = asyncio.get_running_loop().create_future()
        self._waiting.append((size, granted))
        self.release(0)
        return granted

    def release(self, size: int) -> None:
        self._reserved -= size
        while self._waiting:
            wanted, granted = self._waiting[0]
            if not granted.cancelled():
                if self._reserved and self._reserved + wanted > _RESERVE_BYTES:
                    return
                self._reserved += wanted
                granted.set_result(None)
            self._waiting.popleft()


class BodyClaim:
    """One request's share of the budget. Its timeout grows with the body, and is paused while it waits for memory."""

    def __init__(self, budget: BodyBudget) -> None:
        self.timeout: asyncio.Timeout | None = None
        self.waited_seconds = 0.0
        self._budget = budget
        self._pooled = 0
        self._most = 0
        self._megabytes = 0
        self._granted: asyncio.Future[None] | None = None

    async def grow_to(self, size: int, most: int) -> None:
        """Wait until a body that has `size` bytes so far, and a limit of `most`, may be read further."""
        if (megabytes := size >> 20) > self._megabytes and self.timeout and (deadline := self.timeout.when()):
            self.timeout.reschedule(deadline + _SECONDS_A_MEGABYTE * (megabytes - self._megabytes))
            self._megabytes = megabytes
        more = size - _FREE_BYTES - self._pooled
        if more <= 0 or self._granted:
            return
        if self._budget.pooled + more <= _POOL_BYTES and (size <= _USUAL_BYTES or self._budget.has_room.is_set()):
            self._budget.pooled += more
            self._pooled += more
            return
        self._most, self._granted = most, self._budget.reserve(most)
        clock = asyncio.get_running_loop().time
        started_at, ends_at = clock(), self.timeout and self.timeout.when()
        if self.timeout:
            self.timeout.reschedule(None)
        try:
            await self._granted
            await self._budget.has_room.wait()
        finally:
            self.waited_seconds = clock() - started_at
        if self.timeout and ends_at:
            self.timeout.reschedule(ends_at + self.waited_seconds)

    def release(self) -> None:
        self._budget.pooled -= self._pooled
        if self._granted:
            self._budget.release(0 if self._granted.cancelled() else self._most)
