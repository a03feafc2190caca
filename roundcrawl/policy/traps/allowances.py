"""Limits the endless parts of a host (crawler traps), without cutting short a real site that looks like one.

Each URL pattern has an allowance of first fetches. A page with new content raises the allowance of its pattern and of
the patterns that led to it, so a catalogue and its listings pay for themselves. A page without new content spends
allowance, unless a productive pattern linked to it: only empty pages that lead to empty pages can go on for ever.

A pattern that has not proved productive also needs the allowance of its section, and such a section needs that of the
host. This ends traps that keep inventing patterns.
"""

import json
import math
import re
import struct
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

from roundcrawl.model.records import DAY
from roundcrawl.policy.copies.similarity import similarity
from roundcrawl.policy.traps.patterns import Shape, distinctive_part, shape_of
from roundcrawl.web.urls import host_of

_HOST = "**"
_START = (45, 60, 90)  # fetches that a pattern, a section and the host may waste
_OVERDRAFT = 15  # for the first look at a pattern or section, when the level above has nothing left
_MAX_SAVINGS = 300  # so that a large catalogue does not pay for a large trap
_REFILL_A_DAY = 2.0  # fetches that an account regains each day
_CHAIN_COST = 0.03  # of a fetch that is probably honest but proves nothing, like the next photo of a gallery
_YOUNG = 3  # fetches before pages with little text count in a pattern's favour
_CREDITED_STEPS = 3  # listing -> redirect -> item, or year -> month -> post
_MAX_MIRRORS = 12  # copies of one page that a site may have in good faith, as versions or languages

_NEAR_COPY = 0.88
_ALIKE = 0.7
_ALIKE_IF_SUSPECT = 0.45
_BANDS = 4  # sixteenths of a signature that are remembered, to find near copies of much older pages

_MAX_ACCOUNTS = 160
_MAX_EXEMPLARS = 2
_MAX_FINGERPRINTS = 4096
_DIGITS = re.compile(r"[0-9]\w*")
_FINGERPRINT = struct.Struct("<IB")


class _Content(Enum):
    NONE = auto()  # no page: an error, a redirect, another type
    COPY = auto()
    MIRROR = auto()  # one of a few copies, at a plain URL
    NEAR_COPY = auto()
    SLIGHT = auto()  # distinct, but with little text of its own
    NEW = auto()


@dataclass(slots=True)
class _Account:
    balance: float  # fetches that may still be wasted
    updated_at: float
    fetched: int = 0
    novel: int = 0
    led_to: int = 0  # novel pages of other patterns that were found through this one
    feeder: str = ""  # the other pattern that last led here
    exemplars: list[bytes] = field(default_factory=list)  # the latest signatures

    @property
    def is_proven(self) -> bool:
        return 4 * (self.novel + self.led_to) > self.fetched

    def balance_at(self, now: float) -> float:
        refill = max(now - self.updated_at, 0.0) / DAY * _REFILL_A_DAY
        return max(self.balance, min(self.balance + refill, _START[0]))

    def add(self, amount: float, now: float) -> None:
        self.balance = max(min(self.balance_at(now) + amount, _MAX_SAVINGS), -_OVERDRAFT)
        self.updated_at = max(now, self.updated_at)


class HostTraps:
    """The allowances of one host. The constructor takes what `rows()` returned earlier."""

    def __init__(self, rows: Iterable[Mapping[str, Any]] = ()) -> None:
        self._accounts: dict[str, _Account] = {}
        self._fingerprints: dict[int, int] = {}  # of recent content, oldest first -> times seen
        for row in rows:
            notes, _, fingerprints = row["sketch"].partition(b"\n")
            fraction, led_to, feeder, exemplars = json.loads(notes)
            balance = row["allowance"] - row["fetched"] + fraction
            signatures = [bytes.fromhex(exemplar) for exemplar in exemplars]
            self._accounts[row["pattern"]] = _Account(
                balance, row["updated_at"], row["fetched"], row["novel"], led_to, feeder, signatures
            )
            self._fingerprints.update(_FINGERPRINT.iter_unpack(fingerprints))

    def verdict(self, url: str, now: float, *, wasted: int = 0) -> str | None:
        """Return why a first fetch of this URL is refused, after so many more `wasted` ones, or None if it is not."""
        shape = shape_of(url)
        needed = 1
        for name in (shape.pattern, shape.section, _HOST):
            account = self._accounts.get(name)
            if account is None:
                needed = 1 - _OVERDRAFT
                continue
            if account.balance_at(now) - wasted < needed:
                where = name if name == shape.pattern else f"{shape.pattern} within {name}"
                return f"{where}: only {account.novel} of {account.fetched} fetches gave new content"
            if account.is_proven:
                return None
            needed = 1
        return None

    def record(
        self,
        url: str,
        now: float,
        *,
        signature: bytes | None,
        content_hash: str | None,
        found_on: str | None,
        title: str | None = None,
        records: str = "",
    ) -> bool:
        """Update the allowances after a URL's first fetch, and return whether it gave a page that is not a copy.

        `content_hash` is None if there was no page, and `signature` if there was little text. `records` is the text
        that the site's record rules read.
        """
        shape = shape_of(url)
        parent = shape_of(found_on) if found_on and host_of(found_on) == host_of(url) else None
        accounts = self._open_accounts(shape, now)
        own, _, host = accounts
        lineage = self._lineage(parent)
        exemplars = own.exemplars or [
            exemplar for account in (host, *map(self._accounts.__getitem__, lineage)) for exemplar in account.exemplars
        ]
        content = self._grade(shape, exemplars, signature, content_hash)
        is_distinct = content not in (_Content.NONE, _Content.COPY, _Content.MIRROR)
        has_new_title = is_distinct and title is not None and not self._count(title.encode())
        if is_distinct and shape.token and self._count(shape.token.encode()) and title and not has_new_title:
            content = _Content.COPY  # another view of what the token stands for, such as one file of a commit
        is_document = has_new_title or content in (_Content.SLIGHT, _Content.NEW)
        if has_new_title and title and self._is_own_title(title, url, shape):
            content = _Content.NEW
        may_be_filter = bool(shape.token) or len(shape.parameters) > 1
        if records and not may_be_filter and not self._count(b"=" + _DIGITS.sub("", records).encode()):
            content, is_document = _Content.NEW, True  # digits are ignored, as a calendar's only count up
        earned = self._worth(shape, own, content, signature, parent, lineage)

        for account in accounts:
            account.add(earned, now)
            account.fetched += 1
            account.novel += earned > 0
        host.balance = min(host.balance, _START[-1])  # every page credits the host, so cap its balance
        if earned > 0:
            self._credit(lineage, shape, now)
        if parent and parent.pattern != shape.pattern:
            own.feeder = f"{parent.pattern} {parent.section}"
        if signature:
            for account in (own, host):
                account.exemplars = [signature, *account.exemplars][:_MAX_EXEMPLARS]
        return is_document

    def rows(self) -> list[dict[str, Any]]:
        """One row for each pattern and section, and one for the host, whose pattern is `**`."""
        rows = []
        for name, account in self._accounts.items():
            whole = math.floor(account.balance)
            notes = [account.balance - whole, account.led_to, account.feeder, [e.hex() for e in account.exemplars]]
            sketch = json.dumps(notes).encode() + b"\n"
            if name == _HOST:
                sketch += b"".join([_FINGERPRINT.pack(*entry) for entry in self._fingerprints.items()])
            rows.append(
                {
                    "pattern": name,
                    "fetched": account.fetched,
                    "novel": account.novel,
                    "allowance": account.fetched + whole,
                    "updated_at": account.updated_at,
                    "sketch": sketch,
                }
            )
        return rows

    def _open_accounts(self, shape: Shape, now: float) -> list[_Account]:
        if len(self._accounts) >= _MAX_ACCOUNTS:
            busiest = sorted(self._accounts.items(), key=lambda item: (item[0] != _HOST, -item[1].fetched))
            self._accounts = dict(busiest[: _MAX_ACCOUNTS * 3 // 4])
        names = (shape.pattern, shape.section, _HOST)
        for name, start in zip(names, _START, strict=True):
            if name not in self._accounts:
                self._accounts[name] = _Account(start, now)
        return [self._accounts[name] for name in names]

    def _lineage(self, parent: Shape | None) -> dict[str, str]:
        """The patterns that led to a page, nearest first, each with its section."""
        lineage: dict[str, str] = {}
        pattern, section = (parent.pattern, parent.section) if parent else ("", "")
        while pattern in self._accounts and pattern not in lineage and len(lineage) < _CREDITED_STEPS:
            lineage[pattern] = section
            pattern, _, section = self._accounts[pattern].feeder.partition(" ")
        return lineage

    def _credit(self, lineage: dict[str, str], shape: Shape, now: float) -> None:
        for name in {*lineage, *lineage.values()} - {shape.pattern, shape.section}:
            if account := self._accounts.get(name):
                account.add(1, now)
                account.led_to += 1

    def _grade(
        self, shape: Shape, exemplars: list[bytes], signature: bytes | None, content_hash: str | None
    ) -> _Content:
        if content_hash is None:
            return _Content.NONE
        suspect = _is_suspect(shape)
        if copies := self._count(content_hash.encode()):
            plain = not (suspect or shape.parameters)
            return _Content.MIRROR if plain and copies <= _MAX_MIRRORS else _Content.COPY
        if not signature:
            return _Content.SLIGHT
        likeness = _likeness(signature, exemplars)
        if likeness >= _NEAR_COPY:
            return _Content.NEAR_COPY
        if suspect or shape.parameters:
            width = len(signature) // 16
            bands_seen = sum(self._count(signature[n * width : (n + 1) * width]) > 0 for n in range(_BANDS))
            if bands_seen and likeness < _ALIKE_IF_SUSPECT:  # like an older page, and not for a shared template
                return _Content.NEAR_COPY
        return _Content.SLIGHT if likeness >= (_ALIKE_IF_SUSPECT if suspect else _ALIKE) else _Content.NEW

    def _is_own_title(self, title: str, url: str, shape: Shape) -> bool:
        """Whether the title is distinctive. A trap's titles repeat, count up, or echo the URL."""
        if shape.is_view or len(shape.parameters) > 1 or distinctive_part(url).lower() in title.lower():
            return False
        return not self._count(b"#" + _DIGITS.sub("", title).encode())

    def _worth(
        self,
        shape: Shape,
        own: _Account,
        content: _Content,
        signature: bytes | None,
        parent: Shape | None,
        lineage: dict[str, str],
    ) -> float:
        """Return what a fetch earns, from 1 for a novel page to -1 for a wasted one."""
        if content is _Content.NEW:
            return 1
        if content is _Content.MIRROR:
            return 0
        distinct = content in (_Content.SLIGHT, _Content.NEAR_COPY)
        if parent is None:  # a seed, a sitemap's entry or another host's link, which are finite
            return 1 if distinct else 0
        source = self._accounts.get(parent.pattern)
        circular = shape.pattern in lineage or _refines(shape, parent)
        if distinct and not circular and not shape.is_view and own.fetched >= _YOUNG:
            unlike_its_listing = not (signature and source and _likeness(signature, source.exemplars) >= _NEAR_COPY)
            if unlike_its_listing:
                return 1
        if source and 2 * source.novel > source.fetched and (source is not own or content is _Content.NONE):
            return 0
        if content is _Content.NONE and not circular and own.fetched >= _YOUNG:
            return 0  # dead links of a listing lead nowhere
        if content is _Content.NONE and source and source.novel > _CHAIN_COST * source.fetched and not shape.is_view:
            return -_CHAIN_COST  # redirects and dead links among real pages
        return -_CHAIN_COST if content is _Content.SLIGHT and own.fetched >= _YOUNG and not _is_suspect(shape) else -1

    def _count(self, content: bytes) -> int:
        """Note this content, and say how often it was seen before."""
        fingerprint = zlib.crc32(content)
        seen = self._fingerprints.pop(fingerprint, 0)
        self._fingerprints[fingerprint] = min(seen + 1, 255)
        if len(self._fingerprints) > _MAX_FINGERPRINTS:
            self._fingerprints = dict(list(self._fingerprints.items())[_MAX_FINGERPRINTS // 4 :])
        return seen


def _is_suspect(shape: Shape) -> bool:
    return shape.is_view or bool(shape.token) or sum("=" not in name for name in shape.parameters) > 1


def _refines(shape: Shape, parent: Shape) -> bool:
    """Whether a link adds parameters to its own page's, or drops some, as filters do."""
    if shape.section != parent.section or not shape.parameters:
        return False
    return shape.parameters >= parent.parameters or shape.parameters <= parent.parameters


def _likeness(signature: bytes, exemplars: list[bytes]) -> float:
    return max((similarity(signature, exemplar) for exemplar in exemplars), default=0.0)
