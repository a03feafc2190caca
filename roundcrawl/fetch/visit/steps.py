"""The steps of a visit, in their order."""

from collections.abc import Callable

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.fetch.visit.asking import Requester
from roundcrawl.fetch.visit.choosing import UrlFilter
from roundcrawl.fetch.visit.extracting import BodyParser
from roundcrawl.fetch.visit.judging import ResponseClassifier, refused
from roundcrawl.fetch.visit.saving import ResultWriter
from roundcrawl.model.records import Url


class Visits:
    def __init__(
        self,
        choosing: UrlFilter,
        asking: Requester,
        extracting: BodyParser,
        judging: ResponseClassifier,
        saving: ResultWriter,
        now: Callable[[], float],
    ) -> None:
        self._choosing = choosing
        self._asking = asking
        self._extracting = extracting
        self._judging = judging
        self._saving = saving
        self._now = now

    async def visit(self, host: HostState, url: Url) -> bool:
        """Return whether it counts against the limit on pages."""
        answer = self._choosing.choose(host, url, self._now()) or await self._asking.ask(host, url)
        now = self._now()
        if isinstance(answer, Refusal):
            outcome = refused(url, answer, now)
        else:
            extracted = await self._extracting.extract(host, url, answer)
            outcome = self._judging.judge(host, url, answer, extracted, now)
        self._saving.save(host, outcome, now)
        return outcome.counts_as_page
