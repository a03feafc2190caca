"""Reads a date as pages write it: `2025-03-04`, `4. März 2025`, `March 4th, 2025 at 5:30 pm`. It never guesses.

`3 days ago` is not read, since a stored page would then give another value each day.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta, timezone
from functools import cache

_TIME = re.compile(
    r"(?:(?<=\d)T|(?<![\d:+-]))(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"(?:\s*(?P<half>[apAP])(?:\.\s?)?[mM]\b\.?)?"
    r"(?:\s*\(?(?P<utc>Z|UTC|GMT)(?![A-Za-z])\)?)?(?:\s*(?P<sign>[-+])(?P<east>\d\d?)(?::?(?P<east_minutes>\d\d))?\b)?"
)
_WORDS = re.compile(r"[^\s\d.,/()·|:;-]+")
_NUMERIC = re.compile(r"\d+ ?([-/.]) ?\d+ ?\1 ?\d+|\d{4}\s*[年년]\s*\d+\s*[月월]\s*\d+")
_LONGEST_PARTICLE = 2  # such as "of" and "de"
_LANGUAGES_WITH_OWN_SCRIPT = ("zh", "ja", "ko", "ar", "el", "hi", "th")
_COMMON_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "sv", "da", "nb", "fi", "pl", "cs", "hr", "ru", "uk", "tr")
_OTHER_SCRIPTS = ("el", "bg", "ar", "ar_SY", "he", "hi")  # the Levant has its own names for the months


def read_date(text: str, language: str | None = None, order: str | None = None) -> str | None:
    """Return the day in ISO 8601, or None. `order`, such as "dmy", settles a date that is all numbers."""
    day = _day(_TIME.sub(" ", text), language, order)
    return day.isoformat() if day else None


def read_datetime(text: str, language: str | None = None, order: str | None = None) -> str | None:
    """Return the moment in ISO 8601, with the offset if the page gives one, or None. A day alone stays a day."""
    day, times = _day(_TIME.sub(" ", text), language, order), list(_TIME.finditer(text))
    if day is None or len(times) > 1:
        return None
    try:
        return datetime.combine(day, _time(times[0], language)).isoformat() if times else day.isoformat()
    except ValueError:
        return None


def _time(match: re.Match[str], language: str | None) -> time:
    is_exact = match["utc"] or match["second"] or match[0].startswith("T") or match[0][-4:].isdigit()
    if match["sign"] == "-" and not is_exact:
        raise ValueError("10:00-11:30 is more often a span of time than an offset")
    hour, zone = int(match["hour"]), None
    if match["half"] and hour <= 12:
        hour = hour % 12 + (12 if match["half"] in "pP" else 0)
    elif 0 < hour <= 12 and (hours := _hours_named(match.string, language)):
        hour = min(hour % 12, hour % 12 + 12, key=lambda each: min(abs(each - other) for other in hours))
    if match["utc"] or match["sign"]:
        offset = timedelta(hours=int(match["east"] or 0), minutes=int(match["east_minutes"] or 0))
        zone = timezone(-offset if match["sign"] == "-" else offset)
    microseconds = int((match["fraction"] or "")[:6].ljust(6, "0"))
    return time(hour, int(match["minute"]), int(match["second"] or 0), microseconds, zone)


def _hours_named(text: str, language: str | None) -> Sequence[int]:
    """The hours of the part of the day that the text names, such as 下午 or "in the evening"."""
    text = " ".join(text.casefold().split())
    for each in (language or "en", *(() if text.isascii() else _LANGUAGES_WITH_OWN_SCRIPT)):
        for name, hours in _day_periods(each):
            if name in text and (name >= "\u3040" or re.search(rf"(?<![^\W\d]){re.escape(name)}(?!\w)", text)):
                return hours
    return ()


@cache
def _day_periods(language: str) -> list[tuple[str, Sequence[int]]]:
    """The names of the parts of the day, the longest first, each with its hours."""
    from babel import Locale, UnknownLocaleError

    try:
        locale = Locale.parse(language)
    except (UnknownLocaleError, ValueError):
        return []
    hours = {"am": list(range(12)), "pm": list(range(12, 24))}
    for period, (rule, *_) in locale.day_period_rules.get(None, {}).items():
        if "from" in rule:
            start, end = rule["from"] // 3600, rule["before"] // 3600
            hours[period] = [hour % 24 for hour in range(start, end if end > start else end + 24)]
    names = {
        " ".join(name.casefold().split()): hours[period]
        for period in reversed(hours)  # so that a name of both the morning and a.m. stands for a.m.
        for width in ("wide", "abbreviated")
        if (name := locale.day_periods["format"][width].get(period, "AM")).casefold() != "am"  # a German word too
    }
    return sorted(names.items(), key=lambda item: -len(item[0]))


def _day(text: str, language: str | None, order: str | None) -> date | None:
    numbers = re.findall(r"\d+", text)
    if len(numbers) == 3 and _NUMERIC.search(text):
        orders = ["ymd"] if len(numbers[0]) == 4 else [order] if order else ["dmy", "mdy", "ymd"]
        readings = [dict(zip(each, numbers, strict=True)) for each in orders]
    elif len(numbers) == 2 and (months := _months_named(text, language)) and _belong_together(text, language):
        readings = [{"m": str(month), "d": d, "y": y} for month in months for d, y in (numbers, numbers[::-1])]
    else:
        return None
    days = set()
    for parts in readings:
        if len(parts["y"]) == 4 and len(parts["d"]) <= 2:  # two digits do not say which century
            with suppress(ValueError, OverflowError):
                days.add(date(int(parts["y"]), int(parts["m"]), int(parts["d"])))
    return days.pop() if len(days) == 1 else None


def _belong_together(text: str, language: str | None) -> bool:
    """Whether both numbers are of the date, as they are not in "March 2025 (12)" or "3 comments, March 2025"."""
    before, first, between, _, _ = re.split(r"(\d+)", text)
    if len(first) == 4:
        return not _months_named(before, language)
    words = _WORDS.findall(between)
    month = next((place for place, word in enumerate(words) if _months_named(word, language)), 0)
    has_ending = between[:1].isalpha()  # as in 4th
    return all(len(word) <= _LONGEST_PARTICLE for word in words[has_ending:month])


def _months_named(text: str, language: str | None) -> set[int]:
    """In the page's language, else in English, else in any that is common."""
    words = _WORDS.findall(text.casefold())
    words += ["".join(words)] if "." in text else []  # as Thai abbreviates
    for languages in ([language or "en"], ["en"], _COMMON_LANGUAGES, () if text.isascii() else _OTHER_SCRIPTS):
        if months := {month for each in languages for word in words for month in _month_names(each).get(word, ())}:
            return months
    return set()


@cache
def _month_names(language: str) -> dict[str, set[int]]:
    from babel import Locale, UnknownLocaleError

    names = defaultdict(set, {"sept": {9}})
    with suppress(UnknownLocaleError, ValueError):
        for widths in Locale.parse(language).months.values():
            for month, name in [*widths["wide"].items(), *widths["abbreviated"].items()]:
                names[name.casefold().replace(".", "")].add(month)
    return dict(names)
