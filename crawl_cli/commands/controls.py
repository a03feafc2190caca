"""The operator's commands."""

from argparse import Namespace

from crawl_cli.output.terminal import counted, say
from crawl_cli.seeds import seeds_of
from crawl_cli.stores import command_for, create_for_seeds, opened, record_settings, store_of
from roundcrawl.errors import InputError
from roundcrawl.operate.controls import Operator, checked_host, names_a_path


def seed(args: Namespace) -> None:
    found = opened(args, replaces_demo=True)
    operator = Operator(found.store, reason=args.reason)
    urls = seeds_of(args, operator.store.settings)
    if not urls:
        raise InputError("give a URL, or a list of them with --seeds")
    create_for_seeds(operator.store)
    record_settings(found)
    operator.seed(urls)
    say(f"Added {counted(len(urls), 'seed')}. If no crawl is running, start one: {command_for(args, 'crawl')}")


def recrawl(args: Namespace) -> None:
    _operator(args).recrawl(args.urls, args.host, args.all)
    say(f"Queued. If no crawl is running, start one: {command_for(args, 'crawl')}")


def block(args: Namespace) -> None:
    _operator(args).block(args.host, args.until)
    say(f"Blocked {checked_host(args.host)}, on every port and scheme. Other hosts of its domain are not blocked.")
    if names_a_path(args.host):
        say("The block is not limited to that path. For a path, add an exclude pattern to the host's [[site]] table.")


def unblock(args: Namespace) -> None:
    host = checked_host(args.host)
    say(f"Unblocked {host}." if _operator(args).unblock(host) else _not_in_force(args, f"{host} is not blocked"))


def throttle(args: Namespace) -> None:
    host = checked_host(args.host)
    pace = f"now gets at least {args.delay:g} s between requests" if args.delay else "is no longer throttled"
    changes = _operator(args).throttle(host, args.delay, args.until)
    say(f"{host} {pace}." if changes else _not_in_force(args, f"{host} is not throttled"))


def pause(args: Namespace) -> None:
    _operator(args).pause(args.until)
    say(f"Paused. To go on: {command_for(args, 'resume')}")


def resume(args: Namespace) -> None:
    if _operator(args).resume():
        say("Resumed.")
    else:
        say(f"The crawl is not paused, so nothing has changed. To run it: {command_for(args, 'crawl')}")


def purge(args: Namespace) -> None:
    from roundcrawl.query.connection import querying
    from roundcrawl.rounds.runner import Runner

    operator, host = _operator(args), checked_host(args.host)
    with Runner(operator.store) as runner:
        runner.settle(operator.purge(args.host))
    with querying(operator.store) as connection:
        was_fetched = connection.execute("FROM fetches WHERE host = ? LIMIT 1", [host]).fetchone()
    say(f"Blocked {host}" + (", and deleted its text and bodies." if was_fetched else ". It had never been fetched."))


def _not_in_force(args: Namespace, fact: str) -> str:
    return f"{fact}, so nothing has changed. To see what is in force: {command_for(args, 'status')}"


def _operator(args: Namespace) -> Operator:
    return Operator(store_of(args), reason=args.reason)
