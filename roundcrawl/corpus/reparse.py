"""Parses stored bodies again, where the extractor or its options are no longer those that parsed them."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pyarrow as pa

from roundcrawl.extract.parsing import PageParser
from roundcrawl.extract.records import Options, Page, ParseFailure, Source
from roundcrawl.fetch.outlinks import page_links
from roundcrawl.model.controls import Action
from roundcrawl.model.records import Outlinks, Url
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import Database
from roundcrawl.store.manifests import Commit, DataFile, Stage, files_of_rounds
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, HOSTS, OUTLINKS, PAGES, RENDERED, RESPONSES, TEMPLATES, URLS
from roundcrawl.store.sql import Relation, queries_beside, query
from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.urls import origin_of

_FILE_PAGES = 2_000
_sql = queries_beside(__file__)


@dataclass
class _Parsed:
    pages: list[dict[str, Any]] = field(default_factory=list)
    outlinks: list[Outlinks] = field(default_factory=list)


def stale_in_store(db: Database, head: Commit, parsing: PageParser) -> Relation:
    """The latest bodies that would parse differently now, or that have never parsed."""
    urls, catalog, templates = (db.current(table, head.files_of(table)) for table in (URLS, CATALOG, TEMPLATES))
    responses = db.all(RESPONSES, head.files_of(RESPONSES))
    latest = _sql("latest_bodies", urls=urls, catalog=catalog, responses=responses, templates=templates)
    return _stale(db, parsing, db.materialize(latest))


def reparse(
    db: Database, round_: OpenRound, shards: Sequence[int], parsing: PageParser, skipped: Relation
) -> list[DataFile]:
    """Files of pages and links for what is stale in this batch, and in the rounds that a reprocess names.

    `skipped` has the ids of the pages that rendering takes care of in this round.
    """
    head = round_.head
    fetched = db.all(PAGES, round_.files(Stage.FETCH, PAGES, shards))
    stale = _stale(db, parsing, fetched)
    if rounds := {number for control in round_.controls(Action.REPROCESS) for number in control.of_rounds}:
        visited = db.all(URLS, round_.files(Stage.FETCH, URLS, shards))
        stored = stale_in_store(db, head, parsing)
        named = _sql("to_reprocess", stale=stored, fetched=fetched, visited=visited, rounds=rounds)
        stale = query("FROM in_batch UNION ALL FROM named", in_batch=stale, named=named)
    stale = db.materialize("FROM stale ANTI JOIN skipped USING (url_id)", stale=stale, skipped=skipped)
    if not stale.count:
        return []
    hosts = set(db.column("SELECT DISTINCT host FROM stale", stale=stale)) - round_.purged_hosts
    hosts = {host for host in hosts if round_.shard_of(host) in shards}
    own = query("FROM stale SEMI JOIN own USING (host)", stale=stale, own=db.texts("host", hosts))
    bodies = stored_bodies(db, head, own, round_.files(Stage.FETCH, RESPONSES, shards))
    return asyncio.run(_parse_all(db, round_, parsing, bodies, robots_of(db, round_, shards, hosts)))


def stored_bodies(db: Database, head: Commit, wanted: Relation, fresh: Sequence[DataFile] = ()) -> Relation:
    """The responses of `wanted`, from the store and from the open round's `fresh` files."""
    needed = db.column("SELECT DISTINCT fetched_round FROM wanted", wanted=wanted)
    files = files_of_rounds(needed, [*head.files_of(RESPONSES), *fresh])
    rendered = db.all(RENDERED, head.files_of(RENDERED))
    return _sql("stored_bodies", wanted=wanted, responses=db.all(RESPONSES, files), rendered=rendered)


def robots_of(db: Database, round_: OpenRound, shards: Sequence[int], hosts: Iterable[str]) -> Callable[[str], Robots]:
    """The stored rules of `hosts`, by origin."""
    files = [*round_.head.files_of(HOSTS, shards), *round_.files(Stage.FETCH, HOSTS, shards)]
    records = db.current(HOSTS, files, only=db.texts("host", hosts))
    rules = dict(db.rows("SELECT o.origin, o.rules FROM (SELECT unnest(origins) AS o FROM hosts)", hosts=records))
    return cache(lambda origin: Robots(rules.get(origin) or ""))


def rendered_source(
    url: str, html: bytes, mime_type: str, headers: Sequence[tuple[str, str]], options: Options
) -> Source:
    """The response's headers still count, but for its charset."""
    kept = [(name, value) for name, value in headers if name.lower() != "content-type"]
    return Source(url, html, mime_type, (("Content-Type", "text/html; charset=utf-8"), *kept), options, True)


def _stale(db: Database, parsing: PageParser, pages: Relation) -> Relation:
    pages = query("SELECT url_id, host, mime_type, extractor_version, fetched_round, depth FROM pages", pages=pages)
    versions = db.rows("SELECT DISTINCT host, mime_type, extractor_version FROM pages", pages=pages)
    old = [
        {"host": host, "mime_type": mime_type, "extractor_version": version}
        for host, mime_type, version in versions
        if parsing.extractors.kind_of(mime_type) and version != parsing.version(host, mime_type)
    ]
    names = ("host", "mime_type", "extractor_version")
    outdated = db.load(pa.Table.from_pylist(old, pa.schema(dict.fromkeys(names, pa.string()))))
    return query("FROM pages NATURAL SEMI JOIN outdated", pages=pages, outdated=outdated)


async def _parse_all(
    db: Database, round_: OpenRound, parsing: PageParser, bodies: Relation, robots: Callable[[str], Robots]
) -> list[DataFile]:
    files: list[DataFile] = []
    parsed = _Parsed()
    for batch in db.batches(bodies, RESPONSES.group_rows):
        rows = batch.to_pylist()
        sources = [source_of(row, parsing) for row in rows]
        pages: list[Page | ParseFailure] = await asyncio.gather(*map(parsing.pool.parse_page, sources))
        for row, source, page in zip(rows, sources, pages, strict=True):
            if isinstance(page, Page) and not page.noindex and not page.refresh_url:  # else what is stored stays
                url = Url.new(row["url"], row["fetched_at"], depth=row["depth"])
                signals = robots(origin_of(url.url)).signals(url.url)
                page_row = parsing.page_row(url, source, page, row["fetched_at"], signals)
                parsed.pages.append(page_row | {"fetched_round": row["round"]})
                parsed.outlinks += page_links(url, page, row["fetched_at"], round_.store.settings.for_host(url.host))
        if len(parsed.pages) >= _FILE_PAGES:
            files += _write(round_, parsed)
            parsed = _Parsed()
    return files + _write(round_, parsed)


def source_of(row: dict[str, Any], parsing: PageParser) -> Source:
    headers = tuple((header["name"], header["value"]) for header in row["headers"])
    if row["html"] is not None:
        return rendered_source(row["url"], row["html"], row["mime_type"], headers, parsing.options(row["host"]))
    return Source(row["url"], row["body"], row["mime_type"], headers, parsing.options(row["host"]))


def _write(round_: OpenRound, parsed: _Parsed) -> list[DataFile]:
    files = []
    for table, rows in ((PAGES, parsed.pages), (OUTLINKS, list(map(vars, parsed.outlinks)))):
        arrow = to_arrow(table, rows, shard=lambda row: round_.shard_of(row["host"]), round=round_.number)
        files += parquet.write(round_.store, table, arrow, round_.number, by_shard=True)
    return files
