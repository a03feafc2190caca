"""Repairs the times in a host's record after a clock ran ahead. Every wait keeps its length, and starts again."""

from typing import Any

from roundcrawl.model.records import Host

MOST_SECONDS_AHEAD = 600  # more than the clocks of a fleet differ by


def is_ahead(recorded_at: float | None, now: float) -> bool:
    """Whether an event is recorded at a time that is still well in the future."""
    return recorded_at is not None and recorded_at > now + MOST_SECONDS_AHEAD


def set_back(host: Host, now: float) -> Host:
    """If the host's latest event is in the future, move its times back so that this event happened `now`."""
    events = [host.last_request_at, host.unreachable_since_at, host.login_refused_at]
    latest = max(filter(None, [*events, *(origin["checked_at"] for origin in host.origins)]), default=now)
    if not is_ahead(latest, now):
        return host

    def moved(fields: dict[str, Any]) -> dict[str, Any]:
        ahead = {name: at for name, at in fields.items() if name.endswith("_at") and at and at > now}
        return fields | {name: at - (latest - now) for name, at in ahead.items()}

    origins, patterns = tuple(map(moved, host.origins)), tuple(map(moved, host.patterns))
    return Host(**moved(vars(host))).replace(origins=origins, patterns=patterns)
