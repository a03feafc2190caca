"""Live progress: one line that is redrawn on a terminal, and a plain line now and then elsewhere."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from crawl_cli.output.terminal import say
from roundcrawl.fetch.progress import Progress
from roundcrawl.model.wording import counted, span

if TYPE_CHECKING:
    from roundcrawl.query.open_round import CrawlProgress

_PLAIN_SECONDS = 5


def describe_progress(progress: "Progress | CrawlProgress") -> str:
    """Word a crawl's progress, for the progress line and for `status`."""
    left = f", about {span(progress.seconds_left)} left" if progress.queued and progress.seconds_left else ""
    return (
        f"{counted(progress.pages, 'page')}, {progress.pages_per_second:.1f}/s, {progress.queued:,} queued, "
        f"{counted(progress.errors, 'error')}{left}"
    )


@contextmanager
def progress_line(progress: Progress) -> Iterator[Callable[[], None]]:
    """Yield a function to call several times a second."""

    def line() -> str:
        doing = "starting" if progress.round is None else f"round {progress.round}"
        return f"{'stopping' if progress.stop.is_set() else doing}: {describe_progress(progress)}"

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
