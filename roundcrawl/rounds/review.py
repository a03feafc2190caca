"""The figures of the last committed round, and the checks on it. Nothing here writes."""

from collections import Counter
from dataclasses import dataclass
from enum import StrEnum

from roundcrawl.model.failures import HAS_FAILED, OUTCOME
from roundcrawl.model.wording import when
from roundcrawl.query.followers import lagging_followers
from roundcrawl.query.site_rules import broken_rules, unmatched_selectors
from roundcrawl.rounds.breaches import pace_breaches, robots_breaches
from roundcrawl.store.database import Database, database
from roundcrawl.store.manifests import Commit, Stage
from roundcrawl.store.schema import CHANGES, COVERAGE, COVERAGE_COUNTS, FETCHES, HOLDS, HOSTS, PAGES, STAGES, URLS
from roundcrawl.store.schema.table import Table
from roundcrawl.store.snapshot import Snapshot
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.store.store import Store

_sql = queries_beside(__file__)
_WORST_HOSTS = 10
_LEAST_REQUESTS = 20  # among fewer, a dead link or two would make a high rate
_FRESHNESS = ("mean_age_hours", "share_current")
_UNREADABLE = """SELECT coalesce(sum(len(json_extract(record.unreadable, '$.*[*]'))), 0)::BIGINT
    FROM (SELECT unnest(records) AS record FROM pages)"""

Counts = Counter[tuple[str, str]]  # by stage and name, over all shards


class Check(StrEnum):
    """The checks on a round, by their names in Dagster."""

    POLITENESS = "no_politeness_breach"
    COUNTS = "counts_add_up"
    ERROR_RATE = "error_rate"
    HELD = "no_change_held"
    HOT_PAGES = "no_hot_page_overdue"
    RULES = "site_rules_match"
    DELTA = "delta_table_current"


@dataclass(frozen=True)
class RoundReview:
    """What a round did, and what each check found wrong with it."""

    round: int
    figures: dict[str, int | float]
    worst_hosts: list[tuple[str, int, int, str]]  # each with its errors, its requests and its commonest failure
    faults: dict[Check, list[str]]  # empty for a check that passed


def review(store: Store, head: Commit) -> RoundReview:
    """Measure and check the last round of `head`, which must have one."""
    with database(store) as db:
        stages = db.rows("SELECT stage, counts, epoch(started_at) FROM stages", stages=_rows(db, head, STAGES))
        counts: Counts = Counter()
        for stage, own, _ in stages:
            counts.update({(stage, name): count for name, count in own.items()})
        figures = _figures(db, head, counts, min(started_at for _, _, started_at in stages))
        faults = {
            Check.POLITENESS: _breaches(db, head),
            Check.COUNTS: _count_mismatches(db, head, counts),
            Check.ERROR_RATE: _excess_errors(figures, store.settings.max_error_rate),
            Check.HELD: _held_hosts(db, head),
            Check.HOT_PAGES: _overdue_hot_pages(figures),
            Check.RULES: [*broken_rules(store), *unmatched_selectors(store)],
            Check.DELTA: lagging_followers(store),
        }
        return RoundReview(head.round, figures, _worst_hosts(db, head) if figures["errors"] else [], faults)


def _recent(head: Commit, since: int) -> Snapshot:
    return Snapshot.of(head).where(lambda file: file.last_round >= since)


def _rows(db: Database, head: Commit, table: Table, since: int | None = None) -> Relation:
    """Return the rows of the last round, or of all from `since` on. Only files that hold them are read."""
    since = head.round if since is None else since
    return query("FROM stored WHERE round >= $since", stored=db.all(table, _recent(head, since)), since=since)


def _count(db: Database, head: Commit, table: Table) -> int:
    """Count the last round's rows. Only a file that has been merged with earlier ones is opened."""
    files = _recent(head, head.round).files(table)
    merged = db.all(table, [file for file in files if file.first_round < head.round])
    among_earlier = db.value("SELECT count(*) FROM merged WHERE round = $last", merged=merged, last=head.round)
    return int(among_earlier) + sum(file.rows for file in files if file.first_round == head.round)


def _breaches(db: Database, head: Commit) -> list[str]:
    stored = db.current(HOSTS, _recent(head, head.round))
    hosts = query("FROM stored WHERE round = $last", stored=stored, last=head.round)
    recent = _rows(db, head, FETCHES, since=_previous_fetching_round(db, head))
    return pace_breaches(db, recent, head.round) + robots_breaches(db, _rows(db, head, FETCHES), hosts)


def _previous_fetching_round(db: Database, head: Commit) -> int:
    earlier = [file for file in head.files_of(FETCHES) if file.first_round < head.round]
    at_least = max((file.last_round for file in earlier if file.last_round < head.round), default=0)
    if all(file.last_round < head.round for file in earlier):
        return at_least
    rows = _rows(db, head, FETCHES, since=at_least)  # of a merged file, only the rows can tell
    return int(db.value("SELECT coalesce(max(round), 0) FROM rows WHERE round < $last", rows=rows, last=head.round))


def _figures(db: Database, head: Commit, counts: Counts, started_at: float) -> dict[str, int | float]:
    coverage = db.all(COVERAGE, Snapshot.of(head, shards=()).of_rounds([head.round]))
    whole = "FROM coverage WHERE host IS NULL AND round = $last"
    row = db.arrow(whole, coverage=coverage, last=head.round).to_pylist()[0]
    has_records = any(site.records for site in db.settings.site)
    figures = {
        "requests": counts[Stage.FETCH, "rows"],
        **{name: counts[Stage.FETCH, name] for name in ("pages", "bytes", "errors")},
        **{name: counts[Stage.DOCUMENTS, name] for name in ("upserts", "deletes", "chunk_upserts", "chunk_deletes")},
        "unreadable_values": db.value(_UNREADABLE, pages=_rows(db, head, PAGES)) if has_records else 0,
        "duration_seconds": row["measured_at"].timestamp() - started_at,
        **{name: row[name] for name in (*COVERAGE_COUNTS, *_FRESHNESS) if row[name] is not None},
    }
    shares = {
        "error_rate": ("errors", "requests"),
        "share_fetched": ("fetched", "known"),
        "share_of_listed_fetched": ("listed_fetched", "listed"),
    }
    return figures | {name: figures[part] / figures[whole] for name, (part, whole) in shares.items() if figures[whole]}


def _count_mismatches(db: Database, head: Commit, counts: Counts) -> list[str]:
    stored = {table.name: _count(db, head, table) for table in (FETCHES, PAGES, CHANGES)}
    parsed, reparsed = counts[Stage.FETCH, "parsed"], counts[Stage.LINKS, "reparsed"]
    pages, events = counts[Stage.LINKS, "pages"], counts[Stage.DOCUMENTS, "rows"]
    expected = [
        (Stage.FETCH, "rows", stored["fetches"], stored["fetches"]),
        (Stage.FETCH, "parsed", 0, counts[Stage.FETCH, "pages"] + counts[Stage.FETCH, "imported"]),
        (Stage.LINKS, "pages", max(parsed, reparsed), parsed + reparsed),
        (Stage.DEDUP, "pages", pages, pages),
        (Stage.DEDUP, "links", counts[Stage.DEDUP, "new_urls"], counts[Stage.LINKS, "rows"]),
    ]
    faults = [
        f"{stage} counts {counts[stage, name]} {name}, not {least}" + ("" if least == most else f" to {most}")
        for stage, name, least, most in expected
        if not least <= counts[stage, name] <= most
    ]
    return faults + [
        f"the round has {stored[table]} rows in {table}, not the {count} that {stage} counts"
        for table, stage, count in (("pages", Stage.LINKS, pages), ("changes", Stage.DOCUMENTS, events))
        if stored[table] != count
    ]


def _excess_errors(figures: dict[str, int | float], most: float) -> list[str]:
    if figures["requests"] < _LEAST_REQUESTS or figures["error_rate"] <= most:
        return []
    return [f"{figures['errors']} of {figures['requests']} requests failed, and max_error_rate is {most:g}"]


def _held_hosts(db: Database, head: Commit) -> list[str]:
    """Each fault reads the same for as long as its hold lasts, so that it makes one alert."""
    held = db.materialize("FROM holds WHERE state = 'held'", holds=db.current(HOLDS, head))
    if not held.count:
        return []
    rows = db.rows(_sql("held_hosts", holds=held, urls=db.current(URLS, head, only=held)))
    return [f"{host} has been held since {when(at)} ({reason})" for host, reason, at in rows]


def _overdue_hot_pages(figures: dict[str, int | float]) -> list[str]:
    overdue = figures["hot_overdue"]
    return [f"hot pages that have not been checked for an hour: {overdue}"] if overdue else []


def _worst_hosts(db: Database, head: Commit) -> list[tuple[str, int, int, str]]:
    fetches = query(
        f"SELECT host, if({HAS_FAILED}, {OUTCOME}, NULL) AS failure FROM fetches", fetches=_rows(db, head, FETCHES)
    )
    return db.rows(_sql("worst_hosts", fetches=fetches, most=_WORST_HOSTS))
