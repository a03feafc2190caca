"""Turns what the engine says of its rounds into Dagster's events, logs and tags."""

from collections.abc import Callable
from dataclasses import dataclass

from crawl_assets.events.reporter import Reporter
from crawl_assets.events.status import CrawlStatus
from crawl_assets.running.history import forget_old_runs
from crawl_assets.running.steps import Context
from crawl_sensors.dead_runs import fail_dead_runs
from roundcrawl.rounds.observer import Observer, Outputs
from roundcrawl.store.manifests import Commit

OUTCOME_TAG = "roundcrawl/outcome"


@dataclass
class RoundObserver(Observer):
    """This observer reports a round's partitions as each stage ends, and then its figures and checks."""

    reporter: Reporter

    def round_opened(self, head: Commit) -> None:
        self.reporter.register_round(head)
        self.reporter.report_missed_stages(head)
        forget_old_runs(self.reporter.instance, head.store_id)

    def stage_finished(self, stage: str, number: int, outputs: Outputs) -> None:
        self.reporter.report_stage(stage, number, outputs)

    def round_committed(self, head: Commit) -> None:
        self.reporter.report_commit(head)


@dataclass
class CrawlObserver(RoundObserver):
    """This observer serves a step that runs many rounds. The step reports the documents of the last one itself."""

    log: Callable[[str], None]
    is_first_round: bool = True

    def waiting_for_lease(self) -> None:
        self.log("Another crawl is running on this store. Waiting for it.")

    def round_opened(self, head: Commit) -> None:
        if self.is_first_round:
            fail_dead_runs(self.reporter.instance, self.reporter.names, self.reporter.store)
        else:
            self.reporter.report_documents()
        self.is_first_round = False
        super().round_opened(head)


def log_outcome(context: Context, status: CrawlStatus) -> None:
    """Put the summary into the run's log, and its outcome into a tag that the list of runs shows."""
    log = context.log.info if status.passed else context.log.warning
    log("\n".join(status.lines))
    context.instance.add_run_tags(context.run.run_id, {OUTCOME_TAG: status.outcome.value})
