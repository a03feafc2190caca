from statistics import mean

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.freshness import simulate
from roundcrawl.model.history import History
from roundcrawl.policy.recrawl import (
    MAX_DAYS,
    MIN_DAYS,
    change_rate,
    revisit_days,
    solve_price,
    starting_price,
)

UNKNOWN = History()


def history(checks):
    result = History()
    for days, changed in checks:
        result = result.after(days, changed)
    return result


STATIC = history([(10, False)] * 30)
WEEKLY = history(([(1, False)] * 6 + [(1, True)]) * 10)
RESTLESS = history([(1 / 24, True)] * 40)


def test_the_rate_comes_from_the_page_and_failing_that_from_its_host():
    assert change_rate(WEEKLY, UNKNOWN) == pytest.approx(1 / 7, rel=0.2)
    assert change_rate(WEEKLY, RESTLESS) == pytest.approx(1 / 7, rel=0.2)
    assert change_rate(UNKNOWN, STATIC) < change_rate(UNKNOWN, UNKNOWN) < change_rate(UNKNOWN, RESTLESS)


def test_fetches_go_to_important_pages_that_can_be_kept_fresh():
    price = starting_price(3)
    weekly = revisit_days(WEEKLY, UNKNOWN, 0.3, price)
    assert revisit_days(WEEKLY, UNKNOWN, 1, price) < weekly < revisit_days(STATIC, UNKNOWN, 0.3, price)
    assert revisit_days(RESTLESS, UNKNOWN, 0.3, price) == pytest.approx(MAX_DAYS)


@pytest.mark.parametrize("hours", [0.02, 1, 6])
@pytest.mark.parametrize("importance", [1, 0.25])
def test_one_change_soon_after_a_visit_does_not_put_a_page_off(hours, importance):
    price, seen = starting_price(3), [(hours / 24, True)]
    usual = revisit_days(UNKNOWN, UNKNOWN, importance, price)
    assert revisit_days(history(seen), history(seen * 30), importance, price) <= usual < 4


@pytest.mark.parametrize("mean_days", [0.2, 3, 30])
def test_the_price_spends_the_budget(mean_days):
    pages = [(page, WEEKLY, rank**-0.5) for page in (UNKNOWN, STATIC, WEEKLY, RESTLESS) for rank in range(1, 50)]
    price = solve_price(pages, mean_days)
    assert 1 / mean(1 / revisit_days(*page, price) for page in pages) == pytest.approx(mean_days, rel=0.02)
    assert revisit_days(UNKNOWN, UNKNOWN, 0.3, solve_price([], mean_days)) == pytest.approx(mean_days, rel=0.02)


histories = st.lists(st.tuples(st.floats(-1, 5000), st.booleans()), max_size=20).map(history)


@given(histories, histories, st.floats(0, 1e6), st.floats(1e-3, 1e4))
def test_any_history_gives_an_interval_within_the_bounds(page, host, importance, mean_days):
    price = solve_price([(page, host, importance)], mean_days)
    assert MIN_DAYS <= revisit_days(page, host, importance, price) <= MAX_DAYS


def test_the_policy_beats_uniform_revisiting_within_the_budget():
    outcome = simulate(pages=300, seed=0)
    assert outcome.uniform + 0.02 < outcome.ours
    assert max(outcome.budget_spent, outcome.budget_spent_while_measured) <= 1
