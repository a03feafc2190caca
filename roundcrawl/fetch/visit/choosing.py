"""The first step of a visit: whether the crawl still wants the URL, now that its turn has come."""

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sender import Refusal
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import Purpose, Url
from roundcrawl.policy.admission import Admission, matches


class Choosing:
    def __init__(self, admission: Admission) -> None:
        self._admission = admission

    def refusal(self, host: HostState, url: Url, now: float) -> Refusal | None:
        if reason := self._admission.refusal(url.url, url.host, url.purpose, url.depth, url.hops):
            return Refusal(reason, None)
        if url.last_fetched_at is not None or url.purpose != Purpose.PAGE:
            return None
        if host.site.max_pages is not None and host.record.pages >= host.site.max_pages:
            return Refusal(Reason.MAX_PAGES, None)
        is_vouched_for = url.depth == 0 or url.hint or url.in_sitemap or matches(host.site.not_traps, url.url)
        verdict = None if is_vouched_for else host.traps.verdict(url.url, now)
        return Refusal(Reason.TRAP, verdict) if verdict else None
