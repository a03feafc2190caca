"""Runs one round as the command does, on a given Dagster instance."""

from crawl_assets.in_process.recorder import RunRecorder


def run_round(instance, runner):
    runner.run_round(RunRecorder(runner.store, runner.progress, lambda: instance))
