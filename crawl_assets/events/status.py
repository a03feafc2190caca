"""How the crawl stands now, as a check of `documents`.

An asset's overview shows the metadata of its last materialization alone, and another materialization would start the
assets downstream. A check shows on the same page, can be reported at any time, and starts nothing.
"""

import hashlib
import time
from dataclasses import dataclass
from typing import Any

import dagster as dg

from crawl_assets.events.overview import totals_and_controls
from crawl_assets.events.ranks import ranking_of
from crawl_assets.events.stages import table
from crawl_resources.names import DOCUMENTS, Names
from crawl_resources.next_steps import how_to_in_ui
from roundcrawl.fetch.progress import Work
from roundcrawl.model.controls import Action
from roundcrawl.operate.summary import Outcome, summarize, what_is_due
from roundcrawl.query.connection import querying
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.schema import URLS
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.store import Store

STATUS_CHECK = "crawl_status"
_FINGERPRINT = "fingerprint"
_MOST_SUMMARIZED_UNASKED = 500_000  # rows of known URLs; a summary reads them all, which no round of a large store may


def status_spec(names: Names) -> dg.AssetCheckSpec:
    description = "The crawl's summary, totals and controls in force. It warns while something holds the crawl up."
    return dg.AssetCheckSpec(STATUS_CHECK, asset=names.key(DOCUMENTS), description=description)


@dataclass(frozen=True)
class CrawlStatus:
    asset_key: dg.AssetKey
    outcome: Outcome
    lines: tuple[str, ...]
    figures: dict[str, Any]

    @property
    def passed(self) -> bool:
        return self.outcome in (Outcome.MORE_IS_DUE, Outcome.NOTHING_IS_DUE)

    def as_event(self) -> dg.AssetCheckEvaluation:
        return dg.AssetCheckEvaluation(**self._fields())

    def as_result(self) -> dg.AssetCheckResult:
        """For a step that has the check among its outputs."""
        return dg.AssetCheckResult(**self._fields())

    def _fields(self) -> dict[str, Any]:
        summary = table([{"line": line} for line in self.lines], {"line": "string"})
        return {
            "check_name": STATUS_CHECK,
            "asset_key": self.asset_key,
            "passed": self.passed,
            "severity": dg.AssetCheckSeverity.WARN,
            "metadata": {"outcome": self.outcome.value, "summary": summary} | self.figures,
        }


def crawl_status(names: Names, store: Store, work: Work | None = None, *, in_full: bool = False) -> CrawlStatus:
    """A large store gets only the summary's last line, unless `in_full`."""
    state, how_to, counts = fingerprint(store), how_to_in_ui(names), {}
    if in_full or Snapshot.of(store.head()).count(URLS) <= _MOST_SUMMARIZED_UNASKED:
        summary = summarize(store, how_to, work)
        outcome, lines = summary.outcome, summary.lines
        counts = {"held_pages": summary.held_pages, "blocked_pages": summary.blocked_pages}
    else:
        outcome, line = what_is_due(store, how_to)
        lines = (line, f"This store is large, so the whole summary is made only when the check {STATUS_CHECK} is run.")
    with querying(store, bounded=True) as connection:
        figures = totals_and_controls(store, connection)
    return CrawlStatus(names.key(DOCUMENTS), outcome, lines, figures | counts | {_FINGERPRINT: state})


def status_under_bad_settings(names: Names, store: Store, mistake: str) -> CrawlStatus:
    """The controls still work then, so they still have to show."""
    with querying(store, bounded=True) as connection:
        figures = totals_and_controls(store, connection) | {_FINGERPRINT: fingerprint(store, mistake)}
    lines = (f"No round can start until the settings are mended: {mistake}",)
    return CrawlStatus(names.key(DOCUMENTS), Outcome.BAD_SETTINGS, lines, figures)


def is_status_current(instance: dg.DagsterInstance, names: Names, store: Store, mistake: str = "") -> bool:
    record = instance.get_latest_asset_check_evaluation_record(status_spec(names).key)
    shown = record.evaluation.metadata.get(_FINGERPRINT) if record and record.evaluation else None
    return shown is not None and shown.value == fingerprint(store, mistake)


def fingerprint(store: Store, mistake: str = "") -> str:
    """Differs after a round, ranking, control or seed, and when a control ends or URLs fall due. Opens no database."""
    keys = [key for key in inbox.keys(store) if inbox.action_of(key) is not Action.PING]
    head, now = store.head(), time.time()
    in_force = len(controls_in_force(store).standing(now))
    is_due = head.due_at is not None and head.due_at <= now
    state = (head.store_id, head.round, ranking_of(head), keys, in_force, is_due, mistake)
    return hashlib.sha256(repr(state).encode()).hexdigest()[:16]
