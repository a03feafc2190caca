"""Dagster's web server, with the guard around its app. It takes the options of `dagster-webserver`."""

import os
import socket
from typing import Any
from unittest.mock import patch

from dagster_webserver import cli
from dagster_webserver.app import create_app_from_workspace_process_context

from crawl_assets.ui.guard import SameOriginGuard


def _guarded_app(*args: Any, **options: Any) -> SameOriginGuard:
    listened, allowed = os.environ.get("_ROUNDCRAWL_UI_HOST", "localhost"), os.environ.get("ROUNDCRAWL_ALLOW_HOSTS", "")
    app = create_app_from_workspace_process_context(*args, **options)
    return SameOriginGuard(app, ["localhost", socket.gethostname(), listened], allowed.split())


if __name__ == "__main__":
    with patch.object(cli, "create_app_from_workspace_process_context", _guarded_app):
        cli.main()  # type: ignore[no-untyped-call]
