"""The operator's commands."""

from argparse import Namespace

from crawl_cli.output.terminal import counted, say
from crawl_cli.seeds import seeds_of
from crawl_cli.stores import command_for, create_for_seeds, store_of
from roundcrawl.errors import InputError
from roundcrawl.operate.controls import Operator, checked_host


def seed(args: Namespace) -> None:
    operator = _operator(args)
    urls = seeds_of(args, operator.store.settings)
    if not urls:
        raise InputError("give a URL, or a list of them with --seeds")
    create_for_seeds(operator.store)
    operator.seed(urls)
    say(f"Added {counted(len(urls), 'seed')}. If no crawl is running, start one: {command_for(args, 'crawl')}")


def recrawl(args: Namespace) -> None:
    _operator(args).recrawl(args.urls, args.host, args.all)
    say(f"Queued. If no crawl is running, start one: {command_for(args, 'crawl')}")


def block(args: Namespace) -> None:
    _operator(args).block(args.host, args.until)
    say(f"Blocked {checked_host(args.host)}, on every port and scheme. Other hosts of its domain are not blocked.")


def unblock(args: Namespace) -> None:
    _operator(args).unblock(args.host)
    say(f"Unblocked {checked_host(args.host)}.")


def throttle(args: Namespace) -> None:
    _operator(args).throttle(args.host, args.delay, args.until)
    pace = f"now gets at least {args.delay:g} s between requests" if args.delay else "is no longer throttled"
    say(f"{checked_host(args.host)} {pace}.")


def pause(args: Namespace) -> None:
    _operator(args).pause(args.until)
    say(f"Paused. To go on: {command_for(args, 'resume')}")


def resume(args: Namespace) -> None:
    _operator(args).resume()
    say("Resumed.")


def purge(args: Namespace) -> None:
    from roundcrawl.query.connection import querying
    from roundcrawl.rounds.runner import Runner

    operator, host = _operator(args), checked_host(args.host)
    with Runner(operator.store) as runner:
        runner.settle(operator.purge(host))
    with querying(operator.store) as connection:
        was_fetched = connection.execute("FROM fetches WHERE host = ? LIMIT 1", [host]).fetchone()
    say(f"Blocked {host}" + (", and deleted its text and bodies." if was_fetched else ". It had never been fetched."))


def _operator(args: Namespace) -> Operator:
    return Operator(store_of(args), reason=args.reason)
