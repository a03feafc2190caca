"""control_sensor, and the runs that wait or die. test_ui.py has the sensor under the real daemon."""

import dagster as dg

from crawl_assets.definitions import defs
from crawl_resources.names import Names
from crawl_resources.partitions import IN_PROCESS_TAG
from crawl_sensors.dead_runs import fail_dead_runs
from crawl_sensors.queued_controls import POSTED_TAG
from roundcrawl.query.controls import posted_controls
from tests.support.in_process import launch, tick


def waiting(instance, job, form=None, **tags):
    job = defs.resolve_job_def(job)
    return instance.create_run_for_job(job, run_config=form, status=dg.DagsterRunStatus.STARTING, tags=job.tags | tags)


def test_waiting_controls_are_posted_once_and_in_order_and_a_bad_one_is_left_to_its_run(crawl, instance):
    form = {"host": "a.example", "reason": "they asked"}
    block = waiting(instance, "block", form)
    assert tick(crawl, instance, "control_sensor").skip_message == "No control is waiting."  # there is no store
    crawl.store.create()
    waiting(instance, "pause", {"until": "soon"})
    waiting(instance, "unblock", form)
    assert [tick(crawl, instance, "control_sensor").skip_message for _ in range(2)] == [
        "Controls put into effect: 2.",
        "No control is waiting.",
    ]
    assert launch(crawl, instance, "block", form, tags={POSTED_TAG: block.run_id}).success  # as a re-execution has it
    assert [control.action for control in posted_controls(crawl.store)] == ["block", "unblock", "block"]


def test_a_run_that_dies_while_it_is_terminated_ends_as_canceled(crawl, instance):
    run = waiting(instance, "start_round", **{IN_PROCESS_TAG: "true"})
    instance.report_run_canceling(run)
    fail_dead_runs(instance, Names(), crawl.seed().store)
    assert instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.CANCELED
