"""Interrupts Python code that takes too long, well before the worker's own timer would end the process."""

import signal
import threading
import traceback
from collections.abc import Callable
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


def _interruptible(work: Callable[[], T]) -> T:
    return work()


def _interrupt(_signal: int, interrupted: FrameType | None) -> None:
    """Spares the code that stops the timer."""
    if any(frame.f_code is _interruptible.__code__ for frame, _ in traceback.walk_stack(interrupted)):
        raise OutOfTime
