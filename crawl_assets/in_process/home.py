"""Where a store's Dagster instance lives. This does not import Dagster."""

import os
from pathlib import Path

from roundcrawl.store.backends.local import reporting_os_errors
from roundcrawl.store.store import Store

FOLDER = "dagster"
# As release 0.1.0 wrote it. A file that still says just this is brought up to date.
_FIRST_CONFIG = """\
telemetry:
  enabled: false
nux:
  enabled: false
python_logs:
  python_log_level: INFO
compute_logs:
  module: dagster._core.storage.noop_compute_log_manager
  class: NoOpComputeLogManager
concurrency:
  runs:
    max_concurrent_runs: 4
"""
_CONFIG = f"""{_FIRST_CONFIG}\
    tag_concurrency_limits:
      - key: dagster/backfill # leaves room for rounds and controls
        limit: 2
run_launcher:
  module: crawl_assets.in_process.launcher
  class: LocalRunLauncher
"""


def dagster_home(store: Store) -> Path:
    """$DAGSTER_HOME as it is, or else a folder of ours, which is set up on first use."""
    if given := os.environ.get("DAGSTER_HOME"):
        home = Path(given).expanduser().absolute()
    elif store.blobs.location.startswith("s3://"):
        state = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local" / "state")
        home = state / "roundcrawl" / store.head().store_id
    else:
        home = Path(store.blobs.location) / FOLDER
    with reporting_os_errors("write in", home):
        home.mkdir(parents=True, exist_ok=True)
        file = home / "dagster.yaml"
        if not given and (not file.exists() or file.read_bytes() == _FIRST_CONFIG.encode()):  # else it was edited
            draft = home / f"dagster.yaml.{os.getpid()}"
            draft.write_text(_CONFIG)
            draft.replace(file)
    return home
