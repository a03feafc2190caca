"""Finding, starting and waiting for the real programs that tests run against."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

from tests.support.ports import free_port

__all__ = ["accepts_connections", "free_port", "names_of_living", "require", "running", "wait_until"]


def require(name):
    """The path of a program. Without it the test is skipped, or fails when CI=true."""
    # Debian keeps nginx and PostgreSQL's servers off an ordinary user's PATH.
    postgres = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    folders = [Path(sys.executable).parent, *os.get_exec_path(), "/usr/sbin", *postgres]
    if path := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return path
    if os.environ.get("CI") == "true":
        pytest.fail(f"{name} is not installed")
    pytest.skip(f"{name} is not installed")


def wait_until(condition, what="the condition", *, timeout=180, interval=0.05):
    """Poll `condition` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(interval)
    return result


def names_of_living(processes):
    names = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            names += [process.name()] if process.status() != psutil.STATUS_ZOMBIE else []
    return names


def accepts_connections(port):
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running(command, log, *, port=None, ready=None, timeout=180, stop=signal.SIGTERM, **popen_options):
    """Run a server, with its output in the file `log`, and end its process group afterwards.

    Yields the Popen once `port` accepts connections and `ready()` is true, as far as they are given.
    """
    command, log = [str(word) for word in command], Path(log)
    with log.open("ab") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **popen_options
        )

    def started():
        if process.poll() is not None:
            raise ChildProcessError(f"{command[0]} exited with status {process.returncode}")
        return (port is None or accepts_connections(port)) and (ready is None or ready())

    try:
        try:
            wait_until(started, f"{command[0]} to start", timeout=timeout)
        except (TimeoutError, ChildProcessError) as error:
            error.add_note(log.read_text(errors="replace")[-3000:])
            raise
        yield process
    finally:
        process.send_signal(stop)
        with suppress(subprocess.TimeoutExpired):
            process.wait(10)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
