"""An age, such as "3 days ago", is true only on the day of the visit. The moment that it stands for stays true."""

import re
from datetime import timedelta
from functools import lru_cache
from os.path import commonprefix

from turbohtml import Element

_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)(?:[T ][\d:.]+ ?(?:Z|UTC|[-+][\d:]+)?)?")
_YEAR = re.compile(r"\d{4}")
_SAMPLE_AGES = (timedelta(minutes=-5), timedelta(hours=-7), timedelta(days=-3), timedelta(days=-4000))


def day_of_age(time: Element) -> str | None:
    """Return the day that a <time> names, if its text says how long ago that was."""
    moment, text = _MOMENT.fullmatch(time.attr("datetime") or ""), " ".join(time.text.casefold().split())
    if moment is None or _YEAR.search(text):
        return None
    marked = time.closest("[lang]")
    language = ((marked.attr("lang") if marked else None) or "en").partition("-")[0].lower()
    for before, after in (_words_around_age("en"), _words_around_age(language)):
        if (before or after) and text.startswith(before) and text.endswith(after):
            return moment[1]
    return None


@lru_cache(maxsize=64)
def _words_around_age(language: str) -> tuple[str, str]:
    """What all ages start and end with in a language, such as "vor " or " ago"."""
    from babel import UnknownLocaleError
    from babel.dates import format_timedelta

    try:
        ages = [format_timedelta(age, add_direction=True, locale=language).casefold() for age in _SAMPLE_AGES]
    except (UnknownLocaleError, ValueError, TypeError):
        return "", ""
    before, backwards = map(commonprefix, (ages, [age[::-1] for age in ages]))
    after = backwards[::-1]
    if " " in after:
        return before, after[after.index(" ") :]
    return before, "" if before else after  # what is left after "vor " is only the ending of a plural
