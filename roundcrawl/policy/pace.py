"""Adapts the delay between a host's requests to its latency, its errors and what it asks for."""

from dataclasses import dataclass
from enum import Enum, auto

from roundcrawl.model.records import DAY, Host

LEAST_BACKOFF_SECONDS = 0.5
PARKED_SECONDS = 600  # a host that is left alone for this long counts as dead, and is only probed
LONGEST_WAIT_SECONDS = 30 * DAY  # caps Crawl-delay and Retry-After, since more is probably a typo
HEALTHY_SUCCESSES = 5


class Health(Enum):
    GOOD = auto()
    BAD = auto()
    BAD_AGAIN = auto()  # a retry failed too: that says more about the page than about the host
    UNKNOWN = auto()


@dataclass(frozen=True)
class PaceLimits:
    """The bounds that the settings put on a host's pace. Delays are in seconds."""

    first_delay: float
    floor: float
    connections: int = 1


def delay(host: Host, limits: PaceLimits) -> float:
    """Return the seconds from the end of one response to the next request, not counting any backoff."""
    earned = limits.first_delay if host.delay_seconds is None else host.delay_seconds
    return max(earned, limits.floor, min(host.crawl_delay_seconds, LONGEST_WAIT_SECONDS))


def ready_at(host: Host, limits: PaceLimits) -> float:
    """Return when the host's delay and any backoff or Retry-After have passed."""
    paced = 0 if host.last_request_at is None else host.last_request_at + delay(host, limits)
    return max(paced, host.held_until_at or 0)


def is_healthy(host: Host) -> bool:
    """Whether the host has lately answered well, and has not asked for any wait."""
    return host.successes >= HEALTHY_SUCCESSES and not host.backoff_seconds and not host.crawl_delay_seconds


def connections(host: Host, limits: PaceLimits) -> int:
    return limits.connections if is_healthy(host) else 1


def first_backoff(host: Host, limits: PaceLimits) -> float:
    return max(2 * delay(host, limits), LEAST_BACKOFF_SECONDS)


def after_refusal(host: Host, limits: PaceLimits, now: float, *, problem: str, in_a_row: int) -> Host:
    """Back off after a bot check or repeated 403s. The wait is capped, since only one section may be closed."""
    backoff = max(2 * delay(host, limits), LEAST_BACKOFF_SECONDS / 2) * min(2 ** (in_a_row - 1), 4)
    return host.replace(
        problem=problem,
        backoff_seconds=max(backoff, host.backoff_seconds),
        successes=0,
        held_until_at=max(now + backoff, host.held_until_at or 0),
    )


def after_response(
    host: Host, limits: PaceLimits, now: float, *, health: Health, seconds: float, retry_after: float, jitter: float
) -> Host:
    """Update the host's delay and backoff after a request that took `seconds`. `jitter` is between 0 and 1."""
    earned = limits.first_delay if host.delay_seconds is None else host.delay_seconds
    latency, backoff, successes = host.latency_seconds, host.backoff_seconds, host.successes
    least, wait = first_backoff(host, limits), 0.0
    if health is Health.GOOD:
        latency += 0.3 * (seconds - latency)
        # Waiting at least as long as the latency uses at most half of one of the server's workers.
        earned = max(0.8 * earned, latency)
        wait = backoff = min(backoff / 2, 8 * least) if backoff >= 2 * least else 0
        successes += 1
    elif health is not Health.UNKNOWN:
        backoff = max(least, min(backoff * (2 if health is Health.BAD else 1), DAY))
        wait = backoff * (2 if health is Health.BAD_AGAIN else 1) * (1 + jitter / 4)
        successes = 0
    wait = max(wait, min(retry_after, LONGEST_WAIT_SECONDS))
    return host.replace(
        delay_seconds=earned,
        latency_seconds=latency,
        backoff_seconds=backoff,
        successes=successes,
        last_request_at=now,
        held_until_at=max(now + wait, host.held_until_at or 0),
    )
