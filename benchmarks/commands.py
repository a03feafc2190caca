"""What the commands cost on Python's manual, and on ten times that: python -m benchmarks.commands

The manual is imported from a WARC. Each further host has it with some letters swapped, so that no page is a copy.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from itertools import islice, permutations
from pathlib import Path

from benchmarks.waits import NO_DELAY, serving_folder

MANUAL = Path("/usr/share/doc/python3.11/html")
HOST_COUNTS = (1, 10)
LETTERS = b"cdhirw"  # of which no common character reference has any
PAGE = "http://docs0.test/library/json.html"
COMMAND = [sys.executable, "-m", "crawl_cli"]
IN_PYTHON = """import roundcrawl
assert roundcrawl.search("crawl-store", "json") and list(roundcrawl.changes("crawl-store", since="1d"))"""
IN_DAGSTER = """import dagster
from crawl_assets.definitions import defs
from crawl_assets.events.reporter import Reporter
from crawl_resources.names import Names
from roundcrawl.store.store import Store
instance = dagster.DagsterInstance.ephemeral()
Reporter.outside_runs(instance, Names(), Store.at("crawl-store")).catch_up()
dagster.materialize(defs.assets, instance=instance, resources=defs.resources, selection=["roundcrawl/ranks"])"""
MCP_CALLS = {"search": {"query": "json"}, "read": {"url": PAGE}, "changes": {}, "sql": {"query": "FROM hosts"}}


def write_warc(path, hosts):
    with path.open("wb") as warc:
        for number, letters in enumerate(islice(permutations(LETTERS), 0, 71 * hosts, 71)):
            swaps = bytes.maketrans(LETTERS, bytes(letters))
            for page in sorted(MANUAL.rglob("*.html")):
                pieces = re.split(rb"(<[^>]*>)", page.read_bytes())
                pieces[::2] = [text.translate(swaps) for text in pieces[::2]]
                block = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + b"".join(pieces)
                head = (
                    "WARC/1.1\r\nWARC-Type: response\r\nWARC-Date: 2025-01-01T00:00:00Z\r\n"
                    f"WARC-Target-URI: http://docs{number}.test/{page.relative_to(MANUAL)}\r\n"
                    f"Content-Length: {len(block)}\r\n\r\n"
                )
                warc.write(head.encode() + block + b"\r\n\r\n")


def call_each_tool(server):
    def send(**message):
        print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

    client = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "benchmark", "version": "1"}}
    send(id=0, method="initialize", params=client)
    server.stdout.readline()
    send(method="notifications/initialized")
    for name, arguments in MCP_CALLS.items():
        send(id=name, method="tools/call", params={"name": name, "arguments": arguments})
        answer = json.loads(server.stdout.readline())
        assert not answer["result"].get("isError"), answer


def measure(folder, name, command):
    """Print a program's CPU seconds, with those of its children, and the peak RSS of the largest of them."""
    log = Path(folder, "log")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with log.open("w") as errors, subprocess.Popen(command, cwd=folder, stderr=errors, text=True, **pipes) as process:
        if command[-1] == "mcp":
            call_each_tool(process)
        process.stdin.close()
        process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{name} failed:\n{log.read_text()}")
    print(f"{name}: {usage.ru_utime + usage.ru_stime:.1f} CPU s, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


def programs(manual_url):
    commands = {
        "import": ["import", "manual.warc"],
        "rank": ["rank"],
        "the first search": ["search", "json"],
        "a later search": ["search", "event loop"],
        "a count of documents": ["sql", "SELECT count(*) FROM documents"],
        "broken_links": ["sql", "FROM broken_links"],
        "entities": ["sql", "FROM entities"],
        "changes --since": ["changes", "--since", "1d"],
        "explain": ["explain", PAGE],
        "report": ["report"],
        "mcp, with a call of each tool": ["mcp"],
        "try": ["try", f"{manual_url}library/json.html", *NO_DELAY],
    }
    yield from ((name, [*COMMAND, *words]) for name, words in commands.items())
    yield "search and changes in Python", [sys.executable, "-c", IN_PYTHON]
    yield "reporting to Dagster, and its asset for ranks", [sys.executable, "-c", IN_DAGSTER]


def main():
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    for hosts in HOST_COUNTS:
        print(f"Copies of the manual: {hosts}")
        with tempfile.TemporaryDirectory() as folder, serving_folder(MANUAL) as url:
            write_warc(Path(folder, "manual.warc"), hosts)
            for name, command in programs(url):
                measure(folder, name, command)


if __name__ == "__main__":
    main()
