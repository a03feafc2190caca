"""The commands that rework a store without sending a request."""

from argparse import Namespace

from crawl_cli.output.terminal import say
from crawl_cli.stores import command_for, location_of, open_from_flags, record_settings, store_of
from roundcrawl.model.wording import counted
from roundcrawl.operate import upkeep
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.preflight import check_extraction
from roundcrawl.operate.recorded_settings import open_store, save_settings
from roundcrawl.rounds.runner import Runner
from roundcrawl.settings.record import FOR_GOOD_DAYS


def reprocess(args: Namespace) -> None:
    found = open_from_flags(args)
    store = found.store
    check_extraction(store.settings)
    record_settings(found)
    with Runner(store) as runner:
        stale = upkeep.reprocess(runner, Operator(store))
    say(f"Parsed {counted(stale, 'page')} again." if stale else "Every page is as these settings would derive it.")


def compact(args: Namespace) -> None:
    """What --set gives, such as a grace period of 0, counts for this once."""
    found = open_from_flags(args)
    if found.file:
        save_settings(open_store(location_of(args), args.config).store)
    done = upkeep.compact(found.store)
    if found.store.settings.archive_days == FOR_GOOD_DAYS:
        say("The store has not recorded its archive_days, so nothing has expired. Give the crawl's --config FILE.")
    say(f"Merged {counted(done.merged_files, 'file')}, and deleted {done.deleted_files:,} past their grace period.")


def rank(args: Namespace) -> None:
    ranked = upkeep.rank(open_from_flags(args).store)
    top = command_for(args, 'sql "select url, rank, inlinks from ranks order by rank desc limit 10"')
    say(f"Ranked {counted(ranked, 'document')}. To see the top: {top}" if ranked else "There are no documents to rank.")


def reshard(args: Namespace) -> None:
    store = store_of(args)
    with Runner(store) as runner:
        runner.settle(Operator(store).reshard(args.shards))
    say(f"The store has {counted(store.head().shards, 'shard')}.")
