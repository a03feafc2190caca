"""Decides which URLs to try again after a change of settings. A try may cost a request, so only where it can help."""

from collections.abc import Iterable
from dataclasses import dataclass

from roundcrawl.model.reasons import BY_SETTING, UNREACHABLE, Reason
from roundcrawl.settings import Site
from roundcrawl.settings.rules import Rules

_BY_BODY = frozenset({Reason.TOO_LARGE, Reason.UNWANTED_TYPE})
BY_SITE = frozenset(BY_SETTING) - _BY_BODY


@dataclass(frozen=True)
class RuleChange:
    """The reasons and hosts for which URLs that were not fetched get another try."""

    reasons: frozenset[Reason]  # to try again on every host
    sites: frozenset[str] = frozenset()  # `host` of each [[site]] table that differs; there BY_SITE is tried again
    is_general: bool = True  # whether hosts outside those tables are affected too

    def hosts_among(self, hosts: Iterable[str]) -> list[str]:
        wildcards = [Site(host=pattern) for pattern in self.sites if pattern.startswith("*")]
        return [host for host in hosts if host in self.sites or any(site.covers(host) for site in wildcards)]


def rule_change(old: Rules | None, new: Rules | None) -> RuleChange:
    """Compare two sets of rules. If either is None, which means unknown, everything is tried again."""
    if old is None or new is None:
        return RuleChange(frozenset({*BY_SETTING, *UNREACHABLE}))
    reasons: set[Reason] = set()
    if old.general != new.general:
        reasons |= BY_SITE
    if old.bodies != new.bodies:
        reasons |= _BY_BODY
    if old.network != new.network:
        reasons |= set(UNREACHABLE)
    if set(old.use) - set(new.use):
        reasons.add(Reason.USE)
    if new.signs and not old.signs:
        reasons |= {Reason.HTTP_ERROR, Reason.BOT_CHECK}
    sites = frozenset(pattern for pattern, _ in old.sites.items() ^ new.sites.items())
    return RuleChange(frozenset(reasons), sites, old.general != new.general)
