"""What a crawl says when it ends: what it did, what it left out and why, and what to try next."""

import math
import time
from argparse import Namespace
from collections.abc import Iterator

from crawl_cli.output.advice import advice
from crawl_cli.output.held import held_lines
from crawl_cli.output.terminal import counted, say, span
from crawl_cli.stores import command_for
from roundcrawl.fetch.progress import Progress
from roundcrawl.model.reasons import MEANINGS, Reason
from roundcrawl.query.broken_rules import broken_rules
from roundcrawl.query.connection import querying
from roundcrawl.query.held import held_hosts
from roundcrawl.query.unmatched_selectors import unmatched_selectors
from roundcrawl.rounds.next_step import Wait, next_step
from roundcrawl.store.store import Store

_SHOWN_REASONS = 5
_RECORDS = "SELECT name, count(*), sum(len(json_extract(unreadable, '$.*[*]'))) FROM records GROUP BY 1 ORDER BY 1"


def summarize(args: Namespace, store: Store, progress: Progress, seconds: float) -> None:
    step = next_step(store, now := time.time())
    with querying(store, bounded=True) as connection:
        (documents, copies), *_ = connection.sql(
            "SELECT count(*) FILTER (standing = 'kept'), count(*) FILTER (standing = 'copy') FROM internal.catalog"
        ).fetchall()
        left_out = connection.sql(
            """SELECT reason, count(*), any_value(url || coalesce(' (' || detail || ')', '')) FROM urls
               WHERE purpose = 'page' AND reason IS NOT NULL AND url NOT IN (SELECT url FROM held)
               GROUP BY reason ORDER BY 2 DESC, 1"""
        ).fetchall()
        held = held_hosts(connection, store.settings.hold_days)
        advised = list(advice(connection, store.settings, has_ended=isinstance(step, Wait) and not step.is_paused))
    say(
        f"Fetched {counted(progress.pages, 'page')} in {seconds:.0f} s. {store.blobs.location} holds "
        f"{counted(documents, 'document')}" + (f", with {copies:,} more left out as copies." if copies else ".")
    )
    if progress.failures:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in progress.failures.most_common(_SHOWN_REASONS))
        say(f"{counted(progress.errors, 'error')}: {causes}.")
    if left_out:
        say("URLs without a page:" if documents else "Nothing was stored, because:")
    for reason, count, example in left_out[:_SHOWN_REASONS]:
        say(f"  {count:>6,}  {MEANINGS[Reason(reason)]}", f"          {example[:300]}")
    if held:
        say("Changes that look like a broken site are held, and their documents stay:")
        say(*(f"  {line}" for line in held_lines(held)))
        say(f"If such a change is meant: {command_for(args, f'accept {held[0].host}')}")
    say(*_about_records(store), *broken_rules(store), *unmatched_selectors(store))

    say(*advised)
    if not isinstance(step, Wait):
        say(f"More is due. To go on: {command_for(args, 'crawl')}")
    elif step.is_paused:
        say(f"The crawl is paused. To go on: {command_for(args, 'resume')}")
    elif step.until < math.inf and not store.head().is_demo:
        say(f"The next URL falls due in {span(step.until - now)}. `crawl --watch` stays up for it.")
    query = (
        'sql "select url, title from documents limit 10"' if documents else 'sql "select url, reason, detail from urls"'
    )
    say("Try next:", *(f"  {command_for(args, words)}" for words in (query, "status", "ui")))


def _about_records(store: Store) -> Iterator[str]:
    if any(site.records for site in store.settings.site):
        with querying(store) as connection:
            tally = connection.sql(_RECORDS).fetchall()
        for name, records, unreadable in tally:
            nulls = f" {counted(unreadable, 'value')} could not be read: see records.unreadable." if unreadable else ""
            yield f"The rule {name} has {counted(records, 'record')}.{nulls}"
        for name in sorted(
            {rule.name for site in store.settings.site for rule in site.records} - {t[0] for t in tally}
        ):
            yield f"The rule {name} has no records. `roundcrawl try URL` shows what it finds on a page."
