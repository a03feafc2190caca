"""The recrawl cycle, which is off until it is turned on, and upkeep, which sends no request and is on."""

import time
from datetime import UTC, datetime
from math import inf

import dagster as dg

from crawl_assets.operator_jobs import compact
from crawl_assets.start_round import start_round
from crawl_resources import CrawlResource
from crawl_sensors.hints import reason_to_idle
from crawl_sensors.launching import request_round
from roundcrawl.rounds.next_step import Open, Wait, next_step


@dg.schedule(job=start_round, cron_schedule="*/10 * * * *", execution_timezone="UTC")
def recrawl_schedule(context: dg.ScheduleEvaluationContext, roundcrawl: CrawlResource) -> dg.RunRequest | dg.SkipReason:
    """Runs one round every ten minutes, if anything is due. round_sensor instead runs them back to back."""
    store = roundcrawl.store()
    if skip := reason_to_idle(store):
        return skip
    step = next_step(store, time.time())
    if not isinstance(step, Wait):
        return request_round(context, store, step.why if isinstance(step, Open) else "a round is unfinished")
    if step.until == inf:
        return dg.SkipReason("Nothing is due, and nothing will be. The seed job adds work.")
    return dg.SkipReason(f"Nothing is due until {datetime.fromtimestamp(step.until, UTC):%Y-%m-%d %H:%M:%S} UTC.")


@dg.schedule(
    job=compact, cron_schedule="17 3 * * *", execution_timezone="UTC", default_status=dg.DefaultScheduleStatus.RUNNING
)
def upkeep_schedule(roundcrawl: CrawlResource) -> dg.RunRequest | dg.SkipReason:
    """Compacts the store once a day, and takes old rounds off the partition grid."""
    store = roundcrawl.store()
    if not store.exists() or store.head().round < 0:
        return dg.SkipReason("No round has been committed yet.")
    return dg.RunRequest()
