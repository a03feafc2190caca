"""The workers' Celery settings. dagster_celery.app imports a module of this name."""

import os

broker_url = result_backend = os.environ["ROUNDCRAWL_REDIS_URL"]
imports = ["crawl_assets.definitions"]  # or each worker's first batch starts seconds after the others
worker_prefetch_multiplier = 1
# A worker then takes a run only when it has a free process, so none waits behind a batch or dies with a worker.
worker_disable_prefetch = True
