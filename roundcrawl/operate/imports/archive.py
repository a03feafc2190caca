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
from roundcrawl.operate.imports.records import WarcRecord, read_records
from roundcrawl.operate.imports.responses import read_http_head, read_response, status_of
from roundcrawl.query.exports.warc import PAGE_FIELD
from roundcrawl.settings import Settings
from roundcrawl.web.robots.rules import MAX_ROBOTS_BYTES, Robots, select_rules
from roundcrawl.web.tdmrep import TDMREP_PATH, Reservations, select_reservations
from roundcrawl.web.urls import normalize, normalize_with_route, origin_of, route_of, target_of

_TABLES = """
    CREATE TABLE captures (number INTEGER PRIMARY KEY, source, url, at, status, head, digest, id, partner, page, fault);
    CREATE TABLE posts (id);
    CREATE TABLE robots (origin, at, rules, PRIMARY KEY (origin, at) ON CONFLICT REPLACE);"""
_CHOSEN = "SELECT url, at, head, page FROM captures WHERE source = ? AND fault IS NULL"
_RULES = "SELECT rules, max(at) FROM robots WHERE origin = ?"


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
        robots = lru_cache(100)(lambda origin: Robots(self._index.execute(_RULES, [origin]).fetchone()[0] or ""))
        tdmrep = lru_cache(100)(lambda url: Reservations(self._index.execute(_RULES, [url]).fetchone()[0] or ""))
        records = chain(self._records(lambda _: None), [None])
        for number, (record, following) in enumerate(pairwise(records)):
            assert record
            for url, at, head, page in self._index.execute(_CHOSEN, [number]):
                note, html = PageNote.model_validate_json(page), b""
                if note.url and following and following.fields.get("warc-type") == "conversion":
                    html = following.block.read(size_limit("text/html"))
                reserved = {each.name: each.value for each in tdmrep(origin_of(url) + TDMREP_PATH).statements(url)}
                signals = robots(origin_of(url)).signals(url) | reserved | note.signals
                yield Capture(url, at, read_response(url, record, size_limit, head), note.depth, signals, html)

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
        if url and status == 200 and target_of(url) == "/robots.txt" and not is_revisit:
            rules = select_rules(read_response(url, record, lambda _: MAX_ROBOTS_BYTES).body, self._settings.agent)
            self._index.execute("INSERT INTO robots VALUES (?, ?, ?)", [origin_of(url), at, rules])
        if url and status == 200 and target_of(url) == TDMREP_PATH and not is_revisit:
            reservations = select_reservations(read_response(url, record, lambda _: MAX_ROBOTS_BYTES).body)
            self._index.execute("INSERT INTO robots VALUES (?, ?, ?)", [url, at, reservations])
        if note and url and (route := route_of(note.url)):
            url = normalize_with_route(f"{url}#{route}") or url
        source = None if is_revisit and status < 300 else number
        row = (number, source, url, at, status, head * is_revisit, fields.get("warc-payload-digest"), *ids)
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
    if "warc-truncated" in record.fields or "warc-segment-number" in record.fields or status in (0, 206, 304):
        return "the archive does not have the whole response"
    return None


def _believed_date(record: WarcRecord) -> float:
    with suppress(ValueError):
        date = datetime.fromisoformat(record.fields.get("warc-date", ""))
        if 0 < (at := date.replace(tzinfo=date.tzinfo or UTC).timestamp()) <= time.time():
            return at
    return 0
