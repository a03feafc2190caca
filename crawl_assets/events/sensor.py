"""Keeps the assets' pages current when the store changes outside Dagster's runs."""

from dataclasses import replace
from typing import Any

import dagster as dg

from crawl_assets.events.reporter import Reporter
from crawl_assets.events.status import is_status_current, status_under_bad_settings
from crawl_resources.crawl import crawl_of
from crawl_resources.names import Names
from crawl_resources.partitions import SHARDS_TAG, is_in_process, register
from crawl_resources.seeds import has_seeds
from crawl_sensors.dead_runs import runs_in_flight
from roundcrawl.errors import InputError


def commit_sensor(names: Names) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("commit_sensor"),
        minimum_interval_seconds=30,
        default_status=dg.DefaultSensorStatus.RUNNING,
        required_resource_keys={names.resource},
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.SensorResult | dg.SkipReason:
        """Reports the rounds, documents and controls that no run has reported, such as those of a command."""
        crawl, events = crawl_of(context, names), list[Any]()
        try:
            store = crawl.store()
        except InputError as error:
            store, mistake = crawl.store_without_settings(), str(error)
            if not has_seeds(store) or is_status_current(context.instance, names, store, mistake):
                raise
            return dg.SensorResult(asset_events=[status_under_bad_settings(names, store, mistake).as_event()])
        if not store.exists():
            register(context.instance, names, store, None)
            return dg.SkipReason(f"There is no store at {store.blobs.location} yet.")
        reporter = Reporter(context.instance, names, store, events.append, crawl.report_partitions)
        if not crawl.report_partitions:  # Dagster+ bills a run for each partition, and a sensor for none
            head = store.head()
            store_id, _, number = (context.cursor or "").partition(" ")
            filled = int(number) if store_id == head.store_id else -1
            register(context.instance, names, store, head)
            replace(reporter, reports_partitions=True).report_missed_stages(head, after=filled)
            context.update_cursor(f"{head.store_id} {head.round}")
        runs = runs_in_flight(context.instance, names, store)
        if not runs:
            reporter.report_rounds()
        # `roundcrawl crawl` and a fleet's runs leave them to this sensor.
        if all(is_in_process(run) or SHARDS_TAG in run.tags for run in runs):
            reporter.report_documents()
        else:  # the run reports its documents, but a block must show before its round ends
            reporter.report_status()
        return dg.SensorResult(asset_events=events) if events else dg.SkipReason("There is nothing to report.")

    return sensor
