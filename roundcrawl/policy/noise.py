"""Tells noise from news in two versions of a page, by how a line moves and never by its words. No I/O.

A difference passes for noise only if it moves as noise does, and the same line has done so on many pages of the host.
Whatever cannot be explained is news.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, takewhile
from time import gmtime
from typing import NamedTuple
from zlib import crc32

from roundcrawl.model.records import DAY, HOUR

FEWEST_PAGES = 4
REMEMBERED_REVISITS = 48
_LEAST_SHARE, _MOST_EXCEPTIONS, _AGREEING = 0.25, 0.1, 0.8
_MOST_DIFFERENCES = 6
_LONGEST_LINE = 160
_BODY_LENGTH = 300  # a line with this much text on both sides is part of what the page says
_FEWEST_LINKS = 3
_LEAST_SPREAD = 2  # between the steps of an age; rounding alone makes them differ by 1
_BUSY_STEP = 10  # of a counter; a score goes up by less
_ZONE_SECONDS = 900  # time zones are whole quarters of an hour apart
_TARGET = re.compile(r"\]\((<[^>]*>|[^\s)]*)\)")
_IMAGE_QUERY = re.compile(r"(!\[(?:\\.|[^\]\\])*\]\([^\s?)]*)\?[^\s)]*")
_SUBHEADING = re.compile(r"##+ .*")
_TEASER = re.compile(r"(?:- |##+ )\**\[(?:\\.|[^\]\\])+\]\(<?([^\s)#>]+)")
_FIGURE = re.compile(r"\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?|\d{1,4}[-./]\d\d?[-./]\d{2,4}|\d+(?:[.,\u202f]\d+)*")
_DATE_OR_TIMING = re.compile(r"\d{1,4}[-./]\d\d?[-./]\d{2,4}|0[.,]\d{3,}")
_WHOLE_NUMBER = re.compile(r"\d+|\d{1,3}(?:[.,\u202f]\d{3})+")
_CURRENCY_CODE = re.compile(r"(?<![:\d])\d+ ?[A-Z]{3}\b|\b[A-Z]{3} ?\d+(?![:\d])")


class Version(NamedTuple):
    """A page's Markdown, when it was fetched, and when it says that it was published or modified."""

    markdown: str
    at: float
    dates: Sequence[float] = ()


@dataclass(frozen=True)
class Difference:
    """A line, a list of links or the images of a page, in two versions. If it has no figures or links, it is news."""

    key: int  # equal for the same line on other pages
    words: str = ""  # as they now stand; empty where no `drop` is to be suggested
    figures: Sequence[tuple[str, str]] = ()  # each as it was, and as it is
    times: tuple[float, float] = (0, 0)  # of the two fetches
    dates: Sequence[float] = ()  # the page's own
    links: Sequence[str] = ()  # those that have come, or else those that have gone
    is_rotation: bool = False  # in a list, some links have taken the place of others
    is_signature: bool = False  # the query of an image's URL
    headings: Sequence[str] = ()  # those that have come or gone at the end of the page, with nothing under them


NEWS = Difference(0)


class Revisit(NamedTuple):
    """The keys of what differed at one visit to a known page."""

    url_id: int
    like_noise: Sequence[int] = ()
    like_news: Sequence[int] = ()


class Steps(NamedTuple):
    """By how much the one number of a line has risen at the visits at which it kept up with the hours or days.

    A rise of all prices may do that by chance. Only an age does it after a short wait and after a long one.
    """

    key: int
    least: int
    most: int


@dataclass
class HostNoise:
    """What the latest revisits say of one host."""

    revisits: list[Revisit] = field(default_factory=list)  # the oldest first
    timed_steps: list[Steps] = field(default_factory=list)

    def learn(self, pages: dict[int, Sequence[Difference]], known_urls: Container[str]) -> set[int]:
        """Learn from a round's revisits, by URL id. Return the ids of those that differ in noise alone."""
        alike = defaultdict(list)
        for differences in pages.values():
            for difference in differences:
                alike[difference.key].append(difference)
        unchanged = sum(not differences for differences in pages.values())
        patterns = {key: _Pattern(group, unchanged) for key, group in alike.items()}
        fresh, steps = [], {each.key: [each.least, each.most] for each in self.timed_steps}
        for url_id, differences in sorted(pages.items()):
            news = set()
            for each in (each for each in differences if not patterns[each.key].explains(each, known_urls)):
                if step := _timed_step(each):
                    steps.setdefault(each.key, []).append(step)
                else:
                    news.add(each.key)
            fresh.append(Revisit(url_id, sorted({each.key for each in differences} - news), sorted(news)))
        seen = [*(each for each in self.revisits if each.url_id not in pages), *fresh]
        seen = seen[-max(REMEMBERED_REVISITS, len(fresh)) :]
        self.revisits = seen[-REMEMBERED_REVISITS:]
        exceptions = Counter(key for each in seen for key in each.like_news)
        counts = Counter(key for each in seen for key in each.like_noise)
        regular = {key for key, count in counts.items() if exceptions[key] <= _MOST_EXCEPTIONS * count}
        self.timed_steps = [Steps(key, min(own), max(own)) for key, own in steps.items() if key in regular]
        noise = (regular & _common([each.like_noise for each in seen])) - self._keys_in_doubt()
        return {each.url_id for each in fresh if each.like_noise and not each.like_news and noise >= {*each.like_noise}}

    def loud_keys(self) -> Container[int]:
        """Return the keys of the lines that make events on many pages."""
        in_doubt = self._keys_in_doubt()
        return _common([[*each.like_news, *in_doubt.intersection(each.like_noise)] for each in self.revisits])

    def _keys_in_doubt(self) -> set[int]:
        return {each.key for each in self.timed_steps if each.most - each.least < _LEAST_SPREAD}


def find_differences(old: Version, new: Version) -> list[Difference]:
    """Compare two versions line by line. If they differ in more than a few lines, the one difference is news."""
    was_page, now_page = _split(old.markdown), _split(new.markdown)
    labels = was_page.labels | now_page.labels
    before, after = ([line for line in page.lines if line not in labels] for page in (was_page, now_page))
    if len(before) != len(after) or labels not in (was_page.labels, now_page.labels):
        return [Difference(NEWS.key, headings=_stray_headings(old.markdown, new.markdown))]
    changed = [number for number, line in enumerate(after) if _unsigned(line) != _unsigned(before[number])]
    if len(changed) > _MOST_DIFFERENCES:
        return [NEWS]
    lengths, differences = [len(plain(line)) for line in after], []
    for number in changed:
        was, now, words = before[number], after[number], plain(after[number])
        above, below = sum(lengths[:number]), sum(lengths[number + 1 :])
        if not _is_aside(above, below) or len(words) > _LONGEST_LINE or _may_be_data(now):
            differences.append(NEWS)
        elif _shape(was) == _shape(now):
            figures = list(zip(_FIGURE.findall(plain(was)), _FIGURE.findall(words), strict=True))
            differences.append(Difference(_key(_FIGURE.sub("0", words)), words, figures, (old.at, new.at), new.dates))
        else:
            differences.append(Difference(_key(str(number if above < below else number - len(after))), words))
    if was_page.teasers != now_page.teasers:
        differences.append(_compare_teasers(was_page.teasers, now_page.teasers, sum(lengths)))
    if any(was != now and _unsigned(was) == _unsigned(now) for was, now in zip(before, after, strict=True)):
        differences.append(Difference(_key("images"), is_signature=True))
    return differences


def plain(markdown: str) -> str:
    """Return Markdown without its escapes and the targets of its links and images."""
    return _TARGET.sub("]", markdown).replace("\\", "")


def names_a_currency(text: str) -> bool:
    """Return whether a text has the sign of a currency, or its code beside a number."""
    return any(unicodedata.category(sign) == "Sc" for sign in text) or bool(_CURRENCY_CODE.search(text))


class _Pattern:
    """How one line has moved on all the pages of a round."""

    def __init__(self, alike: Sequence[Difference], unchanged_pages: int) -> None:
        least = max(FEWEST_PAGES, _AGREEING * len(alike))
        self._rotates = sum(each.is_rotation for each in alike) >= max(FEWEST_PAGES, _LEAST_SHARE * len(alike))
        steps = Counter((place, _step(*pair)) for each in alike for place, pair in enumerate(each.figures))
        self._in_step = {place for (place, step), count in steps.items() if step and count >= least}
        busy = Counter(place for place, step in steps.elements() if step >= _BUSY_STEP)
        # Our own visit is a view, so a counter of views never stands still, as a count of seats does on some page.
        self._counters = {place for place, count in busy.items() if 2 * count > len(alike)} - self._in_step
        self._counters -= {place for place, step in steps if step <= 0 or len(alike) < max(least, unchanged_pages)}
        clocks = [_seconds(now) for each in alike for _, now in each.figures if _has_odd_seconds(now)]
        times = [each.times[1] for each in alike]
        self._is_one_clock = len(clocks) >= least and max(clocks) - min(clocks) <= max(times) - min(times) + 2

    def explains(self, difference: Difference, known_urls: Container[str]) -> bool:
        """Return whether a difference moves as noise does."""
        if difference.links:  # the extractor may keep more or less of a list that rotates
            return (difference.is_rotation or self._rotates) and all(url in known_urls for url in difference.links)
        moved = {place: pair for place, pair in enumerate(difference.figures) if pair[0] != pair[1]}
        if not moved:
            return difference.is_signature
        return self._is_stamp(list(moved.values()), difference.times) or self._is_age(moved, difference)

    def _is_stamp(self, moved: Sequence[tuple[str, str]], times: tuple[float, float]) -> bool:
        """A clock that shows the time of the fetch, or the same odd second on all pages, with its date or a timing."""
        clocks = [pair for pair in moved if ":" in pair[0] and ":" in pair[1]]
        others = (pair for pair in moved if pair not in clocks)
        if len(clocks) != 1 or not all(all(map(_goes_with_a_clock, pair, times)) for pair in others):
            return False
        was, now = map(_seconds, clocks[0])
        lags = [(at - clock + 5) % DAY for at, clock in zip(times, (was, now), strict=True)]
        shows_fetch = abs(lags[0] - lags[1]) < 70 and all(lag % _ZONE_SECONDS < 70 for lag in lags)
        return shows_fetch or (self._is_one_clock and 0 < (now - was) % DAY < DAY / 2)

    def _is_age(self, moved: dict[int, tuple[str, str]], difference: Difference) -> bool:
        """One number that is an age, with nothing else moving but counters of views.

        Seats may be sold at one a day too. So an age has to count from the page's own date, or stand beside a counter.
        Any other has to prove itself over several visits: see `Steps`.
        """
        at = difference.times[1]
        for place, (was, now) in moved.items():
            step, others = _step(was, now), moved.keys() - {place}
            if step <= 0 or not others <= self._counters:
                continue
            units = _units_of(step, difference.times)
            if others and (units or place in self._in_step):
                return True
            if any(abs(_step("0", now) - (at - date) / unit) < 1.5 for unit in units for date in difference.dates):
                return True
        return False


def _timed_step(difference: Difference) -> int:
    """Return the step of a line's only moving number, if that is the hours or days that have passed. Otherwise 0."""
    steps = [_step(was, now) for was, now in difference.figures if was != now]
    return steps[0] if len(steps) == 1 and steps[0] > 0 and _units_of(steps[0], difference.times) else 0


def _units_of(step: int, times: tuple[float, float]) -> list[int]:
    """Return the units in which `step` is the time between two fetches."""
    seconds = times[1] - times[0]
    return [unit for unit in (HOUR, DAY) if seconds >= unit / 2 and abs(step - seconds / unit) < 1]


def _common(keys_by_page: Sequence[Iterable[int]]) -> set[int]:
    counts = Counter(key for keys in keys_by_page for key in keys)
    return {key for key, count in counts.items() if count >= max(FEWEST_PAGES, _LEAST_SHARE * len(keys_by_page))}


class _SplitPage(NamedTuple):
    lines: list[str]
    teasers: list[str]  # the items and headings before or after the text that start with a link
    labels: set[str]  # the headings right above those


def _split(markdown: str) -> _SplitPage:
    lines = list(filter(None, markdown.split("\n")))
    lengths = list(accumulate(0 if _TEASER.match(line) else len(plain(line)) for line in lines))
    page, last = _SplitPage([], [], set()), ""
    for line, above in zip(lines, lengths, strict=True):
        if _TEASER.match(line) and _is_aside(above, lengths[-1] - above):
            page.teasers.append(line)
            page.labels.update([last] if _SUBHEADING.fullmatch(last) else ())
        else:
            page.lines.append(last := line)
    return page


def _is_aside(above: int, below: int) -> bool:
    """Whether a line with this much text above and below it stands before or after the body of its page."""
    return min(above, below) < _BODY_LENGTH <= above + below


def _compare_teasers(was: Sequence[str], now: Sequence[str], own_length: int) -> Difference:
    """They may be noise if some have come or gone, those that stay say the same, and the page is no listing."""
    old, new = ({match[1]: plain(line) for line in lines if (match := _TEASER.match(line))} for lines in (was, now))
    words, came, gone = plain(" ".join(now)), new.keys() - old.keys(), old.keys() - new.keys()
    is_reworded = any(old[url] != new[url] for url in old.keys() & new.keys())
    if is_reworded or (len(old), len(new)) != (len(was), len(now)) or len(words) >= own_length:
        return Difference(_key("links"))
    is_rotation = bool(came and gone) and len(old | new) >= _FEWEST_LINKS
    return Difference(_key("links"), words, links=sorted(came or gone), is_rotation=is_rotation)


def _stray_headings(*markdowns: str) -> list[str]:
    """The last headings that the longer of two texts has gained, if that is all."""
    shorter, longer = (markdown.split("\n\n") for markdown in sorted(markdowns, key=len))
    tails = [[*takewhile(_SUBHEADING.fullmatch, reversed(parts))] for parts in (shorter, longer)]
    has_same_text = shorter[: len(shorter) - len(tails[0])] == longer[: len(longer) - len(tails[1])]
    gained = [plain(line.lstrip("# ")) for line in tails[1] if line not in tails[0]]
    return gained if has_same_text and {*tails[0]} <= {*tails[1]} else []


def _may_be_data(line: str) -> bool:
    """A heading, a row of a table, or a line that names a currency."""
    return line.lstrip(" >").startswith(("#", "|")) or names_a_currency(plain(line))


def _unsigned(line: str) -> str:
    return _IMAGE_QUERY.sub(r"\1", line) if "![" in line else line


def _shape(line: str) -> tuple[list[str], list[str]]:
    """All of a line but its figures."""
    return _FIGURE.split(plain(line)), _TARGET.findall(_unsigned(line))


def _step(was: str, now: str) -> int:
    """By how much a whole number has gone up. Any other figure gives 0."""
    if not all(len(figure) < 20 and _WHOLE_NUMBER.fullmatch(figure) for figure in (was, now)):
        return 0
    return int(re.sub(r"\D", "", now)) - int(re.sub(r"\D", "", was))


def _seconds(clock: str) -> float:
    return sum(float(part) * unit for part, unit in zip(clock.split(":"), (HOUR, 60, 1), strict=False))


def _goes_with_a_clock(figure: str, at: float) -> bool:
    """A date, a fraction of a second, or the day of the month on which the page was fetched, in any zone."""
    days = {str(gmtime(at + hours * HOUR).tm_mday) for hours in (-12, 0, 14)}
    return figure.lstrip("0") in days or bool(_DATE_OR_TIMING.fullmatch(figure))


def _has_odd_seconds(figure: str) -> bool:
    """A time that somebody has chosen, such as a deadline, is on the minute or just before it."""
    return figure.count(":") == 2 and not figure.endswith((":00", ":59"))


def _key(shape: str) -> int:
    return crc32(shape.encode())
