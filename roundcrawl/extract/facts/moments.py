"""The date in a value that is meant for machines, or in a byline among other words."""

import re
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime

from roundcrawl.extract.scraping.dates import read_date, read_datetime

_LONGEST_LINE = 200
_MONTH = r"[^\s\d.,:|/-]{3,12}"
DAY = re.compile(
    r"(?<!\d)((?:\d{4} ?[-/.年년]|令和\d\d?年) ?\d\d? ?[-/.月월] ?\d\d?"
    r"|\d\d?(?:[-/.]| [Tt]háng) ?\d\d?(?:[-/.,]| năm) ?\d{4}"
    rf"|\d\d?\w{{0,2}}\.?[ -](?:de |of )?(?:{_MONTH}|[\u0e00-\u0e7f.]{{4,6}})\.?[,\u060c]?[ -](?:del? )?\d{{4}}"
    rf"|\b{_MONTH}\.? \d\d?\w{{0,2}},? \d{{4}}|\d{{4}}\.? (?:gada \d\d?\. {_MONTH}|(?:m\. )?{_MONTH}\.? \d\d?))(?!\d)"
)
_YEARS = range(1000, 2200)  # others are placeholders, or of another calendar
_BUDDHIST_ERA, _REIWA_ERA = 543, 2018
_EPOCH = (1970, 1, 1)


def read_moment(text: str, language: str = "") -> datetime | None:
    """Return the moment, or None if there is none or it can be read in two ways. `language` is a tag such as en-GB."""
    moment = _parse(" ".join(text.split()), language.lower().replace("_", "-")) if text else None
    return moment if moment and moment.year in _YEARS and moment.timetuple()[:3] != _EPOCH else None


def _parse(text: str, language: str) -> datetime | None:
    if len(text) > _LONGEST_LINE or (text.isdecimal() and len(text) > len("20250304")):  # it may spell a day by chance
        return None
    with suppress(ValueError):
        return datetime.fromisoformat(text.replace("/", "-"))
    with suppress(ValueError, OverflowError):
        if (moment := parsedate_to_datetime(text)).tzinfo:
            return moment
    if not (day := DAY.search(text)):
        return None
    primary = language.partition("-")[0]
    # A theme in English often says en-US wherever it is used, so that tag settles nothing.
    is_day_first = "." in day[0] or primary not in ("", "en") or language in ("en-gb", "en-au", "en-in", "en-ie")
    order = "dmy" if is_day_first else None
    written = _in_common_form(day[0], primary)
    found = read_datetime(written + text[day.end() :], primary, order) or read_date(written, primary, order)
    return datetime.fromisoformat(found) if found else None


def _in_common_form(day: str, language: str) -> str:
    """Count the year as the Gregorian calendar does, and drop the words that some languages put around the month."""
    if language == "th":
        day = re.sub(r"2[4-6]\d\d$", lambda year: str(int(year[0]) - _BUDDHIST_ERA), day)
    day = re.sub(r"令和(\d+)", lambda year: str(int(year[1]) + _REIWA_ERA), day)
    return re.sub(" \u05d1| gada|\u060c", " ", re.sub(r" [Tt]háng ?(\d+)(?:,| năm) ?", r".\1.", day))
