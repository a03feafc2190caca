"""Which URLs a change of settings gives another try. Each try may cost a request, so it is only where it can help."""

from collections.abc import Iterable
from dataclasses import dataclass

from roundcrawl.model.reasons import BY_SETTING, UNREACHABLE, Reason
from roundcrawl.settings import Site
from roundcrawl.settings.rules import Rules

_BY_BODY = frozenset({Reason.TOO_LARGE, Reason.UNWANTED_TYPE})
BY_SITE = frozenset(BY_SETTING) - _BY_BODY


@dataclass(frozen=True)
class RuleChange:
    reasons: frozenset[Reason]  # to try again on every host
    sites: frozenset[str] = frozenset()  # the tables that differ, on whose hosts BY_SITE is tried again
    is_general: bool = True  # whether the verdict on any other host can differ

    def hosts_among(self, hosts: Iterable[str]) -> list[str]:
        wildcards = [Site(host=pattern) for pattern in self.sites if pattern.startswith("*")]
        return [host for host in hosts if host in self.sites or any(site.covers(host) for site in wildcards)]


def rule_change(old: Rules | None, new: Rules | None) -> RuleChange:
    """None stands for rules that are not known."""
    if old is None or new is None:
        return RuleChange(frozenset({*BY_SETTING, *UNREACHABLE}))
    reasons: set[Reason] = set()
    if old.general != new.general:
        reasons |= BY_SITE
    if old.bodies != new.bodies:
        reasons |= _BY_BODY
    if old.network != new.network:
        reasons |= set(UNREACHABLE)
    sites = frozenset(pattern for pattern, _ in old.sites.items() ^ new.sites.items())
    return RuleChange(frozenset(reasons), sites, old.general != new.general)
