"""Keeps a crawl going under Dagster's daemon, on one machine or on many."""

import hashlib
import time
from collections.abc import Sequence
from typing import Any

import dagster as dg
from pydantic import BaseModel

from crawl_resources.crawl import crawl_of
from crawl_resources.names import FETCH_JOB, MATCH_JOB, MERGE_JOB, Names
from crawl_resources.partitions import SHARDS_TAG, register, run_tags, shard_tags
from crawl_resources.seeds import add_declared_seeds
from crawl_sensors.dead_runs import runs_in_flight
from crawl_sensors.launching import request_once, request_round
from roundcrawl.operate.summary import why_waiting
from roundcrawl.rounds.next_step import Fetch, Match, Merge, Open, Wait, next_step
from roundcrawl.store import inbox, leases
from roundcrawl.store.store import Store

Decision = dg.RunRequest | dg.SkipReason
_IDLE_SECONDS = 60
_JOBS = {Fetch: FETCH_JOB, Match: MATCH_JOB, Merge: MERGE_JOB}


class _RoundCursor(BaseModel):
    seeded: str | None = None
    idle_until: float = 0  # until when a tick only lists the inbox, unless that has changed
    inbox: str | None = None
    why_idle: str = ""


def round_sensor(names: Names, jobs: Sequence[Any]) -> dg.SensorDefinition:
    """Define the sensor that launches `jobs`: start_round, fetch_round, match_round and merge_round."""

    @dg.sensor(
        name=names.of("round_sensor"), jobs=jobs, minimum_interval_seconds=5, required_resource_keys={names.resource}
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Starts a round whenever there is work, and marks runs that died as failed.

        With the setting shards_per_run, it launches each part of the round as runs of so many shards.
        """
        crawl, cursor = crawl_of(context, names), _RoundCursor.model_validate_json(context.cursor or "{}")
        waiting = _digest(inbox.keys(crawl.store_without_settings()))  # one request, where `store` takes several
        if time.time() < cursor.idle_until and waiting == cursor.inbox:
            return dg.SensorResult(skip_reason=cursor.why_idle)
        store = crawl.store()
        if crawl.seeds and cursor.seeded != _seeded_mark(store, crawl.seeds):
            add_declared_seeds(context.instance, names, store, crawl.seeds)
            cursor.seeded = _seeded_mark(store, crawl.seeds)
        decisions = _decide(context, names, store)
        cursor.idle_until = 0
        if isinstance(decisions, Wait):
            cursor.inbox, cursor.why_idle = waiting, why_waiting(decisions)
            if store.blobs.location.startswith("s3://"):  # where every request is paid for
                cursor.idle_until = min(decisions.until, time.time() + _IDLE_SECONDS)
            decisions = [dg.SkipReason(cursor.why_idle)]
        context.update_cursor(cursor.model_dump_json())
        if requests := [each for each in decisions if isinstance(each, dg.RunRequest)]:
            return dg.SensorResult(requests)
        reasons = (each.skip_message or "" for each in decisions if isinstance(each, dg.SkipReason))
        return dg.SensorResult(skip_reason=" ".join(reasons))

    return sensor


def _seeded_mark(store: Store, seeds: Sequence[str]) -> str:
    """Return a digest of the store and its declared seeds. While it stays the same, a tick adds no seeds."""
    head = store.head_if_any()
    return _digest((head.store_id if head else None, seeds))


def _digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def _decide(context: dg.SensorEvaluationContext, names: Names, store: Store) -> list[Decision] | Wait:
    if not store.exists():
        return [dg.SkipReason(f"There is no store at {store.blobs.location} yet.")]
    # Before the store is read: whatever a run that is not among these has done is then in the store.
    runs = runs_in_flight(context.instance, names, store)
    match step := next_step(store, time.time()):
        case Wait():
            return step
        case Open():
            return [request_round(context, names, store, step.why)]
    if size := store.settings.shards_per_run:
        return _ranges(context, names, store, step, size, runs)
    return [request_round(context, names, store, f"round {step.round} is unfinished")]


def _ranges(
    context: dg.SensorEvaluationContext,
    names: Names,
    store: Store,
    step: Fetch | Match | Merge,
    size: int,
    runs: Sequence[dg.DagsterRun],
) -> list[Decision]:
    """Request a run for each range of `size` shards that has this step to do, and has no run yet."""
    head = store.head()
    if head.plan is None or head.plan.round != step.round:
        return [dg.SkipReason(f"Round {step.round} has just ended.")]
    if store.blobs.is_leased(leases.CRAWL):
        return [dg.SkipReason("A crawl is running on this store.")]
    job = names.of(_JOBS[type(step)])
    busy = {run.tags.get(SHARDS_TAG) for run in runs if run.job_name == job}
    if busy and isinstance(step, Merge) and step.only_commits:
        return [dg.SkipReason(f"Round {step.round} is being committed.")]
    register(context.instance, names, store, head)
    decisions: list[Decision] = []
    for first in sorted({shard - shard % size for shard in step.shards}):
        shards = range(first, min(first + size, head.shards))
        tags = (shard_tags if isinstance(step, Match) else run_tags)(head, step.round, shards)
        if (part := tags[SHARDS_TAG]) in busy:
            decisions.append(dg.SkipReason(f"{job} ({part}) of round {step.round} is under way."))
        else:
            claim = f"{step.step}-{part}" if isinstance(step, Match) else part  # a next step is no second attempt
            decisions.append(request_once(context, store, head, job, tags, claim))
    return decisions
