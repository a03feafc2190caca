"""Reads the times that people type."""

from datetime import UTC, datetime, timedelta

from roundcrawl.errors import InputError

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}


def parse_time(text: str, name: str, *, ago: bool = False) -> datetime:
    """Parse a span from now, or an ISO 8601 time, which is in UTC unless it has a zone. `name` is for the message."""
    try:
        if text[-1:] in _UNITS and not text.startswith("-"):
            span = timedelta(**{_UNITS[text[-1]]: float(text[:-1])})
            moment = datetime.now(UTC) + (-span if ago else span)
        else:
            moment = datetime.fromisoformat(text)
        return datetime.fromtimestamp(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), UTC)
    except (ValueError, OverflowError):
        raise InputError(
            f"{text!r:.80} is no {name}: give a span such as 90m, 12h or 7d, or an ISO 8601 time"
        ) from None
