"""The date in a value that is meant for machines, or in a byline among other words."""

import re
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime

from roundcrawl.extract.scraping.dates import read_date, read_datetime

_LONGEST_LINE = 200
_MONTH = r"[^\s\d.,:|/-]{3,12}"
DAY = re.compile(
    r"(?<!\d)(\d{4} ?[-/.年년] ?\d\d? ?[-/.月월] ?\d\d?|\d\d?[-/.] ?\d\d?[-/.] ?\d{4}"
    rf"|\d\d?\w{{0,2}}\.?[ -](?:de |of )?{_MONTH}\.?,?[ -](?:del? )?\d{{4}}"
    rf"|\b{_MONTH}\.? \d\d?\w{{0,2}},? \d{{4}}|\d{{4}}\.? {_MONTH}\.? \d\d?)(?!\d)"
)
_YEARS = range(1000, 2200)  # others are placeholders, or of another calendar
_EPOCH = (1970, 1, 1)


def read_moment(text: str, language: str) -> datetime | None:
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
    found = read_datetime(text[day.start() :], primary, order) or read_date(day[0], primary, order)
    return datetime.fromisoformat(found) if found else None
