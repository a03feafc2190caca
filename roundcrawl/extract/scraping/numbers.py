"""Reads a number as pages write it: `£51.77`, `1.234,50 €`, `In stock (22 available)`. It never guesses."""

import re
import unicodedata

from roundcrawl.web.currencies import CURRENCY_SIGN

_SPACES = " \u00a0\u202f\u2009'\u2019\u066c"  # these only ever group thousands
_NUMBER = re.compile(rf"(?:(?<![\w.,])[.,](?=\d))?\d+(?:[.,\u066b]\d+|[{_SPACES}]\d{{3}}(?!\d))*")
_PLAIN = str.maketrans(dict.fromkeys(_SPACES, " ") | {"\u066b": "."})
_GROUPED = re.compile(r"[1-9]\d{0,2}(?P<mark>[., ])(?:(?:\d{3}(?P=mark))*|(?:\d\d,)*)\d{3}")  # or as in India
_MINUS = re.compile(rf"(?<![\w-])[-\u2212\u2013](?:[A-Z]{{0,3}}[^\w\s-] ?)?$|{CURRENCY_SIGN} ?[-\u2212]$")
_SCALED = re.compile(
    r"[kKmMbB]\b|\s*(?:[KM]\b|(?i:bn|mn|mio|mrd|mln|mil|lakh|crore|(?:m|b|tr)illi\w+|thousand|тыс|млн|млрд)\b)"
    r"|\s*[千万萬億亿만억\u00bc-\u00be\u2150-\u215e]"
)
# Where these are written so, a comma groups thousands.
_COMMA_CURRENCY = re.compile(r"(?:(?<!R)\$|[£¥￥₹₩]|USD|GBP) ?-?\d|\d ?[円元원]")
_MOST_DIGITS = 18


def read_number(text: str, decimal: str | None = None) -> int | float | None:
    """Return the number in `text`, or None unless it has exactly one, with exactly one reading."""
    found = list(_NUMBER.finditer(text))
    if len(found) != 1:
        return None
    before, written, after = text[: found[0].start()], found[0][0].translate(_PLAIN), text[found[0].end() :]
    written = "".join(str(unicodedata.decimal(each, each)) for each in written)
    is_money = re.search(CURRENCY_SIGN, text)
    if _SCALED.match(after) or sum(map(str.isdigit, written)) > _MOST_DIGITS:
        return None
    if "(" in before and ")" in after and (is_money or not written.isdigit()) and not re.search(r"\w", before + after):
        return None  # in accounts, that is a loss
    readings = {value for mark in decimal or ".," if (value := _reading(written, mark)) is not None}
    if len(readings) > 1 and "," in written and _COMMA_CURRENCY.search(text):
        readings = {max(readings)}
    if len(readings) != 1:
        return None
    return -readings.pop() if _MINUS.search(before) else readings.pop()


def _reading(written: str, decimal: str) -> int | float | None:
    whole, _, fraction = written.partition(decimal)
    if fraction and not fraction.isdigit():
        return None
    if whole and not whole.isdigit() and not _GROUPED.fullmatch(whole):
        return None
    digits = re.sub("[., ]", "", whole)
    return float(f"{digits}.{fraction}") if fraction else int(digits)
