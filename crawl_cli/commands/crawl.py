"""`roundcrawl crawl`: runs rounds until nothing is due."""

from argparse import Namespace

from crawl_assets.in_process.process import RecordingProcess
from crawl_cli.output.terminal import say


def crawl(args: Namespace) -> None:
    """Check the settings, post any seeds, and crawl."""
    with RecordingProcess() as recording:
        if args.urls or args.seeds:  # so there will be a round, and Dagster takes longer to load than a small crawl
            recording.start()
        from crawl_cli.rounds import crawl_with_progress
        from crawl_cli.seeds import GivenSeeds
        from crawl_cli.stores import open_from_flags
        from roundcrawl.operate.crawling import prepare_crawl
        from roundcrawl.operate.metrics import serving_metrics

        found = open_from_flags(args, replaces_demo=True)
        store, given = found.store, GivenSeeds(args)
        with serving_metrics(store):
            with given.gather(store) as seeds:
                how = "give a URL, or --seeds FILE"
                prepare_crawl(found, seeds, info=say, warn=say, how_to_seed=how, watch=args.watch)
            if store.settings.contact is None:
                say("Site owners cannot reach you: set `contact` in crawl.toml, or add --set contact=you@example.org")
            crawl_with_progress(
                args, store, recording, max_pages=args.max_pages, max_rounds=args.max_rounds, watch=args.watch
            )
    given.require_whole()
