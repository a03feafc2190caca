"""Lets the rules of a robots.txt that has gone lapse, once the rest of its site is seen to be well."""

import time
from collections import defaultdict
from collections.abc import Collection, Mapping

from roundcrawl.corpus.holds.lookups import Lookups
from roundcrawl.model.records import Hint, Host, RulesFile, Url
from roundcrawl.policy import robots_doubt
from roundcrawl.policy.holds.evidence import WHOLE_HOST
from roundcrawl.policy.holds.sightings import Visit

_WITNESSES = 2  # a front page is often served from a cache while all else is down


def settle_missing_robots(
    lookups: Lookups, since: float, hosts: Mapping[str, Host], visits: Mapping[int, Visit], withheld: Collection[int]
) -> tuple[dict[str, Host], dict[int, Url]]:
    """For files found missing `since` then: the hosts whose rules have lapsed, and pages to ask on the others."""
    origins = {name: [RulesFile(**row) for row in host.origins] for name, host in hosts.items() if _has_doubt(host)}
    missing = [name for name, own in origins.items() if any(robots_doubt.is_missing(each, since) for each in own)]
    if not missing:
        return {}, {}
    were_well = defaultdict(list)
    for key, visit in sorted(visits.items(), key=lambda item: item[1].at):
        if visit.before.content_hash and visit.at >= since:
            were_well[visit.after.host].append(visit.gave_page and key not in withheld)
    sections, lapsed = lookups.sections(missing, ()), {}
    witnesses: dict[int, str] = {}
    for name in missing:
        well, whole = were_well[name], sections[name].get(WHOLE_HOST)
        # The first page was asked for right after robots.txt. The site may have been mended since.
        if not whole or (sum(well) >= max(min(_WITNESSES, whole.live), len(well) / 3) and well[0]):
            rows = tuple(vars(robots_doubt.without_lapsed_rules(origin, since)) for origin in origins[name])
            lapsed[name] = hosts[name].replace(origins=rows, robots_changed=True)
        elif all(well) and any((origin.doubted_at or 0) >= since for origin in origins[name]):
            witnesses |= dict.fromkeys(whole.witnesses[:_WITNESSES], name)
    asked = lookups.urls(witnesses)
    return lapsed, {key: url.replace(next_due_at=time.time(), hint=Hint.PROBE) for key, url in asked.items()}


def _has_doubt(host: Host) -> bool:
    return any(row.get("doubt") for row in host.origins)
