"""The sensors that start a round for what sites say has changed. Each works even if the others are off."""

import time
from collections.abc import Callable

import dagster as dg

from crawl_resources.crawl import crawl_of
from crawl_resources.names import START_JOB, Names
from crawl_sensors.launching import request_round
from roundcrawl.model.controls import Action
from roundcrawl.model.wording import when
from roundcrawl.store import inbox
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.store import Store


def sitemap_sensor(names: Names) -> dg.SensorDefinition:
    return _hint_sensor(names, "sitemap_sensor", 15, _sitemap_work)


def ping_sensor(names: Names) -> dg.SensorDefinition:
    return _hint_sensor(names, "ping_sensor", 10, _ping_work)


def _hint_sensor(
    names: Names, name: str, seconds: int, find_work: Callable[[Store], str | dg.SkipReason]
) -> dg.SensorDefinition:
    """`find_work` says why a round is needed, or why not. Its docstring describes the sensor in the UI."""

    @dg.sensor(
        name=names.of(name),
        description=find_work.__doc__,
        job_name=names.of(START_JOB),
        minimum_interval_seconds=seconds,
        required_resource_keys={names.resource},
    )
    def sensor(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        store = crawl_of(context, names).store()
        why = reason_to_idle(names, store) or find_work(store)
        return why if isinstance(why, dg.SkipReason) else request_round(context, names, store, why)

    return sensor


def _sitemap_work(store: Store) -> str | dg.SkipReason:
    """Starts a round when a sitemap is due to be read again, or has shown pages to be new or changed."""
    due_at = store.head().sitemap_due_at
    if due_at is None:
        return dg.SkipReason("No sitemap is known that may be fetched. A round finds them through robots.txt.")
    if due_at > time.time():
        return dg.SkipReason(f"No sitemap is due until {when(due_at)}.")
    return "a sitemap is due, or a page that it hints at"


def _ping_work(store: Store) -> str | dg.SkipReason:
    """Starts one round for all the IndexNow pings that have arrived, and more until their URLs are fetched."""
    keys, head = inbox.keys(store), store.head()
    if pings := [key for key in set(keys).difference(head.taken) if inbox.action_of(key) is Action.PING]:
        return f"pings in the inbox: {len(pings)}"
    if head.ping_due_at is None:
        return dg.SkipReason("No ping is waiting. `roundcrawl pings` receives them.")
    if head.ping_due_at > time.time():
        return dg.SkipReason(f"The other pings have to wait for their hosts until {when(head.ping_due_at)}.")
    return "earlier pings are due"


def reason_to_idle(names: Names, store: Store) -> dg.SkipReason | None:
    """Say why no round should start, if the store is missing, holds the demo or is paused."""
    seed = names.of("seed")
    if not (head := store.head_if_any()):
        return dg.SkipReason(f"There is no store at {store.blobs.location} yet. The {seed} job makes it.")
    if head.is_demo:
        return dg.SkipReason(f"The store holds the demo, whose web is gone. The {seed} job starts a real crawl.")
    if controls_in_force(store).paused_until() > time.time():
        return dg.SkipReason(f"The crawl is paused. The {names.of('resume')} job lifts that.")
    return None
