"""`roundcrawl verify`: names each damaged or missing file."""

from argparse import Namespace

from crawl_cli.output.terminal import say
from crawl_cli.stores import location_of
from roundcrawl.errors import StoreError
from roundcrawl.model.wording import counted, printable
from roundcrawl.settings import load_settings
from roundcrawl.store.store import Store
from roundcrawl.store.upkeep.verify import verify as problems_of


def verify(args: Namespace) -> None:
    # Not the recorded settings: reading them would stop at the damage that this is to list.
    store = Store.at(location_of(args), load_settings(args.config, args.set))
    problems = problems_of(store)
    for problem in problems:
        print(printable(problem), flush=True)
    if problems:
        raise StoreError(f"found {counted(len(problems), 'problem')} in {store.blobs.location}")
    files = store.head().files
    say(f"The store is whole: {counted(len(files), 'file')}, {sum(file.size for file in files) / 2**20:,.1f} MB.")
