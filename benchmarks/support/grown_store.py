"""Builds the store of a long crawl of a GrownWeb, through the store's own writer.

The first fifth of each host's known pages are documents, and the rest are queued and due. Texts are short and there
are no bodies, since no round reads either. A base layer is followed by deltas, as between two compactions.
"""

import time
from dataclasses import MISSING, asdict, fields
from datetime import UTC, datetime

import numpy as np
import pyarrow as pa

from benchmarks.support.grown_web import ROBOTS, URL_MACRO
from roundcrawl.corpus.copies.index import with_index_rebuilt
from roundcrawl.model.records import DAY, Host, Outlinks, RulesFile, Url
from roundcrawl.policy.recrawl import starting_price
from roundcrawl.query.views import create_store, publish_views
from roundcrawl.settings.rules import Rules
from roundcrawl.store import parquet, schema
from roundcrawl.store.arrow import to_arrow
from roundcrawl.store.database import database
from roundcrawl.store.derived.host_totals import future_due_times, scan_totals
from roundcrawl.store.derived.url_index import entries_of, pack_entries
from roundcrawl.store.sql import literal, query
from roundcrawl.store.suffixes import write_installed
from roundcrawl.web.robots.rules import select_rules
from roundcrawl.web.urls import url_id
from tests.simweb.pages import prose
from tests.support.sharding import shard_of

BASE_ROUND = 999
DELTAS = 4
DELTA_URLS = 100_000
LINKED_PAGES = 20_000
_SEEDS = 1_000
_PART_URLS = 1_000_000


def build(store, web):
    head = create_store(store)
    roomy = store.with_settings(store.settings.model_copy(update={"memory_megabytes": 4_000}))
    now, total = time.time(), sum(host.known for host in web.hosts)
    with database(roomy) as db:
        sites = _sites(db, web, head.shards)
        files = [*_hosts(db, web, head.shards, now), *_outlinks(db, web, head.shards, now)]
        files += write_installed(store, BASE_ROUND)
        for shard in range(head.shards):
            files += _known_urls(db, query("FROM sites WHERE shard = $shard", sites=sites, shard=shard), total, now)
        known = db.materialize(_known(sites, "is_document"))
        files += db.write(schema.PAGES, query(_pages(now), known=known), BASE_ROUND, first_round=0, by_shard=True)
        for delta in range(DELTAS + 1):
            rounds = {"round_": BASE_ROUND + delta, "first_round": None if delta else 0}
            where = f"hash(url_id, {delta}) % {total} < {DELTA_URLS}" if delta else "true"
            entries = db.batches(
                query(_catalog(where, BASE_ROUND + delta, now), known=known), schema.CATALOG.group_rows
            )
            files += parquet.write(roomy, schema.CATALOG, map(_signed, entries), **rounds)
        files = with_index_rebuilt(db, files, head.shards, BASE_ROUND)
    rules = {"rules": Rules.of(store.settings), "controls": [], "traffic": {}}
    due = {"due_at": now, "revisit_price": starting_price(store.settings.revisit_days)}
    store.commit(lambda _: {"round": BASE_ROUND + DELTAS, "files": files, **due, **rules})
    publish_views(store)


def _sites(db, web, shards):
    """Each with its `part`: a run of hosts in the order of their names, with few enough URLs to sort in memory."""
    db.rows(URL_MACRO)
    rows = [vars(host) | {"shard": shard_of(host.name, shards)} for host in web.hosts]
    text = f"SELECT *, sum(known) OVER (PARTITION BY shard ORDER BY name) // {_PART_URLS} AS part FROM sites"
    return db.materialize(text, sites=db.load(pa.Table.from_pylist(rows)))


def _known(sites, where):
    return query(
        f"""SELECT grown_url(origin, number, page) AS url, md5_number_lower(url) AS url_id, name AS host,
                if(page = 0, NULL, grown_url(origin, number, (page - 1) // 8)) AS parent,
                (ceil(log(8, 7 * page + 8)) - 1)::INTEGER AS depth, is_document, shard
            FROM (SELECT *, page < round(known / 5) AS is_document
                  FROM (SELECT *, unnest(range(known)) AS page FROM sites))
            WHERE {where}""",
        sites=sites,
    )


def _known_urls(db, sites, total, now):
    """Those of one shard, with their updates and the tables that are derived from them."""
    table, at = schema.URLS, datetime.fromtimestamp(now, UTC)

    def sorted_rows():
        for section in ("is_document", "NOT is_document"):
            for part in db.column("SELECT DISTINCT part FROM sites ORDER BY part", sites=sites):
                known = _known(query("FROM sites WHERE part = $part", sites=sites, part=part), section)
                yield from db.batches(query(_urls(BASE_ROUND, now), known=known), table.group_rows)

    def write(table, rows, round_=BASE_ROUND, **more):
        columns = "".join(f", ${name} AS {name}" for name in more)
        rows = query(
            f"SELECT COLUMNS(lambda name: name <> 'round'), {round_} AS round {columns} FROM given", given=rows, **more
        )
        return db.write(table, rows, round_, first_round=0 if round_ == BASE_ROUND else None)

    files = parquet.write(db.store, table, sorted_rows(), BASE_ROUND, first_round=0)
    urls = db.all(table, files)
    files += write(schema.URL_INDEX, pack_entries(entries_of(urls, at)), is_new=False)
    files += write(schema.HOST_TOTALS, scan_totals(urls, at), counted_at=at)
    files += write(schema.DUE_TIMES, future_due_times(urls, at))
    for round_ in range(BASE_ROUND + 1, BASE_ROUND + DELTAS + 1):
        known = _known(sites, f"hash(number, page, {round_}) % {total} < {2 * DELTA_URLS}")
        rows = db.materialize(_urls(round_, now), known=known)
        written, updated = (query(f"FROM given WHERE url_id // 64 % 2 = {half}", given=rows) for half in (0, 1))
        files += [*write(table, written, round_), *write(schema.LINK_UPDATES, updated, round_)]
        files += write(schema.URL_INDEX, pack_entries(entries_of(rows, at)), round_, is_new=False)
    return files


def _select(table, **values):
    """A column of `table` that is not among `values` is null."""
    return "SELECT " + ", ".join(
        f'({values.get(column.name, "NULL")})::{column.type} AS "{column.name}"' for column in table.columns
    )


def _same(*names):
    return {name: name for name in ("url_id", "url", "host", "shard", *names)}


def _days_ago(now, days, salt):
    return f"to_timestamp({now} - hash(url_id, {salt}) % 1000000007 / 1000000007 * {days * DAY})"


def _urls(round_, now):
    """A tenth of the documents are due again, and a tenth of all URLs have a link from another domain."""
    defaults = {
        field.name: literal(field.default) if isinstance(field.default, str) else field.default
        for field in fields(Url)
        if field.default not in (MISSING, None)
    }
    checked_at, first_seen_at = _days_ago(now, 3, 1), _days_ago(now - 3 * DAY, 60, 2)
    of_documents = {
        "status": "200",
        "last_fetched_at": checked_at,
        "last_checked_at": checked_at,
        "etag": "'\"' || md5(url)[:16] || '\"'",
        "answer_hash": "md5('answer' || url)",
        "content_hash": "md5(url)",
        "change_rate_per_day": "(1 + url_id % 997) / 997",
    }
    values = {name: f"CASE WHEN is_document THEN {value} END" for name, value in of_documents.items()} | {
        "state": "if(is_document, 'fetched', 'queued')",
        "linker_bits": "if(url_id % 10 = 0, 1::UBIGINT << (url_id // 10 % 63), 0)",
        "priority": "if(url_id % 10 = 0, 1 + ln(2), 1) / (1 + depth)",
        "discovered_from": "parent",
        "first_seen_at": first_seen_at,
        "next_due_at": f"if(is_document, {_days_ago(now + 2.7 * DAY, 3, 1)}, {first_seen_at})",
        "round": round_,
    }
    columns = _select(schema.URLS, **defaults | _same("depth") | values)
    return f"{columns} FROM known ORDER BY {schema.URLS.order}"


def _of_page(now):
    return _same("depth") | {
        "mime_type": "'text/html'",
        "content_hash": "md5(url)",
        "copy_key": "md5(url)",
        "extractor_version": "'built'",
        "fetched_round": BASE_ROUND,
        "fetched_at": _days_ago(now, 3, 1),
    }


def _pages(now):
    paragraphs = ", ".join(literal(paragraph[3:-4]) for paragraph in prose("pages", 1000).split("\n"))
    values = {
        "domain": "host[5:]",
        "title": "'Story ' || string_split(url, '/')[-1]",
        "text": f"[{paragraphs}][(1 + url_id % 1000)::INTEGER] || ' ' || url",
        "language": "'en'",
        "word_count": "70",
        "is_shell": "false",
        "round": BASE_ROUND,
    }
    return f"{_select(schema.PAGES, **_of_page(now) | values)} FROM known WHERE is_document"


def _catalog(where, round_, now):
    values = {
        "standing": "'kept'",
        "page_round": BASE_ROUND,
        "first_seen_at": _days_ago(now - 3 * DAY, 60, 2),
        "last_changed_at": _days_ago(now, 3, 1),
        "fields_hash": "md5('{}')",
        "op": "'upsert'",
        "reason": "'new'",
        "round": round_,
    }
    columns = _select(schema.CATALOG, **_of_page(now) | values)
    return f"{columns} FROM known WHERE is_document AND {where} ORDER BY shard, {schema.CATALOG.order}"


def _signed(entries):
    """With random signatures, as unrelated texts have."""
    rng = np.random.default_rng(entries["url_id"][0].as_py())
    signatures = rng.integers(2**64, size=(len(entries), 32), dtype=np.uint64).view("V256").ravel().tolist()
    at = entries.schema.get_field_index("signature")
    return entries.set_column(at, "signature", pa.array(signatures, pa.binary()))


def _hosts(db, web, shards, now):
    """Their robots.txt is due to be read again."""
    agent = db.store.settings.agent
    rules = select_rules(ROBOTS, agent)
    hosts = [
        Host(
            host=host.name,
            latency_seconds=0.05,
            last_request_at=now - 2 * DAY,
            origins=(asdict(RulesFile(host.origin, agent, now - 2 * DAY, rules)),),
            pages=round(host.known / 5),
        )
        for host in sorted(web.hosts, key=lambda host: host.name)
    ]
    seeds = [
        {"url": host.url(0), "host": host.name, "domain": host.name.removeprefix("www."), "opens": False}
        for host in web.hosts[:_SEEDS]
    ]
    tables = {
        schema.HOSTS: to_arrow(schema.HOSTS, hosts, shard=lambda row: shard_of(row.host, shards), round=BASE_ROUND),
        schema.SEEDS: to_arrow(schema.SEEDS, seeds, shard=lambda row: shard_of(row["host"], shards), round=BASE_ROUND),
    }
    return [file for table, rows in tables.items() for file in parquet.write(db.store, table, rows, BASE_ROUND)]


def _outlinks(db, web, shards, now):
    found = []
    for number in range(LINKED_PAGES):
        page, at = divmod(number, len(web.hosts))
        host = web.hosts[at]
        targets = list({url for urls in web.links(host, page) for url in urls})
        found.append(Outlinks(url_id(host.url(page)), host.url(page), host.name, now - DAY, "link", targets))
    rows = to_arrow(schema.OUTLINKS, found, shard=lambda row: shard_of(row.host, shards), round=BASE_ROUND)
    return parquet.write(db.store, schema.OUTLINKS, rows, BASE_ROUND, first_round=0, by_shard=True)
