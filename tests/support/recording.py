"""Runs rounds and records them in Dagster, as the command does."""

from crawl_assets.in_process.process import RecordingProcess
from crawl_assets.in_process.recorder import ReportSender, RunRecorder
from crawl_assets.in_process.rounds import record_round
from roundcrawl.rounds.loop import run_crawl


def crawl_and_record(crawl, progress):
    with RecordingProcess() as process:
        run_crawl(crawl.store, progress, RunRecorder(process, crawl.store, progress.stop, print))


def run_round(instance, runner):
    """Run one round, and then record it in this process, on the given instance."""
    reports = []
    try:
        runner.run_round(ReportSender(reports.append))
    finally:
        record_round(instance, runner.store, runner.progress.stop, filter(None, reports))
