"""Reviews a batch before its last checkpoint, so that no later stage sees what a broken site has answered.

It works from the checkpoints alone, and so comes to the same end after a crash.
"""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence

from roundcrawl.corpus.holds.lookups import Lookups
from roundcrawl.corpus.holds.missing_robots import settle_missing_robots
from roundcrawl.corpus.holds.review import HoldReview, Reviewer, write_holds
from roundcrawl.fetch.checkpoints import BatchEnd
from roundcrawl.model.history import History
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Host, Purpose, State, Url
from roundcrawl.policy import outcomes
from roundcrawl.policy.holds.evidence import MANY
from roundcrawl.policy.holds.sightings import Visit, redirect_chain
from roundcrawl.policy.stand_ins.marks import SHORT_WORDS
from roundcrawl.store.candidates import Candidates
from roundcrawl.store.database import database
from roundcrawl.store.rounds import OpenRound
from roundcrawl.store.schema import HOLDS, OUTLINKS, PAGES, RESPONSES
from roundcrawl.web.urls import url_id

_SITE_FAILURES = (Reason.HTTP_ERROR, Reason.SERVER_ERROR, Reason.UNWANTED_TYPE, Reason.BOT_CHECK, Reason.ERROR_PAGE)
_NOT_REQUESTED = (Reason.ROBOTS, Reason.TRAP)


def review_batch(round_: OpenRound, shards: Sequence[int], batch: BatchEnd) -> BatchEnd:
    """Reject the candidates that are withheld, and return the batch with its holds and their effect on its state."""
    if round_.head.round < 0 or not (batch.urls or round_.committed(shards).has(HOLDS)):
        return batch
    with database(round_.store) as db:
        lookups = Lookups(db, round_, shards, batch.candidates.rows(db, PAGES))
        unchosen = batch.pinged if round_.plan.fetching else batch.urls.keys()  # an import has no frontier
        visits = _visits(lookups, batch.urls, unchosen)
        visits |= _redirects_to_nothing(lookups, visits, batch.urls)
        urls = {**batch.urls, **{key: visit.after for key, visit in visits.items()}}
        review = Reviewer(lookups, round_, urls).review(
            visits, _hosts_ending_in_short_pages(lookups, visits, batch.hosts)
        )
        demoted = _demote_redirect_targets(review, visits)
        urls |= review.urls | demoted
        urls |= _after_recovery(lookups, visits.values(), urls)
        hosts = {**batch.hosts, **_hosts_with_holds(lookups, review, batch.hosts)}
        lapsed, witnesses = settle_missing_robots(lookups, round_.plan.opened_at, hosts, visits, review.withheld)
    for key, url in witnesses.items():
        urls[key] = urls.get(key, url).replace(next_due_at=url.next_due_at, hint=url.hint)
    _reject_withheld(batch.candidates, review, visits)
    batch.candidates.reject(OUTLINKS, demoted)
    return BatchEnd(urls, hosts | lapsed, batch.candidates, batch.pinged, write_holds(round_, review.holds))


def _reject_withheld(candidates: Candidates, review: HoldReview, visits: Mapping[int, Visit]) -> None:
    # A page that says noindex was written down only so that its text could be judged.
    had_page = (visit.after for visit in visits.values() if visit.before.content_hash)
    unindexed = [url.url_id for url in had_page if url.reason == Reason.NOINDEX]
    # A redirect is followed, since it may lead to the page under a new name. But a seed's would widen the scope.
    afters = [visit.after for visit in review.withheld.values()]
    unlinked = [url.url_id for url in afters if url.state != State.REDIRECTED or not url.depth]
    candidates.reject(PAGES, [*review.withheld, *unindexed])
    candidates.reject(RESPONSES, review.withheld)
    candidates.reject(OUTLINKS, unlinked)


def _visits(lookups: Lookups, urls: Mapping[int, Url], unchosen: Collection[int]) -> dict[int, Visit]:
    earlier = lookups.revisited()
    earlier |= lookups.urls({key: urls[key].host for key in unchosen if key not in earlier})
    visits = {}
    for key, after in urls.items():
        before = earlier.get(key) or after.without_page().replace(state=State.QUEUED, reason=None, last_fetched_at=None)
        was_visited = after.last_fetched_at != before.last_fetched_at or after.reason in _NOT_REQUESTED
        if after.purpose == before.purpose == Purpose.PAGE and was_visited:
            visits[key] = Visit(before, after)
    return visits


def _hosts_ending_in_short_pages(lookups: Lookups, visits: Mapping[int, Visit], hosts: Mapping[str, Host]) -> set[str]:
    """Look among hosts with both new and earlier pages. They may have broken while only new URLs were due."""
    new = Counter(visit.after.host for visit in visits.values() if not visit.before.content_hash)
    growing = {name for name, count in new.items() if name in hosts and hosts[name].pages > count}
    return growing.intersection(lookups.hosts_ending_in_short_pages(MANY, SHORT_WORDS) if growing else ())


def _redirects_to_nothing(lookups: Lookups, visits: Mapping[int, Visit], urls: Mapping[int, Url]) -> dict[int, Visit]:
    """A temporary redirect to a 404 is a 404."""
    away = [visit for visit in visits.values() if visit.after.redirect_target and visit.after.content_hash]
    known = dict(urls)
    ends = {redirect_chain(visit.after, lambda url: known.get(url_id(url)))[-1] for visit in away}
    known |= lookups.urls_of_any_shard({url for url in ends if url_id(url) not in known})
    found = {}
    for visit in away:
        end = known.get(url_id(redirect_chain(visit.after, lambda url: known.get(url_id(url)))[-1]))
        if end and end.reason in (Reason.NOT_FOUND, Reason.GONE):
            detail = f"it redirects to {end.url}, which is not found"
            after = outcomes.failed(visit.before, Reason.NOT_FOUND, visit.after.status, detail, visit.at, passing=False)
            found[after.url_id] = Visit(visit.before, after)
    return found


def _demote_redirect_targets(review: HoldReview, visits: Mapping[int, Visit]) -> dict[int, Url]:
    """The new URLs that a seed's withheld redirect has led the batch to. They must not pass for seeds."""
    seeds = [visit.after for visit in review.withheld.values() if not visit.after.depth]
    afters = {key: review.urls.get(key, visit.after) for key, visit in visits.items()} if seeds else {}
    led_to = {url_id(url) for seed in seeds for url in redirect_chain(seed, lambda url: afters.get(url_id(url)))}
    return {
        key: afters[key].replace(depth=1) for key in led_to & afters.keys() if not visits[key].before.last_fetched_at
    }


def _after_recovery(lookups: Lookups, visits: Iterable[Visit], urls: Mapping[int, Url]) -> dict[int, Url]:
    """When a page gets over a failure of its site, those that met the same failure are due at once."""
    recovered = [
        visit.before
        for visit in visits
        if visit.before.state != State.QUEUED and visit.before.reason in _SITE_FAILURES
        if urls[visit.after.url_id].reason is None
    ]
    now = time.time()
    return {key: url.replace(next_due_at=now) for key, url in lookups.failed_like(recovered).items() if key not in urls}


def _hosts_with_holds(lookups: Lookups, review: HoldReview, hosts: Mapping[str, Host]) -> dict[str, Host]:
    """What a host has answered while it is held says nothing of its rate of change, its sitemaps or its traps."""
    held = {name: each for name, each in review.verdicts.items() if each.held and name in hosts}
    stored = lookups.hosts(held)
    found = {}
    for name, verdicts in held.items():
        host, before = hosts[name], stored.get(name) or Host(host=name)
        if verdicts.withheld:
            unlearned = (*History.__dataclass_fields__, "lastmod_trust", "patterns", "yields")
            host = host.replace(**{key: getattr(before, key) for key in unlearned})
        if verdicts.held and verdicts.parked_until and not host.parked_until_at:
            host = host.replace(parked_until_at=verdicts.parked_until, problem=verdicts.held.example.reason)
        found[name] = host
    return found
