"""How a crawl stands: what it did, what it left out and why, and what to do next. The command and Dagster say it."""

import math
import shlex
import time
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum

from duckdb import DuckDBPyConnection

from roundcrawl.fetch.progress import Progress, Work
from roundcrawl.model.controls import Action, Controls
from roundcrawl.model.reasons import MEANINGS, Reason
from roundcrawl.model.wording import HowTo, counted, printable, when
from roundcrawl.query.connection import execute_query, querying
from roundcrawl.query.dead_ends import dead_end_advice, shell_advice
from roundcrawl.query.files import content_advice, incomplete_files, incomplete_lines
from roundcrawl.query.held import HeldHost, held_hosts, held_lines
from roundcrawl.query.site_rules import broken_rules, noise_advice, unmatched_selectors
from roundcrawl.query.waste import waste_advice
from roundcrawl.rounds.next_step import Wait, next_step
from roundcrawl.store.controls import controls_in_force
from roundcrawl.store.manifests import Commit
from roundcrawl.store.schema import OUTLINKS
from roundcrawl.store.sql import queries_beside
from roundcrawl.store.store import Store

_sql = queries_beside(__file__)
_SHOWN = 5  # of reasons, causes and blocks
_FEW_LINK_BYTES = 4 * 2**20
_LEAST_NEW_SHARE = 0.1
_STANDINGS = "SELECT count(*) FILTER (standing = 'kept'), count(*) FILTER (standing = 'copy') FROM internal.catalog"
_DELETED = "SELECT coalesce(sum(deletes), 0) FROM rounds WHERE round > ?"
_BROKEN = "SELECT count(DISTINCT target_url), count(DISTINCT source_url) FROM broken_links"
_RECORDS = "SELECT name, count(*), sum(len(json_extract(unreadable, '$.*[*]'))) FROM records GROUP BY 1 ORDER BY 1"


class Outcome(StrEnum):
    """A summary in a few words. Of those that apply, the first counts."""

    BAD_SETTINGS = "the settings have a mistake"
    PAUSED = "paused"
    MORE_IS_DUE = "more is due"
    HELD = "changes are held"
    BLOCKED = "pages wait behind a block"
    NOTHING_STORED = "nothing was stored"
    DEAD_END = "a site gave next to nothing"
    NOTHING_IS_DUE = "nothing is due"


@dataclass(frozen=True)
class Summary:
    """How a crawl stands, in figures and in sentences."""

    outcome: Outcome
    documents: int
    copies: int
    deleted_documents: int  # by the work that is summarized, or else by all rounds
    held_pages: int
    blocked_pages: int  # that would be fetched now, but for a block
    lines: tuple[str, ...]  # plain text, which quotes crawled URLs as they are

    def __str__(self) -> str:
        return "\n".join(self.lines)


def summarize(store: Store, how_to: HowTo, work: Work | None = None) -> Summary:
    """Describe the store as it is now, and `work` if given. This reads all of the known URLs."""
    controls, now = controls_in_force(store), time.time()
    outcome, last_line = what_is_due(store, how_to)
    with querying(store, bounded=True) as connection:
        ((documents, copies),) = connection.sql(_STANDINGS).fetchall()
        ((deleted,),) = connection.execute(_DELETED, [work.after_round if work else -1]).fetchall()
        held = held_hosts(connection, store.settings.hold_days)
        blocked = _behind_blocks(connection, controls, now)
        left_out = [*_about_left_out(connection, documents), *shell_advice(connection, store.settings)]
        files = [*_about_incomplete(connection), *content_advice(connection, store.settings)]
        broken = list(_about_broken_links(connection, store.head(), work, how_to))
        has_ended = outcome is Outcome.NOTHING_IS_DUE
        dead_ends = list(dead_end_advice(connection, store.settings, blocked)) if has_ended else []
        noise = noise_advice(connection, store.settings)
        waste = list(waste_advice(connection, store.settings))
    held_pages = sum(host.pages for host in held)
    first_line = f"{store.blobs.location} holds {counted(documents, 'document')}"
    first_line += f", with {copies:,} more left out as copies." if copies else "."
    if work:
        seconds = time.monotonic() - work.started_at
        deletions = f", and deleted {counted(deleted, 'document')}" if deleted else ""
        first_line = f"Fetched {counted(work.progress.pages, 'page')} in {seconds:.0f} s{deletions}. {first_line}"
    lines: tuple[str, ...] = (
        first_line,
        *(_about_failures(work.progress) if work else ()),
        *left_out,
        *files,
        *broken,
        *_about_held(held, how_to),
        *_about_blocked(blocked, how_to),
        *_about_records(store),
        *broken_rules(store),
        *unmatched_selectors(store),
        *noise,
        *dead_ends,
        *waste,
        last_line,
    )
    if has_ended:
        causes = {
            Outcome.HELD: held,
            Outcome.BLOCKED: blocked,
            Outcome.NOTHING_STORED: not documents,
            Outcome.DEAD_END: dead_ends,
        }
        outcome = next((cause for cause, applies in causes.items() if applies), outcome)
    lines = tuple(map(printable, lines))
    return Summary(outcome, documents, copies, int(deleted), held_pages, sum(blocked.values()), lines)


def what_is_due(store: Store, how_to: HowTo) -> tuple[Outcome, str]:
    """Return the outcome as far as the schedule tells it, and the last line of a summary. This runs no query."""
    now = time.time()
    if (until := controls_in_force(store).paused_until()) > now:
        return Outcome.PAUSED, f"{why_waiting(Wait(until, is_paused=True))} To go on: {how_to('resume')}"
    step = next_step(store, now, ignoring=(Action.BLOCK, Action.THROTTLE))
    if not isinstance(step, Wait):
        return Outcome.MORE_IS_DUE, f"More is due. To go on: {how_to('crawl')}"
    if step.until == math.inf or store.head().is_demo:
        return Outcome.NOTHING_IS_DUE, "Nothing is due."
    return Outcome.NOTHING_IS_DUE, f"{why_waiting(step)} To keep the crawl current: {how_to('crawl --watch')}"


def why_waiting(step: Wait) -> str:
    """Say in a sentence why no round starts, and until when."""
    if step.until == math.inf:
        return "The crawl is paused." if step.is_paused else "Nothing is due, and nothing will be."
    until = when(step.until)
    return f"The crawl is paused until {until}." if step.is_paused else f"Nothing is due until {until}."


def _behind_blocks(connection: DuckDBPyConnection, controls: Controls, now: float) -> dict[str, int]:
    """Count the pages that wait behind each block, most first. Purged hosts are not counted."""
    targets = [control.host for control in controls.standing(now) if control.action is Action.BLOCK]
    return dict(execute_query(connection, _sql("behind_blocks", targets=targets)).fetchall()) if targets else {}


def _about_failures(progress: Progress) -> Iterator[str]:
    if progress.failures:
        causes = ", ".join(f"{count:,} {cause}" for cause, count in progress.failures.most_common(_SHOWN))
        yield f"{counted(progress.errors, 'error')}: {causes}."


def _about_left_out(connection: DuckDBPyConnection, documents: int) -> Iterator[str]:
    if left_out := execute_query(connection, _sql("left_out", most=_SHOWN)).fetchall():
        yield "URLs without a page:" if documents else "Nothing was stored, because:"
    for reason, count, example in left_out:
        yield from (f"  {count:>6,}  {MEANINGS[Reason(reason)]}", f"          {example[:300]}")


def _about_incomplete(connection: DuckDBPyConnection) -> Iterator[str]:
    if found := incomplete_files(connection):
        yield "Files that were not read in full:"
        yield from (f"  {line}" for line in incomplete_lines(found))


def _about_broken_links(
    connection: DuckDBPyConnection, head: Commit, work: Work | None, how_to: HowTo
) -> Iterator[str]:
    """Counting them reads all links, so do it only if those are few, or if the work has written a fair share."""
    files, command = head.files_of(OUTLINKS), how_to('sql "FROM broken_links"')
    new = sum(file.size for file in files if file.last_round > (work.after_round if work else head.round - 1))
    if sum(file.size for file in files) > max(_FEW_LINK_BYTES, new / _LEAST_NEW_SHARE):
        yield f"Broken links were not counted, since that takes a while. For the list: {command}"
        return
    ((links, pages),) = connection.sql(_BROKEN).fetchall()
    if links:
        yield f"{counted(links, 'broken link')}, on {counted(pages, 'page')}. For the list: {command}"


def _about_held(held: list[HeldHost], how_to: HowTo) -> Iterator[str]:
    if held:
        pages = counted(sum(host.pages for host in held), "page")
        yield f"Changes that look like a broken site are held on {pages}, whose documents stay:"
        yield from (f"  {line}" for line in held_lines(held))
        yield f"If such a change is meant: {how_to(f'accept {shlex.quote(held[0].host)}')}"


def _about_blocked(blocked: dict[str, int], how_to: HowTo) -> Iterator[str]:
    if blocked:
        yield "Pages wait behind a block:"
        yield from (f"  {target}: {counted(pages, 'page')}" for target, pages in list(blocked.items())[:_SHOWN])
        yield f"To lift a block: {how_to(f'unblock {shlex.quote(next(iter(blocked)))}')}"


def _about_records(store: Store) -> Iterator[str]:
    if any(site.records for site in store.settings.site):
        with querying(store) as connection:
            tally = connection.sql(_RECORDS).fetchall()
        for name, records, unreadable in tally:
            nulls = f" {counted(unreadable, 'value')} could not be read: see records.unreadable." if unreadable else ""
            yield f"The rule {name} has {counted(records, 'record')}.{nulls}"
        declared = {rule.name for site in store.settings.site for rule in site.records}
        for name in sorted(declared - {name for name, *_ in tally}):
            yield f"The rule {name} has no records. `roundcrawl try URL` shows what it finds on a page."
