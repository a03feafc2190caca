"""The code location. To use it in your own: `Definitions.merge(defs, Definitions(assets=[...]))`."""

import dagster as dg

from crawl_assets.operator_jobs import OPERATOR_JOBS
from crawl_assets.rendering import fetch_assets, is_rendering_on
from crawl_assets.round_jobs import MERGE_ASSETS, fetch_round, merge_round
from crawl_assets.schedules import recrawl_schedule, upkeep_schedule
from crawl_assets.start_round import start_round
from crawl_resources import from_environment
from crawl_resources.crawl import RESOURCE_KEY
from crawl_sensors.alerts import alert_sensor
from crawl_sensors.hints import ping_sensor, sitemap_sensor
from crawl_sensors.round_sensor import round_sensor_for

defs = dg.Definitions(
    assets=[*fetch_assets(is_rendering_on(from_environment())), *MERGE_ASSETS],
    jobs=[start_round, fetch_round, merge_round, *OPERATOR_JOBS],
    sensors=[round_sensor_for([start_round, fetch_round, merge_round]), sitemap_sensor, ping_sensor, alert_sensor],
    schedules=[recrawl_schedule, upkeep_schedule],
    resources={RESOURCE_KEY: from_environment()},
)
