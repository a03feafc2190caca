"""Keeps each page's answers on use current, and takes away the pages that refuse a use of the crawl."""

import time
from collections.abc import Iterator, Sequence
from typing import Any

from roundcrawl.model.records import Url
from roundcrawl.policy import outcomes
from roundcrawl.policy.uses import UseRules
from roundcrawl.store.candidates import write_rows
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, HOSTS, PAGES, RESPONSES, URLS, USE_ANSWERS
from roundcrawl.store.snapshot import Source
from roundcrawl.store.sql import Relation, queries_beside, query, union
from roundcrawl.web.uses import REFUSED, USES, Statement, as_recorded

_sql = queries_beside(__file__)
_AT_ONCE = 50_000


def review_uses(
    db: Database, round_: OpenRound, shards: Sequence[int], fresh: Relation, replaced: Sequence[int]
) -> tuple[list[DataFile], list[int]]:
    """Judge the `fresh` pages, and those stored but not `replaced` if their site's rules or the settings have changed.

    Return the files of answers and of URLs that lose their page, and the ids of those URLs.
    """
    head, committed, fetched = round_.head, round_.committed(shards), round_.as_of(Stage.FETCH, shards)
    pages = query("SELECT url_id, url, host, signals, statements FROM fresh", fresh=fresh)
    visited = db.all(HOSTS, round_.written(Stage.FETCH, shards))
    judges_all = head.brings_new_rules or round_.plan.rules not in (None, head.rules)
    either = "SELECT host FROM pages UNION SELECT host FROM visited"
    hosts = None if judges_all else db.materialize(either, pages=pages, visited=visited)
    rules = stated_rules(db, fetched, hosts)
    earlier = stated_rules(db, committed, hosts) if committed.has(CATALOG) else rules
    changed = {host for host, _, _ in rules ^ earlier}
    if committed.has(CATALOG) and (judges_all or changed):
        catalog = db.current(CATALOG, committed, None if judges_all else db.texts("host", changed), by="host")
        others = "FROM stored ANTI JOIN pages USING (url_id) ANTI JOIN replaced USING (url_id)"
        stored = live_statements(db, committed, catalog)
        pages = union(pages, query(others, stored=stored, pages=pages, replaced=db.ids(replaced)))
    files: list[DataFile] = []
    refused: dict[int, str] = {}  # the host of each URL
    refusals = {}
    for rows in judge_pages(db, committed, pages, rules):
        files += write_rows(round_, USE_ANSWERS, rows)
        for row in rows:
            if row["refusal"]:
                refused[row["url_id"]], refusals[row["url_id"]] = row["host"], row["refusal"]
    if refused:
        urls = db.records(Url, db.current(URLS, fetched, only=db.ids_with_hosts(refused)))
        urls = [outcomes.refused(url, refusals[url.url_id], time.time()) for url in urls]
        files += write_rows(round_, URLS, urls)
    return files, list(refused)


def stated_rules(db: Database, source: Source, hosts: Relation | None = None) -> set[tuple[str, str, str]]:
    """Return the host, name and text of each stored file that may speak of uses."""
    return set(db.rows(_sql("stated_rules", hosts=db.current(HOSTS, source, only=hosts))))


def live_statements(db: Database, source: Source, catalog: Relation) -> Relation:
    """Return what the live pages among the entries of `catalog` say themselves."""
    return _sql("live_statements", pages=db.all(PAGES, source), catalog=catalog)


def judge_pages(
    db: Database, source: Source, pages: Relation, stated: set[tuple[str, str, str]]
) -> Iterator[list[dict[str, Any]]]:
    """Yield batches of the pages that are spoken of, each with its `answers` and any `refusal` of the crawl's uses."""
    rules, hosts = UseRules({name: text for _, name, text in stated}.get), {host for host, _, _ in stated}
    answered = db.current(USE_ANSWERS, source, only=pages)
    spoken_of = _sql("spoken_of", pages=pages, hosts=db.texts("host", hosts), answered=answered)
    for batch in db.batches(spoken_of, _AT_ONCE):
        rows = batch.to_pylist()
        for row in rows:
            own = row["statements"]  # null before format 3
            own = as_recorded(dict(row["signals"] or ())) if own is None else [Statement(**each) for each in own]
            row["answers"] = answers = rules.answers(row["url"], USES, own)
            row["refusal"] = next((a for a in answers if a.answer == REFUSED and a.use in db.settings.use), None)
        yield rows


def newly_refused(db: Database, round_: OpenRound) -> dict[int, str]:
    """Return the hosts, by url_id, of the URLs that the round has found refused, and of which text is stored."""
    merged, fetched = (round_.written(stage, round_.shards) for stage in (Stage.DEDUP, Stage.FETCH))
    rows = """SELECT url_id, host FROM urls WHERE reason = 'use'
              AND url_id IN (SELECT url_id FROM catalog UNION ALL SELECT url_id FROM bodies)"""
    tables = {"urls": db.all(URLS, merged), "catalog": db.all(CATALOG, merged), "bodies": db.all(RESPONSES, fetched)}
    return dict(db.rows(rows, **tables))
