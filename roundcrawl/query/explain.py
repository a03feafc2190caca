"""Why a page is in the store, or is not."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from duckdb import DuckDBPyConnection

from roundcrawl.errors import InputError
from roundcrawl.model.controls import Action, Control, covers
from roundcrawl.model.reasons import MEANINGS, Reason
from roundcrawl.model.records import Purpose, State
from roundcrawl.policy.admission import page_url
from roundcrawl.query.connection import first_row, querying, stream_rows
from roundcrawl.query.controls import Order, orders_in_force, posted_controls
from roundcrawl.query.held import HeldHost, held_hosts
from roundcrawl.query.scope import admission_for, is_admitted
from roundcrawl.settings.rules import Rules
from roundcrawl.store.store import Store
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.seeds.url import seed_url
from roundcrawl.web.urls import (
    has_scheme,
    host_of,
    normalize,
    origin_of,
    route_of,
    target_with_route,
    url_id,
    without_route,
)

UNSEEN = "unseen"
_LONGEST_PATH = 50
_ENTRY = "SELECT standing, copy_of, similarity, page_round FROM internal.catalog WHERE url_id = ?::UBIGINT"
_DOCUMENT = """SELECT md5(url) AS doc_id, title, word_count, fetched_at, details['incomplete'] AS incomplete
    FROM internal.pages WHERE url_id = ?::UBIGINT AND round = ?"""
_ORIGINS = "FROM (SELECT unnest(origins, recursive := true) FROM internal.hosts WHERE host = ?)"
_NOFOLLOW_SOURCES = "SELECT source_url FROM links WHERE kind = 'nofollow' AND target_url = ? ORDER BY 1 LIMIT 10"
_FETCHES = """SELECT started_at, method, status, error, detail, duration_ms, wire_bytes, round FROM fetches
    WHERE url = ? ORDER BY started_at DESC LIMIT 10"""
_MEANINGS: dict[str, str] = {str(reason): meaning for reason, meaning in MEANINGS.items()} | {
    "copy": "it is a copy of another page, which is the document",
    "nofollow": "every link to it is marked nofollow",
    "not_linked": "no crawled page or sitemap leads to it; `roundcrawl seed` adds it",
    "paused": "an operator has paused the crawl",
}


@dataclass(frozen=True)
class Explanation:
    url: str
    state: str  # as in the view `urls`, or "unseen"
    reason: str | None = None  # a Reason, or one of the few more that have a meaning above
    meaning: str | None = None
    detail: str | None = None
    purpose: str = Purpose.PAGE
    document: dict[str, Any] | None = None
    held: HeldHost | None = None
    copy_of: str | None = None
    similarity: float | None = None
    path: list[str] = field(default_factory=list)  # from a seed to the URL
    nofollow_from: list[str] = field(default_factory=list)
    fetches: list[dict[str, Any]] = field(default_factory=list)  # the latest, newest first
    next_due_at: datetime | None = None
    controls: list[Order] = field(default_factory=list)
    similar_urls: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def explain(store: Store, typed: str) -> Explanation:
    """Explain what has happened to a URL as the user typed it, or what would happen if it is not known."""
    url = seed_url(typed) or (normalize(typed) if has_scheme(typed.strip()) else None)
    if url is None:
        raise InputError(f"{typed[:200]!r} is not a URL or host name")
    posted = posted_controls(store, wants_seed=url.__eq__)
    with querying(store) as connection:
        if route_of(url) and not _urls(connection, {url}):
            url = page_url(url, store.settings)
        known = _urls(connection, _spellings(url))
        if url not in known and "://" not in typed:  # the scheme was our guess
            url = next((each for each in known if each.partition(":")[2] == url.partition(":")[2]), url)
        in_force = orders_in_force(store, posted)
        orders = [each for each in in_force if each.host is None or covers(each.host, host_of(url))]
        if url in known:
            held = held_hosts(connection, store.settings.hold_days, url=url)
            found = replace(_explain_known(connection, known[url]), held=held[0] if held else None)
            if known[url]["is_imported"] and not is_admitted(
                admission_for(connection, store.settings, [host_of(url)]), known[url]
            ):
                found = replace(found, next_due_at=None)
        else:
            similar = known | _urls(connection, _on_other_ports(connection, url))
            found = replace(_explain_unknown(connection, store, url, posted), similar_urls=sorted(similar))
        fetches = list(stream_rows(connection, _FETCHES, [without_route(url)]))
    found = _apply_stops(orders, replace(found, fetches=fetches, controls=orders))
    return replace(found, meaning=found.reason and _MEANINGS[found.reason])


def _spellings(url: str) -> set[str]:
    """Return `url` under both schemes, with and without www., and with and without a final slash.

    A route is taken without its parameters, which may only name a section.
    """
    page = f"{without_route(url)}#{route_of(url).partition('?')[0]}".removesuffix("#/").removesuffix("#")
    rest = page.partition("://")[2].removeprefix("www.").removesuffix("/")
    return {url} | {f"{s}://{www}{rest}{end}" for s in ("http", "https") for www in ("", "www.") for end in ("", "/")}


def _on_other_ports(connection: DuckDBPyConnection, url: str) -> set[str]:
    """`url` on each scheme and port at which its host has been tried."""
    return {url} | {row["origin"] + target_with_route(url) for row in stream_rows(connection, _ORIGINS, [host_of(url)])}


def _urls(connection: DuckDBPyConnection, urls: set[str]) -> dict[str, dict[str, Any]]:
    query = "FROM internal.urls WHERE host IN ? AND url_id IN ?::UBIGINT[]"
    keys = [list(set(map(host_of, urls))), list(map(url_id, urls))]
    return {row["url"]: row for row in stream_rows(connection, query, keys)}


def _explain_known(connection: DuckDBPyConnection, row: dict[str, Any]) -> Explanation:
    url, reason, detail = row["url"], row["reason"], row["detail"]
    entry = first_row(connection, _ENTRY, row["url_id"])
    document = None
    if entry.get("standing") == "kept":
        document = first_row(connection, _DOCUMENT, row["url_id"], entry["page_round"])
    elif entry.get("standing") == "copy" and reason is None:
        reason, detail = "copy", entry["copy_of"]
    host = first_row(connection, "SELECT state, problem, ready_at FROM hosts WHERE host = ?", row["host"])
    if row["state"] == State.QUEUED and reason is None:
        reason = (host.get("state") == "parked" and host["problem"]) or Reason.WAITING
    due_at = row["next_due_at"]
    return Explanation(
        url,
        row["state"],
        reason,
        detail=detail,
        purpose=row["purpose"],
        document=document,
        copy_of=entry.get("copy_of"),
        similarity=entry.get("similarity"),
        path=_path(connection, row),
        next_due_at=due_at and max(due_at, host.get("ready_at") or due_at),
    )


def _explain_unknown(connection: DuckDBPyConnection, store: Store, url: str, posted: list[Control]) -> Explanation:
    """Predict what would happen to an unknown URL, from the settings and the stored robots rules."""
    host, notes = host_of(url), []
    actions = [control.action for control in posted if url in control.urls]
    if actions and actions[-1] is not Action.UNSEED:
        return Explanation(url, UNSEEN, Reason.WAITING, notes=["It is in the inbox, for the next round."])
    admission = admission_for(connection, store.settings, [host])
    reason: str | None = admission.refusal(url, host, Purpose.PAGE, depth=1, hops=0)
    if (last := store.head().rules) and not last.judges_like(Rules.of(store.settings)):
        notes.append("This is judged by settings that differ from those of the last round: see --config.")
    origin = first_row(connection, f"{_ORIGINS} WHERE origin = ?", host, origin_of(url))
    detail = None
    if reason is None and origin.get("problem"):
        reason, detail = origin["problem"], origin["detail"]
    elif reason is None and origin:
        detail = Robots(origin["rules"] or "").forbidding_rule(url)
        reason = detail and Reason.ROBOTS
    if reason is None:
        notes.append("It is in scope, and " + ("robots.txt allows it." if origin else "robots.txt has not been read."))
    linking = connection.execute(_NOFOLLOW_SOURCES, [url]).fetchall()
    reason = reason or ("nofollow" if linking else "not_linked")
    return Explanation(url, UNSEEN, reason, detail=detail, nofollow_from=[each for (each,) in linking], notes=notes)


def _apply_stops(orders: list[Order], found: Explanation) -> Explanation:
    """Apply any block or pause: it delays the next visit, and becomes the reason of a URL that is only waiting."""
    stops = sorted((order for order in orders if order.action is not Action.THROTTLE), key=lambda order: not order.host)
    if not stops:
        return found
    ends = [found.next_due_at, *(order.until_at for order in stops)]
    found = replace(found, next_due_at=max(filter(None, ends)) if all(ends) else None)
    waits = found.reason != Reason.PURGED and (found.state == State.QUEUED or found.reason == Reason.WAITING)
    if stops[0].host and (waits or found.reason in ("not_linked", "nofollow")):
        return replace(found, reason=Reason.BLOCKED, detail=stops[0].reason)
    return replace(found, reason="paused", detail=stops[0].reason) if found.reason == Reason.WAITING else found


def _path(connection: DuckDBPyConnection, row: dict[str, Any]) -> list[str]:
    path = [row["url"]]
    while (parent := row.get("discovered_from")) and parent not in path and len(path) < _LONGEST_PATH:
        path.append(parent)
        row = _urls(connection, {parent}).get(parent, {})
    return path[::-1]
