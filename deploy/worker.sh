#!/bin/sh
# One worker, which takes one run at a time. Arguments go to `celery worker`.
set -eu
cd "$(dirname "$0")"
export DAGSTER_HOME="$PWD" ROUNDCRAWL_CONFIG="${ROUNDCRAWL_CONFIG:-$PWD/crawl.toml}" PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}"
exec celery --app dagster_celery.app worker --queues dagster --concurrency 1 --hostname "worker-$$@%h" "$@"
