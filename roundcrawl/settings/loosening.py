"""Detects changes of settings that make a crawl faster or wider, or let it keep less data."""

from collections.abc import Mapping
from typing import Any, get_args

from roundcrawl.settings.model import Settings

RETENTION_KEYS = ("archive_days", "hold_days", "grace_seconds")
PACE_KEYS = ("delay_seconds", "min_delay_seconds", "ip_requests_per_second")
_SCOPES = get_args(Settings.model_fields["scope"].annotation)  # from the narrowest


def loosens(old: Settings, new: Settings) -> bool:
    """Whether `new` is looser in any way. Any edit of a `[[site]]` table counts, as patterns cannot be compared."""
    hosts = ["", *(site.host.removeprefix("*.") for site in new.site)]
    return (
        any(getattr(new, key) < getattr(old, key) for key in RETENTION_KEYS)
        or any(
            after < before for host in hosts for before, after in zip(old.delays(host), new.delays(host), strict=True)
        )
        or new.ip_requests_per_second > old.ip_requests_per_second
        or _SCOPES.index(new.scope) > _SCOPES.index(old.scope)
        or new.check_links > old.check_links
        or not set(new.allow_networks) <= set(old.allow_networks)
        or any(not set(new.for_host(host).allow_posts) <= set(old.for_host(host).allow_posts) for host in hosts)
        or not set(old.use) <= set(new.use)
        or new.agent != old.agent  # robots.txt has other rules for it
        or any(_drops_rules(old, new, site.host.removeprefix("*.")) for site in old.site)
    )


def with_pace_no_looser(values: Mapping[str, Any], than: Mapping[str, float]) -> dict[str, Any]:
    """Return `values` with each pace setting that is looser than in `than` put back to that, or to the default."""

    def is_looser(key: str) -> bool:
        usual = than.get(key, Settings.model_fields[key].default)
        return bool(values[key] > usual if key == "ip_requests_per_second" else values[key] < usual)

    looser = {key for key in PACE_KEYS if key in values and is_looser(key)}
    return {key: value for key, value in values.items() if key not in looser} | {
        key: than[key] for key in looser & than.keys()
    }


def _drops_rules(old: Settings, new: Settings, host: str) -> bool:
    before, after = old.for_host(host), new.for_host(host)
    return any(getattr(before, key) != getattr(after, key) for key in before.model_fields_set - {"host"})
