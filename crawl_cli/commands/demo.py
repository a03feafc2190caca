"""`roundcrawl demo`: an ordinary crawl of a web that this process serves."""

from argparse import Namespace
from pathlib import Path

from crawl_assets.in_process.process import RecordingProcess
from crawl_cli.demo.servers import serve_demo_web
from crawl_cli.output.terminal import say
from crawl_cli.rounds import crawl_with_progress
from crawl_cli.stores import open_from_flags
from roundcrawl.errors import InputError
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.preflight import check_extraction
from roundcrawl.operate.startup import DAGSTER_FOLDER, clear_demo
from roundcrawl.query.views import create_store
from roundcrawl.settings import load_settings

_QUICK = ("delay_seconds=0.2", "ip_requests_per_second=50", "linger_seconds=2")


def demo(args: Namespace) -> None:
    given = open_from_flags(args, replaces_demo=True).store
    check_extraction(given.settings)
    if given.exists() and not given.head().is_demo:
        raise InputError(f"{given.blobs.location} holds a real crawl: give the demo a --store of its own")
    if not given.exists() and (folder := Path(given.blobs.location, DAGSTER_FOLDER)).exists():
        raise InputError(f"{folder} would be cleared away with the demo: give the demo a --store of its own")
    with RecordingProcess() as recording, serve_demo_web() as web:
        recording.start()
        on_loopback = ("scope=web", "allow_networks=['127.0.0.1/32']", f"dns_servers=['{web.dns_server}']")
        settings = load_settings(args.config, [*_QUICK, *args.set, *on_loopback])
        store = given.with_settings(settings.model_copy(update={"proxy": None, "site": [], "delta_table": None}))
        if store.exists():
            clear_demo(store)
        create_store(store, is_demo=True)
        say(f"Crawling a small web that is served on this machine, from {', '.join(web.seeds)}")
        Operator(store, reason="demo").seed(web.seeds)
        crawl_with_progress(args, store, recording)
