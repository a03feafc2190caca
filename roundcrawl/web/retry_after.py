"""The Retry-After header (RFC 9110 10.2.3)."""

import re
from datetime import UTC
from email.utils import parsedate_to_datetime

_LONGEST_SECONDS = 10 * 365 * 86_400.0
# A header that was sent twice arrives as a list.
_SECONDS_LIST = re.compile(r"[0-9]++(?:\.[0-9]++)?(?:\s*+,\s*+[0-9]++(?:\.[0-9]++)?)*+").fullmatch


def retry_after_seconds(value: str, now: float, date_header: str | None = None) -> float | None:
    """How long the server asks us to wait from `now` (Unix time), or None if the value cannot be read.

    A date is read against our clock and against the response's Date header, and the longer wait is taken.
    """
    value = value.strip()
    if _SECONDS_LIST(value):
        return min(max(map(float, value.split(","))), _LONGEST_SECONDS)
    until = _timestamp(value)
    if until is None:
        return None
    server_now = _timestamp(date_header or "")
    start = now if server_now is None else min(now, server_now)
    return min(max(until - start, 0.0), _LONGEST_SECONDS)


def _timestamp(http_date: str) -> float | None:
    try:
        moment = parsedate_to_datetime(http_date)
        # The asctime form names no zone, and means GMT (5.6.7).
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except (ValueError, OverflowError, IndexError):
        return None
