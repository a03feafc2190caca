"""`roundcrawl explain`."""

from argparse import Namespace
from dataclasses import asdict
from typing import Any

from crawl_cli.output.facts import Fact, describe_control, write_facts, write_json
from crawl_cli.stores import store_of
from roundcrawl.model.wording import counted, when
from roundcrawl.query import explain as query
from roundcrawl.query.held import HeldHost


def explain(args: Namespace) -> None:
    found = query.explain(store_of(args), args.url)
    if args.json:
        write_json(asdict(found))
    else:
        write_facts(_facts(found))


def _facts(found: query.Explanation) -> list[Fact]:
    page = found.document
    path = [f"{'-> ' * bool(step)}{url}" for step, url in enumerate(found.path)]
    return [
        ("URL", [found.url]),
        ("Verdict", [_verdict(found)]),
        ("Reason", [f"{found.reason}: {found.meaning}"] if found.reason else []),
        ("Detail", [found.detail] if found.detail not in (None, found.copy_of) else []),
        ("Held", [_held(found.held)] if found.held else []),
        ("Copy of", [f"{found.copy_of} ({found.similarity or 0:.0%} alike)"] if found.copy_of else []),
        ("Document", [page["title"] or "(no title)", _size(page)] if page else []),
        ("Incomplete", [page["incomplete"]] if page else []),
        ("Path", path if len(path) != 1 else ["given directly: a seed, a ping, a recrawl or an import"]),
        ("Nofollow on", found.nofollow_from),
        ("Fetches", [_fetch(fetch) for fetch in found.fetches]),
        ("Next visit", [when(found.next_due_at) if found.next_due_at else "none planned"]),
        ("Controls", [describe_control(order) for order in found.controls]),
        ("Known as", found.similar_urls),
        ("Note", found.notes),
    ]


def _verdict(found: query.Explanation) -> str:
    if found.document:
        return "It is a document." + (" Its last good text is kept." if found.reason else "")
    if found.state == query.UNSEEN:
        return "It has never been queued."
    what = "It has no document" if found.purpose == "page" else f"It is a {found.purpose}"
    return f"{what}: {found.state}."


def _held(held: HeldHost) -> str:
    return f"since {when(held.held_at)}, until {held.end}; `accept {held.host}` lets its change through"


def _size(page: dict[str, Any]) -> str:
    return f"{counted(page['word_count'] or 0, 'word')}, doc_id {page['doc_id']}"


def _fetch(fetch: dict[str, Any]) -> str:
    outcome = " ".join(str(fetch[name]) for name in ("method", "status", "error") if fetch[name])
    return f"{when(fetch['started_at'])}: {outcome}, {fetch['duration_ms']:.0f} ms, round {fetch['round']}"
