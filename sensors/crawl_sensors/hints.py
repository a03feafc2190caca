"""The sensors that start a round for what sites say has changed. Each works with no other automation on."""

import time
from datetime import UTC, datetime

import dagster as dg

from crawl_resources import CrawlResource
from crawl_sensors.dead_runs import START_JOB
from crawl_sensors.launching import request_round
from roundcrawl.model.controls import Action
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.store import Store


@dg.sensor(job_name=START_JOB, minimum_interval_seconds=15)
def sitemap_sensor(context: dg.SensorEvaluationContext, roundcrawl: CrawlResource) -> dg.RunRequest | dg.SkipReason:
    """Starts a round when a sitemap is due to be read again, or has shown pages to be new or changed."""
    store = roundcrawl.store()
    if skip := reason_to_idle(store):
        return skip
    due_at = store.head().sitemap_due_at
    if due_at is None:
        return dg.SkipReason("No sitemap is known that may be fetched. A round finds them through robots.txt.")
    if due_at > time.time():
        return dg.SkipReason(f"No sitemap is due until {_clock(due_at)}.")
    return request_round(context, store, "a sitemap is due, or a page that it hints at")


@dg.sensor(job_name=START_JOB, minimum_interval_seconds=10)
def ping_sensor(context: dg.SensorEvaluationContext, roundcrawl: CrawlResource) -> dg.RunRequest | dg.SkipReason:
    """Starts one round for all the IndexNow pings that have arrived, and more until their URLs are fetched."""
    store = roundcrawl.store()
    if skip := reason_to_idle(store):
        return skip
    keys, head = inbox.keys(store), store.head()
    if pings := [key for key in set(keys).difference(head.taken) if inbox.action_of(key) is Action.PING]:
        return request_round(context, store, f"pings in the inbox: {len(pings)}")
    if head.ping_due_at is None:
        return dg.SkipReason("No ping is waiting. `roundcrawl pings` receives them.")
    if head.ping_due_at > time.time():
        return dg.SkipReason(f"The pings that are left have to wait for their hosts until {_clock(head.ping_due_at)}.")
    return request_round(context, store, "earlier pings are due")


def reason_to_idle(store: Store) -> dg.SkipReason | None:
    if not store.exists():
        return dg.SkipReason(f"There is no store at {store.blobs.location} yet. The seed job makes it.")
    if store.head().is_demo:
        return dg.SkipReason("The store holds the demo, whose web is gone. The seed job starts a real crawl.")
    if controls_in_force(store).paused_until() > time.time():
        return dg.SkipReason("The crawl is paused. The resume job lifts that.")
    return None


def _clock(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"
