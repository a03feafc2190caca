"""`roundcrawl status`."""

from argparse import Namespace
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from crawl_cli.output.facts import Fact, describe_control, write_facts, write_json
from crawl_cli.output.progress import describe_progress
from crawl_cli.stores import store_of
from roundcrawl.model.wording import counted, when
from roundcrawl.query import status as query
from roundcrawl.query.files import incomplete_lines
from roundcrawl.query.held import held_lines
from roundcrawl.query.open_round import RoundProgress

_SHOWN_CONTROLS = 20


def status(args: Namespace) -> None:
    found = query.status(store_of(args), args.host)
    if args.json:
        write_json(asdict(found))
    else:
        write_facts(_facts(found))


def _facts(found: query.Status) -> list[Fact]:
    crawl = ("running" if found.is_running else "not running") + (", paused" if found.is_paused else "")
    copies = f", and {found.copies:,} left out as copies" if found.copies else ""
    later = found.next_due_at and f"nothing is due until {when(found.next_due_at)}"
    rate = found.requests_per_second and f"{found.requests_per_second:,.1f} a second in the last round that had any"
    last = f", the last at {when(found.last_request_at)}" if found.last_request_at else ""
    waiting = Counter(str(order.action) for order in found.inbox) + Counter(ping=found.inbox_pings)
    hidden = len(found.controls) - _SHOWN_CONTROLS
    return [
        ("Store", [found.store]),
        ("Host", [found.host and found.host + ("" if found.urls or found.hosts else " (no URL of it is known)")]),
        ("Crawl", [f"{crawl}; {counted(found.rounds, 'round')} committed"]),
        ("Progress", [f"round {found.progress.round}: {describe_progress(found.progress)}"] if found.progress else []),
        ("Open round", _progress(found.open_round) if found.open_round else []),
        ("Documents", [f"{found.documents:,}{copies}"]),
        ("Incomplete", incomplete_lines(found.incomplete_files)),
        ("URLs", [_tally(found.urls) or "none"]),
        ("Reasons", [_tally(found.reasons)]),
        ("Queue", [f"{found.due:,} due now" if found.due else later or "empty"]),
        ("Requests", [f"{found.requests:,}{last}", rate or None]),
        ("Errors", [_tally(found.errors) or "none"]),
        *(_coverage(found.coverage) if found.coverage else []),
        ("Hosts", [_tally(found.hosts), *(_host(row, found) for row in found.troubled_hosts)]),
        ("Held", held_lines(found.held)),
        ("Rules", found.broken_rules),
        ("Controls", [*map(describe_control, found.controls[:_SHOWN_CONTROLS]), f"and {hidden:,} more" * (hidden > 0)]),
        ("Inbox", [_tally(waiting)]),
    ]


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name}: {count:,}" for name, count in counts.items())


def _progress(progress: RoundProgress) -> list[str]:
    stage, done = next(
        ((stage, done) for stage, done in progress.finished_shards.items() if done < progress.shards),
        ("the commit", 0),
    )
    return [
        f"{progress.round}, since {when(progress.opened_at)}, at {stage} ({done} of {progress.shards} shards done)",
        f"{counted(progress.chosen_urls, 'URL')} chosen; {counted(progress.requests, 'request')}, "
        f"{counted(progress.pages, 'page')} and {counted(progress.errors, 'error')} so far",
    ]


def _coverage(row: dict[str, Any]) -> list[Fact]:
    known = f"{row['fetched']:,} of {counted(row['known'], 'known page')} requested"
    listed = row["listed"] and f"{row['listed_fetched']:,} of the {row['listed']:,} that sitemaps list"
    fresh = row["live"] and (
        f"{row['share_current']:.0%} estimated current, mean age {row['mean_age_hours']:,.1f} h, "
        f"{row['overdue']:,} overdue (as of {when(row['measured_at'])})"
    )
    return [("Coverage", [known, listed]), ("Freshness", [fresh])]


def _host(row: dict[str, Any], found: query.Status) -> str:
    problem = f" ({row['problem']})" if row["problem"] else ""
    if row["state"] == "parked" and any(held.host == row["host"] for held in found.held):
        return f"{row['host']} is parked{problem}; a few of its held pages are probed meanwhile"
    return f"{row['host']} is {row['state']}{problem}" + (f", next try {when(at)}" if (at := row["ready_at"]) else "")
