"""The operator's commands."""

from argparse import Namespace
from functools import partial

from crawl_cli.output.terminal import say
from crawl_cli.seeds import GivenSeeds
from crawl_cli.stores import command_for, location_of, open_from_flags, store_of
from roundcrawl.errors import CrawlError, InputError
from roundcrawl.model.controls import covers
from roundcrawl.operate.answers import ControlPanel
from roundcrawl.operate.controls import Operator, checked_target
from roundcrawl.operate.startup import add_seeds, report_recorded
from roundcrawl.query.connection import querying
from roundcrawl.store.store import Store
from roundcrawl.web.urls import twins

_HOSTS_WITH_CONTENT = """
    SELECT host FROM internal.catalog UNION SELECT host FROM fetches WHERE purpose <> 'robots' AND status < 300"""
_LIST_HOSTS = 'sql "select distinct host from documents"'


def seed(args: Namespace) -> None:
    found = open_from_flags(args, replaces_demo=True)
    given = GivenSeeds(args)
    with given.gather(found.store) as seeds:
        if not seeds.count:
            raise InputError("give a URL, or a list of them with --seeds")
        panel = _panel(args, found.store)
        report_recorded(found, add_seeds(panel.operator, seeds, say), say)
    say(*panel.seeds_added(seeds.count).lines)
    given.require_whole()


def recrawl(args: Namespace) -> None:
    say(*_panel(args, store_of(args)).recrawl(args.urls, args.host, args.all).lines)


def accept(args: Namespace) -> None:
    say(*_panel(args, store_of(args)).accept(args.host).lines)


def block(args: Namespace) -> None:
    say(*_panel(args, _store_for_brakes(args)).block(args.host, args.until).lines)


def unblock(args: Namespace) -> None:
    say(*_panel(args, _store_for_brakes(args)).unblock(args.host).lines)


def throttle(args: Namespace) -> None:
    say(*_panel(args, _store_for_brakes(args)).throttle(args.host, args.delay, args.until).lines)


def pause(args: Namespace) -> None:
    say(*_panel(args, _store_for_brakes(args)).pause(args.until).lines)


def resume(args: Namespace) -> None:
    say(*_panel(args, _store_for_brakes(args)).resume().lines)


def unseed(args: Namespace) -> None:
    say(*_panel(args, store_of(args)).unseed(args.urls).lines)


def purge(args: Namespace) -> None:
    from crawl_assets.in_process.old_previews import erase_previews
    from roundcrawl.query.followers import purge_followers
    from roundcrawl.query.followers.search import delete_indexes
    from roundcrawl.rounds.runner import Runner

    found = open_from_flags(args)
    operator, host = Operator(found.store, reason=args.reason), checked_target(args.host)
    with Runner(operator.store) as runner:
        runner.settle(operator.purge(args.host))
    with querying(operator.store) as connection:
        had_content = any(covers(host, name) for (name,) in connection.execute(_HOSTS_WITH_CONTENT).fetchall())
    erase_previews(operator.store)
    outcomes = purge_followers(operator.store)  # which may have hosts that a restored store has lost
    for folder in delete_indexes(operator.store):
        say(f"Deleted the search index in {folder}. The next search builds it again.")
    if not had_content:
        raise CrawlError(
            f"nothing was deleted, since the store has never had a page of {host}. It is blocked from now on. "
            f"To see which hosts have documents: {command_for(args, _LIST_HOSTS)}"
        )
    say(f"Blocked {' and '.join(twins(host))}, and deleted its text and bodies.")
    failures = []
    for outcome in outcomes:
        kind, problems = outcome.kind, outcome.problems
        for location in outcome.updated:
            say(f"The {kind.noun} {location} is up to date, and none of its versions has the text.")
        for location in outcome.missing:
            say(f"The {kind.noun} is no longer at {location}. If it was moved, run `{kind.command}` on it.")
        if kind.setting in found.missing and not (outcome.updated or outcome.missing or problems):
            problems = ["the store does not record where it is"]  # only an older release has updated it
        if problems:
            failures.append(f"a {kind.noun} still has the text, until `{kind.command}` succeeds: {'; '.join(problems)}")
    if failures:
        raise CrawlError("; ".join(failures))
    say("Backups and exported files still have the text.")


def _panel(args: Namespace, store: Store) -> ControlPanel:
    return ControlPanel(Operator(store, reason=args.reason), partial(command_for, args))


def _store_for_brakes(args: Namespace) -> Store:
    """Stopping a crawl and letting it go on need no settings, so a mistake in those must not stand in the way."""
    try:
        return store_of(args)
    except InputError as error:
        store = Store.at(location_of(args))
        say(f"Going on without the settings, which a crawl needs mended: {error}")
        return store
