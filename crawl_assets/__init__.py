"""The crawl as Dagster assets, jobs, checks and schedules."""
