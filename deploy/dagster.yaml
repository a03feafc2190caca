# The instance of a fleet. The daemon, the web server and every worker need this folder's copy as $DAGSTER_HOME.
storage:
  postgres:
    postgres_url:
      env: ROUNDCRAWL_POSTGRES_URL # postgresql+psycopg2://user:password@host/database

run_launcher:
  module: dagster_celery.launcher
  class: CeleryRunLauncher
  config:
    broker:
      env: ROUNDCRAWL_REDIS_URL # redis://host:6379/0
    backend:
      env: ROUNDCRAWL_REDIS_URL
    default_queue: dagster

run_coordinator:
  module: dagster.core.run_coordinator
  class: QueuedRunCoordinator
  config:
    dequeue_interval_seconds: 1
    max_concurrent_runs: 32 # at least shards / shards_per_run, or a round's batches take turns

# Workers share no disk. What a run logs through Dagster is in Postgres.
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager

# round_sensor ticks every five seconds.
retention:
  sensor:
    purge_after_days:
      skipped: 1
      success: 30
      failure: 30

telemetry:
  enabled: false
