"""The steps of a visit, in their order."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.fetch.visit.asking import Requester
from roundcrawl.fetch.visit.beside import Beside, parsing_in_order
from roundcrawl.fetch.visit.checking import awaits_check, judge_check
from roundcrawl.fetch.visit.choosing import may_depend_on_parses, reason_to_skip
from roundcrawl.fetch.visit.extracting import BodyParser
from roundcrawl.fetch.visit.judging import ResponseClassifier, refused
from roundcrawl.fetch.visit.rendering import RenderStep, is_shell_of_last_render
from roundcrawl.fetch.visit.saving import ResultWriter
from roundcrawl.fetch.visit.slow_files import SlowFiles
from roundcrawl.model.records import Purpose, Url
from roundcrawl.net.exchange import Response
from roundcrawl.policy.admission import Admission
from roundcrawl.web.sitemaps.sniffing import SITEMAP_TYPE


@dataclass(frozen=True)
class Visits:
    """Takes a URL through the steps of a visit."""

    admission: Admission
    requester: Requester
    parser: BodyParser
    classifier: ResponseClassifier
    rendering: RenderStep
    writer: ResultWriter
    slow_files: SlowFiles
    now: Callable[[], float]

    async def visit(self, host: HostState, url: Url, beside: Beside) -> bool:
        """Visit a URL, and return whether that counts against the limit on pages."""
        if self.admission.checks_links and awaits_check(url):
            checked = await self.requester.check(host, url)
            self.writer.save(host, judge_check(host, url, checked, self.now()), self.now())
            return False
        if may_depend_on_parses(host, url, self.now()):
            await host.finish_parses()
        answer = (
            reason_to_skip(self.admission, host, url, self.now())
            or await self.rendering.renderer.find_shell(host, url)
            or await self.requester.ask(host, url)
        )
        now, in_order = self.now(), parsing_in_order(host, beside)
        if isinstance(answer, Response) and answer.mime_type == SITEMAP_TYPE and url.depth == 0 and not url.named_by:
            url = url.replace(purpose=Purpose.SITEMAP, listed_by=url.url)
        if isinstance(answer, Refusal):
            outcome = refused(url, answer, now)
        elif self.parser.is_slow_file(url, answer):
            self.writer.store_file(host, url, answer, now)
            await self.slow_files.wait_if_full(self.parse_file(host, url, answer, now), len(answer.body))
            return True
        elif (served := await self.parser.extract(url, answer, in_order)) and self.rendering.applies_to(
            host, url, served
        ):
            outcome, now = await self.rendering.judge(host, url, answer, served, beside)
        else:
            is_as_before = served and is_shell_of_last_render(host, url, served)
            outcome = self.classifier.judge(host, url, answer, None if is_as_before else served, now)
        self.writer.save(host, outcome, now)
        return outcome.counts_as_page

    def parse_file(self, host: HostState, url: Url, answer: Response, fetched_at: float) -> asyncio.Task[None]:
        """Start the rest of the visit to a file that has been stored."""

        async def finish_visit() -> None:
            extracted = await self.parser.extract_file(url, answer)
            self.writer.save_file(host, self.classifier.judge(host, url, answer, extracted, fetched_at), fetched_at)

        return self.slow_files.start(host, len(answer.body), finish_visit())
