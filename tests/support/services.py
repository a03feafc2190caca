"""Postgres and Redis on loopback."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.programs import free_port, require, running


@contextmanager
def serving_postgres():
    """Yields the URL of an empty database."""
    server = Path(require("postgres")).resolve()
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        folder, port, user = Path(name), free_port(), {}
        if os.geteuid() == 0:  # Postgres refuses to run as root
            nobody = pwd.getpwnam("nobody")
            shutil.chown(folder, nobody.pw_uid)
            user = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        setup = [server.with_name("initdb"), "-D", "data", "-U", "crawl", "-A", "trust", "-E", "UTF8", "--no-sync"]
        subprocess.run([*setup, "--no-locale"], cwd=folder, check=True, capture_output=True, **user)

        def is_ready():
            probe = [server.with_name("pg_isready"), "-q", "-h", "127.0.0.1", "-p", str(port), "-U", "crawl"]
            return subprocess.run(probe, check=False).returncode == 0

        command = [server, "-D", "data", "-h", "127.0.0.1", "-p", port, "-k", folder, "-F"]
        with running(command, folder / "log", ready=is_ready, stop=signal.SIGQUIT, cwd=folder, **user):
            yield f"postgresql+psycopg2://crawl@127.0.0.1:{port}/postgres"


@contextmanager
def serving_redis(folder):
    port = free_port()
    command = [require("redis-server"), "--bind", "127.0.0.1", "--port", port, "--save", "", "--dir", folder]
    with running(command, folder / "redis.log", port=port):
        yield f"redis://127.0.0.1:{port}/0"
