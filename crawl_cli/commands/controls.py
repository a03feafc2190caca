"""The operator's commands."""

import time
from argparse import Namespace

from crawl_cli.output.terminal import counted, say
from crawl_cli.seeds import seeds_of
from crawl_cli.stores import command_for, create_for_seeds, opened, record_settings, store_of
from roundcrawl.errors import CrawlError, InputError
from roundcrawl.operate.controls import Operator, checked_host, checked_target, whole_host
from roundcrawl.query.connection import querying
from roundcrawl.store.controls import controls_in_force
from roundcrawl.web.urls import names_a_path


def seed(args: Namespace) -> None:
    found = opened(args, replaces_demo=True)
    with seeds_of(args, found.store) as seeds:
        if not seeds.count:
            raise InputError("give a URL, or a list of them with --seeds")
        create_for_seeds(found.store)
        record_settings(found)
        Operator(found.store, reason=args.reason).post_seeds(seeds)
    say(f"Added {counted(seeds.count, 'seed')}. If no crawl is running, start one: {command_for(args, 'crawl')}")


def recrawl(args: Namespace) -> None:
    operator = _operator(args)
    operator.recrawl(args.urls, args.host, args.all)
    if args.host and not _knows(operator, checked_host(args.host)):
        say(f"No URL of {checked_host(args.host)} is known yet. To add it: {command_for(args, 'seed URL')}")
        return
    if args.host and names_a_path(args.host):
        say(f"--host is not limited to that path: this covers all of {checked_host(args.host)}.")
    say(f"Queued. If no crawl is running, start one: {command_for(args, 'crawl')}")


def accept(args: Namespace) -> None:
    from roundcrawl.query.held import held_hosts

    operator, host = _operator(args), whole_host(args.host, "accept")
    with querying(operator.store) as connection:
        held = held_hosts(connection, operator.store.settings.hold_days)
    if pages := sum(each.pages for each in held if each.host == host):
        operator.accept(host)
        say(f"Accepted the held changes of {counted(pages, 'page')} on {host}. The next round fetches them again.")
        say(f"If no crawl is running, start one: {command_for(args, 'crawl')}")
    else:
        others = f" Held hosts: {', '.join(each.host for each in held[:10])}." if held else ""
        say(f"Nothing is held on {host}, so nothing has changed.{others}")


def block(args: Namespace) -> None:
    _operator(args).block(args.host, args.until)
    host = checked_target(args.host)
    others = (
        "" if host.startswith("*.") else f" Other hosts of its domain are not blocked: '*.{host}' takes in those below."
    )
    say(f"Blocked {host}, on every port and scheme.{others}")
    if names_a_path(args.host):
        say("The block is not limited to that path. For a path, add an exclude pattern to the host's [[site]] table.")


def unblock(args: Namespace) -> None:
    host = checked_target(args.host)
    operator = _operator(args)
    was_blocked = operator.unblock(host)
    if controls_in_force(operator.store).blocked_until(host) > time.time():
        say(f"{host} stays blocked by a block of a whole domain. To see it: {command_for(args, 'status')}")
    else:
        say(f"Unblocked {host}." if was_blocked else _not_in_force(args, f"{host} is not blocked"))


def throttle(args: Namespace) -> None:
    host = checked_target(args.host)
    pace = f"now gets at least {args.delay:g} s between requests" if args.delay else "is no longer throttled"
    operator = _operator(args)
    changes = operator.throttle(host, args.delay, args.until)
    if (seconds := controls_in_force(operator.store).throttle_seconds(host, time.time())) > args.delay:
        say(f"{host} stays at {seconds:g} s between requests, by a throttle of a whole domain.")
    else:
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
    from roundcrawl.query.exports.delta import catch_up_table
    from roundcrawl.rounds.runner import Runner

    found = opened(args)
    operator, host = Operator(found.store, reason=args.reason), checked_target(args.host)
    with Runner(operator.store) as runner:
        runner.settle(operator.purge(args.host))
    with querying(operator.store) as connection:
        was_fetched = connection.execute(
            "FROM fetches WHERE host = $host OR ($host[:2] = '*.' AND ends_with('.' || host, $host[2:])) LIMIT 1",
            {"host": host},
        ).fetchone()
    say(f"Blocked {host}" + (", and deleted its text and bodies." if was_fetched else ". It had never been fetched."))
    unknown = ["the store does not record where it is"] if was_fetched and "delta_table" in found.missing else []
    if problems := catch_up_table(operator.store) or unknown:
        raise CrawlError(f"the Delta table still has the text, until `roundcrawl export delta` succeeds: {problems[0]}")
    if table := operator.store.settings.delta_table:
        say(f"The Delta table {table} is up to date, and its older versions have been deleted.")
    if was_fetched:
        say("Backups and exports still have the text. `roundcrawl export delta FOLDER` takes it out of a Delta table.")
        say("If Dagster has shown previews of its pages, their first lines are still in Dagster's event log.")


def _knows(operator: Operator, host: str) -> bool:
    with querying(operator.store) as connection:
        return connection.execute("FROM internal.urls WHERE host = ? LIMIT 1", [host]).fetchone() is not None


def _not_in_force(args: Namespace, fact: str) -> str:
    return f"{fact}, so nothing has changed. To see what is in force: {command_for(args, 'status')}"


def _operator(args: Namespace) -> Operator:
    return Operator(store_of(args), reason=args.reason)
