"""Opens a store's Dagster instance, to run rounds on in this process."""

import re
import shutil
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg
import yaml
from dagster._core.instance.ref import InstanceRef
from sqlalchemy.exc import SQLAlchemyError

from crawl_assets.in_process.event_log import KeptOpenEventLog
from crawl_assets.in_process.home import SETTINGS, dagster_home, given_home
from roundcrawl.errors import CrawlError
from roundcrawl.store.store import Store

_LEAST_FREE_BYTES = 2**20
_OWN_STORAGE = ("storage", "event_log_storage", "instance_class")


def open_instance(home: Path, overrides: dict[str, object] | None = None) -> dg.DagsterInstance:
    """Open the instance in `home`. Its dagster.yaml is loaded only if $DAGSTER_HOME names that folder."""
    if home == given_home():
        reference = InstanceRef.from_dir(str(home), overrides=overrides)
    else:
        no_file_here, settings = str(Path(__file__).parent), yaml.safe_load(SETTINGS) | (overrides or {})
        reference = InstanceRef.from_dir(str(home), config_dir=no_file_here, overrides=settings)
    return dg.DagsterInstance.from_ref(reference)


@contextmanager
def instance_of(store: Store, say: Callable[[str], None] = lambda _: None) -> Iterator[dg.DagsterInstance]:
    """Open the instance for the store's runs, and turn its failures into errors that say what to do."""
    home = dagster_home(store, say)
    try:
        with open_instance(home, _overrides(home)) as instance:
            yield instance
    except (SQLAlchemyError, sqlite3.Error, dg.DagsterInvalidConfigError, yaml.YAMLError, OSError) as error:
        if _is_disk_full(home, error):
            raise CrawlError(
                f"the disk that holds {home} is full. The store is whole: free some space, and run the command again"
            ) from error
        raise CrawlError(
            f"Dagster cannot use its instance in {home}: {str(error).splitlines()[0]}. The store is whole; "
            "if the instance is damaged, deleting it loses run history and nothing else"
        ) from error


def _is_disk_full(home: Path, error: Exception) -> bool:
    """Where SQLite cannot make or map a file, it reports an I/O error and not a full disk."""
    if re.search("disk is full|No space left|quota exceeded", str(error)):
        return True
    return home.is_dir() and shutil.disk_usage(home).free < _LEAST_FREE_BYTES


def _overrides(home: Path) -> dict[str, object]:
    """Choose the quick event log. In dagster.yaml, that would break when the folder or the class is renamed."""
    file = home / "dagster.yaml"
    config = yaml.safe_load(file.read_bytes()) if home == given_home() and file.exists() else None
    if isinstance(config, dict) and any(config.get(key) for key in _OWN_STORAGE):
        return {}
    storage = {"module": KeptOpenEventLog.__module__, "class": KeptOpenEventLog.__name__}
    return {"event_log_storage": storage | {"config": {"base_dir": str(home / "history" / "runs")}}}
