from datetime import UTC, datetime

import pytest

from roundcrawl.web.retry_after import retry_after_seconds

NOW = datetime(2024, 3, 5, 10, tzinfo=UTC).timestamp()


def at(time):
    return f"Tue, 05 Mar 2024 {time}:00 GMT"


@pytest.mark.parametrize(
    ("value", "date_header", "seconds"),
    [
        (" 120 ", None, 120),
        ("1.5", None, 1.5),
        ("5, 30", None, 30),
        pytest.param("9" * 5000, None, 10 * 365 * 86_400, id="huge"),
        (at("10:01"), None, 60),
        ("Tuesday, 05-Mar-24 10:01:00 GMT", "nonsense", 60),
        ("Tue Mar  5 10:01:00 2024", None, 60),
        (at("09:01"), None, 0),
        (at("09:01"), at("09:00"), 60),
        (at("10:05"), at("10:04"), 300),
        *((bad, None, None) for bad in ("", "-1", "nan", "inf", "soon", "\u00b2", "5 Mar 99999999999 10:00 GMT")),
    ],
)
def test_wait(value, date_header, seconds):
    assert retry_after_seconds(value, NOW, date_header) == seconds
