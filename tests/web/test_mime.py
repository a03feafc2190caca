import pytest

from roundcrawl.web.mime import declared_type, sniff, type_by_extension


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
