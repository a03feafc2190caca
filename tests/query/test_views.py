import json
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

import roundcrawl
from roundcrawl.errors import InputError, StoreError
from roundcrawl.operate.upkeep import compact, rank
from roundcrawl.query import columns
from roundcrawl.query.connection import querying
from roundcrawl.rounds.commits import open_round
from roundcrawl.rounds.runner import Runner
from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema import RESPONSES
from tests.reference import view_columns
from tests.support.crawling import Crawl
from tests.support.town import page

SOURCES = [*columns.VIEWS, "documents_at(0)"]
# Every column of every row, in a form that does not depend on their order.
DIGEST = "SELECT count(*), bit_xor(hash(t))::VARCHAR FROM {} t"
STOCK = """
import json, sys
sys.modules["roundcrawl"] = None  # so that importing it fails
import duckdb
connection = duckdb.connect()
connection.execute(open("views.sql").read())
print(json.dumps([connection.execute(query).fetchall() for query in sys.argv[1:]]))
"""


def stock(folder, *queries):
    done = subprocess.run([sys.executable, "-I", "-c", STOCK, *queries], cwd=folder, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr
    return [list(map(tuple, rows)) for rows in json.loads(done.stdout)]


def stock_digests(folder):
    return stock(folder, *map(DIGEST.format, SOURCES))


def digests(location):
    with roundcrawl.connect(location) as connection:
        return [connection.execute(DIGEST.format(source)).fetchall() for source in SOURCES]


def test_every_view_and_column_is_described(town):
    described = view_columns()
    views = town.crawl.sql("SELECT view_name FROM duckdb_views() WHERE schema_name = 'main' AND NOT internal")
    assert described.keys() == {name for (name,) in views} | {"documents_at"}
    for name, (description, its_columns) in described.items():
        assert list(columns.VIEWS.get(name, columns.DOCUMENTS_AT).columns) == [each[0] for each in its_columns]
        assert description.endswith(".")
        assert all(kind and text.endswith(".") for _, kind, text in its_columns)


def test_a_stock_duckdb_shows_the_descriptions(town):
    query = "SELECT column_name, comment FROM duckdb_columns() WHERE schema_name = 'main' AND table_name = 'links'"
    assert dict(stock(town.crawl.location, query)[0]) == columns.VIEWS["links"].columns


def test_every_view_answers_from_the_moment_that_a_store_exists(town, tmp_path, command):
    crawl = Crawl(town.crawl.web, tmp_path)
    command(crawl, "seed", town.shop.url())
    assert digests(crawl.location) == stock_digests(crawl.location) == [[(0, None)]] * len(SOURCES)
    for source in SOURCES:
        assert crawl.sql(f"DESCRIBE FROM {source}") == town.crawl.sql(f"DESCRIBE FROM {source}")
    for words in (["status"], ["explain", "a.example"], ["changes"], ["report", "--output", tmp_path / "r.html"]):
        command(crawl, *words)


def test_a_stock_duckdb_reads_a_moved_store_before_and_after_compaction(own, tmp_path):
    rank(own.store)
    expected = digests(own.location)
    assert [source for source, ((count, _),) in zip(SOURCES, expected, strict=True) if not count] == ["held"]
    assert stock_digests(own.location) == expected
    own.configure(grace_seconds=0)
    assert compact(own.store).deleted_files
    assert stock_digests(shutil.move(own.location, tmp_path / "moved")) == expected


def test_a_round_is_invisible_until_its_commit(town, own, monkeypatch):
    monkeypatch.setitem(town.shop.pages, "/late", page("Late", "late"))
    expected = digests(own.location)
    own.operator.seed([town.shop.url("/late")])
    with Runner(own.store) as runner:
        round_ = open_round(own.store)
        for stage in list(Stage)[:-1]:
            runner.run(stage, round_.number, round_.shards)
        assert digests(own.location) == stock_digests(own.location) == expected
        runner.run_round()
    assert stock(own.location, "SELECT url FROM documents WHERE title = 'Late'") == [[(town.shop.url("/late"),)]]


def test_a_query_on_metadata_reads_no_bodies(own):
    queries = [f"SELECT COLUMNS(lambda c: c <> 'body') FROM {source} ORDER BY ALL" for source in SOURCES]
    expected = list(map(own.sql, queries))
    for file in own.store.head().files_of(RESPONSES):
        _wreck_bodies(Path(own.location, file.key))
    assert list(map(own.sql, queries)) == expected
    with pytest.raises(duckdb.Error):
        own.sql("SELECT body FROM responses")


def _wreck_bodies(path):
    metadata, data = pq.read_metadata(path), bytearray(path.read_bytes())
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        (body,) = (each for each in map(group.column, range(group.num_columns)) if each.path_in_schema == "body")
        start = body.dictionary_page_offset or body.data_page_offset
        data[start : start + body.total_compressed_size] = b"\xff" * body.total_compressed_size
    path.chmod(0o644)
    path.write_bytes(data)


@pytest.mark.parametrize("name", ["it's [a] *? {b} 100% ü", "round=7/host=x", 'back\\slash "q"'])
def test_a_store_may_have_any_name(town, tmp_path, name):
    folder = shutil.copytree(town.crawl.location, tmp_path / name)
    assert digests(folder) == digests(town.crawl.location)


def test_documents_at_gives_the_corpus_as_it_stood(town):
    def at(number):
        return dict(town.crawl.sql("SELECT url, text FROM documents_at(?)", number))

    assert at(town.before) == town.documents_before != town.crawl.documents() == at(town.before + 100)
    assert at(-1) == {}


def test_the_archive_holds_replaced_versions_until_they_expire(town, own):
    url = town.shop.url("/kettle")
    ((archived, text, body, in_order),) = own.sql("SELECT url, text, body, fetched_at < superseded_at FROM archive")
    assert (archived, text, in_order) == (url, town.documents_before[url], True)
    assert b">20<" in body
    assert b">25<" in own.sql("SELECT body FROM responses WHERE url = ?", url)[0][0]
    own.configure(archive_days=0)
    compact(own.store)
    assert own.sql("FROM archive") == []
    assert own.documents() == town.crawl.documents()


def test_documents_carry_fields_and_signals(town):
    found = {title: rest for title, *rest in town.crawl.sql("SELECT title, fields, signals FROM documents_at(0)")}
    stated = {"content-signal": "search=yes, ai-train=no"}
    assert found["Teapot"] == [{"price": "35"}, {}]
    assert found["Wetter"] == [{}, stated | {"noai": "1"}]
    assert found["Brief"] == [{}, stated | {"tdm-reservation": "1"}]


def test_a_missing_store_is_named_and_not_made(tmp_path):
    with pytest.raises(InputError, match="there is no store at"):
        roundcrawl.connect(tmp_path / "none")
    assert list(tmp_path.iterdir()) == []


def test_a_missing_file_is_a_fault_of_the_store(own):
    shutil.rmtree(Path(own.location, "data/pages"))
    with pytest.raises(StoreError, match="roundcrawl verify"):
        list(roundcrawl.changes(own.location, text=True))


def test_reading_loads_no_heavy_library(town, tmp_path):
    commands = [["sql", "FROM documents"], ["status"], ["explain", town.shop.url("/x")], ["changes"], ["report"]]
    script = f"""
import sys
import roundcrawl
assert "duckdb" not in sys.modules
from crawl_cli.main import main
assert not any(main([*words, "--store", {town.crawl.location!r}]) for words in {commands!r})
sys.exit(" ".join(sys.modules.keys() & {{"dagster", "pyarrow", "pandas", "aiohttp", "boto3"}}) or None)"""
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, check=False)
    assert done.returncode == 0, done.stderr


def test_a_value_that_python_cannot_hold_is_a_fault_of_the_query(town):
    with pytest.raises(InputError, match="cast it to VARCHAR"), querying(town.crawl.store) as connection:
        connection.execute("SELECT INTERVAL 100000000 YEARS").fetchall()
