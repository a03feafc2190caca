"""`roundcrawl report`."""

from argparse import Namespace
from pathlib import Path

from crawl_cli.output.terminal import say
from crawl_cli.stores import store_of
from roundcrawl.errors import CrawlError
from roundcrawl.query.report.page import report_page
from roundcrawl.store.privacy import create_output


def report(args: Namespace) -> None:
    store = store_of(args)
    page, path = report_page(store), Path(args.output)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        create_output(store, path)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise CrawlError(f"cannot write {path}: {error.strerror}") from None
    say(f"Wrote {path}")
