"""Puts one crawl's definitions together."""

import gc
import os
from collections.abc import Mapping, Sequence
from typing import Any
from weakref import WeakValueDictionary

import dagster as dg

from crawl_assets.assets.committed_round import committed_round
from crawl_assets.assets.documents import documents
from crawl_assets.assets.ranks import ranks
from crawl_assets.assets.stages import stage_assets
from crawl_assets.events.sensor import commit_sensor
from crawl_assets.jobs.controls import control_jobs, control_posts
from crawl_assets.jobs.rounds import crawl_documents, match_round, round_halves, start_round
from crawl_assets.jobs.schedules import recrawl_schedule, upkeep_schedule
from crawl_assets.jobs.upkeep import compact, prune, reprocess
from crawl_resources import CrawlResource
from crawl_resources.environment import resource_for
from crawl_resources.names import Names
from crawl_sensors.alerts import alert_sensor
from crawl_sensors.hints import ping_sensor, sitemap_sensor
from crawl_sensors.queued_controls import control_sensor
from crawl_sensors.round_sensor import round_sensor
from roundcrawl.errors import CrawlError, InputError
from roundcrawl.paths import expanded
from roundcrawl.settings import Settings
from roundcrawl.settings.writing import as_overrides

# The crawls that this process has defined and still holds, by their store, their name and their resource's id.
_CRAWLS: WeakValueDictionary[tuple[str, str, int], CrawlResource] = WeakValueDictionary()


def crawl_definitions(
    name: str,
    store: str | os.PathLike[str] | None = None,
    config: str | os.PathLike[str] | None = None,
    *,
    seeds: Sequence[str] = (),
    settings: Mapping[str, Any] | None = None,
    report_partitions: bool = True,
) -> dg.Definitions:
    """One crawl, with its asset keys under the prefix `name` and its other names starting with `name_`.

    `store` is a folder or s3://bucket/prefix, by default crawl-stores/`name`. `config` is a settings file, and
    `settings` go on top of it. Each of `seeds` is added once, when the crawl next runs.
    """
    if isinstance(seeds, str):
        raise InputError(f"seeds is a list: write [{seeds!r}]")
    crawl = resource_for(
        os.fspath(store or f"crawl-stores/{name}"),
        # Settings that are given here count as a file does: one that is taken out is back at its default.
        config_file=os.fspath(config) if config else os.devnull if settings else None,
        overrides=as_overrides(settings),
        seeds=list(seeds),
        report_partitions=report_partitions,
    )
    names = Names(name)
    _claim_store(name, crawl)
    return definitions_of(names, crawl)


def definitions_of(names: Names, crawl: CrawlResource) -> dg.Definitions:
    """Define all the assets, jobs, sensors and schedules of one crawl."""
    settings = _settings_at_load(crawl)
    start, parts, compacting = start_round(names), [*round_halves(names), match_round(names)], compact(names)
    return dg.Definitions(
        assets=[*stage_assets(names, settings), committed_round(names), documents(names, settings), ranks(names)],
        jobs=[crawl_documents(names), start, *parts, *control_jobs(names), reprocess(names), prune(names), compacting],
        sensors=[
            round_sensor(names, [start, *parts]),
            sitemap_sensor(names),
            ping_sensor(names),
            control_sensor(names, control_posts(names)),
            commit_sensor(names),
            alert_sensor(names),
        ],
        schedules=[recrawl_schedule(names, start), upkeep_schedule(names, compacting)],
        resources={names.resource: crawl},
    )


def _claim_store(name: str, crawl: CrawlResource) -> None:
    """Refuse a second crawl on one store: each would fetch the other's pages under its own rules."""
    is_remote = "://" in crawl.location
    place = crawl.location.rstrip("/") if is_remote else str(expanded(crawl.location).resolve())

    def other_names() -> list[str]:
        return [other for store, other, _ in _CRAWLS if store == place and other != name]

    if other_names():
        gc.collect()  # definitions that have been dropped do not count
    if others := other_names():
        raise InputError(f"the crawls {others[0]} and {name} both have the store {place}: give each its own")
    _CRAWLS[place, name, id(crawl)] = crawl


def _settings_at_load(crawl: CrawlResource) -> Settings:
    """Return the settings that decide which assets exist. Bad ones are left for the runs to report."""
    try:
        return crawl.store().settings
    except CrawlError:
        return Settings()
