"""Puts the visits of a batch before the policy, host by host, and works out what its verdicts do to the known URLs."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache

from roundcrawl.corpus.holds.lookups import Lookups, OpenHold
from roundcrawl.model.controls import Action
from roundcrawl.model.holds import Hold, HoldState
from roundcrawl.model.reasons import MARKED, Reason
from roundcrawl.model.records import DAY, HOUR, Hint, Url
from roundcrawl.policy import outcomes
from roundcrawl.policy.copies.similarity import similarity
from roundcrawl.policy.holds.evidence import Section
from roundcrawl.policy.holds.sightings import Sighting, Visit, is_still_its_own, sighting_of, targets_of
from roundcrawl.policy.holds.verdicts import HostRound, Verdicts, judge
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.sql import Relation


@dataclass
class Review:
    urls: dict[int, Url] = field(default_factory=dict)  # the rows that it has changed
    holds: list[Hold] = field(default_factory=list)
    withheld: dict[int, Visit] = field(default_factory=dict)  # the visits of which nothing is to be stored
    verdicts: dict[str, Verdicts] = field(default_factory=dict)
    sightings: dict[str, list[Sighting]] = field(default_factory=dict)


class Reviewer:
    def __init__(
        self, lookups: Lookups, round_: OpenRound, latest: Mapping[int, Url], rendered: Relation | None
    ) -> None:
        """`latest` has the URLs that the round has changed so far. A review of renders is given the rendered pages."""
        self._lookups = lookups
        self._round = round_
        self._latest = latest
        self._rendered = rendered
        self._now = time.time()

    def review(self, visits: Mapping[int, Visit], also: Collection[str] = ()) -> Review:
        """`also` names hosts to look at though none of their documents has changed."""
        visits = self._with_versions(visits)
        hosts = {visit.after.host for visit in visits.values() if _is_amiss(visit)} | set(also)
        holds = _by_host(self._lookups.holds(hosts, visits, is_rendered=self._rendered is not None))
        hosts |= holds.keys()
        visits_of = self._visits_by_host(visits, hosts, holds)
        review = Review()
        review.sightings = {host: self._sightings(visits_of[host].values(), holds[host]) for host in hosts}
        doubted = {each.hold.url_id for found in review.sightings.values() for each in found if _is_doubted(each)}
        doubted |= {hold.url_id for found in holds.values() for hold in found}
        sections = cache(lambda: self._lookups.sections(hosts, doubted, self._rendered))
        accepted = {control.host for control in self._round.asked(Action.ACCEPT)}
        holding = [host for host in hosts if any(hold.state == HoldState.HELD for hold in holds[host])]
        parked = {name for name, host in self._lookups.hosts(holding).items() if host.parked_until_at}
        settings = self._round.store.settings
        for host in hosts:

            def own_sections(host: str = host) -> Mapping[str, Section]:
                return sections()[host]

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
            void = {hold.url_id: hold.but(state=HoldState.ENDED) for hold in holds[host] if hold.is_void}
            review.holds += (void | verdicts.holds).values()
            self._carry_out(review, verdicts, known)
        self._schedule(review)
        return review

    def _with_versions(self, visits: Mapping[int, Visit]) -> dict[int, Visit]:
        """With the document of each live page that has changed, and its two texts if they are much unlike."""
        changed = [url_id for url_id, visit in visits.items() if _may_have_changed(visit)]
        versions = self._lookups.versions(changed)
        unlike = []
        for each in versions:
            after = visits[each.url_id].after
            awaits_render = each.is_shell and self._awaits_render(after)
            old, new = each.old_signature, each.new_signature
            is_its_own = old and new and is_still_its_own(similarity(old, new), after)
            if each.differs and not awaits_render and not is_its_own:
                unlike.append(each)
        old_texts = self._lookups.old_texts(unlike)
        new_texts = self._lookups.new_texts(old_texts)
        return dict(visits) | {
            each.url_id: replace(
                visits[each.url_id],
                document=each.document,
                old=old_texts.get(each.url_id),
                new=new_texts.get(each.url_id),
            )
            for each in versions
        }

    def _visits_by_host(
        self, visits: Mapping[int, Visit], hosts: Collection[str], holds: Mapping[str, list[OpenHold]]
    ) -> dict[str, dict[int, Visit]]:
        """With the text of each new page, which may be a stand-in too, and the document that a removed page had."""
        own = {url_id: visit for url_id, visit in visits.items() if visit.after.host in hosts}
        texts = self._lookups.new_texts(
            [url_id for url_id, visit in own.items() if visit.gave_page and not visit.before.content_hash]
        )
        documents = {hold.url_id: hold.document for found in holds.values() for hold in found}
        found: dict[str, dict[int, Visit]] = defaultdict(dict)
        for url_id, visit in own.items():
            if (text := texts.get(url_id)) and text.is_shell and self._awaits_render(visit.after):
                text = None
            had = None if visit.gave_page else documents.get(url_id)
            found[visit.after.host][url_id] = replace(visit, new=visit.new or text, document=visit.document or had)
        return found

    def _sightings(self, visits: Collection[Visit], holds: Iterable[Hold]) -> list[Sighting]:
        by_url = {visit.after.url: visit for visit in visits}
        targets = targets_of(by_url) | {hold.target for hold in holds if hold.target}
        found = (sighting_of(visit, by_url, targets) for visit in visits)
        is_rendered = self._rendered is not None
        return [replace(each, hold=each.hold.but(is_rendered=is_rendered)) for each in found if each]

    def _awaits_render(self, shell: Url) -> bool:
        return self._rendered is None and self._round.store.settings.render_mode(shell.host) != "never"

    def _is_still_probe(self, hold: OpenHold) -> bool:
        latest = self._latest.get(hold.url_id)
        return latest.hint == Hint.PROBE if latest else hold.is_probe

    def _carry_out(self, review: Review, verdicts: Verdicts, known: HostRound) -> None:
        for hold in (sighting.hold for sighting in known.sightings):
            visit = known.visits[hold.url_id]
            is_emptied = hold.reason == Reason.EMPTY and visit.new is not None
            if hold.url_id in verdicts.withheld or is_emptied:
                review.withheld[hold.url_id] = visit
                review.urls[hold.url_id] = outcomes.withheld(visit.before, visit.after, Reason(hold.reason), self._now)
            if hold.url_id in verdicts.passed and hold.reason in MARKED:
                review.urls[hold.url_id] = review.urls.get(hold.url_id, visit.after).without_page()

    def _schedule(self, review: Review) -> None:
        due = {url_id: at for each in review.verdicts.values() for url_id, at in each.due.items()}
        probes = {url_id: at for each in review.verdicts.values() for url_id, at in each.probes.items()}
        ids = due.keys() | probes.keys()
        urls = self._lookups.urls(ids - self._latest.keys()) | {**self._latest, **review.urls}
        for url_id in ids & urls.keys():
            url = urls[url_id]
            if url.hint in (Hint.OPERATOR, Hint.PING):  # somebody is waiting for that visit
                continue
            if url_id in probes:
                sooner = url.next_due_at if url.hint in (Hint.HOT, Hint.SITEMAP) else None
                review.urls[url_id] = url.but(next_due_at=min(probes[url_id], sooner or math.inf), hint=Hint.PROBE)
            else:
                review.urls[url_id] = url.but(next_due_at=due[url_id], hint=None)


def _may_have_changed(visit: Visit) -> bool:
    return bool(visit.before.content_hash) and (
        visit.after.content_hash != visit.before.content_hash or visit.after.reason is not None
    )


def _is_amiss(visit: Visit) -> bool:
    return visit.document is not None and (visit.new is not None or not visit.gave_page)


def _is_doubted(sighting: Sighting) -> bool:
    return sighting.hold.document is not None


def _by_host(holds: Iterable[OpenHold]) -> dict[str, list[OpenHold]]:
    found = defaultdict(list)
    for hold in holds:
        found[hold.host].append(hold)
    return found
