"""Follows docs/tutorial.md: runs each of its blocks, and looks for the output that the page shows."""

import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

from tests.reference import DOCS
from tests.support.ports import free_port
from tests.support.programs import wait_until

PROGRAMS = {"sh": ["bash", "-e", "-c"], "python": [sys.executable, "-c"]}


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def test_the_tutorial_works_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    port = free_port()
    page = (DOCS / "tutorial.md").read_text().replace("8765", str(port))
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    assert {language for language, _ in blocks} == {"sh", "python", "text"}
    output = ""
    with ExitStack() as stack:
        for language, code in blocks:
            if language == "text":
                assert [line for line in code.splitlines() if line not in output] == [], output
            elif "http.server" in code:  # in the second terminal
                server = stack.enter_context(subprocess.Popen(shlex.split(code)))
                stack.callback(server.kill)
                wait_until(lambda: is_listening(port))
            else:
                done = subprocess.run([*PROGRAMS[language], code], capture_output=True, text=True, check=False)
                output = done.stdout + done.stderr
                assert done.returncode == 0, output
