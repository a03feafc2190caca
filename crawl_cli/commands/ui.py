"""`roundcrawl ui`: this process becomes `dagster dev`, on the store's instance."""

import json
import os
import signal
import socket
import sys
from argparse import Namespace
from pathlib import Path

from crawl_assets.in_process.home import dagster_home, given_home
from crawl_cli.listening import cannot_listen, url_of
from crawl_cli.output.terminal import say
from crawl_cli.stores import open_from_flags, record_settings
from roundcrawl.errors import InputError
from roundcrawl.operate.preflight import check_extraction, check_fetching
from roundcrawl.paths import expanded
from roundcrawl.query.views import create_store
from roundcrawl.settings.record import require_all_to_crawl

_LOCATION = "crawl_assets.definitions"
# Dagster warns of these about its own code, and a user can do nothing about them.
_NOISE = "ignore:Function `dev_command`,ignore:Parameter `owners`"


def ui(args: Namespace) -> None:
    found = open_from_flags(args)
    store = found.store
    check_extraction(store.settings)
    try:
        require_all_to_crawl(store.settings)
    except InputError as error:
        say(f"No round can be run from this UI, because {error}")
    else:
        check_fetching(store.settings)
    try:
        socket.create_server(
            (args.host, args.port), family=socket.AF_INET6 if ":" in args.host else socket.AF_INET
        ).close()
    except OSError as error:
        raise cannot_listen(args.host, args.port, error) from None
    if not store.exists():
        create_store(store)
    if found.file or args.set:
        record_settings(found)
    home = dagster_home(store, say)

    from crawl_assets.events.reporter import Reporter
    from crawl_assets.in_process.instance import open_instance
    from crawl_assets.in_process.team_instance import names_on, require_no_other_work

    with open_instance(home) as instance:
        require_no_other_work(instance, _LOCATION)
        names = names_on(instance)
        Reporter.outside_runs(instance, names, store).catch_up()
    environment = os.environ | {
        "PYTHONSAFEPATH": "1",  # the working folder may be a store from elsewhere, so nothing is imported from it
        "DAGSTER_DISABLE_TELEMETRY": "1",  # also where $DAGSTER_HOME has a dagster.yaml that is not ours
        "PYTHONWARNINGS": ",".join(filter(None, [_NOISE, os.environ.get("PYTHONWARNINGS")])),
        "ROUNDCRAWL_STORE": store.blobs.location,
        "ROUNDCRAWL_CONFIG": str(expanded(args.config).absolute()) if args.config else "",
        "_ROUNDCRAWL_OVERRIDES": json.dumps(args.set),
        "_ROUNDCRAWL_PREFIXED": " ".join(names.prefixed),
        "_ROUNDCRAWL_UI_HOST": args.host,
        "ROUNDCRAWL_ALLOW_HOSTS": " ".join([*args.allow_host, os.environ.get("ROUNDCRAWL_ALLOW_HOSTS", "")]),
    }
    if given_home():
        environment["DAGSTER_HOME"] = str(home)  # Dagster wants it absolute
    say(f"Starting the Dagster UI on {url_of(args.host, args.port)} for {store.blobs.location}. Ctrl-C stops it.")
    words = ["-m", _LOCATION, "--working-directory", str(Path(__file__).parents[2])]
    words += ["--host", args.host, "--port", str(args.port), "--log-level", "warning"]
    # A script's `&` has SIGINT ignored, and Dagster would then ignore SIGTERM too.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    os.execve(sys.executable, [sys.executable, "-m", "crawl_assets.ui.services", str(home), *words], environment)
