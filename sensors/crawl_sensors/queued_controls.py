"""Puts a control into effect while its run is still waiting for a slot or a worker. A sensor needs neither."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext, suppress
from typing import Any

import dagster as dg

from crawl_resources.crawl import CrawlResource, crawl_of
from crawl_resources.names import Names
from roundcrawl.errors import CrawlError
from roundcrawl.operate.answers import Answer
from roundcrawl.store import leases

Post = Callable[[dg.DagsterInstance, CrawlResource, Mapping[str, Any]], Answer]  # takes the form

CONTROL_TAG = "roundcrawl/control"
# What the sensor writes above an answer in the run's log, by whether the control took effect.
_HEADINGS = {True: "This took effect while the run was waiting:", False: "This was answered while the run was waiting:"}
_WAITING = [dg.DagsterRunStatus.QUEUED, dg.DagsterRunStatus.STARTING]


def post_in_run(
    instance: dg.DagsterInstance, crawl: CrawlResource, run: dg.DagsterRun, post: Callable[[], Answer]
) -> Answer:
    """Post the run's control, unless the sensor has. Either way, return the answer that it got."""
    store = crawl.store_without_settings()
    # Without a store there is no lease, but then the sensor has left the control to the run.
    with leases.wait_for(store, _lease_of(run)) if store.exists() else nullcontext():
        return _logged_answer(instance, run) or post()


def _post_while_waiting(instance: dg.DagsterInstance, crawl: CrawlResource, run: dg.DagsterRun, post: Post) -> bool:
    """Post the control of a run that has not begun, and put the answer into its log. False if there was no need."""
    store = crawl.store_without_settings()
    if not (head := store.head_if_any()) or head.is_demo:
        return False
    with leases.wait_for(store, _lease_of(run)):
        still_waits = instance.get_runs_count(dg.RunsFilter(run_ids=[run.run_id], statuses=_WAITING))
        if not still_waits or _logged_answer(instance, run):
            return False
        answer = post(instance, crawl, run.run_config)
        # Not a tag of the run: Dagster rewrites those as the run starts, and loses one that is added meanwhile.
        instance.report_engine_event("\n".join((_HEADINGS[answer.took_effect], *answer.lines)), run)
    return True


def _lease_of(run: dg.DagsterRun) -> str:
    """Name a lease for the run's job alone, so that a block never waits for a long list of seeds."""
    return f"control-{run.job_name}"


def _logged_answer(instance: dg.DagsterInstance, run: dg.DagsterRun) -> Answer | None:
    for entry in instance.all_logs(run.run_id, dg.DagsterEventType.ENGINE_EVENT):
        heading, *lines = (entry.get_dagster_event().message or "").split("\n")
        if heading in _HEADINGS.values():
            return Answer(tuple(lines), took_effect=heading == _HEADINGS[True])
    return None


def control_sensor(names: Names, posts: Mapping[str, Post]) -> dg.SensorDefinition:
    """Define the sensor that posts waiting controls. `posts` has a function for each control job's name."""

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
            if run.job_name in posts and _is_from_here(context, run):
                with suppress(CrawlError):  # the run will fail, and say why
                    posted += _post_while_waiting(instance, crawl_of(context, names), run, posts[run.job_name])
        return dg.SkipReason(f"Controls posted: {posted}." if posted else "No control is waiting.")

    return sensor


def _is_from_here(context: dg.SensorEvaluationContext, run: dg.DagsterRun) -> bool:
    """Another code location may have a job of the same name, for another store."""
    here, there = context.code_location_origin, run.remote_job_origin
    return not here or not there or here.location_name == there.location_name
