"""A field has an old price and a new one apart."""

from dataclasses import replace

from tests.extract.samples import FAST, parse


def test_an_old_and_a_new_price_do_not_run_together():
    page = parse("<p><del>40</del><ins>25</ins> crowns", options=replace(FAST, fields=(("price", "p"),)))
    assert page.fields == {"price": "40 25 crowns"}
