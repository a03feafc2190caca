"""`roundcrawl unseed`."""

from argparse import Namespace

from crawl_cli.output.terminal import counted, say
from crawl_cli.stores import command_for, store_of
from roundcrawl.operate.controls import Operator
from roundcrawl.operate.verdicts import verdicts_on
from roundcrawl.settings.record import require_known_rules


def unseed(args: Namespace) -> None:
    store = store_of(args)
    require_known_rules(store.settings)
    urls = Operator(store, reason=args.reason).unseed(args.urls)
    say(f"Withdrew {urls[0] if len(urls) == 1 else counted(len(urls), 'seed')}, and any seed added by its redirects.")
    if store.settings.scope == "web":
        say("The scope is `web`, so every page stays in it. To leave a host out, use `block` or an exclude pattern.")
        return
    with verdicts_on(store) as verdicts:
        excluded, outside = verdicts.excluded().count, verdicts.documents_outside().count
    say(
        f"From the next round on, {counted(excluded, 'URL')} will be left out."
        if excluded
        else "No known URL leaves the scope."
    )
    if outside:
        say(f"The scope leaves out {counted(outside, 'document')}. To remove them: {command_for(args, 'prune')}")
