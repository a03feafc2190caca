"""Parsing beside the event loop, in processes that can be killed.

Each type of file has a lane of workers to itself, with its extractor's limits, so that it cannot hold up HTML.
A worker answers in order, so when it dies its oldest unanswered job is the cause, and the others go back to
the queue. The pool has no threads or tasks: it only watches the workers' channels, on the loop that called it last.
"""

import asyncio
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, cast

from roundcrawl.cores import usable_cores
from roundcrawl.errors import CrawlError
from roundcrawl.extract.records import Options, Page, ParseFailure, Source
from roundcrawl.extract.registry import Extractors
from roundcrawl.extract.workers.process import ParserProcess
from roundcrawl.extract.workers.protocol import ParseLimits, Request, Setup, SitemapSource

if TYPE_CHECKING:
    from roundcrawl.web.sitemaps.entries import Sitemap

_MOST_DEFAULT_WORKERS = 8  # about as many as one event loop can feed
_JOBS_IN_HAND = 4  # so that a worker has its next page while the loop is busy
_QUICK_KINDS = ("html", None)  # these share a lane, also with sitemaps


@dataclass
class _Job:
    request: Request
    answer: asyncio.Future[Any]
    has_crashed: bool = False

    def is_awaited(self) -> bool:
        return not self.answer.done() and not self.answer.get_loop().is_closed()


@dataclass(eq=False)
class _Worker:
    process: ParserProcess
    jobs: deque[_Job] = field(default_factory=deque)
    is_ready: bool = False


class ParserPool:
    """Sends each body to the lane for its type."""

    def __init__(
        self, options: Options, content: Sequence[str], workers: int | None = None, *, limits: ParseLimits | None = None
    ) -> None:
        """`options` says which libraries to load ahead. `limits` replaces those that the extractors declare."""
        self._extractors = Extractors(content)  # a wrong name is reported here, not by a worker
        self._options, self._limits = options, limits
        self._size = workers or min(usable_cores(), _MOST_DEFAULT_WORKERS)
        quick = tuple(kind for kind in content if kind in _QUICK_KINDS)
        self._quick = _Lane(Setup(options, quick, limits or ParseLimits()), self._size, _JOBS_IN_HAND)
        self._slow: dict[str, _Lane] = {}  # by the extractor's name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def start(self) -> None:
        """Launch one worker for HTML without waiting for it. Each other one starts when it is first needed."""
        self._quick.start()

    def close(self) -> None:
        """End the workers, and cancel what is still awaited."""
        for lane in (self._quick, *self._slow.values()):
            lane.close()

    def is_slow(self, mime_type: str) -> bool:
        """Return whether a batch should go on without waiting for a body of this type. HTML's links cannot wait."""
        return "html" not in mime_type and self._extractors.kind_of(mime_type) not in _QUICK_KINDS

    async def parse_page(self, source: Source) -> Page | ParseFailure:
        """Run the extractor for a body, by the options of its Source. Crawls call `PageParser.make_page` instead."""
        return cast("Page | ParseFailure", await self._lane_for(source.mime_type).submit(source))

    async def parse_sitemap(self, url: str, body: bytes) -> "Sitemap | ParseFailure":
        """Read a body as a sitemap or a feed."""
        return cast("Sitemap | ParseFailure", await self._quick.submit(SitemapSource(url, body)))

    def _lane_for(self, mime_type: str) -> "_Lane":
        kind = self._extractors.kind_of(mime_type)
        if kind is None or kind in _QUICK_KINDS:
            return self._quick
        if kind not in self._slow:
            limits = self._limits or ParseLimits.declared_by(self._extractors.extractor_for(mime_type))
            self._slow[kind] = _Lane(Setup(self._options, (kind,), limits), self._size, jobs_in_hand=1)
        return self._slow[kind]


class _Lane:
    """A queue of jobs, and up to `size` workers with the same setup that take them."""

    def __init__(self, setup: Setup, size: int, jobs_in_hand: int) -> None:
        self._setup, self._size, self._jobs_in_hand = setup, size, jobs_in_hand
        self._workers: list[_Worker] = []
        self._waiting: deque[_Job] = deque()
        self._loop: asyncio.AbstractEventLoop | None = None

    def start(self) -> None:
        if not self._workers:
            self._launch()

    def close(self) -> None:
        for worker in list(self._workers):
            self._retire(worker)
        while self._waiting:
            if (job := self._waiting.pop()).is_awaited():
                job.answer.cancel()
        self._loop = None

    def submit(self, request: Request) -> asyncio.Future[Any]:
        loop = asyncio.get_running_loop()
        if loop is not self._loop:
            self._move_to(loop)
        job = _Job(request, loop.create_future())
        self._waiting.append(job)
        self._dispatch()
        return job.answer

    def _move_to(self, loop: asyncio.AbstractEventLoop) -> None:
        for worker in self._workers:
            self._unwatch(worker)
        self._loop = loop
        for worker in self._workers:
            self._watch(worker)

    def _dispatch(self) -> None:
        while self._waiting:
            if not self._waiting[0].is_awaited():
                self._waiting.popleft()
                continue
            worker = min(self._workers, key=lambda worker: len(worker.jobs), default=None)
            if worker is None or (worker.jobs and len(self._workers) < self._size):
                try:
                    worker = self._launch()
                except CrawlError as error:
                    self._waiting.popleft().answer.set_exception(error)
                    continue
            if len(worker.jobs) >= self._jobs_in_hand:
                return
            job = self._waiting.popleft()
            worker.jobs.append(job)
            worker.process.enqueue(job.request)
            if not worker.process.flush() and self._loop:
                self._loop.add_writer(worker.process.descriptor, self._on_writable, worker)

    def _launch(self) -> _Worker:
        try:
            worker = _Worker(ParserProcess(self._setup))
        except OSError as error:
            raise CrawlError(f"cannot start a parser process: {error}") from error
        self._workers.append(worker)
        self._watch(worker)
        return worker

    def _retire(self, worker: _Worker) -> ParseFailure:
        self._unwatch(worker)
        self._workers.remove(worker)
        self._waiting.extendleft(reversed(worker.jobs))
        return worker.process.stop()

    def _watch(self, worker: _Worker) -> None:
        if self._loop and not self._loop.is_closed():
            self._loop.add_reader(worker.process.descriptor, self._on_readable, worker)
            self._loop.add_writer(worker.process.descriptor, self._on_writable, worker)

    def _unwatch(self, worker: _Worker) -> None:
        if self._loop and not self._loop.is_closed():
            self._loop.remove_reader(worker.process.descriptor)
            self._loop.remove_writer(worker.process.descriptor)

    def _on_writable(self, worker: _Worker) -> None:
        if worker.process.flush() and self._loop:
            self._loop.remove_writer(worker.process.descriptor)

    def _on_readable(self, worker: _Worker) -> None:
        answers = worker.process.receive()
        if answers is None:
            self._on_death(worker)
        for answer in answers or ():
            if not worker.is_ready:
                worker.is_ready = True
                continue
            if (job := worker.jobs.popleft()).is_awaited():
                job.answer.set_result(answer)
            if isinstance(answer, ParseFailure) and answer.reason == "parse_memory":
                self._retire(worker)  # it may never give that memory back
                break
        self._dispatch()

    def _on_death(self, worker: _Worker) -> None:
        failure = self._retire(worker)
        if not worker.jobs or not (job := worker.jobs[0]).is_awaited():
            return
        if failure.reason == "parse_error" and not job.has_crashed:
            job.has_crashed = True  # the worker may have been killed from outside, so the page gets a second try
        elif worker.is_ready:
            job.answer.set_result(failure)
        else:
            job.answer.set_exception(CrawlError(f"cannot start a parser process: {failure.detail}"))
