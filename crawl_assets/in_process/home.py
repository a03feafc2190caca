"""Where a store's Dagster instance lives, and its settings. This does not import Dagster."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from crawl_assets.in_process.adoption import adopt
from roundcrawl.errors import InputError
from roundcrawl.operate.startup import DAGSTER_FOLDER
from roundcrawl.paths import expanded
from roundcrawl.store.approvals import state_folder
from roundcrawl.store.backends.local import reporting_os_errors
from roundcrawl.store.store import Store

# A dagster.yaml can name any program to run, so these settings are used and a store's file is never loaded.
SETTINGS = """\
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
    tag_concurrency_limits:
      - key: dagster/backfill # leaves room for rounds and controls
        limit: 2
run_launcher:
  module: crawl_assets.in_process.launcher
  class: LocalRunLauncher
"""
# Dagster puts its folder's path into a database URL as it is, and would then open a file in another folder.
_URL_SYNTAX = re.compile(r"\?|%[0-9A-Fa-f]{2}")


def given_home() -> Path | None:
    """Return the folder that $DAGSTER_HOME names, if any. That instance has settings of its own."""
    given = os.environ.get("DAGSTER_HOME")
    return expanded(given).absolute() if given else None


def own_home(store: Store) -> Path:
    """The folder of the store's own instance, which may not exist yet."""
    if _holds_its_instance(store):
        return Path(store.blobs.location) / DAGSTER_FOLDER
    return state_folder() / re.sub(r"\W", "_", store.head().store_id)  # the id must not lead to another folder


def dagster_home(store: Store, say: Callable[[str], None] = lambda _: None) -> Path:
    """Return the instance's folder: $DAGSTER_HOME as it is, or else the store's own, made safe to use."""
    home = given_home() or own_home(store)
    if misread := _URL_SYNTAX.search(str(home)):
        raise InputError(f"Dagster cannot use {home}, as its path has {misread[0]}: set DAGSTER_HOME to another folder")
    with reporting_os_errors("write in", home):
        home.mkdir(parents=True, exist_ok=True)
        if given_home():
            return home
        if _holds_its_instance(store) and (stopped := adopt(home)):
            say(f"{home} was copied here, or made by another user or an earlier release. {stopped}")
        file = home / "dagster.yaml"
        if not file.exists():  # for Dagster's own commands, should the user point them here
            file.write_text(SETTINGS)
        elif not SETTINGS.encode().startswith(file.read_bytes()):  # release 0.1.0 wrote the first lines only
            say(f"{file} is ignored, as it could start any program. If you wrote it, set DAGSTER_HOME to its folder.")
    return home


def _holds_its_instance(store: Store) -> bool:
    return not (store.blobs.location.startswith("s3://") or _URL_SYNTAX.search(store.blobs.location))
