"""When to revisit a page: where a fetch buys the most importance-weighted freshness.

A page changes as a Poisson process of unknown rate λ. Revisited every T days, it is current for the share
(1 - e^(-λT)) / λT of the time, and one more fetch buys (1 - (1 + λT) e^(-λT)) / λ days of being current. The
budget is best spent when that gain, times importance, is the same `price` for all pages (Cho and Garcia-Molina
2003). A page that changes too fast to keep up with never earns the price, and gets the longest interval.
As λ is unknown, the gain is averaged over a posterior on a grid of rates.
"""

import math
from collections.abc import Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray

from roundcrawl.model.history import History

MIN_DAYS = 1 / 24
MAX_DAYS = 120.0

_TYPICAL_IMPORTANCE = 0.3
_MIN_IMPORTANCE = 1e-9
_HOST_SHARE = 0.7  # of the prior, at most: any host has pages unlike its others
_HOST_CHECKS = 10.0  # at which the host has half that share
_HOST_SPREAD = 1.5  # the standard deviation of ln λ round the host's rate
_CHANGES_TO_GIVE_UP = 5
_GROWTH_A_CHANGE = 3  # of the longest interval, until then

_Vector = NDArray[np.float64]
_RATES = np.geomspace(1 / 1000, 48, 28)  # a day
_LOG_RATES = np.log(_RATES)
_LOG_DAYS = np.linspace(math.log(MIN_DAYS), math.log(MAX_DAYS), 40)
_EXPECTED_CHANGES = np.outer(_RATES, np.exp(_LOG_DAYS))
_GAINS = (1 - (1 + _EXPECTED_CHANGES) * np.exp(-_EXPECTED_CHANGES)) / _RATES[:, None]  # by rate and interval


@lru_cache(maxsize=1024)  # most pages of a young crawl have no history yet
def change_rate(page: History, host: History) -> float:
    """Estimate a page's changes a day, as the geometric mean of the posterior."""
    return math.exp(_posterior(page, host).dot(_LOG_RATES))


@lru_cache(maxsize=1024)
def revisit_days(page: History, host: History, importance: float, price: float) -> float:
    """Return the days until a page's next visit."""
    days = _best_days(page, host, importance, price)
    if 0 < page.changes < _CHANGES_TO_GIVE_UP:
        # One change soon after a visit may be an edit that was pinged. Only several show a fast-changing page.
        usual = _best_days(History(), History(), importance, price)
        if _mean_changed_days(page) < usual:
            return min(days, max(usual, page.unchanged_days) * math.pow(_GROWTH_A_CHANGE, max(page.changes - 1, 0)))
    return days


@lru_cache(maxsize=1024)
def _best_days(page: History, host: History, importance: float, price: float) -> float:
    gain_needed = max(price / max(importance, _MIN_IMPORTANCE), 1e-300)
    log_days = np.interp(math.log(gain_needed), _log_gains(page, host), _LOG_DAYS)
    return min(max(math.exp(log_days), MIN_DAYS), MAX_DAYS)


def solve_price(pages: Sequence[tuple[History, History, float]], mean_days: float) -> float:
    """Find the price at which these (page, host, importance) are revisited every `mean_days`, on average."""
    if not pages:
        return starting_price(mean_days)
    curves = [_log_gains(page, host) + math.log(max(weight, _MIN_IMPORTANCE)) for page, host, weight in pages]
    low, high = min(curve[0] for curve in curves), max(curve[-1] for curve in curves)
    for _ in range(2):  # a coarse search, then a fine one within the step that it found
        log_prices = np.linspace(low, high, 100)
        frequencies = np.exp(-np.array([np.interp(log_prices, curve, _LOG_DAYS) for curve in curves])).mean(axis=0)
        step = min(max(int(np.sum(frequencies > 1 / mean_days)), 1), len(log_prices) - 1)
        low, high = log_prices[step - 1], log_prices[step]
    return math.exp(high)


def starting_price(mean_days: float) -> float:
    """The price at which a page of typical importance and no history is revisited after `mean_days`."""
    return solve_price([(History(), History(), _TYPICAL_IMPORTANCE)], mean_days)


def _log_gains(page: History, host: History) -> _Vector:
    """What one more fetch is expected to buy at each interval. It rises with the interval."""
    gains: _Vector = np.log(_posterior(page, host).dot(_GAINS))
    return gains


def _posterior(page: History, host: History) -> _Vector:
    log_odds = _host_prior(host) - _RATES * page.unchanged_days
    if page.changes > 0:
        log_odds += page.changes * np.log(-np.expm1(_RATES * -_mean_changed_days(page)))
    odds: _Vector = np.exp(log_odds - log_odds.max())
    odds /= odds.sum()
    return odds


def _mean_changed_days(history: History) -> float:
    return max(history.changed_days / history.changes, 1e-6)


def _host_prior(host: History) -> _Vector:
    days = host.changed_days + host.unchanged_days
    if host.checks <= 0 or days <= 0:
        return _log_prior(0.0, 0.0)
    # The likeliest rate, given half a check more of each outcome so that it is neither zero nor infinite.
    half_check_days = days / host.checks / 2
    changed_days = host.changed_days + half_check_days
    rate = math.log1p(changed_days / (host.unchanged_days + half_check_days)) * (host.changes + 0.5) / changed_days
    log_rate = min(max(math.log(rate), -7.0), 4.0)
    share = _HOST_SHARE * host.checks / (host.checks + _HOST_CHECKS)
    return _log_prior(round(log_rate * 4) / 4, round(share * 20) / 20)


@cache
def _log_prior(host_log_rate: float, host_share: float) -> _Vector:
    """A mixture of "any rate" (log-uniform) and "about the host's rate"."""
    near_host = np.exp(-0.5 * ((_LOG_RATES - host_log_rate) / _HOST_SPREAD) ** 2)
    prior: _Vector = np.log((1 - host_share) / len(_RATES) + host_share * near_host / near_host.sum())
    return prior
