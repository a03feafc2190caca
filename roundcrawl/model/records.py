"""What the crawl remembers about a URL and a host. store/schema/ describes each field.

Times are seconds since the epoch here, and timestamps in the store.
"""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Self

from roundcrawl.model.history import History
from roundcrawl.model.reasons import Reason
from roundcrawl.web.urls import host_of, url_id

HOUR = 3600
DAY = 24 * HOUR
_REDIRECTS = (Reason.REDIRECT, Reason.REDIRECT_LOOP)


class Purpose(StrEnum):
    PAGE = "page"
    SITEMAP = "sitemap"
    RESOURCE = "resource"
    ROBOTS = "robots"
    KEY = "key"
    LOGIN = "login"
    CHECK = "check"


class State(StrEnum):
    QUEUED = "queued"
    FETCHED = "fetched"
    REDIRECTED = "redirected"
    FAILED = "failed"
    EXCLUDED = "excluded"


class Hint(StrEnum):
    """Why a URL goes ahead of others."""

    OPERATOR = "operator"
    PING = "ping"
    SITEMAP = "sitemap"
    HOT = "hot"
    PROBE = "probe"


class LinkKind(StrEnum):
    LINK = "link"
    NOFOLLOW = "nofollow"
    CANONICAL = "canonical"
    REDIRECT = "redirect"
    SITEMAP = "sitemap"
    LISTED = "listed"
    FEED = "feed"
    IMAGE = "image"
    ANCHOR = "anchor"


class PingState(StrEnum):
    PENDING = "pending"
    ACCEPTED = "accepted"
    REFUSED = "refused"


class Record:
    def replace(self, **changes: Any) -> Self:
        """Return a copy with `changes`, several times faster than dataclasses.replace."""
        values = self.__dict__ | changes
        if len(values) > len(self.__dict__):
            raise TypeError(f"no such field: {changes.keys() - self.__dict__.keys()}")
        copy = object.__new__(type(self))
        object.__setattr__(copy, "__dict__", values)
        return copy


@dataclass(frozen=True, kw_only=True)
class _Observed(Record):
    checks: float = 0
    changes: float = 0
    changed_days: float = 0
    unchanged_days: float = 0

    @property
    def history(self) -> History:
        return History(self.checks, self.changes, self.changed_days, self.unchanged_days)

    def observed(self, days: float, changed: bool) -> Self:
        seen = self.history.after(days, changed)
        return self.replace(
            checks=seen.checks, changes=seen.changes, changed_days=seen.changed_days, unchanged_days=seen.unchanged_days
        )


@dataclass(frozen=True, kw_only=True)
class Url(_Observed):
    """A known URL. `content_hash` is set exactly while it has a live page: clearing it removes the document."""

    url_id: int
    url: str
    host: str
    first_seen_at: float
    next_due_at: float | None
    purpose: str = Purpose.PAGE
    state: str = State.QUEUED
    reason: str | None = None
    detail: str | None = None
    depth: int = 0
    hops: int = 0
    priority: float = 1
    boost: float = 1
    linker_bits: int = 0
    discovered_from: str | None = None
    named_by: str | None = None
    listed_by: str | None = None
    in_sitemap: bool = False
    lastmod_at: float | None = None
    hint: str | None = None
    attempts: int = 0
    status: int | None = None
    last_fetched_at: float | None = None
    last_checked_at: float | None = None
    etag: str | None = None
    last_modified: str | None = None
    answer_hash: str | None = None
    content_hash: str | None = None
    values_hash: str | None = None
    is_imported: bool | None = None
    change_rate_per_day: float | None = None
    check_result: str | None = None
    check_status: int | None = None
    check_target: str | None = None

    @staticmethod
    def new(url: str, now: float, **fields: Any) -> "Url":
        return _BLANK_URL.replace(
            url_id=url_id(url), url=url, host=host_of(url), first_seen_at=now, next_due_at=now, **fields
        )

    @property
    def importance(self) -> float:
        """What orders its fetch and spaces its revisits: its priority, raised by its rank."""
        return self.priority * self.boost

    @property
    def redirect_target(self) -> str | None:
        """Where the URL redirects, or None. Also None once its next visit was put off, as `detail` then says why."""
        return self.detail if self.state == State.REDIRECTED and self.reason in _REDIRECTS else None

    def without_page(self) -> "Url":
        return self.replace(content_hash=None, answer_hash=None, etag=None, last_modified=None, last_checked_at=None)


_BLANK_URL = Url(url_id=0, url="", host="", first_seen_at=0, next_due_at=None)  # copying is faster than __init__


@dataclass(frozen=True)
class RulesFile:
    """The last attempt to read a robots.txt or a TDMRep file, with the rules that it gave."""

    origin: str  # for a TDMRep file, followed by its path
    agent: str
    checked_at: float
    rules: str | None = None  # the last that were read; they count only while there is no problem
    problem: str | None = None
    detail: str | None = None
    failures: int = 0
    retry_at: float = 0
    next_url: str | None = None  # where a chain of redirects stood when its batch ended
    hops: int = 0
    doubt: str | None = None  # why the last answer has not replaced the rules (policy/robots_doubt.py)
    doubted_at: float | None = None


@dataclass(frozen=True, kw_only=True)
class Host(_Observed):
    """A row of the table of hosts: its pace, addresses, robots rules, URL patterns and login."""

    host: str
    delay_seconds: float | None = None
    crawl_delay_seconds: float = 0
    backoff_seconds: float = 0
    latency_seconds: float = 0
    successes: int = 0
    last_request_at: float | None = None
    held_until_at: float | None = None
    ready_at: float | None = None
    parked_until_at: float | None = None
    problem: str | None = None
    unreachable_since_at: float | None = None
    addresses: tuple[str, ...] = ()
    addresses_expire_at: float | None = None
    asked_addresses: tuple[str, ...] = ()
    origins: tuple[dict[str, Any], ...] = ()
    robots_changed: bool = False
    patterns: tuple[dict[str, Any], ...] = ()
    pages: int = 0
    lastmod_trust: float = 1
    yields: str | None = None
    access: str | None = None
    refused_login: str | None = None
    login_refused_at: float | None = None
    login_problem: str | None = None
    login_wait_seconds: float | None = None
    working_login: str | None = None
    not_found_hash: str | None = None
    feeds: tuple[str, ...] | None = None
    unread_origins: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Outlinks:
    """The links of one kind on one fetched URL, and what their targets inherit."""

    url_id: int
    url: str
    host: str
    fetched_at: float
    kind: str
    targets: list[str]
    target_purpose: str = Purpose.PAGE
    target_depth: int = 0
    target_hops: int = 0
    named_by: str | None = None
    listed_by: str | None = None
    texts: list[str] | None = None
    in_content: list[bool | None] | None = None
    lastmods: list[Any] | None = None
    is_reread: bool = False

    @property
    def are_followed(self) -> bool:
        """Whether the crawl goes on to the targets, and does not merely note or check them."""
        return self.kind != LinkKind.NOFOLLOW and self.target_purpose != Purpose.CHECK


@dataclass(frozen=True)
class StoredPing(Record):
    ping_id: str
    host: str
    key: str
    key_url: str
    urls: list[str]
    received_at: float
    state: str = PingState.PENDING
    next_due_at: float | None = None
    detail: str | None = None
