"""Launches each piece of a round's work once, whichever sensors and schedules ask for it.

Dagster's run keys hold within one sensor only. So each attempt is first claimed in the store, create-if-absent, and
the next is due only when the run of the last has ended and a back-off has passed.
"""

import json
import time
from collections.abc import Mapping

import dagster as dg

from crawl_resources.names import START_JOB, Names
from crawl_resources.partitions import ROUND_TAG, STORE_TAG
from crawl_sensors.dead_runs import runs_in_flight
from roundcrawl.store import leases
from roundcrawl.store.manifests import Commit
from roundcrawl.store.store import ROUNDS, Store

Context = dg.SensorEvaluationContext | dg.ScheduleEvaluationContext

ATTEMPT_TAG = "roundcrawl/attempt"
WHY_TAG = "roundcrawl/why"
_FIRST_BACKOFF_SECONDS, _MOST_BACKOFF_SECONDS = 5, 900
_UNLAUNCHED_SECONDS = 60  # after which a claim without a run counts as failed: its tick died, or Dagster's database


def request_round(context: Context, names: Names, store: Store, why: str) -> dg.RunRequest | dg.SkipReason:
    """Request a run of start_round, which has to be the caller's target, unless a round is under way or requested."""
    head = store.head()
    number = head.round + 1
    if runs := runs_in_flight(context.instance, names, store):
        return dg.SkipReason(f"A round is under way, in run {runs[0].run_id[:8]}.")
    if leases.is_crawling(store, head.shards):
        return dg.SkipReason("A crawl is running on this store.")
    if head.plan and store.settings.shards_per_run:
        return dg.SkipReason(f"Round {number} is open, and {names.of('round_sensor')} launches the runs of its shards.")
    if store.head().round != head.round:
        return dg.SkipReason(f"Round {number} has just ended.")
    return request_once(context, store, head, names.of(START_JOB), {ROUND_TAG: str(number), WHY_TAG: why})


def request_once(
    context: Context, store: Store, head: Commit, job: str, tags: Mapping[str, str], part: str = "all"
) -> dg.RunRequest | dg.SkipReason:
    """Request the next attempt at one part of a job in the round after `head`, or say why it is not due."""
    work = f"{job} ({part}) of round {head.round + 1}"
    folder = f"{ROUNDS}{head.round + 1:08}/launches/{job}-{part}/"

    def attempt_id(attempt: int) -> str:
        return f"{head.store_id[:8]}/{head.round + 1}/{job}/{part}/{attempt}"

    claims = store.blobs.list(folder)
    if claims:
        records = context.instance.get_run_records(dg.RunsFilter(tags={ATTEMPT_TAG: attempt_id(len(claims))}), limit=1)
        if records and not records[0].dagster_run.is_finished:
            return dg.SkipReason(f"{work} is under way.")
        unlaunched_until = claims[-1].modified_at + _UNLAUNCHED_SECONDS
        if not records and time.time() < unlaunched_until:
            return dg.SkipReason(f"{work} has been requested already.")
        ended_at = (records[0].end_time if records else None) or unlaunched_until
        backoff = min(_FIRST_BACKOFF_SECONDS * 2 ** (len(claims) - 1), _MOST_BACKOFF_SECONDS)
        if (left := ended_at + backoff - time.time()) > 0:
            return dg.SkipReason(f"Attempt {len(claims)} at {work} did not finish it. The next is in {left:.0f} s.")
    attempt = len(claims) + 1
    if not store.blobs.create(f"{folder}{attempt:06}.json", json.dumps(dict(tags)).encode()):
        return dg.SkipReason(f"{work} has been requested already.")
    return dg.RunRequest(
        run_key=attempt_id(attempt),
        job_name=job,
        tags={**tags, STORE_TAG: head.store_id, ATTEMPT_TAG: attempt_id(attempt)},
    )
