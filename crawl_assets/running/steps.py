"""How a step ends when it fails, and when its run is terminated."""

import signal
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import dagster as dg

from roundcrawl.errors import CrawlError

Context = dg.OpExecutionContext | dg.AssetExecutionContext

_TICK_SECONDS = 0.1
_STATUS_SECONDS = 1
_STOP_SECONDS = 60  # to commit the round; what is not done by then is resumed from its checkpoint
_CANCELED = (dg.DagsterRunStatus.CANCELING, dg.DagsterRunStatus.CANCELED)


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Turn a CrawlError into a Dagster failure that shows its message."""
    try:
        yield
    except CrawlError as error:
        raise dg.Failure(str(error)) from error


@contextmanager
def stopping_when_terminated(context: Context, stop: threading.Event) -> Iterator[None]:
    """Terminating the run sets `stop`, as Ctrl-C does. The block saves its work, and the run then ends as canceled."""
    watch = _TerminationWatch(context.instance, context.run.run_id, stop)
    try:
        with ExitStack() as stack:
            if watch.has_signals:
                for number in (signal.SIGINT, signal.SIGTERM):
                    stack.callback(signal.signal, number, signal.signal(number, watch.on_signal))
            watch.start()
            stack.callback(watch.join)
            stack.callback(watch.is_over.set)
            yield
    except CrawlError:
        if not watch.is_terminated:
            raise
    if watch.is_terminated:
        context.log.info("The run was terminated, and its work is saved.")
        raise dg.DagsterExecutionInterruptedError


class _TerminationWatch(threading.Thread):
    """A launcher ends a run with a signal. A run that it cannot reach sees its own status change."""

    def __init__(self, instance: dg.DagsterInstance, run_id: str, stop: threading.Event) -> None:
        super().__init__(daemon=True)
        self._instance, self._run_id, self._stop_crawl = instance, run_id, stop
        self.has_signals = threading.current_thread() is threading.main_thread()
        self.is_over = threading.Event()
        self.is_terminated = self._is_overdue = False

    def on_signal(self, *_: object) -> None:
        self.is_terminated = True  # no more than this: the interrupted thread may hold the lock of an Event
        if self._is_overdue:
            raise dg.DagsterExecutionInterruptedError

    def run(self) -> None:
        ask_at = time.monotonic() + _STATUS_SECONDS
        while not self.is_terminated:
            if self.is_over.wait(_TICK_SECONDS):
                return
            # Nobody else sees an instance in memory, whose database does not bear a second thread.
            if time.monotonic() >= ask_at and not self._instance.is_ephemeral:
                ask_at = time.monotonic() + _STATUS_SECONDS
                with suppress(Exception):  # Dagster's database may be away for a moment, and signals still count
                    if (run := self._instance.get_run_by_id(self._run_id)) and run.status in _CANCELED:
                        self.is_terminated = True
        self._stop_crawl.set()
        if not self.is_over.wait(_STOP_SECONDS) and self.has_signals:
            self._is_overdue = True
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
