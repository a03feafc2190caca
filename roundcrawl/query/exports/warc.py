"""Stored responses as WARC 1.1 files, one gzip member a record, with a CDXJ index."""

import base64
import gzip
import hashlib
import json
import re
import string
import tempfile
import uuid
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from http import HTTPStatus
from importlib.metadata import version
from itertools import chain, count
from pathlib import Path
from typing import Any
from urllib.parse import quote_from_bytes, unquote_to_bytes

from duckdb import DuckDBPyConnection

from roundcrawl.query.connection import streamed
from roundcrawl.web.urls import host_of, origin_of, target_of

INDEX = "index.cdxj"
FILE_BYTES = 10**9  # the size that the standard recommends
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
# These describe the bytes on the wire, while the stored body is decoded.
_OF_THE_WIRE = {"content-encoding", "transfer-encoding", "content-length"}
_OF_ENCODED_BYTES = {"content-md5", "digest", "content-digest", "repr-digest"}
_LEFT_UNESCAPED = "".join(set(string.punctuation) - set("#%"))


def write_warcs(
    connection: DuckDBPyConnection, source: str, path_of: Callable[[str], Path], file_bytes: int = FILE_BYTES
) -> int:
    """Write the responses that the subquery `source` gives, and return how many there were."""
    with tempfile.TemporaryDirectory(prefix="roundcrawl-") as scratch:
        unsorted, records = Path(scratch, "index"), 0
        with unsorted.open("w", encoding="ascii") as lines:
            for line in _write_records(streamed(connection, f"FROM {source}"), path_of, file_bytes):
                records += 1
                print(line, file=lines)
        query = """SELECT line FROM read_csv(?, columns = {line: 'VARCHAR'}, auto_detect = false, header = false,
                       delim = '\t', quote = '', escape = '') ORDER BY line"""
        with path_of(INDEX).open("w", encoding="ascii") as index:
            index.writelines(f"{row['line']}\n" for row in streamed(connection, query, [str(unsorted)]))
    return records


def surt(url: str) -> str:
    """The key by which replay tools look a URL up: its host reversed, with spellings that seldom matter folded."""
    host = host_of(url)
    port = origin_of(url).partition(f"://{host}")[2]
    path, _, query = (_folded(part) for part in target_of(url).partition("?"))
    path = re.sub("/+", "/", path).removesuffix("/") or "/"
    query = "&".join(sorted(query.split("&"), key=lambda parameter: parameter.split("=", 1)))
    labels = re.sub(r"^www\d*\.", "", host).strip("[]").split(".")
    return f"{','.join(reversed(labels))}{port}){path}{'?' * bool(query)}{query}"


def _folded(text: str) -> str:
    data = text.encode()
    while (plainer := unquote_to_bytes(data)) != data:
        data = plainer
    return quote_from_bytes(data, _LEFT_UNESCAPED).lower()


def _write_records(rows: Iterator[dict[str, Any]], path_of: Callable[[str], Path], file_bytes: int) -> Iterator[str]:
    """Yield the index line of each record."""
    upcoming = next(rows, None)
    for number in count():
        name = f"crawl-{number:05}.warc.gz"
        with path_of(name).open("wb") as file:
            about = f"software: roundcrawl/{version('roundcrawl')}\r\nformat: WARC File Format 1.1\r\nrobots: obey\r\n"
            fields = {"WARC-Filename": name, "Content-Type": "application/warc-fields"}
            file.write(_record("warcinfo", datetime.now(UTC), fields, about.encode()))
            for row in chain([upcoming] if upcoming else [], rows):
                digest, offset = _digest(row["body"]), file.tell()
                length = file.write(_response(row, digest))
                entry = {"url": row["url"], "mime": row["mime_type"], "status": row["status"], "digest": digest}
                entry |= {"length": length, "offset": offset, "filename": name}
                texts = {key: str(value) for key, value in entry.items() if value is not None}
                yield f"{surt(row['url'])} {row['fetched_at']:%Y%m%d%H%M%S} {json.dumps(texts)}"
                if offset + length >= file_bytes:
                    break
        if (upcoming := next(rows, None)) is None:
            return


def _response(row: dict[str, Any], digest: str) -> bytes:
    fields = {"WARC-Target-URI": row["url"].replace(" ", "%20"), "WARC-Payload-Digest": digest}
    if not row["url"].startswith(("http://", "https://")):  # what came over FTP had no HTTP message around it
        fields["Content-Type"] = row["mime_type"] or "application/octet-stream"
        return _record("resource", row["fetched_at"], fields, row["body"])
    headers = [(header["name"], header["value"]) for header in row["headers"]]
    was_encoded = any(name.lower() == "content-encoding" for name, _ in headers)
    untrue = _OF_THE_WIRE | (_OF_ENCODED_BYTES if was_encoded else set())
    headers = [(f"X-Crawler-{name}" if name.lower() in untrue else name, value) for name, value in headers]
    first = f"HTTP/1.1 {row['status']} {_PHRASES.get(row['status'], '')}"
    head = _head(first, [*headers, ("Content-Length", str(len(row["body"])))])
    fields["Content-Type"] = "application/http;msgtype=response"
    return _record("response", row["fetched_at"], fields, head + row["body"])


def _record(kind: str, moment: datetime, fields: dict[str, str], block: bytes) -> bytes:
    fields = {
        "WARC-Type": kind,
        "WARC-Record-ID": f"<{uuid.uuid4().urn}>",
        "WARC-Date": f"{moment:%Y-%m-%dT%H:%M:%S.%fZ}",
        **fields,
        "WARC-Block-Digest": _digest(block),
        "Content-Length": str(len(block)),
    }
    return gzip.compress(b"".join([_head("WARC/1.1", list(fields.items())), block, b"\r\n\r\n"]), 6, mtime=0)


def _head(first: str, fields: list[tuple[str, str]]) -> bytes:
    lines = [first, *(re.sub("[\r\n]+", " ", f"{name}: {value}") for name, value in fields), "", ""]
    return "\r\n".join(lines).encode()


def _digest(data: bytes) -> str:
    return "sha1:" + base64.b32encode(hashlib.sha1(data, usedforsecurity=False).digest()).decode()
