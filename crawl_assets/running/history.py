"""Bounds the history of a SQLite instance, in which each run is a file. Other databases are left to their owners."""

from pathlib import Path

import dagster as dg

from crawl_resources.partitions import STORE_TAG

KEPT_RUNS = 2_000  # several times the runs of the rounds on the partition grid
_FINISHED = [dg.DagsterRunStatus.SUCCESS, dg.DagsterRunStatus.FAILURE, dg.DagsterRunStatus.CANCELED]


def forget_old_runs(instance: dg.DagsterInstance, store_id: str, kept: int = KEPT_RUNS) -> None:
    """Delete all but the latest finished runs of this store. The view `rounds` has their figures for good."""
    database_of = getattr(instance.event_log_storage, "path_for_shard", None)  # the class that has this is private
    if database_of is None:
        return
    ours = dg.RunsFilter(statuses=_FINISHED, tags={STORE_TAG: store_id})
    if (excess := instance.get_runs_count(ours) - kept) > 0:
        for run in instance.get_runs(ours, limit=excess, ascending=True):
            instance.delete_run(run.run_id)  # which empties the file, and leaves it
            for suffix in ("", "-wal", "-shm"):
                Path(database_of(run.run_id) + suffix).unlink(missing_ok=True)
