import pytest

from roundcrawl.extract.scraping.dates import read_date, read_datetime
from roundcrawl.extract.scraping.numbers import read_number

NUMBERS = {
    "£51.77": 51.77,
    "$1,299": 1299,
    "$1,299.50": 1299.5,
    "1.234,50 €": 1234.5,
    "1\u202f234,5 kr": 1234.5,
    "CHF 1'234.50": 1234.5,
    "12,- €": 12,
    "₹1,23,456": 123456,
    "1,234,567": 1234567,
    "1.234.567": 1234567,
    "\uff11\uff12\uff10円": 120,
    "1,980円": 1980,
    "0.125": 0.125,
    "1234.567": 1234.567,
    ".5": 0.5,
    "Rs.500": 500,
    "-5": -5,
    "\u22123,5 °C": -3.5,
    "-$5.00": -5,
    "Price - $5.00": 5,
    "SKU-123": 123,
    "In stock (22 available)": 22,
    "(22)": 22,
    "15%": 15,
    "5kg": 5,
    "12 m²": 12,
    "It costs 19.99.": 19.99,
}
UNREAD = [
    "",
    "Call us",
    "1,234",
    "1.234 €",
    "£20 £15",
    "10-20",
    "4.5 out of 5",
    "1.2k",
    "$3 million",
    "$5m",
    "3万",
    "1½",
]
UNREAD += ["1.2.3", "12,34,5", "1e5", "($5.00)", "19 99", "9" * 30, "NaN"]


@pytest.mark.parametrize(("text", "number"), [*NUMBERS.items(), *((text, None) for text in UNREAD)])
def test_numbers(text, number):
    assert read_number(text) == number


def test_a_declared_decimal_mark_settles_a_number_and_refuses_the_other_way():
    assert [read_number(text, ",") for text in ("1.234", "1,234", "1.5")] == [1234, 1.234, None]
    assert [read_number(text, ".") for text in ("1.234", "1,234", "1,5")] == [1.234, 1234, None]


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("2025-03-04", "2025-03-04"),
        ("2025/3/4", "2025-03-04"),
        ("2025-03-04T23:30:00Z", "2025-03-04T23:30:00+00:00"),
        ("2025-03-04T23:30:00.5-05:30", "2025-03-04T23:30:00.500000-05:30"),
        ("2025-03-04 23:30:00 +0100", "2025-03-04T23:30:00+01:00"),
        ("Tue, 04 Mar 2025 23:30:00 GMT", "2025-03-04T23:30:00+00:00"),
        ("Posted March 4th, 2025 at 12:30 a.m.", "2025-03-04T00:30:00"),
        ("Sept. 4, 2025", "2025-09-04"),
        ("4. März 2025", "2025-03-04"),
        ("1er août 2025", "2025-08-01"),
        ("4 de marzo de 2025", "2025-03-04"),
        ("4 марта 2025 года", "2025-03-04"),
        ("2025年3月4日", "2025-03-04"),
        ("13/04/2025", "2025-04-13"),
        ("04/13/2025", "2025-04-13"),
        ("04.04.2025", "2025-04-04"),
        ("03/04/2025", None),
        ("13/04/25", None),
        ("2025-02-30", None),
        ("March 2025", None),
        ("March 4", None),
        ("March 2025 · 5 min read", None),
        ("March 2025 (12)", None),
        ("Posted in March 2025, 3 comments", None),
        ("3 comments, March 2025", None),
        ("5 min read · March 2025", None),
        ("Tue, 4 Mar 2025 10:00 -0800", "2025-03-04T10:00:00-08:00"),
        *((text, "2025-03-04") for text in ("March 4 (Tue), 2025", "4 · Mar · 2025", "4 March, Tuesday, 2025")),
        *((text, "2025-03-04") for text in ("4ième mars 2025", "2025. gada 4. mars")),
        ("Posted 2025 March 4", "2025-03-04"),
        ("The 4th of March 2025 · by the editor", "2025-03-04"),
        ("3 days ago", None),
        ("4 March 2025 to 6 March 2025", None),
        ("5 listopada 2025", None),  # November in Polish, and October in Croatian
    ],
)
def test_dates(text, moment):
    assert (read_datetime(text), read_date(text)) == (moment, moment and moment[:10])


@pytest.mark.parametrize("span", ["10:00-11:30", "9:00-5 pm", "5:30pm-7:30pm", "10:00 - 11:30"])
def test_the_end_of_a_span_of_time_is_no_offset(span):
    assert read_datetime(f"4 March 2025, {span}") is None


def test_the_language_or_a_declared_order_settles_a_date():
    assert [read_date("5 listopada 2025", language) for language in ("pl", "hr")] == ["2025-11-05", "2025-10-05"]
    assert [read_date("03/04/2025", order=order) for order in ("dmy", "mdy")] == ["2025-04-03", "2025-03-04"]
    assert read_date("March 4, 2025", "no such") == "2025-03-04"
    assert read_datetime("2025-03-04 25:00") is None
