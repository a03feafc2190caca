"""Shows each round of the command as a Dagster run. Dagster runs in a process of its own, so no request waits for it.

The recorder sends that process (`recording.py`) the store, and then a report of each step. It answers with a `Signal`,
a line for the user, or the error that has ended it.
"""

import subprocess
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from enum import Enum, auto
from threading import Event, Semaphore, Thread

from crawl_assets.in_process.process import RecordingProcess
from roundcrawl.errors import CrawlError
from roundcrawl.rounds.observer import Observer, Outputs
from roundcrawl.store.manifests import Commit, Stage
from roundcrawl.store.store import COMMITS, Store


@dataclass(frozen=True)
class Report:
    """One call of an observer's method. A commit travels encoded, since it reads through its own process's store."""

    method: str
    arguments: tuple[object, ...] = ()
    commit: bytes | None = None

    def tell(self, observer: Observer, store: Store) -> None:
        arguments = [store.decode_commit(COMMITS, self.commit)] if self.commit else self.arguments
        getattr(observer, self.method)(*arguments)


class Signal(Enum):
    """What the recording process says of a run."""

    TERMINATED = auto()
    ENDED = auto()


class ReportSender(Observer):
    """A sender turns each step into a report that can be pickled. None follows the last report of a round."""

    def __init__(self, send: Callable[[Report | None], None]) -> None:
        self._send = send

    def round_opened(self, head: Commit) -> None:
        self._send(Report("round_opened", commit=head.encode()))

    def stage_finished(self, stage: str, number: int, outputs: Outputs) -> None:
        self._send(Report("stage_finished", (stage, number, outputs)))

    def round_committed(self, head: Commit) -> None:
        self._send(Report("round_committed", commit=head.encode()))
        self._send(None)

    def round_failed(self, error: BaseException) -> None:
        text = str(error) if isinstance(error, CrawlError) else "".join(traceback.format_exception(error))
        self._send(Report("round_failed", (CrawlError(text),)))
        self._send(None)


class RunRecorder(ReportSender):
    """A recorder has each round recorded. If Dagster fails, the crawl saves its work and then raises that error."""

    def __init__(self, process: RecordingProcess, store: Store, stop: Event, say: Callable[[str], None]) -> None:
        super().__init__(self._send_unless_ended)
        self._process, self._store, self._stop, self._say = process, store, stop, say
        self.has_sent_all = Event()  # the rounds have ended well, and only their recording is left to wait for
        self._may_commit = Semaphore(1)
        self._error: CrawlError | None = None

    def waiting_for_lease(self) -> None:
        self._say(
            "Another crawl holds this store, and takes any seeds given here. Waiting for it to end; Ctrl-C gives up."
        )

    @contextmanager
    def crawling(self) -> Iterator[None]:
        """The last run ends within the lease, or a sensor would take it for dead."""
        listener = Thread(target=self._listen, args=[self._process.start()], daemon=True)
        listener.start()
        try:
            self._send_unless_ended((self._store.blobs.location, self._store.settings))
            yield
            self.has_sent_all.set()
        finally:
            self._send_unless_ended(None)
            listener.join()
        if self._error:
            raise self._error

    def stage_finished(self, stage: str, number: int, outputs: Outputs) -> None:
        super().stage_finished(stage, number, outputs)
        if stage == Stage.DEDUP:
            self._may_commit.acquire()  # a commit may delete files that the checks on the round before still read

    def _send_unless_ended(self, message: object) -> None:
        with suppress(ConnectionError):  # the listener learns why
            self._process.channel.send(message)

    def _listen(self, process: subprocess.Popen[bytes]) -> None:
        with suppress(EOFError, OSError):
            while True:
                match message := self._process.channel.recv():
                    case Signal.ENDED:
                        self._may_commit.release()
                    case Signal.TERMINATED:
                        self._stop.set()
                    case CrawlError():
                        self._error = message
                    case _:
                        self._say(message)
        if status := process.wait():
            self._error = self._error or CrawlError(
                f"the process that records rounds in Dagster ended with status {status}. The crawl's work is saved"
            )
            self._stop.set()
            self._may_commit.release()  # for the round that is under way, which is the last
