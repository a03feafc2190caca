"""Tells our own outage from a host's, where a look-up or a connection fails before any request is sent.

A host that used to answer is in doubt from its first such failure. It is blamed once it fails again although another
host has answered meanwhile. Until then it gets no backoff, and only waits for its next try. When most hosts that used
to answer fail at once, the outage is ours: then no host is blamed, and the tries stay frequent.
"""

from dataclasses import dataclass

from roundcrawl.model.records import DAY, HOUR, Host

_WINDOW_HOSTS = 30
_LEAST_FAILING_HOSTS = 3
_LONGEST_WAIT_IN_OUTAGE_SECONDS = 300
_LONGEST_WAIT_IN_DOUBT_SECONDS = HOUR
_LONGEST_DOUBT_SECONDS = 3 * DAY


@dataclass(frozen=True)
class NetworkEvidence:
    """The state of the network when an attempt began. That is what counts, as an outage may end during the attempt."""

    others_answered_at: float
    is_outage: bool


class OutageWatch:
    """Tracks recent failures of one step, DNS or connecting, since one may work while the other does not."""

    def __init__(self) -> None:
        self._answered_at = 0.0
        self._latest: dict[str, bool] = {}  # whether each host failed, in order, from the oldest failure on
        self._is_outage = False

    def evidence(self) -> NetworkEvidence:
        return NetworkEvidence(self._answered_at, self._is_outage)

    def recall(self, host: str) -> None:
        """Count as failing a host that an earlier batch has left in doubt."""
        self._note(host, has_failed=True)

    def answered(self, host: str, started_at: float) -> None:
        self._answered_at = max(self._answered_at, started_at)
        if self._latest:
            self._note(host, has_failed=False)

    def wait_after_failure(
        self, host: Host, before: NetworkEvidence, now: float, *, used_to_answer: bool, is_our_fault: bool
    ) -> float | None:
        """Return the seconds until the next try, or None if the host is to blame for the failure."""
        since = host.unreachable_since_at or now
        is_in_doubt = used_to_answer and now - since < _LONGEST_DOUBT_SECONDS
        if is_in_doubt:
            self._note(host.host, has_failed=True)
        if self._is_outage or before.is_outage or (is_our_fault and self._answered_at):
            return min((now - since) / 4, _LONGEST_WAIT_IN_OUTAGE_SECONDS)
        if is_in_doubt and before.others_answered_at <= since:
            return min(now - since, _LONGEST_WAIT_IN_DOUBT_SECONDS)
        self._note(host.host, has_failed=None)
        return None

    def _note(self, host: str, *, has_failed: bool | None) -> None:
        latest = self._latest
        latest.pop(host, None)
        if has_failed is not None:
            latest[host] = has_failed
        while latest and (len(latest) > _WINDOW_HOSTS or not next(iter(latest.values()))):
            del latest[next(iter(latest))]
        failing = sum(latest.values())
        self._is_outage = failing >= _LEAST_FAILING_HOSTS and 2 * failing > len(latest)
