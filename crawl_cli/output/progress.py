"""Live progress: one line that is redrawn on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from crawl_cli.output.terminal import counted, say
from roundcrawl.fetch.progress import Progress

_PLAIN_SECONDS = 5
_RATE_SECONDS = 10


@contextmanager
def showing(progress: Progress) -> Iterator[Callable[[], None]]:
    """Yield a function to call several times a second."""
    samples = deque([(time.monotonic(), 0)])

    def line() -> str:
        now = time.monotonic()
        samples.append((now, progress.pages))
        while len(samples) > 2 and samples[0][0] < now - _RATE_SECONDS:
            samples.popleft()
        rate = (progress.pages - samples[0][1]) / max(now - samples[0][0], 1)
        doing = (
            "stopping"
            if progress.stop.is_set()
            else "starting"
            if progress.round is None
            else f"round {progress.round}"
        )
        return (
            f"{doing}: {counted(progress.pages, 'page')}, {rate:.1f}/s, {progress.queued:,} queued, "
            f"{counted(progress.errors, 'error')}"
        )

    if sys.stderr.isatty():
        from rich.console import Console

        with Console(stderr=True).status(line()) as status:
            yield lambda: status.update(line())
        return

    shown, due_at = "", time.monotonic()

    def show_plainly() -> None:
        nonlocal shown, due_at
        if time.monotonic() >= due_at and progress.round is not None and (text := line()) != shown:
            say(shown := text)
            due_at = time.monotonic() + _PLAIN_SECONDS

    yield show_plainly
