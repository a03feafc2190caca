"""How the engine tells its caller what a crawl is doing."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

from roundcrawl.store.manifests import Commit, Output

Outputs = Mapping[int, Output | None]  # by shard; None where the stage had nothing to do


class Observer:
    """An observer hears of each step of a crawl, on the thread that runs the rounds. This one ignores them all."""

    def waiting_for_lease(self) -> None:
        """Another crawl holds the store."""

    def crawling(self) -> AbstractContextManager[None]:
        """Surround the rounds of a crawl that has the lease, and has work or watches for it."""
        return nullcontext()

    def round_opened(self, head: Commit) -> None:
        """The round that `head.plan` describes is about to run."""

    def stage_finished(self, stage: str, number: int, outputs: Outputs) -> None:
        """Every shard has finished this stage of round `number`."""

    def round_committed(self, head: Commit) -> None:
        """The round has ended, and `head` shows its results."""

    def round_failed(self, error: BaseException) -> None:
        """The round could not be opened or finished. The engine raises `error` once this returns."""
