"""Runs the real definitions on a test's store, in this process."""

import dagster as dg

from crawl_assets.committed_round import committed_round
from crawl_assets.definitions import defs
from crawl_resources import CrawlResource


def resources(crawl):
    return {"roundcrawl": CrawlResource(location=crawl.location, config_file=str(crawl.config))}


def launch(crawl, instance, job, form=None, definitions=defs, **options):
    return definitions.resolve_job_def(job).execute_in_process(
        form, instance=instance, resources=resources(crawl), raise_on_error=False, **options
    )


def review_alone(crawl):
    return dg.materialize([committed_round], resources=resources(crawl), raise_on_error=False)


def failure_of(result):
    assert not result.success
    return result.get_step_failure_events()[0].step_failure_data.error.message


def tick(crawl, instance, sensor, cursor=None):
    with dg.build_sensor_context(instance, cursor, definitions=defs, resources=resources(crawl)) as context:
        return defs.resolve_sensor_def(sensor).evaluate_tick(context)


def scheduled(crawl, instance, schedule):
    with dg.build_schedule_context(instance, resources=resources(crawl)) as context:
        return defs.resolve_schedule_def(schedule).evaluate_tick(context)
