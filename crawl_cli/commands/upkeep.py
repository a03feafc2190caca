"""The commands that rework a store without sending a request."""

from argparse import Namespace

from crawl_cli.output.terminal import counted, say
from crawl_cli.preflight import check_extraction
from crawl_cli.stores import store_of
from roundcrawl.operate import upkeep
from roundcrawl.operate.controls import Operator
from roundcrawl.rounds.runner import Runner


def reprocess(args: Namespace) -> None:
    store = store_of(args)
    check_extraction(store.settings)
    store.head()
    with Runner(store) as runner:
        stale = upkeep.reprocess(runner, Operator(store))
    say(f"Parsed {counted(stale, 'page')} again." if stale else "Every page is as these settings would derive it.")


def compact(args: Namespace) -> None:
    done = upkeep.compact(store_of(args))
    say(f"Merged {counted(done.merged_files, 'file')}, and deleted {done.deleted_files:,} past their grace period.")


def reshard(args: Namespace) -> None:
    store = store_of(args)
    with Runner(store) as runner:
        runner.settle(Operator(store).reshard(args.shards))
    say(f"The store has {counted(store.head().shards, 'shard')}.")
