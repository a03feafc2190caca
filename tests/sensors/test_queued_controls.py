"""control_sensor, and the runs that wait or die. test_ui.py has the sensor under the real daemon."""

import dagster as dg
import pytest

from crawl_assets.definitions import defs
from crawl_resources.names import Names
from crawl_resources.partitions import IN_PROCESS_TAG
from crawl_sensors.dead_runs import fail_dead_runs
from crawl_sensors.queued_controls import post_in_run
from roundcrawl.query.controls import posted_controls
from tests.support.in_process import launch, resources, tick


def waiting(instance, job, form=None, **tags):
    job = defs.resolve_job_def(job)
    return instance.create_run_for_job(job, run_config=form, status=dg.DagsterRunStatus.STARTING, tags=job.tags | tags)


def test_waiting_controls_are_posted_once_and_in_order_and_a_bad_one_is_left_to_its_run(crawl, instance):
    form = {"host": "a.example", "reason": "they asked"}
    waiting(instance, "block", form)
    assert tick(crawl, instance, "control_sensor").skip_message == "No control is waiting."  # there is no store
    crawl.store.create()
    waiting(instance, "pause", {"until": "soon"})
    waiting(instance, "unblock", form)
    assert [tick(crawl, instance, "control_sensor").skip_message for _ in range(2)] == [
        "Controls posted: 2.",
        "No control is waiting.",
    ]
    assert launch(crawl, instance, "block", form).success
    assert [control.action for control in posted_controls(crawl.store)] == ["block", "unblock", "block"]


def test_a_run_gets_the_sensors_answer_and_posts_nothing_even_if_its_tags_are_overwritten(crawl, instance, monkeypatch):
    crawl.store.create()
    monkeypatch.setattr(instance, "add_run_tags", lambda *_: None)
    runs = [waiting(instance, "seed", {"urls": ["a.example"]}), waiting(instance, "resume")]
    tick(crawl, instance, "control_sensor")
    seeded, resumed = (post_in_run(instance, resources(crawl)["roundcrawl"], run, pytest.fail) for run in runs)
    assert (seeded.took_effect, seeded.lines[0]) == (True, "Added 1 seed.")
    assert not resumed.took_effect and "The crawl is not paused" in resumed.lines[0]
    assert [control.action for control in posted_controls(crawl.store)] == ["seed", "resume"]


def test_the_sensor_leaves_a_seed_to_a_run_that_has_begun_since_it_was_listed(crawl, instance, monkeypatch):
    run_id = launch(crawl, instance, "seed", {"urls": ["a.example"]}).run_id  # which found no store, so took no lease
    listed = instance.get_run_by_id(run_id).with_status(dg.DagsterRunStatus.STARTING)
    monkeypatch.setattr(instance, "get_runs", lambda *_, **__: [listed])
    tick(crawl, instance, "control_sensor")
    assert [control.action for control in posted_controls(crawl.store)] == ["seed"]


def test_a_run_that_dies_while_it_is_terminated_ends_as_canceled(crawl, instance):
    run = waiting(instance, "start_round", **{IN_PROCESS_TAG: "true"})
    instance.report_run_canceling(run)
    fail_dead_runs(instance, Names(), crawl.seed().store)
    assert instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.CANCELED
