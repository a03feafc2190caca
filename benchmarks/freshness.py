"""Weighted freshness of the revisit policy on simulated pages, beside an oracle and uniform revisiting.

    python -m benchmarks.freshness [--pages N] [--seeds N]

Pages change as Poisson processes, at rates log-uniform from hourly to yearly. Importance is 1/√rank. Rates,
ranks and hosts are drawn independently, and the policy sees only whether a page had changed at each of its fetches.
The budget is a hard cap: a fetch that is due waits until the budget so far covers it.
"""

import argparse
import heapq
import sys
from dataclasses import dataclass
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from roundcrawl.model.history import History
from roundcrawl.policy.recrawl import revisit_days, solve_price

DAYS = 120
MEASURED_DAYS = 60
MEAN_DAYS = 3.0
PAGES_A_HOST = 50
PRICE_SAMPLE = 1000
REQUIRED_SHARE = 0.95

Vector = NDArray[np.float64]


@dataclass(frozen=True)
class Outcome:
    oracle: float
    uniform: float
    ours: float
    budget_spent: float  # as a share, over all days
    budget_spent_while_measured: float


def freshness(rates: Vector, weights: Vector, frequencies: Vector) -> float:
    changes_between = rates / np.maximum(frequencies, 1e-12)
    return float(np.average(-np.expm1(-changes_between) / changes_between, weights=weights))


def best_frequencies(rates: Vector, weights: Vector) -> Vector:
    """The optimum for known rates: equal marginal gain for every page that is fetched at all."""
    changes = np.geomspace(1e-4, 30, 4000)
    gain = 1 - (1 + changes) * np.exp(-changes)
    low, high = 1e-9, 1e3
    for _ in range(60):
        price = (low * high) ** 0.5
        frequencies: Vector = rates / np.interp(price * rates / weights, gain, changes, right=np.inf)
        low, high = (price, high) if frequencies.mean() > 1 / MEAN_DAYS else (low, price)
    return frequencies


def simulate(pages: int, seed: int) -> Outcome:
    rng = np.random.default_rng(seed)
    rates = np.exp(rng.uniform(np.log(1 / 365), np.log(24), pages))
    weights = 1 / np.sqrt(np.arange(1.0, pages + 1))
    importance = weights.tolist()
    hosts = [History()] * (pages // PAGES_A_HOST + 1)
    host_of = rng.integers(len(hosts), size=pages).tolist()
    histories = [History()] * pages
    fetched_at = [0.0] * pages
    stale_at = rng.exponential(1 / rates).tolist()
    fresh_days = np.zeros(pages)
    measured_from = DAYS - MEASURED_DAYS

    def count_fresh_days(page: int, until: float) -> None:
        fresh_days[page] += max(0.0, min(until, stale_at[page]) - max(fetched_at[page], measured_from))

    def current_price() -> float:
        sample = rng.choice(pages, min(pages, PRICE_SAMPLE), replace=False).tolist()
        return solve_price([(histories[p], hosts[host_of[p]], importance[p]) for p in sample], MEAN_DAYS)

    price, priced_at = current_price(), 0.0
    due = [(revisit_days(History(), History(), importance[page], price), page) for page in range(pages)]
    heapq.heapify(due)
    days_a_fetch = MEAN_DAYS / pages
    now, fetches, measured_fetches = 0.0, 0, 0
    while True:
        due_at, page = due[0]
        now = max(now, due_at, (fetches + 1) * days_a_fetch)
        if now >= measured_from:  # what was saved earlier may not be spent on the measured days
            now = max(now, measured_from + (measured_fetches + 1) * days_a_fetch)
        if now >= DAYS:
            break
        if now >= priced_at + 1:
            price, priced_at = current_price(), now
        count_fresh_days(page, now)
        days, changed, host = now - fetched_at[page], stale_at[page] <= now, host_of[page]
        histories[page], hosts[host] = histories[page].after(days, changed), hosts[host].after(days, changed)
        fetched_at[page], stale_at[page] = now, now + rng.exponential(1 / rates[page])
        heapq.heapreplace(due, (now + revisit_days(histories[page], hosts[host], importance[page], price), page))
        fetches += 1
        measured_fetches += now >= measured_from
    for page in range(pages):
        count_fresh_days(page, DAYS)
    return Outcome(
        oracle=freshness(rates, weights, best_frequencies(rates, weights)),
        uniform=freshness(rates, weights, np.full(pages, 1 / MEAN_DAYS)),
        ours=float(np.average(fresh_days, weights=weights)) / MEASURED_DAYS,
        budget_spent=fetches * days_a_fetch / DAYS,
        budget_spent_while_measured=measured_fetches * days_a_fetch / MEASURED_DAYS,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description="Weighted freshness of the revisit policy.")
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    outcomes = []
    for seed in range(arguments.seeds):
        outcome = simulate(arguments.pages, seed)
        outcomes.append(outcome)
        print(
            f"seed {seed}: oracle {outcome.oracle:.3f}, uniform {outcome.uniform:.3f}, ours {outcome.ours:.3f}; "
            f"budget spent {outcome.budget_spent:.1%}, "
            f"in the last {MEASURED_DAYS} days {outcome.budget_spent_while_measured:.1%}"
        )
    share = mean(outcome.ours for outcome in outcomes) / mean(outcome.oracle for outcome in outcomes)
    print(f"ours is {share:.1%} of the oracle; {REQUIRED_SHARE:.0%} is required")
    return 0 if share >= REQUIRED_SHARE else 1


if __name__ == "__main__":
    sys.exit(main())
