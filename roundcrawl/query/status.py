"""Gathers what `roundcrawl status` shows, for the whole crawl or for one host."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from duckdb import DuckDBPyConnection

from roundcrawl.errors import InputError
from roundcrawl.model.controls import Action, covers
from roundcrawl.model.failures import HAS_FAILED, OUTCOME
from roundcrawl.query.connection import first_row, querying, stream_rows
from roundcrawl.query.controls import Order, as_order, orders_in_force, posted_controls
from roundcrawl.query.files import IncompleteFiles, incomplete_files
from roundcrawl.query.held import HeldHost, held_hosts
from roundcrawl.query.open_round import CrawlProgress, RoundProgress, read_open_round
from roundcrawl.query.scope import PLACE, admission_for, is_admitted
from roundcrawl.query.site_rules import broken_rules
from roundcrawl.store import inbox, leases
from roundcrawl.store.progress import Figures
from roundcrawl.store.sql import Relation, queries_beside
from roundcrawl.store.store import Store
from roundcrawl.web.urls import normalize_host, twins

_sql = queries_beside(__file__)
_FAILURES = Relation(f"SELECT host, {OUTCOME} AS outcome FROM fetches WHERE {HAS_FAILED}")
_COVERAGE = "SELECT * EXCLUDE (host) FROM coverage WHERE host IS NOT DISTINCT FROM $1 ORDER BY round DESC LIMIT 1"
_IMPORTED_HOSTS = "SELECT DISTINCT host FROM internal.urls WHERE is_imported AND ($1 IS NULL OR host = $1)"
_IMPORTED = f"SELECT url_id, {', '.join(PLACE)} FROM internal.urls WHERE is_imported AND host IN ?::VARCHAR[]"
_TROUBLED_HOSTS = """SELECT host, state, problem, backoff_seconds, ready_at FROM hosts
    WHERE ($1 IS NULL OR host = $1) AND state IN ('slowed', 'parked') ORDER BY pages DESC, host LIMIT 20"""


@dataclass(frozen=True)
class Status:
    store: str
    host: str | None
    is_running: bool
    is_paused: bool
    rounds: int
    open_round: RoundProgress | None
    progress: CrawlProgress | None  # while a crawl runs
    documents: int
    copies: int
    incomplete_files: list[IncompleteFiles]
    urls: dict[str, int]  # of pages, by state
    reasons: dict[str, int]
    due: int
    next_due_at: datetime | None
    requests: int
    last_request_at: datetime | None
    requests_per_second: float | None  # in the last round that had any
    errors: dict[str, int]
    coverage: dict[str, Any] | None  # the latest row of that view
    hosts: dict[str, int]  # by state
    troubled_hosts: list[dict[str, Any]]
    held: list[HeldHost]
    broken_rules: list[str]
    controls: list[Order]
    inbox: list[Order]
    inbox_pings: int


def status(store: Store, typed_host: str | None = None) -> Status:
    host = None if typed_host is None else normalize_host(typed_host)
    if typed_host is not None and host is None:
        raise InputError(f"{typed_host!r} is not a host name")
    posted, head = posted_controls(store), store.head()
    is_running = leases.is_crawling(store, head.shards)
    open_round, progress, live = read_open_round(store, head, host, is_alive=is_running)
    with querying(store) as connection:
        orders = orders_in_force(store, posted)
        blocks = [order.host for order in orders if order.host and order.action != Action.THROTTLE]
        blocked = [name for target in blocks for name in twins(target)]
        wildcards = [target for target in blocked if target.startswith("*.")]
        counts: dict[str, dict[str, int]] = defaultdict(dict)
        for row in stream_rows(connection, _sql("status/counts", failures=_FAILURES, host=host)):
            counts[row["figure"]][row["name"]] = row["total"]
        planned = _sql("status/planned", host=host, blocked=blocked, wildcards=wildcards)
        work = _sql("status/work", planned=planned, host=host, admitted=_admitted_imports(connection, store, host))
        return Status(
            store=store.blobs.location,
            host=host,
            is_running=is_running,
            is_paused=any(order.action is Action.PAUSE for order in orders),
            rounds=head.round + 1,
            open_round=open_round,
            progress=progress,
            documents=counts["standings"].get("kept", 0),
            copies=counts["standings"].get("copy", 0),
            incomplete_files=incomplete_files(connection, host),
            urls=counts["urls"],
            reasons=counts["reasons"],
            errors=counts["errors"],
            coverage=first_row(connection, _COVERAGE, host) or None,
            hosts=counts["hosts"],
            troubled_hosts=list(stream_rows(connection, _TROUBLED_HOSTS, [host])),
            held=held_hosts(connection, store.settings.hold_days, host),
            broken_rules=broken_rules(store, host),
            controls=[order for order in orders if _concerns(order.host, host)],
            inbox=[as_order(each, in_inbox=True) for each in posted if _concerns(each.host, host)],
            inbox_pings=sum(inbox.action_of(key) is Action.PING for key in inbox.waiting(store, head)),
            **_with_open_round(first_row(connection, work), live),
        )


def _admitted_imports(connection: DuckDBPyConnection, store: Store, host: str | None) -> list[int]:
    """Return the ids of the imported URLs that a crawl will request. It finds the others to be out of scope."""
    if not (hosts := [name for (name,) in connection.execute(_IMPORTED_HOSTS, [host]).fetchall()]):
        return []
    admission = admission_for(connection, store.settings, hosts)
    rows = stream_rows(connection, _IMPORTED, [list(filter(admission.covers, hosts))])
    return [row["url_id"] for row in rows if is_admitted(admission, row)]


def _concerns(target: str | None, host: str | None) -> bool:
    """Whether a control on `target` concerns `host`. For either, None means the whole crawl."""
    return target is None or host is None or covers(target, host)


def _with_open_round(work: dict[str, Any], live: Figures | None) -> dict[str, Any]:
    """Add the open round's figures, since the views end at the last commit."""
    if live is None:
        return work
    last_at = datetime.fromtimestamp(live.last_request_at, UTC) if live.last_request_at else work["last_request_at"]
    return work | {"due": live.queued, "requests": work["requests"] + live.requests, "last_request_at": last_at}
