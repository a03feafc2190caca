"""Limits on the time of single steps, within the worker's own timers, which end the process."""

import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import TypeVar

T = TypeVar("T")

# Python drops an exception that is raised in a finalizer or a callback of the collector, so one try is not enough.
_REPEAT_SECONDS = 0.001


class OutOfTime(BaseException):
    """The work ran out of CPU time. It is no Exception, which a library would catch."""


def within_cpu_seconds(seconds: float, work: Callable[[], T]) -> T:
    """Run `work`, or raise OutOfTime. Only the main thread gets signals, so in any other there is no limit."""
    if threading.current_thread() is not threading.main_thread():
        return work()
    previous = signal.signal(signal.SIGVTALRM, _interrupt)
    signal.setitimer(signal.ITIMER_VIRTUAL, seconds, _REPEAT_SECONDS)
    try:
        return _interruptible(work)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


@contextmanager
def refunding_time() -> Iterator[None]:
    """Give the worker back the time that this step takes, so that a hang ends it, but no number of steps does."""
    left = {timer: signal.getitimer(timer) for timer in (signal.ITIMER_PROF, signal.ITIMER_REAL)}
    try:
        yield
    finally:
        for timer, (seconds, interval) in left.items():
            signal.setitimer(timer, seconds, interval)


def _interruptible(work: Callable[[], T]) -> T:
    return work()


def _interrupt(_signal: int, interrupted: FrameType | None) -> None:
    """Raise only within the work, so that a late signal cannot interrupt the code that stops the timer."""
    if any(frame.f_code is _interruptible.__code__ for frame, _ in traceback.walk_stack(interrupted)):
        raise OutOfTime
