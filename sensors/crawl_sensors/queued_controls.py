"""Puts a control into effect while its run is still waiting for a slot or a worker. A sensor needs neither."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

import dagster as dg

from crawl_resources.crawl import crawl_of
from crawl_resources.names import Names
from roundcrawl.errors import CrawlError
from roundcrawl.store import leases
from roundcrawl.store.store import Store

Post = Callable[[dg.DagsterInstance, Store, Mapping[str, Any]], str]  # takes the form, and says what it did

CONTROL_TAG = "roundcrawl/control"
POSTED_TAG = "roundcrawl/posted"  # holds the run's own id, since a re-execution inherits the tags
_LEASE = "controls"
_WAITING = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]


def post_once(instance: dg.DagsterInstance, store: Store, run_id: str, post: Callable[[], str]) -> str | None:
    """For both the sensor and the run, whichever comes first. None if the other was first."""
    with ExitStack() as stack:
        if store.exists():  # else the sensor leaves it to the run
            stack.enter_context(leases.wait_for(store, _LEASE))
        run = instance.get_run_by_id(run_id)
        if run and run.tags.get(POSTED_TAG) == run_id:
            return None
        note = post()
        instance.add_run_tags(run_id, {POSTED_TAG: run_id})
        return note


def control_sensor(names: Names, posts: Mapping[str, Post]) -> dg.SensorDefinition:
    """`posts` has an entry for each control job, by the job's name."""

    @dg.sensor(
        name=names.of("control_sensor"),
        minimum_interval_seconds=1,  # on every pass of the daemon, which makes one in five seconds
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={names.resource},
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Puts a block, a pause or another control into effect at once, even if its run is stuck in the queue."""
        instance, posted = context.instance, 0
        waiting = instance.get_runs(dg.RunsFilter(statuses=_WAITING, tags={CONTROL_TAG: names.group}), ascending=True)
        for run in waiting:
            if run.job_name in posts and run.tags.get(POSTED_TAG) != run.run_id and _is_from_here(context, run):
                with suppress(CrawlError):  # the run will fail, and say why
                    store = crawl_of(context, names).store()
                    if (head := store.head_if_any()) and not head.is_demo:
                        post = partial(posts[run.job_name], instance, store, run.run_config)
                        posted += post_once(instance, store, run.run_id, post) is not None
        return dg.SkipReason(f"Controls put into effect: {posted}." if posted else "No control is waiting.")

    return sensor


def _is_from_here(context: dg.SensorEvaluationContext, run: dg.DagsterRun) -> bool:
    """Another code location may have a job of the same name, for another store."""
    here, there = context.code_location_origin, run.remote_job_origin
    return not here or not there or here.location_name == there.location_name
