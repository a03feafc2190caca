"""Like Kubernetes' launcher, it finds no worker for a run that it has not launched."""

import sys

from dagster._core.launcher import CheckRunHealthResult, WorkerStatus  # a launcher's interface, which is not exported

from crawl_assets.in_process.launcher import LocalRunLauncher

LAUNCHED_TAG, CHECKED_TAG = "test/launched", "test/checked"
MONITORING = {
    "run_launcher": {"module": __name__, "class": "MonitoredLauncher"},
    "run_monitoring": {"enabled": True, "poll_interval_seconds": 2},
}

# The daemon looks at backfills every 30 seconds, and has no setting for that. It loads this module as it starts.
if daemon := sys.modules.get("dagster._daemon.controller"):
    daemon.DEFAULT_DAEMON_INTERVAL_SECONDS = 3


class MonitoredLauncher(LocalRunLauncher):
    supports_check_run_worker_health = True

    def launch_run(self, context):
        self._instance.add_run_tags(context.dagster_run.run_id, {LAUNCHED_TAG: context.dagster_run.run_id})
        super().launch_run(context)

    def check_run_worker_health(self, run):
        if CHECKED_TAG not in run.tags:
            self._instance.add_run_tags(run.run_id, {CHECKED_TAG: "true"})
        is_known = run.tags.get(LAUNCHED_TAG) == run.run_id
        return CheckRunHealthResult(WorkerStatus.RUNNING if is_known else WorkerStatus.NOT_FOUND)
