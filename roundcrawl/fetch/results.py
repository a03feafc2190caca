"""What a batch has gathered since its last checkpoint."""

import asyncio
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.progress import Progress
from roundcrawl.model.failures import has_failed
from roundcrawl.model.records import Host, Outlinks, StoredPing, Url
from roundcrawl.model.renders import Render
from roundcrawl.net.exchange import Response
from roundcrawl.web.urls import host_of

CHECKPOINT_BYTES = 96 * 2**20
_MOST_UNPARSED_BYTES = 8 * 2**20
_MOST_UNPARSED_PAGES = 100


@dataclass
class Rows:
    """One checkpoint. A visit adds its rows with no await between them, so a checkpoint has all of them or none."""

    fetches: list[dict[str, Any]] = field(default_factory=list)
    responses: list[dict[str, Any]] = field(default_factory=list)
    rendered: list[dict[str, Any]] = field(default_factory=list)
    resources: list[dict[str, Any]] = field(default_factory=list)
    pages: list[dict[str, Any]] = field(default_factory=list)
    outlinks: list[Outlinks] = field(default_factory=list)
    urls: dict[int, Url] = field(default_factory=dict)
    pings: dict[str, StoredPing] = field(default_factory=dict)
    hosts: dict[str, Host] = field(default_factory=dict)
    renders: dict[int, Render] = field(default_factory=dict)


class BatchResults:
    """Collects a batch's rows, and applies back-pressure: `has_room` is clear while parsing or saving lags."""

    def __init__(self, progress: Progress, earlier: Iterable[Url] = ()) -> None:
        self._progress = progress
        self.rows = Rows()
        self.latest = {url.url_id: url for url in earlier}  # every URL that this round has changed, by url_id
        self.requests: Counter[str] = Counter()  # by host
        self.last_request_at: float | None = None
        self.touched: set[HostState] = set()  # hosts whose record the next checkpoint has to save
        self.waiting: set[HostState] = set()  # hosts with a wait that has to be saved at once
        self.has_room = asyncio.Event()
        self.has_room.set()
        self.unsaved_bytes = self._saving_bytes = 0
        self._unparsed_bytes = self._unparsed_pages = 0

    def add_url(self, url: Url) -> None:
        self.rows.urls[url.url_id] = self.latest[url.url_id] = url

    def add_fetch(self, row: dict[str, Any]) -> None:
        self.rows.fetches.append(row)
        self._progress.requests += 1
        self.requests[row["owner"]] += 1
        self.last_request_at = row["started_at"]
        if has_failed(row["purpose"], row["status"], row["error"]):
            self._progress.errors += 1
            self._progress.failures[row["error"] or f"HTTP {row['status']}"] += 1

    def add_response(self, url_id: int, url: str, answer: Response, fetched_at: float, owner: str) -> None:
        """Store a body, in the shard of the host `owner`."""
        self.count_unsaved(len(answer.body))
        row = {"url_id": url_id, "url": url, "host": host_of(url), "fetched_at": fetched_at, "owner": owner}
        self.rows.responses.append(
            row | {name: getattr(answer, name) for name in ("status", "mime_type", "headers", "body")}
        )

    def count_unsaved(self, size: int) -> None:
        self.unsaved_bytes += size
        self._update_room()

    @contextmanager
    def parsing(self, size: int) -> Iterator[None]:
        """Count a body of `size` bytes as waiting for a parser while the block runs."""
        self._unparsed_bytes += size
        self._unparsed_pages += 1
        self._update_room()
        try:
            yield
        finally:
            self._unparsed_bytes -= size
            self._unparsed_pages -= 1
            self._update_room()

    def take(self) -> Rows:
        """Hand over all rows for a checkpoint, and start gathering new ones."""
        rows, self.rows = self.rows, Rows()
        rows.hosts = {host.name: host.snapshot() for host in self.touched if not host.is_borrowed}
        self.touched.clear()
        self.waiting.clear()
        self._saving_bytes, self.unsaved_bytes = self.unsaved_bytes, 0
        return rows

    def note_saved(self) -> None:
        self._saving_bytes = 0
        self._update_room()

    def take_waits(self) -> Rows:
        """Hand over only the hosts' waits, for a small checkpoint that cannot be put off."""
        rows = Rows(hosts={host.name: host.snapshot_of_pace() for host in self.waiting if not host.is_borrowed})
        self.waiting.clear()
        return rows

    def _update_room(self) -> None:
        parser_lags = self._unparsed_bytes > _MOST_UNPARSED_BYTES or self._unparsed_pages > _MOST_UNPARSED_PAGES
        # One huge page is no reason to stop everybody.
        if (parser_lags and self._unparsed_pages > 2) or self.unsaved_bytes + self._saving_bytes > 2 * CHECKPOINT_BYTES:
            self.has_room.clear()
        else:
            self.has_room.set()
