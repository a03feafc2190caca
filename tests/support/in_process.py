"""Runs the real definitions on a test's store, in this process."""

import dagster as dg

from crawl_assets.definitions import defs
from crawl_assets.running.rounds import OUTCOME_TAG
from crawl_resources import CrawlResource


def resources(crawl):
    return {"roundcrawl": CrawlResource(location=crawl.location, config_file=str(crawl.config))}


def launch(crawl, instance, job, form=None, definitions=defs, **options):
    return definitions.resolve_job_def(job).execute_in_process(
        form, instance=instance, resources=resources(crawl), raise_on_error=False, **options
    )


def materialize(crawl, instance, asset, **config):
    run_config = {"ops": {asset: {"config": config}}} if config else None
    return dg.materialize(defs.assets, run_config, instance, resources(crawl), selection=[asset], raise_on_error=False)


def review_alone(crawl):
    return materialize(crawl, None, "committed_round")


def latest(instance, asset):
    """The metadata of its latest materialization."""
    event = instance.get_latest_materialization_event(dg.AssetKey.from_user_string(asset))
    return {name: each.value for name, each in event.asset_materialization.metadata.items()}


def failure_of(result):
    assert not result.success
    return result.get_step_failure_events()[0].step_failure_data.error.message


def tick(crawl, instance, sensor, cursor=None):
    with dg.build_sensor_context(instance, cursor, definitions=defs, resources=resources(crawl)) as context:
        return defs.resolve_sensor_def(sensor).evaluate_tick(context)


def scheduled(crawl, instance, schedule):
    with dg.build_schedule_context(instance, resources=resources(crawl)) as context:
        return defs.resolve_schedule_def(schedule).evaluate_tick(context)


def said(instance, result):
    """A run's outcome, and its log."""
    run = instance.get_run_by_id(result.run_id)
    return run.tags[OUTCOME_TAG], " ".join(event.user_message for event in instance.all_logs(run.run_id))


def shown_status(instance):
    """The latest result of the check crawl_status: its metadata, and `passed`."""
    key = dg.AssetCheckKey(dg.AssetKey("documents"), "crawl_status")
    result = instance.get_latest_asset_check_evaluation_record(key).evaluation
    shown = {name: each.value for name, each in result.metadata.items()}
    return shown | {"passed": result.passed, "summary": "\n".join(row.data["line"] for row in shown["summary"].records)}
