"""Shows each round of the command as a Dagster run. Dagster is imported only once a round is under way."""

import gc
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager
from functools import cache
from queue import SimpleQueue
from threading import Event
from typing import TYPE_CHECKING

from roundcrawl.fetch.progress import Progress
from roundcrawl.rounds.observer import Observer, Outputs
from roundcrawl.store.manifests import Commit, Stage
from roundcrawl.store.store import Store

if TYPE_CHECKING:
    from dagster import DagsterInstance

Report = Callable[[Observer], None]  # tells an observer of one step
_POLL_SECONDS = 0.05
# While Dagster loads, each query and each socket call of the crawl waits this long for the GIL. The default is 5 ms.
_SWITCH_SECONDS = 0.0002


class RunRecorder(Observer):
    """A recorder passes a round's steps to a run on another thread, so that no request waits for Dagster.

    The next round opens only when the run has ended. If Dagster fails, the crawl saves its work and raises that error.
    """

    def __init__(
        self,
        store: Store,
        progress: Progress,
        get_instance: Callable[[], "DagsterInstance"],
        say: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._store, self._progress, self._get_instance, self._say = store, progress, get_instance, say
        self._reports: SimpleQueue[Report | None] = SimpleQueue()  # None ends a round
        self._batch_has_ended = Event()
        self._run: Future[None] | None = None

    def waiting_for_lease(self) -> None:
        self._say(
            "Another crawl holds this store, and takes any seeds given here. Waiting for it to end; Ctrl-C gives up."
        )

    def round_opened(self, head: Commit) -> None:
        self._send(lambda observer: observer.round_opened(head))

    def stage_finished(self, stage: str, number: int, outputs: Outputs) -> None:
        self._send(lambda observer: observer.stage_finished(stage, number, outputs))
        if stage == Stage.FETCH:
            self._batch_has_ended.set()

    def round_committed(self, head: Commit) -> None:
        self._end_run(lambda observer: observer.round_committed(head)).result()

    def round_failed(self, error: BaseException) -> None:
        def fail(_: Observer) -> None:
            raise error

        self._end_run(fail)

    def _send(self, report: Report) -> Future[None]:
        if self._run is None:
            self._reports, thread = SimpleQueue(), ThreadPoolExecutor(1)
            self._run = thread.submit(self._record)
            thread.shutdown(wait=False)
        self._reports.put(report)
        return self._run

    def _end_run(self, last_report: Report) -> Future[None]:
        run = self._send(last_report)
        self._reports.put(None)
        self._batch_has_ended.set()
        wait([run])
        self._run = None
        return run

    def _record(self) -> None:
        while not self._progress.requests and not self._batch_has_ended.wait(_POLL_SECONDS):
            pass  # importing Dagster would delay the first request
        try:
            instance = self._get_instance()
            from crawl_assets.in_process.rounds import record_round

            record_round(instance, self._store, self._progress.stop, iter(self._reports.get, None))
        except BaseException:
            self._progress.stop.set()
            raise


@contextmanager
def recording_runs(store: Store, progress: Progress, say: Callable[[str], None]) -> Iterator[RunRecorder]:
    """Yield a recorder for the store's instance. The first round opens it, and it stays open until the end."""
    with ExitStack() as stack:

        @cache
        def get_instance() -> "DagsterInstance":
            gc.disable()  # importing makes a million objects and no garbage
            usual_seconds = sys.getswitchinterval()
            sys.setswitchinterval(_SWITCH_SECONDS)
            from crawl_assets.in_process.instance import instance_of
            from crawl_resources.names import Names
            from crawl_sensors.dead_runs import fail_dead_runs

            collect_garbage_rarely()
            instance = stack.enter_context(instance_of(store, say))
            sys.setswitchinterval(usual_seconds)
            fail_dead_runs(instance, Names(), store)
            return instance

        yield RunRecorder(store, progress, get_instance, say)


def collect_garbage_rarely() -> None:
    """A batch holds many objects and makes few cycles. By default the collector takes a tenth of the fetch loop."""
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()
