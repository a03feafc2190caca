"""`roundcrawl report`."""

from argparse import Namespace
from pathlib import Path

from crawl_cli.output.terminal import say
from crawl_cli.stores import store_of
from roundcrawl.errors import CrawlError
from roundcrawl.query.report import report_page


def report(args: Namespace) -> None:
    page, path = report_page(store_of(args)), Path(args.output)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(page, encoding="utf-8")
    except OSError as error:
        raise CrawlError(f"cannot write {path}: {error.strerror}") from None
    say(f"Wrote {path}")
