"""Lets plain code wait for the parser processes or the browser, whether or not its thread runs an event loop."""

import asyncio
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

T = TypeVar("T")


def run_blocking(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` on a loop and a thread of its own, as `asyncio.run` fails inside a loop. An interrupt cancels it."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop):
            return loop.run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        try:
            return thread.submit(run).result()
        finally:
            with suppress(RuntimeError):  # the loop has closed, since the work is done
                loop.call_soon_threadsafe(task.cancel)
