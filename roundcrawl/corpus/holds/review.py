"""Puts the visits of a batch before the policy, host by host, and works out what its verdicts do to the known URLs."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache

from roundcrawl.corpus.holds.lookups import Lookups, OpenHold, PageVersions
from roundcrawl.model.controls import Action
from roundcrawl.model.holds import Hold, HoldState
from roundcrawl.model.reasons import MARKED, Reason
from roundcrawl.model.records import DAY, HOUR, Hint, State, Url
from roundcrawl.policy import outcomes
from roundcrawl.policy.copies.similarity import similarity
from roundcrawl.policy.holds.evidence import HostSection
from roundcrawl.policy.holds.rewrites import is_plainly_well, long_and_unique
from roundcrawl.policy.holds.sightings import Sighting, Visit, is_still_its_own, sighting_of, targets_of
from roundcrawl.policy.holds.verdicts import HostRound, HostVerdicts, judge
from roundcrawl.store.candidates import write_rows
from roundcrawl.store.manifests import DataFile
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOLDS
from roundcrawl.web.urls import url_id


@dataclass
class HoldReview:
    """What a review has decided."""

    urls: dict[int, Url] = field(default_factory=dict)  # the rows that it has changed
    holds: list[Hold] = field(default_factory=list)
    withheld: dict[int, Visit] = field(default_factory=dict)  # the visits of which nothing is to be stored
    verdicts: dict[str, HostVerdicts] = field(default_factory=dict)
    sightings: dict[str, list[Sighting]] = field(default_factory=dict)


class Reviewer:
    """Decides which answers are believed, and which are withheld because their site seems to be broken."""

    def __init__(self, lookups: Lookups, round_: OpenRound, latest: Mapping[int, Url]) -> None:
        """`latest` has the URLs that the round has changed so far."""
        self._lookups = lookups
        self._round = round_
        self._latest = latest
        self._now = time.time()

    def review(self, visits: Mapping[int, Visit], also: Collection[str] = ()) -> HoldReview:
        """Judge each host whose documents have changed or are held, and each host in `also`."""
        visits, rewritten = self._with_documents(visits)
        hosts = {visit.after.host for key, visit in visits.items() if key in rewritten or _has_lost_page(visit)}
        holds = _by_host(self._lookups.holds({*hosts, *also}, visits))
        visits_of = _visits_by_host(visits, {*hosts, *also, *holds})
        unique = self._unique(visits_of, holds)
        hosts = {host for host in hosts if not is_plainly_well(visits_of[host].values(), rewritten, unique)}
        hosts |= {*also, *holds}
        visits = {key: visit for host in hosts for key, visit in visits_of[host].items()}
        visits_of = _visits_by_host(self._with_texts(visits, rewritten, unique, holds), hosts)
        review = HoldReview()
        review.sightings = {host: self._sightings(visits_of[host].values(), holds[host]) for host in hosts}
        doubted = {each.hold.url_id for found in review.sightings.values() for each in found if _is_doubted(each)}
        doubted |= {hold.url_id for found in holds.values() for hold in found}
        # Counting a host's sections reads all its pages, and is hardly ever needed where nothing is doubted.
        suspects = {host for host in hosts if holds[host] or any(map(_is_doubted, review.sightings[host]))}
        sections = cache(lambda of_suspects: self._lookups.sections(suspects if of_suspects else hosts, doubted))
        accepted = {control.host for control in self._round.controls(Action.ACCEPT)}
        holding = [host for host in hosts if any(hold.state == HoldState.HELD for hold in holds[host])]
        parked = {name for name, host in self._lookups.hosts(holding).items() if host.parked_until_at}
        settings = self._round.store.settings
        for host in hosts:

            def own_sections(host: str = host) -> Mapping[str, HostSection]:
                return sections(host in suspects)[host]

            hours = settings.for_host(host).revisit_hours
            known = HostRound(
                holds=[hold for hold in holds[host] if not hold.is_void],
                visits=visits_of[host],
                sightings=review.sightings[host],
                probes={hold.url_id for hold in holds[host] if self._is_still_probe(hold)},
                sections=own_sections,
                hold_seconds=settings.hold_days * DAY,
                revisit_seconds=hours and hours * HOUR,
                is_accepted=host in accepted,
                was_parked=host in parked,
            )
            verdicts = review.verdicts[host] = judge(known, self._now)
            void = {hold.url_id: hold.replace(state=HoldState.ENDED) for hold in holds[host] if hold.is_void}
            review.holds += (void | verdicts.holds).values()
            self._carry_out(review, verdicts, known)
        self._schedule(review)
        return review

    def _with_documents(self, visits: Mapping[int, Visit]) -> tuple[dict[int, Visit], dict[int, PageVersions]]:
        """With the document of each live page that has changed. Also gives those whose signatures are much unlike."""
        found, rewritten = dict(visits), {}
        changed = {key: visit.after.host for key, visit in visits.items() if _may_have_changed(visit)}
        for each in self._lookups.versions(changed):
            before, after = visits[each.url_id].before, visits[each.url_id].after
            found[each.url_id] = Visit(before, after, each.document)
            old, new = each.old_signature, each.new_signature
            if each.differs and not (old and new and is_still_its_own(similarity(old, new), after)):
                rewritten[each.url_id] = each
        return found, rewritten

    def _unique(self, visits_of: Mapping[str, Mapping[int, Visit]], holds: Mapping[str, list[OpenHold]]) -> set[int]:
        """The pages that nothing else can be the same as: no other page, no redirect and no earlier answer."""
        hosts = [host for host in visits_of if not any(hold.sketch for hold in holds.get(host, ()))]
        afters = (visit.after for host in hosts for visit in visits_of[host].values())
        landings = {url_id(after.redirect_target) for after in afters if after.redirect_target}
        return long_and_unique(self._lookups.signed(hosts)) - landings

    def _with_texts(
        self,
        visits: Mapping[int, Visit],
        rewritten: Mapping[int, PageVersions],
        unique: Collection[int],
        holds: Mapping[str, list[OpenHold]],
    ) -> dict[int, Visit]:
        """Of rewritten pages, and of new ones that may be stand-ins. A removed page gets the document that it had."""
        old_texts = self._lookups.old_texts([rewritten[key] for key in visits.keys() & rewritten.keys()])
        new = (key for key, visit in visits.items() if visit.gave_page and not visit.before.content_hash)
        new_texts = self._lookups.new_texts([*old_texts, *(key for key in new if key not in unique)])
        documents = {hold.url_id: hold.document for found in holds.values() for hold in found}
        found = {}
        for key, visit in visits.items():
            had = None if visit.gave_page else documents.get(key)
            found[key] = Visit(visit.before, visit.after, visit.document or had, old_texts.get(key), new_texts.get(key))
        return found

    def _sightings(self, visits: Collection[Visit], holds: Iterable[Hold]) -> list[Sighting]:
        by_url = {visit.after.url: visit for visit in visits}
        targets = targets_of(by_url) | {hold.target for hold in holds if hold.target}
        found = (sighting_of(visit, by_url, targets) for visit in visits)
        return [each for each in found if each]

    def _is_still_probe(self, hold: OpenHold) -> bool:
        latest = self._latest.get(hold.url_id)
        return latest.hint == Hint.PROBE if latest else hold.is_probe

    def _carry_out(self, review: HoldReview, verdicts: HostVerdicts, known: HostRound) -> None:
        for hold in (sighting.hold for sighting in known.sightings):
            visit = known.visits[hold.url_id]
            is_marked_by_review = hold.reason in MARKED and visit.after.state == State.FETCHED
            if hold.url_id in verdicts.withheld or is_marked_by_review:
                review.withheld[hold.url_id] = visit
                review.urls[hold.url_id] = outcomes.withheld(visit.before, visit.after, Reason(hold.reason), self._now)
            if hold.url_id in verdicts.passed and hold.reason in MARKED:
                review.urls[hold.url_id] = review.urls.get(hold.url_id, visit.after).without_page()

    def _schedule(self, review: HoldReview) -> None:
        due = {key: at for each in review.verdicts.values() for key, at in each.due.items()}
        probes = {key: at for each in review.verdicts.values() for key, at in each.probes.items()}
        hosts = {key: host for host, each in review.verdicts.items() for key in (*each.due, *each.probes)}
        urls = self._lookups.urls({key: hosts[key] for key in hosts.keys() - self._latest.keys()})
        urls |= {**self._latest, **review.urls}
        for key in hosts.keys() & urls.keys():
            url = urls[key]
            if url.hint in (Hint.OPERATOR, Hint.PING):  # somebody is waiting for that visit
                continue
            if key in probes:
                sooner = url.next_due_at if url.hint in (Hint.HOT, Hint.SITEMAP) else None
                review.urls[key] = url.replace(next_due_at=min(probes[key], sooner or math.inf), hint=Hint.PROBE)
            else:
                review.urls[key] = url.replace(next_due_at=due[key], hint=None)


def write_holds(round_: OpenRound, holds: Iterable[Hold]) -> list[DataFile]:
    """Write the holds that a review has opened, changed or ended."""
    ordered = sorted(holds, key=lambda hold: (hold.host, hold.url_id))
    return write_rows(round_, HOLDS, ordered, hold_id=lambda hold: hold.url_id)


def _may_have_changed(visit: Visit) -> bool:
    return bool(visit.before.content_hash) and (
        visit.after.content_hash != visit.before.content_hash or visit.after.reason is not None
    )


def _has_lost_page(visit: Visit) -> bool:
    return visit.document is not None and not visit.gave_page


def _visits_by_host(visits: Mapping[int, Visit], hosts: Iterable[str]) -> dict[str, dict[int, Visit]]:
    found: dict[str, dict[int, Visit]] = {host: {} for host in hosts}
    for key, visit in visits.items():
        if visit.after.host in found:
            found[visit.after.host][key] = visit
    return found


def _is_doubted(sighting: Sighting) -> bool:
    return sighting.hold.document is not None


def _by_host(holds: Iterable[OpenHold]) -> dict[str, list[OpenHold]]:
    found = defaultdict(list)
    for hold in holds:
        found[hold.host].append(hold)
    return found
