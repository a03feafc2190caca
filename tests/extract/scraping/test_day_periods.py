"""An hour is read with the part of the day that stands beside it."""

import pytest

from roundcrawl.extract.scraping.dates import read_datetime


@pytest.mark.parametrize(
    ("text", "language", "time"),
    [
        ("2025年3月4日 下午5:30", "zh", "17:30"),
        ("2025年3月4日 晚上11:30", None, "23:30"),
        ("2025年3月4日 上午12:05", "zh", "00:05"),
        ("2025年3月4日 中午12:30", "zh", "12:30"),
        ("2025年3月4日 午後5:30", "ja", "17:30"),
        ("2025년 3월 4일 오후 5:30", "ko", "17:30"),
        ("4 de marzo de 2025, 5:30 p. m.", "es", "17:30"),
        ("4. März 2025, 8:30 Uhr abends", "de", "20:30"),
        ("am 4. März 2025 um 12:30", "de", "12:30"),
        ("2025-03-04 5:30", "xx", "05:30"),
    ],
)
def test_the_part_of_the_day_settles_the_hour(text, language, time):
    assert read_datetime(text, language) == f"2025-03-04T{time}:00"
