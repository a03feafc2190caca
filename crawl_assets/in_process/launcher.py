"""The run launcher of a store's own instance. Each store's copy of the settings names this module and class."""

import dagster as dg

from crawl_resources.partitions import is_in_process


class LocalRunLauncher(dg.DefaultRunLauncher):
    """Also terminates the runs of `roundcrawl crawl`, which it has not launched. They watch their own status."""

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if run is None or run.is_finished or not is_in_process(run):
            return bool(super().terminate(run_id))  # type: ignore[no-untyped-call]
        self._instance.report_run_canceling(run)
        return True
