import pytest

from roundcrawl.web.mime import declared_type, file_name, is_unclear, sniff, type_by_extension


@pytest.mark.parametrize(
    ("header", "mime_type"),
    [
        (" Text/HTML ;charset=utf-8", "text/html"),
        ("text/html, text/html", "text/html"),
        ("image/jpg", "image/jpeg"),
        ("*/*", None),
        ("html", None),
        ("", None),
        (None, None),
    ],
)
def test_declared_type(header, mime_type):
    assert declared_type(header) == mime_type


@pytest.mark.parametrize(
    ("header", "start", "mime_type"),
    [
        (None, b"\n <!DOCTYPE HTML><p>", "text/html"),
        (None, b"\xef\xbb\xbf<p>Hello", "text/html"),
        (None, b'<?xml version="1.0"?>\n<html xmlns="">', "text/html"),
        (None, b'<?xml version="1.0"?><rss>', "text/xml"),
        (None, b"BMW sales rise", "text/plain"),
        (None, b"\x01\x02\x03", "application/octet-stream"),
        (None, b"x" * 1445 + b"\0", "text/plain"),
        ("text/html", b"%PDF-1.7", "application/pdf"),
        ("text/html", b"\0\0\0\x20ftypisom", "video/mp4"),
        ("text/html", b"No tag at all", "text/html"),
        ("text/plain", b"<!doctype html>", "text/html"),
        ("text/plain", b"<p> starts a paragraph", "text/plain"),
        ("text/plain", b"\x7fELF\x02\x01", "application/octet-stream"),
        ("text/plain; charset=UTF-16LE", b"a\0b\0", "text/plain"),
        ("application/octet-stream", b"<html>", "text/html"),
        ("application/octet-stream", b"words", "application/octet-stream"),
        ("application/pdf", b"<!doctype html><title>Log in", "text/html"),
        ("image/png", b"\xff\xd8\xff\xe0", "image/jpeg"),
        ("application/epub+zip", b"PK\x03\x04", "application/epub+zip"),
        ("text/csv", b"a,b", "text/csv"),
    ],
)
def test_sniff(header, start, mime_type):
    assert sniff(header, start) == mime_type


@pytest.mark.parametrize(
    ("url", "mime_type"),
    [
        ("http://a.test/report.PDF?download=1", "application/pdf"),
        ("http://a.test/v1.2/data.tar.gz;v=1", "application/gzip"),
        ("http://example.zip/", None),
        ("http://a.test/view?file=a.pdf", None),
        ("http://a.test/a.pdf/comments", None),
        ("http://a.test/pdf", None),
        ("http://a.test/topics/node.js", None),
        ("http://a.test/index.php", None),
    ],
)
def test_type_by_extension(url, mime_type):
    assert type_by_extension(url) == mime_type


@pytest.mark.parametrize("header", [None, "text/plain", "application/octet-stream"])
@pytest.mark.parametrize(
    ("name", "start", "mime_type"),
    [
        ("README.md", b'<p align="center">', "text/markdown"),
        ("guide.MD", "# Tides".encode("utf-16"), "text/markdown"),
        ("llms-full.txt", b"# Tides", "text/markdown"),
        ("ports.csv", b"a;b", "text/csv"),
        ("ports.tsv", b"a\tb", "text/tab-separated-values"),
        ("notes.txt", b"words", "text/plain"),
        ("LICENSE", b"words", "text/plain"),
        ("gone.md", b"<!doctype html>", "text/html"),
        ("letter", b"{\\rtf1\\ansi", "application/rtf"),
        ("data.txt", b"\x01\x02", "application/octet-stream"),
    ],
)
def test_the_name_tells_what_a_vague_header_does_not(header, name, start, mime_type):
    assert sniff(header, start, name) == mime_type


@pytest.mark.parametrize("name", ["app.js", "site.css", "main.c", "setup.py", "a.json", "x.tar.gz.sha256", "Makefile"])
def test_code_is_no_text(name):
    assert sniff("text/plain", b"words", name) == sniff(None, b"words", name) == "text/x-source"
    assert sniff("application/octet-stream", b"words", name) == "application/octet-stream"


def test_code_without_a_name_is_told_by_its_start():
    assert {sniff("text/plain", start, "get") for start in (b"#!/bin/sh", b'[{"a": 1}]')} == {"text/x-source"}
    assert {sniff("text/plain", b"words", name) for name in ("get", "get.php", "notes-1.2")} == {"text/plain"}


def test_a_zip_is_looked_into_only_if_its_name_allows_an_office_file():
    names = ["a.docx", "get.php", "download", "a.zip", "a.jar"]
    assert [is_unclear("application/zip", name) for name in names] == [True, True, True, False, False]


def test_file_name():
    assert file_name("http://a.test/x/get.php?f=a.csv", "inline") == "get.php"
    assert file_name("http://a.test/get", "attachment; filename*=UTF-8''H%C3%A4fen.csv") == "Häfen.csv"
    assert file_name("http://a.test/files;v=2/a.csv;type=i") == "a.csv"


@pytest.mark.parametrize("parameters", ["filename*0=b; filename*=c", "filename*=idna''b"])
def test_a_malformed_disposition_leaves_the_name_in_the_url(parameters):
    assert file_name("http://a.test/a.csv", f"attachment; {parameters}") == "a.csv"
