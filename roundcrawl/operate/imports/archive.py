"""Finds the capture to take for each URL. A first pass indexes the records on disk, and a second reads the chosen."""

import sqlite3
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from roundcrawl.net.exchange import Response
from roundcrawl.net.heads import header_pairs
from roundcrawl.operate.imports.records import WarcRecord, read_records
from roundcrawl.operate.imports.responses import read_http_head, read_response, status_of
from roundcrawl.query.exports.warc import PAGE_FIELD
from roundcrawl.settings import Settings
from roundcrawl.web.robots.rules import MAX_ROBOTS_BYTES, Robots, select_rules
from roundcrawl.web.tdmrep import TDMREP_PATH, Reservations, select_reservations
from roundcrawl.web.urls import normalize, normalize_with_route, origin_of, route_of, target_of

_TABLES = """
    CREATE TABLE captures (
        number INTEGER PRIMARY KEY, source, url, at, replaces_page, head, digest, id, partner, page, fault);
    CREATE TABLE posts (id);
    CREATE TABLE site_files (url, at, rules, PRIMARY KEY (url, at) ON CONFLICT REPLACE);"""
_CHOSEN = "SELECT url, at, head, page FROM captures WHERE source = ? AND fault IS NULL"
_RULES = "SELECT rules, max(at) FROM site_files WHERE url = ?"


class PageNote(BaseModel):
    """What our own export says of a page, beyond its response."""

    url: str = ""  # with its route
    depth: int = Field(default=1, ge=0, lt=10_000)
    signals: dict[str, str] = {}


@dataclass(frozen=True)
class Capture:
    """The archived answer for a URL."""

    url: str
    captured_at: float  # 0 if its date is missing or in the future
    response: Response
    depth: int
    signals: dict[str, str]  # from robots.txt and the TDMRep file
    rendered_html: bytes


class Archive:
    """The captures in some files. Making one reads them all, and finds their `faults` and what is `left_out`."""

    def __init__(self, paths: Sequence[Path], settings: Settings) -> None:
        self._paths, self._settings = paths, settings
        self.faults: list[str] = []
        self._index = sqlite3.connect("", check_same_thread=False)  # a temporary file
        self._index.executescript(_TABLES)
        for number, record in enumerate(self._records(self.faults.append)):
            self._enter(number, record)
        self._index.executescript(Path(__file__).with_name("sql").joinpath("chosen.sql").read_text())
        self.left_out = Counter(dict(self._index.execute("SELECT fault, count(*) FROM captures GROUP BY fault")))
        self.chosen = self.left_out.pop(None, 0)

    def captures(self, size_limit: Callable[[str], int]) -> Iterator[Capture]:
        """Yield the chosen capture of each URL, in the order of the files."""
        robots = lru_cache(100)(lambda origin: Robots(self._rules_at(f"{origin}/robots.txt")))
        tdmrep = lru_cache(100)(lambda origin: Reservations(self._rules_at(origin + TDMREP_PATH)))
        records = chain(self._records(lambda _: None), [None])
        for number, (record, following) in enumerate(pairwise(records)):
            assert record
            for url, at, head, page in self._index.execute(_CHOSEN, [number]):
                note, html = PageNote.model_validate_json(page), b""
                if note.url and following and following.fields.get("warc-type") == "conversion":
                    html = following.block.read(size_limit("text/html"))
                reserved = {each.name: each.value for each in tdmrep(origin_of(url)).statements(url)}
                signals = robots(origin_of(url)).signals(url) | reserved | note.signals
                yield Capture(url, at, read_response(url, record, size_limit, head), note.depth, signals, html)

    def _rules_at(self, url: str) -> str:
        return self._index.execute(_RULES, [url]).fetchone()[0] or ""

    def _records(self, report: Callable[[str], object]) -> Iterator[WarcRecord]:
        return (record for path in self._paths for record in read_records(path, report))

    def _enter(self, number: int, record: WarcRecord) -> None:
        fields, kind = record.fields, record.fields.get("warc-type")
        ids = fields.get("warc-record-id"), fields.get("warc-concurrent-to")
        if kind == "request" and record.block.read(4) not in (b"GET ", b""):
            self._index.executemany("INSERT INTO posts VALUES (?)", zip(ids, strict=True))
        if kind not in ("response", "revisit", "resource"):
            return
        url, head = normalize(fields.get("warc-target-uri", "").strip("<>")) or "", read_http_head(record)
        status, at, is_revisit = status_of(head) if head else 200, _believed_date(record), kind == "revisit"
        note = _page_note(record)
        fault = _fault(record, url, status) if note else "the exported crawl had no live page from it"
        if url and status == 200 and target_of(url) in ("/robots.txt", TDMREP_PATH) and not is_revisit:
            body = read_response(url, record, lambda _: MAX_ROBOTS_BYTES).body
            rules = select_reservations(body) if url.endswith(TDMREP_PATH) else select_rules(body, self._settings.agent)
            self._index.execute("INSERT INTO site_files VALUES (?, ?, ?)", [url, at, rules])
        if note and url and (route := route_of(note.url)):
            url = normalize_with_route(f"{url}#{route}") or url
        source = None if is_revisit and status < 300 else number
        digest = fields.get("warc-payload-digest") if status in (200, 203) and not _is_partial(record) else None
        row = (number, source, url, at, _replaces_page(url, status, head), head * is_revisit, digest, *ids)
        page = note and note.model_dump_json()
        self._index.execute("INSERT INTO captures VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", [*row, page, fault])


def _page_note(record: WarcRecord) -> PageNote | None:
    with suppress(ValidationError):
        return PageNote.model_validate_json(record.fields.get(PAGE_FIELD.lower(), "{}"))
    return None


def _fault(record: WarcRecord, url: str, status: int) -> str | None:
    if not url.startswith(("http://", "https://", "ftp://")):
        return "it has no web address, as a log or a screenshot has none"
    if target_of(url) == "/robots.txt":
        return "it is a robots.txt"
    if record.fields.get("warc-resource-type", "document") not in ("document", "other"):
        return "a browser loaded it as part of a page"
    if _is_partial(record) or status in (0, 206, 304):
        return "the archive does not have the whole response"
    return None


def _is_partial(record: WarcRecord) -> bool:
    """A revisit may call itself truncated, since it has only the headers (WARC 1.1, 6.7.2)."""
    is_cut = "warc-truncated" in record.fields and record.fields["warc-type"] != "revisit"
    return is_cut or "warc-segment-number" in record.fields


def _replaces_page(url: str, status: int, head: bytes) -> bool:
    """Whether the answer would take the place of a stored page in a crawl, as an error or a detour would not."""
    if status in (301, 308):  # it leads back if it only drops a tracking parameter, which `url` has lost already
        return normalize(Response(status, header_pairs(head)).header("location") or "", url) not in (url, None)
    return status < 300 or status in (404, 410)


def _believed_date(record: WarcRecord) -> float:
    with suppress(ValueError):
        date = datetime.fromisoformat(record.fields.get("warc-date", ""))
        if 0 < (at := date.replace(tzinfo=date.tzinfo or UTC).timestamp()) <= time.time():
            return at
    return 0
