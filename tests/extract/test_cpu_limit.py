import signal
import sys
import time

import pytest

from roundcrawl.extract.cpu_limit import OutOfTime, within_cpu_seconds


def spin():
    """Ends by itself, so that a lost interrupt fails a test and does not hang it."""
    end = time.process_time() + 5
    while time.process_time() < end:
        sum(range(10_000))


def test_work_that_ends_in_time_gives_its_result():
    assert within_cpu_seconds(60, lambda: "text") == "text"
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)


def test_an_interrupt_that_python_drops_comes_again(monkeypatch):
    class SlowToGo:
        def __del__(self):
            spin()

    def work():
        SlowToGo()
        spin()

    dropped = []
    monkeypatch.setattr(sys, "unraisablehook", dropped.append)
    with pytest.raises(OutOfTime):
        within_cpu_seconds(0.05, work)
    assert OutOfTime in [report.exc_type for report in dropped]


def test_an_interrupt_at_the_end_does_not_leave_the_timer_running(monkeypatch):
    set_timer = signal.setitimer

    def set_timer_after_an_interrupt(*arguments):
        signal.raise_signal(signal.SIGVTALRM)
        return set_timer(*arguments)

    handler = signal.getsignal(signal.SIGVTALRM)
    monkeypatch.setattr(signal, "setitimer", set_timer_after_an_interrupt)
    with pytest.raises(OutOfTime):
        within_cpu_seconds(0.001, spin)
    assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)
    assert signal.getsignal(signal.SIGVTALRM) == handler
