"""Runs the stages of rounds. A stage that has finished is never run again: it reports what it did then."""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Self

from roundcrawl.corpus.copies.catalog import finish_matching
from roundcrawl.errors import CrawlError, LeaseLostError
from roundcrawl.extract.parsing import PageParser
from roundcrawl.extract.pdf.ocr import find_engine
from roundcrawl.fetch.progress import Progress
from roundcrawl.frontier.intake.seeding import seeds_by_shard
from roundcrawl.query.followers import catch_up_followers
from roundcrawl.render.chromium import find_chromium
from roundcrawl.rounds.commits import commit_round, open_round
from roundcrawl.rounds.finishing import finish_commit
from roundcrawl.rounds.next_step import matches_by_shard
from roundcrawl.rounds.observer import Observer
from roundcrawl.rounds.outputs import RENDERED_PAGES, committed_outputs, stage_names
from roundcrawl.settings.record import require_all_to_crawl
from roundcrawl.stages.dedup_set import dedup_set
from roundcrawl.stages.extracted_links import extracted_links
from roundcrawl.stages.fetch_batch import fetch_batch
from roundcrawl.stages.frontier_snapshot import frontier_snapshot
from roundcrawl.stages.stored_documents import stored_documents
from roundcrawl.store import inbox, leases
from roundcrawl.store.database import database
from roundcrawl.store.manifests import Output, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import URLS
from roundcrawl.store.store import Store
from roundcrawl.upgrade import upgrade

_RENDER_COUNTS = ("renders", "rendered", "render_failures")
_POLL_SECONDS = 0.25
_URLS_AT_ONCE = 1_000_000


class Runner:
    """A runner runs stages and rounds on one store, and keeps its parser processes until it is closed."""

    def __init__(self, store: Store, progress: Progress | None = None) -> None:
        self.store = store
        self.progress = progress or Progress()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if "parsing" in vars(self):
            self.parsing.pool.close()

    @cached_property
    def parsing(self) -> PageParser:
        return PageParser(self.store.settings)

    def run(self, stage: Stage, number: int, shards: Sequence[int], *, may_fetch: bool = True) -> dict[int, Output]:
        """Return the output of each of `shards` that the round has."""
        head = upgrade(self.store)
        if number <= head.round:
            return self._committed_outputs(stage, number, shards)
        if head.plan is None or head.plan.round != number:
            raise CrawlError(f"round {number} has not been opened: launch the start_round job")
        round_ = OpenRound(self.store, head)
        shards = [shard for shard in shards if shard in round_.shards]
        self.progress.round = number
        try:
            for group in _groups(stage, round_, round_.unfinished(stage, shards)):
                self._run(stage, round_, group, may_fetch)
            outputs = round_.outputs(stage, shards)
            if stage is Stage.LINKS and len(shards) < head.shards and not round_.unfinished(stage, round_.shards):
                _prepare_merge(round_)
            if stage is Stage.DOCUMENTS:
                commit_round(self.store, number)
                catch_up_followers(self.store)  # a failure is for the round's check to report
        except CrawlError as error:
            if isinstance(error, LeaseLostError) or stage is Stage.DOCUMENTS or self.store.head().round < number:
                raise
            outputs = {}  # another process has finished the round, and cleared away what this one was reading
        if all(shard in outputs for shard in shards):
            return {shard: outputs[shard] for shard in shards}
        return self._committed_outputs(stage, number, shards)

    def run_round(self, observer: Observer | None = None, *, fetching: bool = True) -> None:
        """Finish the open round, or else run a new one. Without `fetching`, no request is sent."""
        observer = observer or Observer()
        try:
            round_ = open_round(self.store, fetching=fetching)
            observer.round_opened(round_.head)
            for stage in stage_names(self.store.settings):
                outputs = self.run_stage(stage, round_.number, round_.shards, may_fetch=fetching)
                observer.stage_finished(stage, round_.number, {shard: outputs.get(shard) for shard in round_.shards})
        except BaseException as error:
            observer.round_failed(error)
            raise
        observer.round_committed(self.store.head())

    def run_stage(self, name: str, number: int, shards: Sequence[int], *, may_fetch: bool = True) -> dict[int, Output]:
        """Run any of `stage_names` as `run` does."""
        if name != RENDERED_PAGES:
            return self.run(Stage(name), number, shards, may_fetch=may_fetch)
        return {
            shard: Output(
                counts={count: batch.counts.get(count, 0) for count in _RENDER_COUNTS},
                started_at=batch.started_at,
                finished_at=batch.finished_at,
            )
            for shard, batch in self.run(Stage.FETCH, number, shards, may_fetch=may_fetch).items()
        }

    def settle(self, key: str) -> None:
        """Return once the inbox item has had its effect: through the crawl that is running, or else with no request."""
        while key in inbox.keys(self.store):
            if lease := self.store.blobs.try_lease(leases.CRAWL):
                with lease:
                    finish_commit(self.store)
                    if key in inbox.keys(self.store):
                        self.run_round(fetching=False)
            else:
                time.sleep(_POLL_SECONDS)

    def _run(self, stage: Stage, round_: OpenRound, shards: Sequence[int], may_fetch: bool) -> None:
        match stage:
            case Stage.FRONTIER:
                frontier_snapshot(round_, shards)
            case Stage.FETCH:
                if may_fetch and round_.plan.fetching:
                    require_all_to_crawl(self.store.settings)
                    if self.store.settings.ocr:  # a fleet's worker may lack what the machine that started it has
                        find_engine(tuple(self.store.settings.ocr_languages))
                    if self.store.settings.renders:
                        find_chromium(self.store.settings)
                fetch_batch(round_, shards, self.parsing, self.progress, may_fetch=may_fetch)
            case Stage.LINKS:
                extracted_links(round_, shards, self.parsing)
            case Stage.DEDUP:
                dedup_set(round_, shards)
            case Stage.DOCUMENTS:
                stored_documents(round_, shards)

    def _committed_outputs(self, stage: Stage, number: int, shards: Sequence[int]) -> dict[int, Output]:
        outputs = committed_outputs(self.store, [number])[number, stage]
        return {shard: output for shard, output in outputs.items() if shard in shards}


def _prepare_merge(round_: OpenRound) -> None:
    """By the last of a fleet's runs to have its links, or each run of merge_round would do the same."""
    round_.gather_links()
    round_ = OpenRound(round_.store, round_.head)
    if not matches_by_shard(round_):
        with database(round_.store) as db:
            finish_matching(db, round_)


def _groups(stage: Stage, round_: OpenRound, shards: Sequence[int]) -> Iterator[list[int]]:
    """Stages that go through the known URLs take large shards one by one, so that their work fits in memory."""
    known = round_.committed(shards if stage in (Stage.FRONTIER, Stage.DEDUP) else ()).count_by_shard(URLS)
    if stage in (Stage.FRONTIER, Stage.DEDUP, Stage.DOCUMENTS):
        known += seeds_by_shard(round_)
    group: list[int] = []
    for shard in shards:
        group.append(shard)
        if shard == shards[-1] or sum(known[each] for each in group) >= _URLS_AT_ONCE:
            yield group
            group = []
