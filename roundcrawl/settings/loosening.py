"""Detects changes of settings that make a crawl faster or wider, or let it keep less data."""

from collections.abc import Mapping
from typing import Any, get_args

from roundcrawl.settings.model import Settings

RETENTION_KEYS = ("archive_days", "hold_days", "grace_seconds")
PACE_KEYS = ("delay_seconds", "min_delay_seconds", "ip_requests_per_second")
_INTERVAL_KEYS = ("revisit_days", "sitemap_seconds")
# The keys of a site whose defaults are the strictest.
_LOOSER_IF_SET = {"connections", "allow_posts", "click", "follow_nofollow", "not_traps", "hot", "revisit_hours"}
_SCOPES = get_args(Settings.model_fields["scope"].annotation)  # from the narrowest
_RENDERS = ("never", "auto", "always")  # from the fewest requests


def loosens(old: Settings, new: Settings) -> bool:
    """Whether `new` is looser in any way, for any host."""
    # A wildcard stands for the hosts below it that have no table, and "" for those that only `*` covers.
    hosts = {"", *(name for site in (*old.site, *new.site) for name in (site.host, site.host.removeprefix("*.")))}
    return (
        any(getattr(new, key) < getattr(old, key) for key in (*RETENTION_KEYS, *_INTERVAL_KEYS))
        or new.ip_requests_per_second > old.ip_requests_per_second
        or _SCOPES.index(new.scope) > _SCOPES.index(old.scope)
        or new.check_links > old.check_links
        or not set(new.allow_networks) <= set(old.allow_networks)
        or not set(new.schemes) <= set(old.schemes)
        or not set(old.use) <= set(new.use)
        or new.agent != old.agent  # robots.txt has other rules for it
        or any(_loosens_host(old, new, host) for host in hosts)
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


def _loosens_host(old: Settings, new: Settings, host: str) -> bool:
    """Any change of a key that a `[[site]]` table had set counts, since patterns cannot be compared."""
    before, after = old.for_host(host), new.for_host(host)
    compared = (before.model_fields_set - {"host"}) | _LOOSER_IF_SET
    is_faster = any(now < was for was, now in zip(old.delays(host), new.delays(host), strict=True))
    renders_more = _RENDERS.index(after.render or new.render) > _RENDERS.index(before.render or old.render)
    return is_faster or renders_more or any(getattr(before, key) != getattr(after, key) for key in compared)
