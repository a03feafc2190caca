"""Marks runs as failed whose process has died. Dagster alone would show them as started for ever."""

import time

import dagster as dg

from crawl_resources.partitions import IN_PROCESS_TAG, STORE_TAG
from crawl_resources.run_leases import LEASE_TAG, RELEASED, forget_run_lease
from roundcrawl.store import leases
from roundcrawl.store.store import Store

START_JOB, FETCH_JOB, MERGE_JOB = ROUND_JOBS = "start_round", "fetch_round", "merge_round"
_DIED = "Its process died. The next run goes on from the last checkpoint."
_Status = dg.DagsterRunStatus
_UNFINISHED = [_Status.QUEUED, _Status.NOT_STARTED, _Status.STARTING, _Status.STARTED, _Status.CANCELING]
_LEASELESS_SECONDS = 600  # for a launched run to get a worker and its lease, or to end once it has given that up


def fail_dead_runs(instance: dg.DagsterInstance, store: Store) -> None:
    """For whoever has just taken the crawl lease. Runs in process need it, so any that are unfinished have died."""
    for run in runs_in_flight(instance, store):
        if IN_PROCESS_TAG in run.tags:
            instance.report_run_failed(run, _DIED)


def runs_in_flight(instance: dg.DagsterInstance, store: Store) -> list[dg.DagsterRun]:
    """The unfinished runs of this store's rounds. Any run on the store that has died is marked as failed first."""
    store_id, alive = store.head().store_id, []
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run = record.dagster_run
        # A run that is launched by hand has no tags until it starts.
        if run.tags.get(STORE_TAG, store_id if run.job_name in ROUND_JOBS else None) != store_id:
            continue
        if not _seems_dead(store, record):
            alive.append(run)
        elif (now := instance.get_run_by_id(run.run_id)) and not now.is_finished:
            if (now.status, now.tags) == (run.status, run.tags):
                instance.report_run_failed(now, _DIED)
                if name := run.tags.get(LEASE_TAG):
                    forget_run_lease(store, name)
            else:
                alive.append(now)
    return [run for run in alive if run.job_name in ROUND_JOBS]


def _seems_dead(store: Store, record: dg.RunRecord) -> bool:
    run = record.dagster_run
    if IN_PROCESS_TAG in run.tags:
        return not store.blobs.is_leased(leases.CRAWL)
    if (name := run.tags.get(LEASE_TAG, RELEASED)) != RELEASED:
        return not store.blobs.is_leased(name)
    is_launched = run.job_name in ROUND_JOBS and run.status != _Status.QUEUED
    return is_launched and record.update_timestamp.timestamp() < time.time() - _LEASELESS_SECONDS
