"""Learns which URL patterns of a host give neither documents nor links to new ones, such as a wiki's edit forms.

Such a pattern is called barren. It is finite, so it is no trap, but it can be most of a site. A URL counts towards two
patterns: its shape and, if it contains the name of the page that links to it, its relative pattern (`/{page}/edit`).
URLs of one relative pattern are all alike, so a few fetches judge them. A barren pattern is still sampled, ever more
rarely, and one document reopens it.
"""

import json
import zlib
from dataclasses import astuple, dataclass
from enum import Enum, auto

from roundcrawl.policy.traps.patterns import relative_pattern, shape_of

_ALLOWANCE = 3
_ALLOWANCE_IF_LATE = 45
_FOR_A_DOCUMENT = 30  # the credit that a pattern gets for a document
_FOR_A_LEAD = 5  # and for a page that is no document but links to one
_IDLE_REVISITS = 1 / 30  # revisits of URLs with no document, earned by each revisit of a document
_MOST_IDLE_REVISITS = 2
_MOST_PATTERNS = 120
_MOST_LEADS = 256
_MOST_PATTERNS_OF_A_LEAD = 6  # two for each of three steps, as in listing -> redirect -> item


class Yield(Enum):
    """What the first fetch of a URL gave."""

    DOCUMENT = auto()
    WITHHELD = auto()  # noindex, or 401 or 403
    ELSEWHERE = auto()  # a redirect, or a copy
    NOTHING = auto()  # a dead link, an error, another type


# The cost of a fetch to its relative pattern and to its shape. Honest shapes have any number of dead links.
_COSTS = {Yield.WITHHELD: (1, 0.2), Yield.ELSEWHERE: (0.25, 0), Yield.NOTHING: (0.1, 0)}


@dataclass(slots=True)
class _Tally:
    balance: float = _ALLOWANCE
    fetched: int = 0
    documents: int = 0
    led_to: int = 0  # documents that were linked from its pages without a document
    passed_over: int = 0
    last_linker: int = 0

    def is_barren(self, wasted: int = 0) -> bool:
        return self.balance - wasted < 0.01

    @property
    def leads_on(self) -> bool:
        return self.led_to > 0 and 2 * self.led_to >= self.fetched - self.documents


class HostYields:
    """The balance of each URL pattern of one host. `saved` is what `to_json` returned earlier."""

    def __init__(self, saved: str | None = None) -> None:
        stored = json.loads(saved or "[{}, [], 0, []]")
        self._tallies = {pattern: _Tally(*values) for pattern, values in stored[0].items()}
        self._leads: dict[int, list[str]] = dict(stored[1])  # recent URLs with links and no document -> patterns
        self._idle_revisits: float = stored[2]
        self._listings: list[int] = stored[3]  # URLs with no document of their own that have led to one

    def barren_pattern(
        self, url: str, found_on: str | None, *, links_are_tried: bool = True, wasted: int = 0
    ) -> str | None:
        """Return the URL's pattern that is barren, or would be after so many more `wasted` fetches.

        Links that wait a round delay credit, so they get more fetches.
        """
        for pattern in _patterns(url, found_on):
            tally = self._tallies.get(pattern)
            if tally and tally.is_barren(wasted) and (links_are_tried or tally.fetched >= _ALLOWANCE_IF_LATE):
                return pattern
        return None

    def verdict(self, pattern: str) -> str:
        """Explain to the user why `pattern` counts as barren."""
        tally = self._tallies[pattern]
        return f"{pattern}: {tally.documents + tally.led_to} documents came of {tally.fetched} fetches"

    def takes_sample(self, url: str, pattern: str) -> bool:
        """Count a URL of a barren pattern, and return whether to fetch it anyway as a sample."""
        tally = self._tallies[pattern]
        tally.passed_over += 1
        count = tally.passed_over
        if pattern == shape_of(url).pattern:
            return count % 10 == 0 if count < 200 else count.bit_count() <= 2
        return count >= 16 and count.bit_count() == 1 and count.bit_length() % 2 == 1  # 16, 64, 256

    def record(self, url: str, found_on: str | None, given: Yield, *, has_links: bool, is_redirected_to: bool) -> None:
        """Update the balances after the first fetch of a URL."""
        patterns, linker = _patterns(url, found_on), zlib.crc32((found_on or "").encode())
        for pattern in patterns:
            is_shape = pattern is patterns[-1]
            if given is Yield.DOCUMENT and not is_shape and pattern not in self._tallies:
                continue  # most of these occur once
            tally = self._tally(pattern)
            tally.fetched += 1
            if given is Yield.DOCUMENT:
                tally.documents += 1
                tally.balance = max(tally.balance, 0) + _FOR_A_DOCUMENT
            else:  # the links of one page say little about those of the others
                tally.balance -= _COSTS[given][is_shape or linker == tally.last_linker]
                tally.last_linker = linker
        leads = self._leads.get(linker, [])
        if given is Yield.DOCUMENT:
            for tally in map(self._tally, leads):
                tally.led_to += 1
                tally.balance = max(tally.balance, 0) + _FOR_A_LEAD
            if leads and not is_redirected_to and linker not in self._listings:
                self._listings = [*self._listings, linker][-_MOST_LEADS:]
        elif has_links:
            self._leads[zlib.crc32(url.encode())] = list(dict.fromkeys(patterns + leads))[:_MOST_PATTERNS_OF_A_LEAD]
            if len(self._leads) > _MOST_LEADS:
                del self._leads[next(iter(self._leads))]

    def record_revisit_of_document(self) -> None:
        self._idle_revisits = min(self._idle_revisits + _IDLE_REVISITS, _MOST_IDLE_REVISITS)

    def takes_revisit(self, url: str, found_on: str | None) -> bool:
        """Whether to revisit a URL that never had a document. On a host with barren patterns, few such URLs are."""
        tallies = (self._tallies[pattern] for pattern in _patterns(url, found_on) if pattern in self._tallies)
        is_lead = zlib.crc32(url.encode()) in self._listings or any(tally.leads_on for tally in tallies)
        if is_lead or not any(tally.is_barren() for tally in self._tallies.values()):
            return True
        if self._idle_revisits < 1:
            return False
        self._idle_revisits -= 1
        return True

    def to_json(self) -> str:
        tallies = {pattern: astuple(tally) for pattern, tally in self._tallies.items()}
        return json.dumps([tallies, list(self._leads.items()), self._idle_revisits, self._listings])

    def _tally(self, pattern: str) -> _Tally:
        if pattern not in self._tallies and len(self._tallies) >= _MOST_PATTERNS:
            busiest = sorted(self._tallies.items(), key=lambda item: -item[1].fetched)
            self._tallies = dict(busiest[: _MOST_PATTERNS * 3 // 4])
        return self._tallies.setdefault(pattern, _Tally())


def _patterns(url: str, found_on: str | None) -> list[str]:
    relative, shape = found_on and relative_pattern(url, found_on), shape_of(url).pattern
    return [relative, shape] if relative else [shape]
