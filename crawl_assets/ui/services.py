"""`dagster dev` on a given instance, with the guarded web server: python -m crawl_assets.ui.services HOME OPTION…

Dagster has a setting for neither, so two functions that the command calls are replaced. If a new Dagster lacks one of
them, this fails to start.
"""

import sys
from collections.abc import Sequence
from pathlib import Path
from subprocess import Popen
from typing import Any
from unittest.mock import patch

import dagster as dg
from dagster._cli import dev
from dagster_shared.ipc import open_ipc_subprocess

from crawl_assets.in_process.instance import open_instance


def _start_service(command: Sequence[str], **options: Any) -> Popen[Any]:
    guarded = ["crawl_assets.ui.webserver" if word == "dagster_webserver" else word for word in command]
    return open_ipc_subprocess(guarded, **options)


def _open_instance(*_: object, **__: object) -> dg.DagsterInstance:
    """The other processes are handed its settings by this one."""
    return open_instance(Path(sys.argv[1]))


if __name__ == "__main__":
    with patch.multiple(
        dev, open_ipc_subprocess=_start_service, get_possibly_temporary_instance_for_cli=_open_instance
    ):
        dev.dev_command(sys.argv[2:])
