"""`roundcrawl backup`: copies the store, even while it is being crawled."""

import shlex
from argparse import Namespace

from crawl_cli.output.terminal import say
from crawl_cli.stores import store_of
from roundcrawl.model.wording import counted
from roundcrawl.operate.backup import backup as back_up
from roundcrawl.store.store import Store


def backup(args: Namespace) -> None:
    store = store_of(args)
    done = back_up(store, Store.at(args.destination, store.settings))
    rounds = counted(done.head.round + 1, "round") + (", and one that is open" if done.head.plan else "")
    say(
        f"Copied {counted(done.copied_files, 'file')} ({done.copied_bytes / 2**20:,.1f} MB). The copy has {rounds}.",
        f"To go on from it, in place of this store: roundcrawl crawl --store {shlex.quote(args.destination)}",
    )
