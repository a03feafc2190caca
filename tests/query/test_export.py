import gzip
import json
import resource
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from warcio.archiveiterator import ArchiveIterator

import roundcrawl
from roundcrawl.query.exports.warc import surt, write_warcs
from tests.support.town import ZIPPED

STORED = "SELECT url, body FROM responses UNION ALL SELECT url, body FROM archive"


def records(path):
    with path.open("rb") as file:
        for record in ArchiveIterator(file, check_digests="raise"):
            yield record, record.content_stream().read()


def responses(folder):
    found = (each for path in sorted(folder.glob("*.warc.gz")) for each in records(path))
    return [(record.rec_headers["WARC-Target-URI"], body) for record, body in found if record.rec_type != "warcinfo"]


def test_the_warc_holds_every_stored_response_and_passes_warcio_check(town, tmp_path, command):
    command(town.crawl, "export", "warc", tmp_path)
    warc = tmp_path / "crawl-00000.warc.gz"
    assert sorted(responses(tmp_path)) == sorted(town.crawl.sql(STORED))
    checked = subprocess.run(
        [Path(sys.executable).with_name("warcio"), "check", "-v", warc], capture_output=True, check=True
    )
    assert checked.stdout.count(b"digest pass") == len(responses(tmp_path)) + 1
    ((headers, body),) = ((record.http_headers, body) for record, body in records(warc) if body == ZIPPED)
    assert (headers["Content-Length"], headers["Content-Encoding"], headers["Content-MD5"]) == (
        str(len(body)),
        None,
        None,
    )
    assert headers["X-Crawler-Content-Encoding"] == "gzip"


def test_the_index_is_sorted_and_points_at_each_record_across_files(town, tmp_path):
    with roundcrawl.connect(town.crawl.location) as connection:
        count = write_warcs(connection, "responses", tmp_path.joinpath, file_bytes=4000)
    lines = (tmp_path / "index.cdxj").read_text().splitlines()
    assert lines == sorted(lines)
    assert len(lines) == count == len(responses(tmp_path)) > len(list(tmp_path.glob("*.warc.gz"))) > 1
    for key, _, entry in (line.split(" ", 2) for line in lines):
        entry = json.loads(entry)
        member = (tmp_path / entry["filename"]).read_bytes()[int(entry["offset"]) :][: int(entry["length"])]
        record = gzip.decompress(member).decode()
        assert record.startswith("WARC/1.1\r\n")
        assert f"WARC-Target-URI: {entry['url']}\r\n" in record
        assert f"WARC-Payload-Digest: {entry['digest']}\r\n" in record
        assert key == surt(entry["url"])


def test_what_came_over_ftp_is_a_resource_record(town, tmp_path):
    source = "(SELECT * REPLACE ('ftp://files.example/a' AS url) FROM responses WHERE url LIKE '%/zipped')"
    with roundcrawl.connect(town.crawl.location) as connection:
        write_warcs(connection, source, tmp_path.joinpath)
    _, (record, body) = records(tmp_path / "crawl-00000.warc.gz")
    assert (record.rec_type, record.content_type, body) == ("resource", "text/html", ZIPPED)


def test_a_header_that_is_not_ascii_is_written_as_it_came(town, tmp_path):
    header = "{name: 'Content-Disposition', value: 'inline; filename=\"né.html\"; größe'}"
    with roundcrawl.connect(town.crawl.location) as connection:
        write_warcs(connection, f"(SELECT * REPLACE ([{header}] AS headers) FROM responses LIMIT 1)", tmp_path.joinpath)
    _, (record, _) = records(tmp_path / "crawl-00000.warc.gz")
    assert record.http_headers["Content-Disposition"] == 'inline; filename="né.html"; größe'


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://www.example.org/", "org,example)/"),
        ("http://docs.example.org:8080/A/b/?z=1&a=2", "org,example,docs:8080)/a/b?a=2&z=1"),
        ("http://example.org/caf%C3%A9%20x%2Fy", "org,example)/caf%c3%a9%20x/y"),
    ],
)
def test_index_keys(url, key):
    assert surt(url) == key


def read_documents(path):
    if path.suffix == ".parquet":
        assert not any(pa.types.is_map(field.type) for field in pq.read_schema(path))
        return pq.ParquetFile(path).read().to_pylist()
    return list(map(json.loads, path.read_bytes().splitlines()))


@pytest.mark.parametrize("format_", ["jsonl", "parquet"])
def test_documents_go_out_with_id_and_text(town, tmp_path, command, format_):
    folder = tmp_path / "it's [new]" / "*"
    command(town.crawl, "export", format_, folder)
    (path,) = folder.iterdir()
    rows = read_documents(path)
    expected = town.crawl.sql("SELECT doc_id, title, text FROM documents")
    assert sorted((row["id"], row["title"], row["text"]) for row in rows) == sorted(expected)
    assert [json.loads(row["fields"]) for row in rows if row["title"] == "Teapot"] == [{"price": "35"}]


def test_where_chooses_the_rows(town, tmp_path, command):
    command(town.crawl, "export", "jsonl", tmp_path, "--where", "fields['price'] = '35' -- the teapot")
    command(
        town.crawl, "export", "warc", tmp_path, "--where", "url IN (SELECT url FROM documents WHERE language = 'de')"
    )
    assert [row["title"] for row in read_documents(tmp_path / "documents.jsonl")] == ["Teapot"]
    assert [url for url, _ in responses(tmp_path)] == [town.news.url("/de")]


@pytest.mark.parametrize("format_", ["warc", "jsonl", "parquet"])
def test_an_export_is_whole_or_absent_and_is_never_overwritten(town, tmp_path, command, format_):
    for where in ("no_such_column", "true); SELECT (1", "url::INTEGER > 0", ""):
        command(town.crawl, "export", format_, tmp_path, "--where", where, status=2)
        assert list(tmp_path.iterdir()) == []

    def fill_the_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))

    assert "cannot write in" in town.crawl.cli("export", format_, tmp_path, status=1, preexec_fn=fill_the_disk).stderr
    assert list(tmp_path.iterdir()) == []

    assert "Wrote 0 " in command(town.crawl, "export", format_, tmp_path, "--where", "false").err
    written = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert "exists" in command(town.crawl, "export", format_, tmp_path, status=2).err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == written
