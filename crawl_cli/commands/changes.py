"""`roundcrawl changes`."""

import sys
from argparse import Namespace

from crawl_cli.output.formats import to_json
from crawl_cli.stores import store_of
from roundcrawl.query import feed


def changes(args: Namespace) -> None:
    left_out = () if args.text else ("title", "text", "markdown")
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    for change in feed.changes(store_of(args), args.after, text=args.text):
        print(to_json({name: value for name, value in vars(change).items() if name not in left_out}))
