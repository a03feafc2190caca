"""Drives the installed `roundcrawl` command against a Web, and times any command."""

from __future__ import annotations

import ctypes
import json
import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

from .model import ALLOWED_NETWORK, Web

PR_SET_CHILD_SUBREAPER = 36
ROUNDCRAWL = Path(sys.executable).with_name("roundcrawl")


@dataclass
class Cost:
    code: int
    wall: float
    cpu: float  # of the whole process tree


def timed(command: list[str], log: Path, limit: float) -> Cost:
    """Run `command` with its output in `log`; past `limit` seconds its process group is ended."""
    with _adopting_orphans(), log.open("ab") as out:
        before, start = _children_cpu(), time.monotonic()
        process = subprocess.Popen(command, stdout=out, stderr=out, cwd=log.parent, start_new_session=True)
        try:
            with suppress(subprocess.TimeoutExpired):
                process.wait(limit)
        finally:
            wall = time.monotonic() - start
            kill(process)
    return Cost(process.returncode, wall, _children_cpu() - before)


def kill(process: subprocess.Popen[bytes]) -> None:
    """SIGKILL a process that leads its own group, with all its workers."""
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    with suppress(ChildProcessError):
        while os.waitpid(-process.pid, 0):
            pass


@contextmanager
def _adopting_orphans() -> Iterator[None]:
    """Adopt and wait for the workers that outlive their parent, so that their CPU time counts. Linux only."""
    prctl, earlier = ctypes.CDLL(None).prctl, set(psutil.Process().children())
    prctl(PR_SET_CHILD_SUBREAPER, 1)
    try:
        yield
    finally:
        psutil.wait_procs(set(psutil.Process().children()) - earlier, timeout=3)
        prctl(PR_SET_CHILD_SUBREAPER, 0)


def _children_cpu() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def write_host_table(web: Web, folder: Path) -> Path:
    """Names and their addresses, as JSON, for a crawler that cannot be given a DNS server."""
    path = folder / "hosts.json"
    path.write_text(json.dumps({site.host: site.ip for site in web.sites.values()}))
    return path


class Crawler:
    """One store in `folder`, set up for `web`."""

    def __init__(self, web: Web, folder: Path, **settings: object) -> None:
        self.folder, self.log = folder, folder / "output.log"
        self.store, self.seeds, self.config = folder / "store", folder / "seeds.txt", folder / "crawl.toml"
        self.seeds.write_text("\n".join(web.seeds()) + "\n")
        self.settings = {
            "contact": "https://crawler.example/about",
            "scope": "web",
            "delay_seconds": web.delay,
            "min_delay_seconds": web.delay,
            "ip_requests_per_second": 1000,
            "allow_networks": [ALLOWED_NETWORK],
            "dns_servers": [f"127.0.0.1:{web.port}"],
            "timeout_seconds": 3,
            "linger_seconds": 6,
        } | web.settings
        self.configure(**settings)

    def configure(self, **settings: object) -> None:
        self.settings |= settings
        self.config.write_text("".join(f"{k} = {json.dumps(v)}\n" for k, v in self.settings.items()))

    def command(self, *words: str) -> list[str]:
        return [str(ROUNDCRAWL), *words, "--store", str(self.store), "--config", str(self.config)]

    def crawl(self, *options: str, limit: float = 300) -> Cost:
        return timed(self.command("crawl", "--seeds", str(self.seeds), *options), self.log, limit)

    def start(self, *words: str) -> subprocess.Popen[bytes]:
        with self.log.open("ab") as out:
            return subprocess.Popen(
                self.command(*words), stdout=out, stderr=out, cwd=self.folder, start_new_session=True
            )

    def run(self, *words: str) -> str:
        done = subprocess.run(self.command(*words), capture_output=True, text=True, cwd=self.folder, timeout=300)
        if done.returncode:
            raise RuntimeError(f"roundcrawl {words[0]} exited {done.returncode}: {done.stderr[-300:]}")
        return done.stdout

    def sql(self, query: str) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.run("sql", query, "--format", "jsonl").split("\n") if line]

    def documents(self) -> dict[str, str]:
        return {row["url"]: row["text"] or "" for row in self.sql("select url, text from documents")}
