"""Marks runs as failed whose process has died. Dagster alone would show them as started for ever."""

import time

import dagster as dg

from crawl_resources.names import Names
from crawl_resources.partitions import ROUND_TAG, STORE_TAG, is_in_process
from crawl_resources.run_leases import LEASE_TAG, RELEASED, forget_run_lease
from roundcrawl.store import leases
from roundcrawl.store.store import Store

_DIED = "Its process died. The next run goes on from the last checkpoint."
_Status = dg.DagsterRunStatus
_UNFINISHED = [_Status.QUEUED, _Status.NOT_STARTED, _Status.STARTING, _Status.STARTED, _Status.CANCELING]
_LEASELESS_SECONDS = 600  # for a launched run to get a worker and its lease, or to end once it has given that up


def fail_dead_runs(instance: dg.DagsterInstance, names: Names, store: Store) -> None:
    """Fail the command's unfinished runs. The caller has just taken the crawl lease, so they must have died."""
    for run in runs_in_flight(instance, names, store):
        if is_in_process(run):
            _end(instance, run)


def runs_in_flight(instance: dg.DagsterInstance, names: Names, store: Store) -> list[dg.DagsterRun]:
    """The unfinished runs of this store's rounds. Any run on the store that has died is marked as failed first."""
    store_id, alive = store.head().store_id, []
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)):
        # A run that is launched by hand has no tags until it starts.
        if run.tags.get(STORE_TAG, store_id if run.job_name in names.round_jobs else None) != store_id:
            continue
        if not _seems_dead(instance, names, store, run):
            alive.append(run)
        elif (now := instance.get_run_by_id(run.run_id)) and not now.is_finished:
            if (now.status, now.tags) == (run.status, run.tags):
                _end(instance, now)
                if name := run.tags.get(LEASE_TAG):
                    forget_run_lease(store, name)
            else:
                alive.append(now)
    return [run for run in alive if runs_a_round(names, run)]


def runs_a_round(names: Names, run: dg.DagsterRun) -> bool:
    """Whether a run is one of a round's jobs, or has crawled by materializing `documents`."""
    return run.job_name in names.round_jobs or ROUND_TAG in run.tags


def _end(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    if run.status == _Status.CANCELING:
        instance.report_run_canceled(run, _DIED)
    else:
        instance.report_run_failed(run, _DIED)


def _seems_dead(instance: dg.DagsterInstance, names: Names, store: Store, run: dg.DagsterRun) -> bool:
    if is_in_process(run):
        return not store.blobs.is_leased(leases.CRAWL)
    if (name := run.tags.get(LEASE_TAG, RELEASED)) != RELEASED:
        return not store.blobs.is_leased(name)
    is_launched = run.job_name in names.round_jobs and run.status != _Status.QUEUED
    is_overdue = is_launched and _last_heard_at(instance, run) < time.time() - _LEASELESS_SECONDS
    # A run that has made the store started too early for a lease of its own.
    return is_overdue and not (run.status == _Status.STARTED and store.blobs.is_leased(leases.CRAWL))


def _last_heard_at(instance: dg.DagsterInstance, run: dg.DagsterRun) -> float:
    """The time of its latest event. Dagster writes a run's own times in Postgres's zone, and reads them as UTC."""
    if records := instance.get_records_for_run(run.run_id, limit=1, ascending=False).records:
        return records[0].event_log_entry.timestamp
    instance.report_engine_event("The run is waiting to be launched.", run)  # from which the wait is counted
    return time.time()
