#!/bin/sh
# The fleet's one daemon. It evaluates the sensors, and hands their runs to Celery.
set -eu
cd "$(dirname "$0")"
export DAGSTER_HOME="$PWD" ROUNDCRAWL_CONFIG="${ROUNDCRAWL_CONFIG:-$PWD/crawl.toml}"
dagster sensor start round_sensor --module-name crawl_assets.definitions
exec dagster-daemon run --module-name crawl_assets.definitions "$@"
