"""Tells Dagster what it has not heard yet. The store is the truth, so any process can do this at any time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import dagster as dg

from crawl_assets.events.documents import is_reported, last_versions, product_events
from crawl_assets.events.ranks import has_unreported_ranks, ranks_metadata
from crawl_assets.events.rounds import round_events
from crawl_assets.events.stages import stage_events
from crawl_assets.events.status import crawl_status, is_status_current
from crawl_resources import CrawlResource
from crawl_resources.names import COMMITTED_ROUND, RANKS, Names
from crawl_resources.partitions import ROUND_TAG, STORE_TAG, partition_key, register
from crawl_resources.seeds import has_seeds
from roundcrawl.query.followers import is_any_updating
from roundcrawl.query.ranks import count_ranks
from roundcrawl.rounds.observer import Outputs
from roundcrawl.rounds.outputs import committed_outputs, stage_names
from roundcrawl.rounds.review import review
from roundcrawl.store.manifests import Commit, Stage
from roundcrawl.store.store import Store

_MOST_MISSED_PARTITIONS = 100  # of each stage at a time, since Dagster ends a tick after 60 seconds


@dataclass(frozen=True)
class Reporter:
    """A reporter turns the state of a store into Dagster's events, and hands each to `emit`."""

    instance: dg.DagsterInstance
    names: Names
    store: Store
    emit: Callable[[Any], object]
    reports_partitions: bool = True
    run_id: str | None = None

    @classmethod
    def in_run(cls, context: Any, names: Names, crawl: CrawlResource) -> Self:
        """Return a reporter whose events belong to the run of `context`."""
        # A backfill would credit its run with partitions that it never asked for.
        in_backfill = "dagster/backfill" in context.run.tags
        emit = context.instance.report_runless_asset_event if in_backfill else context.log_event
        return cls(context.instance, names, crawl.store(), emit, crawl.report_partitions, context.run.run_id)

    @classmethod
    def outside_runs(cls, instance: dg.DagsterInstance, names: Names, store: Store) -> Self:
        """Return a reporter whose events belong to no run."""
        return cls(instance, names, store, instance.report_runless_asset_event)

    def register_round(self, head: Commit) -> None:
        """List the open round's partitions, and tag the run with the round."""
        register(self.instance, self.names, self.store, head)
        if self.run_id and head.plan:
            self.instance.add_run_tags(self.run_id, {STORE_TAG: head.store_id, ROUND_TAG: str(head.plan.round)})

    def report_stage(self, stage: str, number: int, outputs: Outputs) -> None:
        """Materialize a stage's partition for each shard in `outputs`."""
        if self.reports_partitions:
            for event in stage_events(self.names, self.store.settings, stage, number, outputs):
                self.emit(event)

    def catch_up(self) -> None:
        """Report all that has happened since the last report."""
        self.report_rounds()
        self.report_documents()

    def report_rounds(self) -> None:
        """Report the rounds since the last that was reported. Only the latest gets its figures and checks."""
        head = self.store.head()
        register(self.instance, self.names, self.store, head)
        if self._last_round(head) < head.round:
            self.report_missed_stages(head)
            self.report_commit(head)

    def report_commit(self, head: Commit) -> None:
        """Report the figures and checks of the round that `head` has committed."""
        for event in round_events(self.names, review(self.store, head), head):
            self.emit(event)

    def report_missed_stages(self, head: Commit, *, after: int | None = None, except_round: int | None = None) -> None:
        """Report the partitions of rounds that no run has reported, such as those of `reprocess`."""
        after = self._last_round(head) if after is None else after
        first = max(after, head.round - max(1, _MOST_MISSED_PARTITIONS // head.shards)) + 1
        numbers = [number for number in range(first, head.round + 1) if number != except_round]
        if not numbers or not self.reports_partitions:
            return
        outputs = committed_outputs(self.store, numbers)
        for stage in stage_names(self.store.settings):
            done = self.instance.get_materialized_partitions(self.names.key(stage))
            for number in numbers:
                shards = [each for each in outputs[number, Stage.FETCH] if partition_key(number, each) not in done]
                self.report_stage(stage, number, {shard: outputs[number, stage].get(shard) for shard in shards})

    def report_documents(self, *, is_reprocessed: bool = False) -> None:
        """Report the documents and then the crawl's status, as a check belongs to the event before it."""
        self.report_status(always=self.report_products(is_reprocessed=is_reprocessed))

    def report_products(self, *, is_reprocessed: bool = False) -> bool:
        """Report the documents and what is made from them, and return whether there was anything to report."""
        if not is_reprocessed and is_any_updating(self.store):
            return False  # a later tick reports the documents and their followers together
        if is_news := is_reprocessed or not is_reported(self.instance, self.names, self.store):
            last = last_versions(self.instance, self.names)
            for event in product_events(self.names, self.store, last, is_reprocessed=is_reprocessed):
                self.emit(event)
            self.report_ranks()
        return is_news

    def report_ranks(self) -> None:
        """Report a ranking that a crawl or a command has done. It follows the documents, or it would show as stale."""
        if has_unreported_ranks(self.instance, self.names, self.store.head()):
            metadata = ranks_metadata(self.store, count_ranks(self.store))
            self.emit(dg.AssetMaterialization(self.names.key(RANKS), metadata=metadata))

    def report_status(self, *, always: bool = False) -> None:
        """Report the check crawl_status if the store has changed since its last result, or if `always`."""
        if has_seeds(self.store) and (always or not is_status_current(self.instance, self.names, self.store)):
            self.emit(crawl_status(self.names, self.store).as_event())

    def _last_round(self, head: Commit) -> int:
        """Return the number of this store's latest round that was reported, or -1."""
        event = self.instance.get_latest_materialization_event(self.names.key(COMMITTED_ROUND))
        metadata = event.asset_materialization.metadata if event and event.asset_materialization else {}
        figures: dict[str, Any] = {name: each.value for name, each in metadata.items()}
        return int(figures.get("round", -1)) if figures.get("store") == head.store_id else -1
