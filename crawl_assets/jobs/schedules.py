"""The recrawl cycle, which is off until it is turned on, and upkeep, which sends no request and is on."""

import time

import dagster as dg

from crawl_resources.crawl import crawl_of
from crawl_resources.names import Names
from crawl_resources.seeds import add_declared_seeds
from crawl_sensors.hints import reason_to_idle
from crawl_sensors.launching import request_round
from roundcrawl.operate.summary import why_waiting
from roundcrawl.rounds.next_step import Open, Wait, next_step


def recrawl_schedule(names: Names, start_round: dg.JobDefinition) -> dg.ScheduleDefinition:
    @dg.schedule(
        "*/10 * * * *",
        name=names.of("recrawl_schedule"),
        job=start_round,
        execution_timezone="UTC",
        required_resource_keys={names.resource},
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Runs one round every ten minutes, if anything is due. round_sensor instead runs them back to back."""
        crawl = crawl_of(context, names)
        store = crawl.store()
        add_declared_seeds(context.instance, names, store, crawl.seeds)
        if skip := reason_to_idle(names, store):
            return skip
        step = next_step(store, time.time())
        if isinstance(step, Wait):
            return dg.SkipReason(why_waiting(step))
        return request_round(context, names, store, step.why if isinstance(step, Open) else "a round is unfinished")

    return schedule


def upkeep_schedule(names: Names, compact: dg.JobDefinition) -> dg.ScheduleDefinition:
    @dg.schedule(
        "17 3 * * *",
        name=names.of("upkeep_schedule"),
        job=compact,
        execution_timezone="UTC",
        default_status=dg.DefaultScheduleStatus.RUNNING,
        required_resource_keys={names.resource},
    )
    def schedule(context: dg.ScheduleEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Compacts the store once a day, and takes old rounds off the partition grid."""
        store = crawl_of(context, names).store()
        if not (head := store.head_if_any()) or head.round < 0:
            return dg.SkipReason("No round has been committed yet.")
        return dg.RunRequest()

    return schedule
