"""The step of a visit for a page that calls for a render: the rendered page is judged in place of the one served."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace

from roundcrawl.extract.parsing import ParsedPage
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.rendering.renderer import Renderer, RenderResult
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.limiter import HostClosed
from roundcrawl.fetch.visit.beside import Beside
from roundcrawl.fetch.visit.extracting import Extracted
from roundcrawl.fetch.visit.judging import ResponseClassifier, refused
from roundcrawl.fetch.visit.outcome import VisitOutcome
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import State, Url
from roundcrawl.model.renders import RENDERED_MARK, Render, RenderState, was_rendered
from roundcrawl.net.exchange import Response
from roundcrawl.policy import outcomes
from roundcrawl.web.urls import route_of


def rendered_hash(served: Extracted, html: bytes) -> str:
    """Return the `answer_hash` of a page that has been rendered."""
    return served.answer_hash + RENDERED_MARK + hashlib.sha256(html).hexdigest()[:32]


def is_shell_of_last_render(host: HostState, url: Url, served: Extracted) -> bool:
    """Whether a host that is no longer rendered has served nothing that could take the place of the last render."""
    if host.renders or not was_rendered(url) or not isinstance(served.content, ParsedPage):
        return False
    is_same = (url.answer_hash or "").startswith(served.answer_hash + RENDERED_MARK)
    return is_same or (served.content.is_shell and not served.content.noindex and not served.content.refresh_url)


@dataclass(eq=False)
class RenderStep:
    renderer: Renderer
    classifier: ResponseClassifier
    results: BatchResults
    shard_of: Callable[[str], int]
    now: Callable[[], float]

    def __post_init__(self) -> None:
        self._begun: Counter[int] = Counter()  # by shard

    def applies_to(self, host: HostState, url: Url, served: Extracted) -> bool:
        if not isinstance(page := served.content, ParsedPage):
            return False
        return self.renderer.is_called_for(url, page) and not host.refusal_of_use(url.url, page.statements)

    async def judge(
        self, host: HostState, url: Url, shell: Response, served: Extracted, beside: Beside
    ) -> tuple[VisitOutcome, float]:
        """Render the page, and return its outcome with the time. If the batch ends first, the URL stays due."""
        assert isinstance(served.content, ParsedPage)
        fetched_at = await self.renderer.keep_shell(url, shell)
        render, shard = Render(url.url_id, url.url, url.host, url.attempts + 1), self.shard_of(url.host)
        self._begun[shard] += 1
        host.first_renders += url.last_fetched_at is None
        try:
            if self._begun[shard] > (self.renderer.settings.renders_per_round or math.inf):
                raise HostClosed
            async with beside(host):
                result = await self.renderer.render(host, url, shell, served.content, fetched_at)
        except BaseException:
            self.renderer.store_shell(url, shell, fetched_at)
            self.results.rows.renders[url.url_id] = render
            raise
        finally:
            host.first_renders -= url.last_fetched_at is None
        outcome = self._outcome(host, url, shell, served, result, now := self.now())
        # The next visit needs the shell's body, and has to render it even if it is the same.
        after = outcome.after.replace(etag=None, last_modified=None)
        if after.state != State.REDIRECTED:
            after = after.replace(detail="; ".join(filter(None, (after.detail, result.detail))) or None)
        self.results.rows.renders[url.url_id] = render.replace(state=_state_of(after, result), detail=after.detail)
        return outcome.replace(after=after), now

    def _outcome(
        self, host: HostState, url: Url, shell: Response, served: Extracted, result: RenderResult, now: float
    ) -> VisitOutcome:
        if isinstance(result.page, ParsedPage):
            digest = rendered_hash(served, result.html)
            is_same = digest == url.answer_hash and not result.page.refresh_url
            rendered = None if is_same else Extracted(digest, result.page, is_page=True)
            return self.classifier.judge(host, url, shell, rendered, now).replace(rendered_html=result.html)
        if result.refusal:
            return refused(url, result.refusal, now)
        if _may_do_without_render(url, served):
            unrendered = replace(served, answer_hash=f"{served.answer_hash}.unrendered")  # so that it is tried again
            return self.classifier.judge(host, url, shell, unrendered, now)
        after = outcomes.failed(url, Reason.RENDER_FAILED, shell.status, None, now, passing=True)
        return VisitOutcome(url, after, is_retried=after.state == State.QUEUED, is_error=True)


def _may_do_without_render(url: Url, served: Extracted) -> bool:
    """A page with a text of its own is a document as served, until it has had a render."""
    page = served.content
    if was_rendered(url) or route_of(url.url) or not isinstance(page, ParsedPage):
        return False
    return not page.is_shell or (url.attempts + 1 >= outcomes.MAX_ATTEMPTS and not page.is_blank)


def _state_of(after: Url, result: RenderResult) -> RenderState:
    if not (isinstance(result.page, ParsedPage) or result.refusal) or after.state == State.FAILED:
        return RenderState.FAILED
    return RenderState.NOINDEX if after.reason == Reason.NOINDEX else RenderState.RENDERED
