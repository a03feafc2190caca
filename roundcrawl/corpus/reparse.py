"""Parses stored bodies again, where the extractor or its options are no longer those that parsed them."""

import asyncio
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import islice
from typing import Any

import pyarrow as pa

from roundcrawl.extract.parsing import PageParser, ParsedPage
from roundcrawl.extract.records import ParseFailure
from roundcrawl.extract.workers.blocking import run_blocking
from roundcrawl.fetch.outlinks import page_links
from roundcrawl.model.controls import Action
from roundcrawl.model.records import Url
from roundcrawl.store import parquet
from roundcrawl.store.candidates import write_rows
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Commit, DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, HOSTS, OUTLINKS, PAGES, RENDERED, RESPONSES, TEMPLATES, URLS
from roundcrawl.store.snapshot import Snapshot, Source
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.urls import origin_of
from roundcrawl.web.uses import RECORDED, Statement

_FILE_PAGES = 2_000
_sql = queries_beside(__file__)
_Row = dict[str, Any]


def stale_in_store(db: Database, head: Commit, parsing: PageParser) -> Relation:
    """The latest bodies that would parse differently now, or that have never parsed."""
    urls, catalog, templates = (db.current(table, head) for table in (URLS, CATALOG, TEMPLATES))
    responses = db.all(RESPONSES, head)
    latest = _sql("latest_bodies", urls=urls, catalog=catalog, responses=responses, templates=templates)
    return _stale(db, parsing, db.materialize(latest))


def reparse(
    db: Database, round_: OpenRound, shards: Sequence[int], parsing: PageParser, fetched: Relation
) -> list[DataFile]:
    """Write new pages and links for what is stale among the `fetched` pages, and in the rounds of a reprocess.

    A page that proves to be an empty shell gets a row of `urls` instead, which leaves it without a page.
    """
    head, batch = round_.head, round_.written(Stage.FETCH, shards)
    stale = _stale(db, parsing, fetched)
    if rounds := {number for control in round_.controls(Action.REPROCESS) for number in control.of_rounds}:
        visited = db.all(URLS, batch)
        stored = stale_in_store(db, head, parsing)
        named = _sql("to_reprocess", stale=stored, fetched=fetched, visited=visited, rounds=rounds)
        stale = query("FROM in_batch UNION ALL FROM named", in_batch=stale, named=named)
    stale = db.materialize(stale)
    if not stale.count:
        return []
    hosts = set(db.column("SELECT DISTINCT host FROM stale", stale=stale)) - round_.purged_hosts
    hosts = {host for host in hosts if round_.shard_of(host) in shards}
    own = query("FROM stale SEMI JOIN own USING (host)", stale=stale, own=db.texts("host", hosts))
    recorded = _recorded_statements(db, head, own)
    bodies = stored_bodies(db, head, own, batch)
    robots, parsed = _robots_of(db, round_, shards, hosts), parse_stored(parsing, bodies)
    files: list[DataFile] = []
    shells = []
    while some := list(islice(parsed, _FILE_PAGES)):
        pages, outlinks = [], []
        for response, page in some:
            fetched_at = response["fetched_at"]
            url = Url.new(response["url"], fetched_at, depth=response["depth"])
            if page.is_blank:
                shells.append(url.url)
                continue
            signals = robots(origin_of(url.url)).signals(url.url)
            whole = replace(page, statements=recorded.get((url.url_id, response["round"]), []) + page.statements)
            pages.append(whole.as_row(url, fetched_at, signals) | {"fetched_round": response["round"]})
            outlinks += page_links(url, page, fetched_at, db.settings.for_host(url.host))
        files += [*write_rows(round_, PAGES, pages), *write_rows(round_, OUTLINKS, outlinks)]
    if shells:
        urls = db.current(URLS, round_.as_of(Stage.FETCH, shards), only=db.url_ids(shells))
        files += db.write(URLS, _sql("as_shells", urls=urls, round=round_.number), round_.number, by_shard=True)
    return files


def parse_stored(parsing: PageParser, bodies: Iterable[list[_Row]]) -> Iterator[tuple[_Row, ParsedPage]]:
    """Yield those of `stored_bodies` that give a page fit to publish, with it. For the others, what is stored stays."""

    async def make_page(row: _Row) -> ParsedPage | ParseFailure:
        served, html = row.pop("body"), row.pop("html")  # so that the caller does not keep them in memory
        headers = tuple((header["name"], header["value"]) for header in row["headers"])
        body = served if html is None else html
        return await parsing.make_page(row["url"], body, row["mime_type"], headers, is_rendered=html is not None)

    async def make_pages(rows: list[_Row]) -> list[ParsedPage | ParseFailure]:
        return await asyncio.gather(*map(make_page, rows))

    for rows in bodies:
        for row, page in zip(rows, run_blocking(make_pages(rows)), strict=True):
            if isinstance(page, ParsedPage) and page.is_publishable:
                yield row, page


def stored_bodies(db: Database, head: Commit, wanted: Relation, fresh: Source = ()) -> Iterator[list[_Row]]:
    """Yield the responses of `wanted`, from the store and from the open round's `fresh` files, a row group at a time.

    Each has its `depth`, and as `html` its latest render if it has one. DuckDB would run out of memory on large files.
    """
    pages = db.arrow("SELECT url_id, fetched_round, depth FROM wanted", wanted=wanted)
    depths = dict(zip(pages["url_id"].to_pylist(), pages["depth"].to_pylist(), strict=True))
    tables = Snapshot.of(head).plus(fresh)
    renders = db.materialize(_sql("latest_renders", wanted=wanted, rendered=db.all(RENDERED, tables)))
    for batch in parquet.versions(db.store, RESPONSES, tables, pages.drop_columns("depth")):
        rows = {row["url_id"]: row for row in batch.to_pylist()}
        for url_id, row in rows.items():
            row.update(fetched_at=row["fetched_at"].timestamp(), depth=depths[url_id], html=None)
        if rows and renders.count:
            own = db.arrow("FROM renders WHERE url_id IN $ids::UBIGINT[]", renders=renders, ids=list(rows))
            for render in own.to_pylist():
                rows[render["url_id"]].update(render)
        yield list(rows.values())


def _recorded_statements(db: Database, head: Commit, wanted: Relation) -> dict[tuple[int, int], list[Statement]]:
    """What an import found beside a page, by url_id and round of the response, which does not have it."""
    rows = f"""SELECT url_id, fetched_round, [each FOR each IN statements IF each.source = '{RECORDED}'] AS own
               FROM pages SEMI JOIN wanted USING (url_id, fetched_round) WHERE len(own) > 0"""
    found = db.rows(rows, pages=db.all(PAGES, head), wanted=wanted)
    return {(key, number): [Statement(**each) for each in own] for key, number, own in found}


def _robots_of(db: Database, round_: OpenRound, shards: Sequence[int], hosts: Iterable[str]) -> Callable[[str], Robots]:
    """The stored rules of `hosts`, by origin."""
    records = db.current(HOSTS, round_.as_of(Stage.FETCH, shards), only=db.texts("host", hosts))
    rules = dict(db.rows("SELECT o.origin, o.rules FROM (SELECT unnest(origins) AS o FROM hosts)", hosts=records))
    return cache(lambda origin: Robots(rules.get(origin) or ""))


def _stale(db: Database, parsing: PageParser, pages: Relation) -> Relation:
    pages = query("SELECT url_id, host, mime_type, extractor_version, fetched_round, depth FROM pages", pages=pages)
    versions = db.arrow("SELECT DISTINCT host, mime_type, extractor_version FROM pages", pages=pages)
    is_old = [
        bool(parsing.extractors.kind_of(mime_type)) and version != parsing.version(host, mime_type)
        for host, mime_type, version in zip(*versions.to_pydict().values(), strict=True)
    ]
    outdated = db.load(versions.filter(pa.array(is_old, pa.bool_())))
    return query("FROM pages NATURAL SEMI JOIN outdated", pages=pages, outdated=outdated)
