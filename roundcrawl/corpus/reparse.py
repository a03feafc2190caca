"""Parses stored bodies again, where the extractor or its options are no longer those that parsed them."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import pyarrow as pa

from roundcrawl.extract.parsing import Parsing
from roundcrawl.extract.records import Options, Page, ParseFailure, Source
from roundcrawl.fetch.outlinks import page_links
from roundcrawl.model.controls import Action
from roundcrawl.model.records import Outlinks, Url
from roundcrawl.policy.sharding import shard_of
from roundcrawl.store import parquet
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import Database
from roundcrawl.store.lookups import purged_hosts
from roundcrawl.store.manifests import Commit, DataFile, Stage
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import CATALOG, HOSTS, OUTLINKS, PAGES, RENDERED, RESPONSES, URLS
from roundcrawl.web.robots import Robots
from roundcrawl.web.urls import origin_of

_FILE_PAGES = 2_000
_COLUMNS = "url_id, host, mime_type, extractor_version, fetched_round, depth"


@dataclass
class _Parsed:
    pages: list[dict[str, Any]] = field(default_factory=list)
    outlinks: list[Outlinks] = field(default_factory=list)


def stale_in_store(db: Database, head: Commit, parsing: Parsing) -> str:
    """A subquery for the latest bodies that would parse differently now, or that have never parsed."""
    unparsed = f"SELECT url_id, depth FROM {db.current(URLS, head.files_of(URLS))} WHERE starts_with(reason, 'parse_')"
    db.create_table(
        "unparsed",
        f"""SELECT url_id, host, arg_max(mime_type, round) AS mime_type, '' AS extractor_version,
                max(round) AS fetched_round, depth
            FROM {db.all(RESPONSES, head.files_of(RESPONSES))} JOIN ({unparsed}) USING (url_id) GROUP BY ALL""",
    )
    live = f"""FROM {db.current(CATALOG, head.files_of(CATALOG))} ANTI JOIN unparsed USING (url_id)
               WHERE standing <> 'removed'"""
    return _stale(db, parsing, "stale_in_store", f"(SELECT {_COLUMNS} {live} UNION ALL FROM unparsed)")


def reparse(db: Database, round_: OpenRound, shards: Sequence[int], parsing: Parsing, skipped: str) -> list[DataFile]:
    """Files of pages and links for what is stale in this batch, and in the rounds that a reprocess names.

    `skipped` is a subquery for the ids of pages that rendering takes care of in this round.
    """
    head = round_.head
    fetched = db.all(PAGES, round_.files(Stage.FETCH, PAGES, shards))
    query = f"FROM {_stale(db, parsing, 'stale_in_batch', f'(SELECT {_COLUMNS} FROM {fetched})')}"
    if rounds := {number for control in round_.asked(Action.REPROCESS) for number in control.of_rounds}:
        visited = db.all(URLS, round_.files(Stage.FETCH, URLS, shards))
        query += f"""
            UNION ALL FROM {stale_in_store(db, head, parsing)}
            WHERE fetched_round IN ({", ".join(map(str, rounds))}) AND url_id NOT IN (
                SELECT url_id FROM {fetched} UNION ALL SELECT url_id FROM {visited} WHERE content_hash IS NULL)"""
    if not db.create_table("stale", f"FROM ({query}) ANTI JOIN {skipped} USING (url_id)"):
        return []
    hosts = set(db.column("SELECT DISTINCT host FROM stale")) - purged_hosts(round_)
    db.provide_texts("own_hosts", "host", [host for host in hosts if shard_of(host, head.shards) in shards])
    needed = db.column("SELECT DISTINCT fetched_round FROM stale")
    files = [
        file
        for file in [*head.files_of(RESPONSES), *round_.files(Stage.FETCH, RESPONSES, shards)]
        if any(file.first_round <= number <= file.last_round for number in needed)
    ]
    rendered = f"""SELECT url_id, fetched_round AS round, arg_max(body, round) AS html, max(fetched_at) AS rendered_at
                   FROM {db.all(RENDERED, head.files_of(RENDERED))} SEMI JOIN stale USING (url_id, fetched_round)
                   GROUP BY url_id, fetched_round"""
    bodies = f"""SELECT r.* REPLACE (epoch(coalesce(rendered_at, fetched_at)) AS fetched_at), depth, html
                 FROM {db.all(RESPONSES, files)} r
                 JOIN (FROM stale SEMI JOIN own_hosts USING (host)) s
                     ON r.url_id = s.url_id AND r.round = s.fetched_round
                 LEFT JOIN ({rendered}) h ON r.url_id = h.url_id AND r.round = h.round"""
    return asyncio.run(_parse_all(db, round_, parsing, bodies, robots_of(db, round_, shards)))


def robots_of(db: Database, round_: OpenRound, shards: Sequence[int]) -> Callable[[str], Robots]:
    """The stored rules by origin, for the hosts in the table `own_hosts`."""
    hosts = db.current(HOSTS, [*round_.head.files_of(HOSTS, shards), *round_.files(Stage.FETCH, HOSTS, shards)])
    origins = f"(SELECT unnest(origins) AS o FROM {hosts} SEMI JOIN own_hosts USING (host))"
    rules = dict(db.rows(f"SELECT o.origin, o.rules FROM {origins}"))
    return cache(lambda origin: Robots(rules.get(origin) or ""))


def rendered_source(
    url: str, html: bytes, mime_type: str, headers: Sequence[tuple[str, str]], options: Options
) -> Source:
    """The response's headers still count, but for its charset."""
    kept = [(name, value) for name, value in headers if name.lower() != "content-type"]
    return Source(url, html, mime_type, (("Content-Type", "text/html; charset=utf-8"), *kept), options, True)


def _stale(db: Database, parsing: Parsing, name: str, pages: str) -> str:
    versions = db.rows(f"SELECT DISTINCT host, mime_type, extractor_version FROM {pages}")
    old = [
        {"host": host, "mime_type": mime_type, "extractor_version": version}
        for host, mime_type, version in versions
        if parsing.extractors.kind_of(mime_type) and version != parsing.version(host, mime_type)
    ]
    names = ("host", "mime_type", "extractor_version")
    db.provide(name, pa.Table.from_pylist(old, pa.schema(dict.fromkeys(names, pa.string()))))
    return f"(FROM {pages} SEMI JOIN {name} USING ({', '.join(names)}))"


async def _parse_all(
    db: Database, round_: OpenRound, parsing: Parsing, bodies: str, robots: Callable[[str], Robots]
) -> list[DataFile]:
    files: list[DataFile] = []
    parsed = _Parsed()
    for batch in db.batches(bodies, RESPONSES.group_rows):
        rows = batch.to_pylist()
        sources = [_source(row, parsing) for row in rows]
        pages: list[Page | ParseFailure] = await asyncio.gather(*map(parsing.pool.parse_page, sources))
        for row, source, page in zip(rows, sources, pages, strict=True):
            if isinstance(page, Page) and not page.noindex and not page.refresh_url:  # else what is stored stays
                url = Url.new(row["url"], row["fetched_at"], depth=row["depth"])
                signals = robots(origin_of(url.url)).signals(url.url)
                page_row = parsing.page_row(url, source, page, row["fetched_at"], signals)
                parsed.pages.append(page_row | {"fetched_round": row["round"]})
                parsed.outlinks += page_links(url, page, row["fetched_at"])
        if len(parsed.pages) >= _FILE_PAGES:
            files += _write(round_, parsed)
            parsed = _Parsed()
    return files + _write(round_, parsed)


def _source(row: dict[str, Any], parsing: Parsing) -> Source:
    headers = tuple((header["name"], header["value"]) for header in row["headers"])
    if row["html"] is not None:
        return rendered_source(row["url"], row["html"], row["mime_type"], headers, parsing.options(row["host"]))
    return Source(row["url"], row["body"], row["mime_type"], headers, parsing.options(row["host"]))


def _write(round_: OpenRound, parsed: _Parsed) -> list[DataFile]:
    files = []
    for table, rows in ((PAGES, parsed.pages), (OUTLINKS, list(map(vars, parsed.outlinks)))):
        arrow = to_arrow(table, rows, shard=lambda row: shard_of(row["host"], round_.head.shards), round=round_.number)
        files += parquet.write(round_.store, table, arrow, round_.number, by_shard=True)
    return files
