"""Stored responses as WARC 1.1 files, one gzip member a record, with a CDXJ index."""

import json
import re
import string
import tempfile
from collections.abc import Iterator
from http import HTTPStatus
from importlib.metadata import version
from io import BytesIO
from itertools import chain, count
from pathlib import Path
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes

from duckdb import DuckDBPyConnection
from warcio import StatusAndHeaders, WARCWriter

from roundcrawl.query.connection import stream_rows
from roundcrawl.query.exports.files import FileFormat, PathOf
from roundcrawl.web.urls import host_of, origin_of, target_of, without_route

INDEX = "index.cdxj"
FILE_BYTES = 10**9  # the size that the standard recommends
PAGE_FIELD = "Roundcrawl-Page"  # JSON, from which an import makes the same document
_RESPONSES = f"({(Path(__file__).parent / 'sql/responses.sql').read_text()}) responses"
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
# These describe the bytes on the wire, while the stored body is decoded.
_WIRE_HEADERS = {"content-encoding", "transfer-encoding", "content-length"}
_DIGEST_HEADERS = {"content-md5", "digest", "content-digest", "repr-digest"}
_LEFT_UNESCAPED = "".join(set(string.punctuation) - set("#%"))


def write_warcs(connection: DuckDBPyConnection, source: str, path_of: PathOf, file_bytes: int = FILE_BYTES) -> int:
    """Write the responses that the subquery `source` gives, and return how many there were."""
    with tempfile.TemporaryDirectory(prefix="roundcrawl-") as scratch:
        unsorted, records = Path(scratch, "index"), 0
        with unsorted.open("w", encoding="ascii") as lines:
            for line in _write_records(stream_rows(connection, f"FROM {source}"), path_of, file_bytes):
                records += 1
                print(line, file=lines)
        query = """SELECT line FROM read_csv(?, columns = {line: 'VARCHAR'}, auto_detect = false, header = false,
                       delim = '\t', quote = '', escape = '') ORDER BY line"""
        with path_of(INDEX).open("w", encoding="ascii") as index:
            index.writelines(f"{row['line']}\n" for row in stream_rows(connection, query, [str(unsorted)]))
    return records


def surt(url: str) -> str:
    """Return the key by which replay tools look a URL up: its host is reversed, and its spelling is normalized."""
    host = host_of(url)
    port = origin_of(url).partition(f"://{host}")[2]
    path, _, query = (_normalize_escapes(part) for part in target_of(url).partition("?"))
    path = re.sub("/+", "/", path).removesuffix("/") or "/"
    query = "&".join(sorted(query.split("&"), key=lambda parameter: parameter.split("=", 1)))
    labels = re.sub(r"^www\d*\.", "", host).strip("[]").split(".")
    return f"{','.join(reversed(labels))}{port}){path}{'?' * bool(query)}{query}"


def _normalize_escapes(text: str) -> str:
    data = text.encode()
    while (plainer := unquote_to_bytes(data)) != data:
        data = plainer
    return quote_from_bytes(data, _LEFT_UNESCAPED).lower()


def _write_records(rows: Iterator[dict[str, Any]], path_of: PathOf, file_bytes: int) -> Iterator[str]:
    """Write the rows to files of about `file_bytes`, and yield the index line of each record."""
    about = {"software": f"roundcrawl/{version('roundcrawl')}", "format": "WARC File Format 1.1", "robots": "obey"}
    upcoming = next(rows, None)
    for number in count():
        name = f"crawl-{number:05}.warc.gz"
        with path_of(name).open("wb") as file:
            writer = WARCWriter(file, warc_version="1.1")
            writer.write_record(writer.create_warcinfo_record(name, about))
            for row in chain([upcoming] if upcoming else [], rows):
                row["url"] = without_route(row["url"])  # as it was requested
                record, offset = _make_record(writer, row), file.tell()
                writer.write_record(record)
                digest = record.rec_headers["WARC-Payload-Digest"]
                entry = {"url": row["url"], "mime": row["mime_type"], "status": row["status"], "digest": digest}
                entry |= {"length": file.tell() - offset, "offset": offset, "filename": name}
                texts = {key: str(value) for key, value in entry.items() if value is not None}
                yield f"{surt(row['url'])} {row['fetched_at']:%Y%m%d%H%M%S} {json.dumps(texts)}"
                if row.get("rendered_html"):
                    writer.write_record(_make_conversion(writer, record, row["rendered_html"]))
                if file.tell() >= file_bytes:
                    break
        if (upcoming := next(rows, None)) is None:
            return


def _make_record(writer: WARCWriter, row: dict[str, Any]) -> Any:
    is_http = row["url"].startswith(("http://", "https://"))  # what came over FTP had no HTTP message around it
    fields = {"WARC-Date": f"{row['fetched_at']:%Y-%m-%dT%H:%M:%S.%fZ}"}
    if note := row.get("page_note"):
        fields[PAGE_FIELD] = json.dumps(json.loads(note))  # in ASCII
    return writer.create_warc_record(
        row["url"].replace(" ", "%20"),
        "response" if is_http else "resource",
        BytesIO(row["body"]),
        len(row["body"]),
        warc_content_type="" if is_http else row["mime_type"] or "application/octet-stream",
        warc_headers_dict=fields,
        http_headers=_http_headers(row) if is_http else None,
    )


def _make_conversion(writer: WARCWriter, response: Any, html: bytes) -> Any:
    about = response.rec_headers
    fields = {"WARC-Date": about["WARC-Date"], "WARC-Refers-To": about["WARC-Record-ID"]}
    return writer.create_warc_record(
        about["WARC-Target-URI"], "conversion", BytesIO(html), len(html), "text/html; charset=utf-8", fields
    )


def _http_headers(row: dict[str, Any]) -> StatusAndHeaders:
    headers = [(header["name"], re.sub("[\r\n]+", " ", header["value"])) for header in row["headers"]]
    was_encoded = any(name.lower() == "content-encoding" for name, _ in headers)
    outdated = _WIRE_HEADERS | (_DIGEST_HEADERS if was_encoded else set())
    headers = [(f"X-Crawler-{name}" if name.lower() in outdated else name, value) for name, value in headers]
    headers.append(("Content-Length", str(len(row["body"]))))
    head = StatusAndHeaders(f"{row['status']} {_PHRASES.get(row['status'], '')}", headers, "HTTP/1.1")
    head.to_ascii_bytes = head.to_bytes  # or warcio would rewrite, or fail on, a header that is not ASCII
    return head


export = FileFormat(write_warcs, ("crawl-*.warc.gz", INDEX), _RESPONSES, "response").export
