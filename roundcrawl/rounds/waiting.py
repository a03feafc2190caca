"""Waits until a round has work, at the cost of one listing of the inbox now and then."""

import threading
import time
from collections.abc import Iterator
from itertools import count

from roundcrawl.fetch.progress import Progress
from roundcrawl.rounds.next_step import Wait, next_step
from roundcrawl.store import inbox
from roundcrawl.store.store import Store

_LOOKS_BETWEEN_HEADS = 40


def due_rounds(
    store: Store, progress: Progress, max_rounds: int | None, most_seconds: float, *, starts_now: bool
) -> Iterator[int]:
    """Counts the rounds of a crawl, and waits before each until it has work."""
    for done in range(max_rounds) if max_rounds else count():
        is_waited_for = done or not starts_now
        if is_waited_for and (progress.pages_left < 1 or not wait_for_work(store, progress.stop, most_seconds)):
            return
        yield done


def wait_for_work(store: Store, stop: threading.Event, most_seconds: float) -> bool:
    """False once `stop` is set, or if nothing falls due within `most_seconds`. The caller holds the crawl lease."""
    with store.idle():
        while not stop.is_set():
            seen = inbox.keys(store)
            step = next_step(store, now := time.time())
            if not isinstance(step, Wait):
                return True
            if step.until > now + most_seconds:
                break
            for _ in range(_LOOKS_BETWEEN_HEADS):
                left = step.until - time.time()
                if stop.wait(min(left, store.blobs.poll_seconds)) or left <= store.blobs.poll_seconds:
                    break
                if inbox.keys(store) != seen:
                    break
    return False
