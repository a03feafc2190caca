"""Lets the command's first batch fetch while Dagster is still loading. This does not import Dagster."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress

from roundcrawl.errors import CrawlError
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.manifests import Output, Stage


class HeadStartRunner(Runner):
    """The round's run finds its first stage finished and its batch under way, and waits for that."""

    _batch: Future[dict[int, Output]] | None = None

    def start_fetching(self) -> None:
        with suppress(CrawlError):  # the run will meet it again, and record it
            round_ = open_round(self.store)
            self.run(Stage.FRONTIER, round_.number, round_.shards)
            thread = ThreadPoolExecutor(1)
            self._batch = thread.submit(super().run, Stage.FETCH, round_.number, round_.shards)
            thread.shutdown(wait=False)

    def run(self, stage: Stage, number: int, shards: Sequence[int], *, may_fetch: bool = True) -> dict[int, Output]:
        if stage is Stage.FETCH and self._batch:
            self._batch.result()
            self._batch = None
        return super().run(stage, number, shards, may_fetch=may_fetch)

    def __exit__(self, *error: object) -> None:
        if self._batch and not self._batch.done():  # no run has come for it, so it saves its work and ends
            self.progress.stop.set()
            wait([self._batch])
        super().__exit__(*error)
