"""Cuts the tests off from the developer's own settings and accounts, and offers stores to test on."""

import gc
import os
import pkgutil
import shutil
import signal
import tempfile
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from crawl_cli.main import collect_garbage_rarely
from tests.support.programs import require
from tests.support.seaweed import CREDENTIALS, starting_s3, wait_for_s3

_SEAWEED_FOLDER = "TEST_SEAWEED_FOLDER"  # the variable that tells pytest's workers of the S3 service

settings.register_profile(
    "repeatable", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("repeatable")


def pytest_configure(config):
    # Not a fixture, since test modules and the libraries they import may read the environment as they load.
    config.add_cleanup((cleanups := ExitStack()).close)
    environment = cleanups.enter_context(pytest.MonkeyPatch.context())
    # A script's `&` has SIGINT ignored. Dagster would then ignore SIGTERM too, and so would every child process.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    state = cleanups.enter_context(tempfile.TemporaryDirectory(prefix="roundcrawl-state-"))
    for name in list(os.environ):
        if name.startswith(("ROUNDCRAWL_", "DAGSTER_", "AWS_")) or name.lower().endswith("_proxy"):
            environment.delenv(name)
    for name, value in {
        **CREDENTIALS,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "DAGSTER_DISABLE_TELEMETRY": "1",
        "OPENBLAS_NUM_THREADS": "1",  # or each process that loads NumPy starts threads that spin
        "XDG_CACHE_HOME": f"{state}/cache",
        "XDG_STATE_HOME": state,
    }.items():
        environment.setenv(name, value)
    # It takes no writes for its first 20 s, and uses CPU even when idle, so it starts now and all workers share it.
    if not hasattr(config, "workerinput") and shutil.which("weed"):
        folder = cleanups.enter_context(tempfile.TemporaryDirectory(prefix="seaweed-", ignore_cleanup_errors=True))
        cleanups.enter_context(starting_s3(Path(folder)))
        environment.setenv(_SEAWEED_FOLDER, folder)
    for fixtures in pkgutil.iter_modules([str(Path(__file__).with_name("fixtures"))]):
        config.pluginmanager.import_plugin(f"tests.fixtures.{fixtures.name}")


def pytest_collection_modifyitems(items):
    # Each file runs whole in one process, so those with the most slow tests have to start first.
    slow_tests = Counter(item.path for item in items if item.get_closest_marker("slow"))
    items.sort(key=lambda item: -slow_tests[item.path])


def pytest_collection_finish():
    # Every library is loaded by now, and each full collection would walk through all of them.
    gc.freeze()
    collect_garbage_rarely()  # as the command does


@pytest.fixture(scope="session", autouse=True)
def _no_waiting_for_the_disk():
    """The tests make many thousands of files, and only a power cut could tell whether they were synced."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "fsync", os.fstat)
        yield


@pytest.fixture(scope="session")
def seaweed():
    """An S3 service: `endpoint`, a boto3 `client`, a `bucket`, and `new_location()` for a store in it."""
    require("weed")
    return wait_for_s3(Path(os.environ[_SEAWEED_FOLDER]))


@pytest.fixture
def s3_location(seaweed, monkeypatch):
    """The location of a store on S3 that does not exist yet. Child processes can reach it too."""
    monkeypatch.setenv("AWS_ENDPOINT_URL", seaweed.endpoint)
    return seaweed.new_location()


@pytest.fixture(params=["local", "s3"])
def store_location(request, tmp_path):
    """The location of a store that does not exist yet: once a folder, once on S3."""
    return request.getfixturevalue("s3_location") if request.param == "s3" else str(tmp_path / "store")
