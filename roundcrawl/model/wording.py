"""How numbers, times and next steps are put into words, for the command and for Dagster alike."""

import math
import re
from collections.abc import Callable
from datetime import UTC, datetime

# Takes a command's words, such as "accept example.org", and says how the reader does that: in a shell or in the UI.
HowTo = Callable[[str], str]

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Return `text` as one line, with every control character escaped."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def counted(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 page" or "1,200 pages"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def span(seconds: float) -> str:
    """Put a duration into words, such as "3 hours"."""
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(math.ceil(seconds), "second")


def when(moment: datetime | float) -> str:
    """Write a time, or a number of seconds since the epoch, in UTC."""
    in_utc = moment.astimezone(UTC) if isinstance(moment, datetime) else datetime.fromtimestamp(moment, UTC)
    return f"{in_utc:%Y-%m-%d %H:%M:%S} UTC"
