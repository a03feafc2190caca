"""The sensors that start a round for what sites say has changed. Each works with no other automation on."""

import time
from datetime import UTC, datetime

import dagster as dg

from crawl_resources.crawl import crawl_of
from crawl_resources.names import START_JOB, Names
from crawl_sensors.launching import request_round
from roundcrawl.model.controls import Action
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.store import Store


def sitemap_sensor(names: Names) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("sitemap_sensor"),
        job_name=names.of(START_JOB),
        minimum_interval_seconds=15,
        required_resource_keys={names.resource},
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Starts a round when a sitemap is due to be read again, or has shown pages to be new or changed."""
        store = crawl_of(context, names).store()
        if skip := reason_to_idle(names, store):
            return skip
        due_at = store.head().sitemap_due_at
        if due_at is None:
            return dg.SkipReason("No sitemap is known that may be fetched. A round finds them through robots.txt.")
        if due_at > time.time():
            return dg.SkipReason(f"No sitemap is due until {_clock(due_at)}.")
        return request_round(context, names, store, "a sitemap is due, or a page that it hints at")

    return sensor


def ping_sensor(names: Names) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.of("ping_sensor"),
        job_name=names.of(START_JOB),
        minimum_interval_seconds=10,
        required_resource_keys={names.resource},
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Starts one round for all the IndexNow pings that have arrived, and more until their URLs are fetched."""
        store = crawl_of(context, names).store()
        if skip := reason_to_idle(names, store):
            return skip
        keys, head = inbox.keys(store), store.head()
        if pings := [key for key in set(keys).difference(head.taken) if inbox.action_of(key) is Action.PING]:
            return request_round(context, names, store, f"pings in the inbox: {len(pings)}")
        if head.ping_due_at is None:
            return dg.SkipReason("No ping is waiting. `roundcrawl pings` receives them.")
        if head.ping_due_at > time.time():
            return dg.SkipReason(f"The other pings have to wait for their hosts until {_clock(head.ping_due_at)}.")
        return request_round(context, names, store, "earlier pings are due")

    return sensor


def reason_to_idle(names: Names, store: Store) -> dg.SkipReason | None:
    seed = names.of("seed")
    if not store.exists():
        return dg.SkipReason(f"There is no store at {store.blobs.location} yet. The {seed} job makes it.")
    if store.head().is_demo:
        return dg.SkipReason(f"The store holds the demo, whose web is gone. The {seed} job starts a real crawl.")
    if controls_in_force(store).paused_until() > time.time():
        return dg.SkipReason(f"The crawl is paused. The {names.of('resume')} job lifts that.")
    return None


def _clock(at: float) -> str:
    return f"{datetime.fromtimestamp(at, UTC):%Y-%m-%d %H:%M:%S} UTC"
