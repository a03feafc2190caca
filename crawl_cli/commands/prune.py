"""`roundcrawl prune`."""

import sys
from argparse import Namespace

from crawl_cli.output.terminal import say
from crawl_cli.stores import command_for, open_from_flags
from roundcrawl.model.wording import counted
from roundcrawl.operate import prune as pruning
from roundcrawl.operate.controls import Operator
from roundcrawl.rounds.runner import Runner


def prune(args: Namespace) -> None:
    store = open_from_flags(args).store
    outside = pruning.documents_outside(store)
    if not outside.count:
        say("No document is outside the scope or the [[site]] rules.")
        return
    documents = counted(outside.count, "document")
    say(f"The scope and the [[site]] rules leave out {documents}" + (", such as:" if outside.is_cut else ":"))
    say(*(f"  {example.url} ({example.reason})" for example in outside.examples))
    if not args.yes and not _is_confirmed(f"Remove {documents}?"):
        say(f"Nothing has been removed. To remove them: {command_for(args, 'prune --yes')}")
        return
    with Runner(store) as runner:
        removed = pruning.prune(runner, Operator(store, reason=args.reason))
    say(f"Removed {counted(removed, 'document')}. The feed has a delete for each, with the reason out_of_scope.")


def _is_confirmed(question: str) -> bool:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return False
    print(f"{question} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")
