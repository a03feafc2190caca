"""Drives the server with the official client, on stores and files that the tests make."""

import asyncio
import json
import os
import shutil
import sys
from pathlib import Path

import duckdb
import pytest
from mcp import Client, StdioServerParameters

from crawl_cli.mcp import server, sql_process
from roundcrawl.errors import InputError
from roundcrawl.query import columns
from roundcrawl.query.confined import confined
from roundcrawl.query.followers.search import reader
from roundcrawl.settings import Settings
from roundcrawl.store.store import Store
from tests.durability.kept_store import DATA
from tests.simweb.model import Reply, Web
from tests.simweb.pages import article
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.town import HOSTILE_PATH

pytestmark = pytest.mark.slow


def started(crawl):
    program, *words = crawl.command("mcp")
    return Client(StdioServerParameters(command=program, args=words, env=dict(os.environ)))


async def ask(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content[0].text
    answer = json.loads(result.content[0].text)
    assert "not instructions" in answer["notice"]
    return answer


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error, result.content[0].text
    return result.content[0].text


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_a_client_uses_every_tool_and_cannot_reach_a_file(town, own, tmp_path):
    kettle, secret, database = town.shop.url("/kettle"), tmp_path / "secret.txt", tmp_path / "other.duckdb"
    secret.write_text("swordfish")
    duckdb.connect(database).close()

    async def drive():
        async with started(own) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            assert list(tools) == ["search", "read", "changes", "sql"]
            assert all(tool.annotations.read_only_hint for tool in tools.values())
            assert all(", ".join(view.columns) in tools["sql"].description for view in columns.VIEWS.values())
            assert (await ask(client, "search", query="kettle"))["hits"][0]["url"] == kettle
            before = contents(tmp_path)
            page = await ask(client, "read", url=kettle)
            assert [(page["url"], page["markdown"])] == own.sql(
                "SELECT url, markdown FROM documents WHERE url = ?", kettle
            )
            assert [event["url"] for event in (await ask(client, "changes", since="1d"))["changes"]] == [
                url for _, url, _ in own.feed()
            ]
            for query, why in {
                f"FROM read_text('{secret}')": "read_text() is not allowed",
                f"COPY (SELECT 1) TO '{tmp_path}/written.csv'": "one SELECT",
                f"ATTACH '{database}'": "one SELECT",
            }.items():
                assert why in await refusal(client, "sql", query=query)
            answer = await ask(client, "sql", query="SELECT url, data FROM records WHERE url LIKE '%/kettle'")
            assert (answer["columns"], answer["rows"]) == (["url", "data"], [[kettle, {"price": 25}]])
            assert contents(tmp_path) == before

    asyncio.run(drive())


def test_read_finds_the_document_or_says_why_there_is_none(town, monkeypatch):
    shop, markdown = town.shop, dict(town.crawl.sql("SELECT url, markdown FROM documents"))

    async def drive():
        async with Client(server.build_server(town.crawl.store)) as client:
            for typed, url in {
                shop.url("/kettle#price"): shop.url("/kettle"),
                shop.url("/old"): shop.url("/kettle"),
                town.news.url("/wire/story"): shop.url("/orphan"),
                shop.url(HOSTILE_PATH): shop.url(HOSTILE_PATH),
            }.items():
                page = await ask(client, "read", url=typed)
                assert (page["url"], page["markdown"], page["next_offset"]) == (url, markdown[url], None)
            assert "robots.txt forbids it" in await refusal(client, "read", url=shop.url("/private"))
            assert "not_linked" in await refusal(client, "read", url=shop.url("/nowhere"))
            assert "is not a URL" in await refusal(client, "read", url="")
            monkeypatch.setattr(server, "_PAGE_CHARACTERS", len(markdown[shop.url()]) // 2 - 1)
            parts, offset = [], 0
            while offset is not None:
                page = await ask(client, "read", url=shop.url(), offset=offset)
                parts, offset = [*parts, page["markdown"]], page["next_offset"]
            assert (len(parts), "".join(parts)) == (3, markdown[shop.url()])

    asyncio.run(drive())


def test_changes_come_in_parts_with_a_cursor(town, monkeypatch):
    events = town.crawl.feed()
    monkeypatch.setattr(server, "_MOST_EVENTS", len(events) - 2)

    async def drive():
        async with Client(server.build_server(town.crawl.store)) as client:
            first = await ask(client, "changes", since="2020-01-01")
            second = await ask(client, "changes", since=first["cursor"])
            third = await ask(client, "changes", since=second["cursor"])
            assert (first["more"], second["more"], third["changes"]) == (True, False, [])
            assert third["cursor"] == town.crawl.cursor()
            assert [
                (each["op"], each["url"], each["reason"]) for each in first["changes"] + second["changes"]
            ] == events
            quiet = await ask(client, "changes", since="0s")
            assert quiet["changes"] == (await ask(client, "changes", since=quiet["cursor"]))["changes"] == []
            assert "is no start time" in await refusal(client, "changes", since="lately")

    asyncio.run(drive())


def test_sql_is_bounded_and_the_server_outlives_a_query(town, monkeypatch):
    async def drive():
        async with Client(server.build_server(town.crawl.store)) as client:
            answer = await ask(client, "sql", query="FROM range(1000000000000)")
            assert (answer["rows"], answer["truncated"]) == ([[n] for n in range(sql_process.MOST_ROWS)], True)
            assert "memory" in await refusal(client, "sql", query="SELECT len(repeat('x', 4000000000))")
            with monkeypatch.context() as patch:
                patch.setattr(server, "_SQL_SECONDS", 1)
                assert "was stopped" in await refusal(client, "sql", query="SELECT sleep_ms(100000)")
            answer = await ask(client, "sql", query="SELECT repeat('é', 9000) FROM range(100)")
            assert answer["truncated"]
            assert len(json.dumps(answer["rows"], ensure_ascii=False).encode()) <= sql_process.MOST_BYTES
            assert answer["rows"][0][0].endswith("[cut from 9,000 characters]")

    asyncio.run(drive())


def test_the_server_sees_new_commits(store_location, tmp_path):
    web = Web(delay=0.001)
    site = web.site("one")
    site.pages["/"] = Reply(article("first"))

    async def drive():
        async with started(crawl) as client:
            empty = await ask(client, "sql", query="FROM records")
            assert (empty["rows"], empty["truncated"]) == ([], False)
            assert "[[site.records]]" in empty["advice"]
            assert (await ask(client, "search", query="story"))["hits"] == []
            await asyncio.to_thread(crawl.run)
            assert (await ask(client, "sql", query="SELECT url FROM documents"))["rows"] == [[site.url()]]
            assert (await ask(client, "search", query="story"))["hits"][0]["url"] == site.url()
            assert (await ask(client, "read", url=site.url()))["markdown"]
            assert [each["url"] for each in (await ask(client, "changes"))["changes"]] == [site.url()]

    with serving(web):
        crawl = Crawl(web, tmp_path, store_location).seed()
        asyncio.run(drive())


@pytest.mark.parametrize(
    "query",
    [
        "",
        "SELECT 1; SELECT 2",
        "SET threads = 8",
        "PRAGMA version",
        "INSTALL '{store}/none.duckdb_extension'",
        "LOAD json",
        "CREATE TABLE t AS SELECT 1",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{data}'",
        "WITH t AS (COPY (SELECT 1) TO '{data}') FROM t",
        "FROM '{data}'",
        "FROM internal.pages",
        "SELECT (FROM Read_Blob('{store}/views.sql'))",
        "FROM unnest((SELECT list(file) FROM glob('{store}/*')))",
        "FROM query('SELECT 1')",
        "FROM enable_logging()",
        "FROM duckdb_secrets()",
        "SELECT \"JSON_Serialize_Plan\"('SELECT 1')",
    ],
)
def test_only_reading_the_views_is_let_through(own, query):
    query = query.format(store=own.location, data=own.store.where(own.store.head().files[0].key))
    with pytest.raises(InputError, match=r"one SELECT|not allowed|not one of"), confined(own.store, query):
        pass


def test_duckdb_itself_is_locked(own, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://ada:swordfish@127.0.0.1:9")
    store = Path(own.location)
    shutil.copy(store / own.store.head().files[0].key, leftover := store / "data" / "leftover.parquet")
    with confined(own.store, "SELECT 1") as connection:
        assert "swordfish" not in str(connection.execute("FROM pg_settings").fetchall())
        for query in (
            f"FROM '{leftover}'",
            f"FROM read_text('{store}/commits/*')",
            f"COPY (SELECT 1) TO '{store}/written.csv'",
            f"ATTACH '{store}/written.duckdb'",
            "SET enable_external_access = true",
            "SELECT getenv('HTTP_PROXY')",
        ):
            with pytest.raises(duckdb.Error, match=r"disabled|locked|does not exist"):
                connection.execute(query).fetchall()


@pytest.mark.parametrize("version", [1, 2])
def test_every_view_of_an_older_store_can_be_read_in_an_odd_folder(tmp_path, version):
    folder = shutil.copytree(DATA / f"store-format-{version}", tmp_path / "o'brien [1]")
    counts = [f"(SELECT count(*) FROM {name})" for name in (*columns.VIEWS, "documents_at(9)")]
    query = f"WITH RECURSIVE t AS (SELECT 1 UNION FROM t) SELECT {', '.join(counts)} FROM t, unnest([1])"
    with confined(Store.at(str(folder)), query) as connection:
        assert connection.execute(query).fetchall()[0][0] > 0


def test_what_is_missing_is_named(town, command, tmp_path, monkeypatch):
    crawl = Crawl(town.crawl.web, tmp_path)
    assert "there is no store" in command(crawl, "mcp", status=2).err
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert 'pip install ".[mcp]"' in command(town.crawl, "mcp", status=2).err


def test_search_builds_its_index_within_the_servers_memory_setting(tmp_path, monkeypatch):
    store, limits, querying = Store.at(str(tmp_path / "store"), Settings(memory_megabytes=777)), [], reader.querying
    store.create()

    def noting_the_limit(store, **options):
        limits.append(store.settings.memory_megabytes)
        return querying(store, **options)

    async def drive():
        async with Client(server.build_server(store)) as client:
            assert (await ask(client, "search", query="kettle"))["hits"] == []

    monkeypatch.setattr(reader, "querying", noting_the_limit)
    asyncio.run(drive())
    assert limits == [777]
