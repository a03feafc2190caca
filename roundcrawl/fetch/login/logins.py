"""Asks for a URL with a session, signing in first and again where needed.

A refused password is remembered with the host. It is not sent again until it changes or an operator asks.
"""

from collections.abc import Awaitable, Callable

from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.login.secrets import without_cookies
from roundcrawl.fetch.login.session import Session, Verdict
from roundcrawl.fetch.login.sign_in import PasswordRefused, SignIn, SignInFailed
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.limiter import HostClosed, RequestLimiter
from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.fetch.sister_hosts import SisterHosts
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import DAY, HOUR, Hint, Url
from roundcrawl.net.exchange import Response
from roundcrawl.policy import pace
from roundcrawl.settings import Settings
from roundcrawl.web.urls import domain_of, host_of

_MOST_FAILURES = 3
_REQUESTS_FOR_A_PAGE = 5  # robots.txt, the form, the password, its redirect and the page
_REFUSED = "the login was refused{}. It is not tried again until it changes, or `recrawl` asks for the host"


class Logins:
    def __init__(self, settings: Settings, hosts: SisterHosts, results: BatchResults, limiter: RequestLimiter) -> None:
        self._hosts = hosts
        self._results = results
        self._limiter = limiter
        self._now = limiter.now
        self._round_seconds = settings.round_seconds
        self._sessions: dict[str, Session] = {}
        private = (site for site in settings.site if site.login or site.headers_from_env)
        self._private_domains = {domain_of(site.host.removeprefix("*.")) for site in private}

    async def ask(
        self, host: HostState, url: Url, request: Callable[[], Awaitable[Response | Refusal]]
    ) -> Response | Refusal:
        """The answer to `request`, with no secret in it."""
        login = host.site.login
        if login is None:
            answer = await request()
        else:
            session = self._sessions.setdefault(login.model_dump_json(), Session(login))
            answer = await self._ask_signed_in(host, url, session, request)
        # Cookies reach every host of a domain, and any of them may show one.
        if isinstance(answer, Response) and self._private_domains and domain_of(host.name) in self._private_domains:
            for session in self._sessions.values():
                answer = session.secrets.removed_from(answer)
            answer = without_cookies(answer)
        return answer

    def without_secrets(self, text: str) -> str:
        for session in self._sessions.values():
            text = session.secrets.removed_from_text(text)
        return text

    async def _ask_signed_in(
        self, host: HostState, url: Url, session: Session, request: Callable[[], Awaitable[Response | Refusal]]
    ) -> Response | Refusal:
        while True:
            async with session.lock:
                while session.problem is None and session.needs_sign_in(url):
                    await self._sign_in(host, url, session)
            if session.problem:
                self._results.touched.add(host)
                return session.problem
            sign_in = session.sign_ins
            answer = await request()
            if isinstance(answer, Refusal):
                return answer
            match session.verdict(url, answer, sign_in):
                case Verdict.TAKE:
                    return answer
                case Verdict.ASK_LATER:
                    return Refusal(Reason.LOGIN, "it waits for the next sign-in", retry_at=self._now())
                case Verdict.CLOSED:
                    return Refusal(Reason.LOGIN, "it stays closed after signing in", retry_at=self._now() + DAY)
                case Verdict.NOT_SIGNED_IN:
                    await self._note_refusal(session, "the pages stay closed")

    async def _sign_in(self, host: HostState, url: Url, session: Session) -> None:
        owner = await self._hosts.state_of(host_of(session.login.url))
        asked_at = (url.next_due_at or 0) if url.hint == Hint.OPERATOR else 0
        is_same = owner.record.refused_login == session.login.mark_of_fields()
        if is_same and asked_at <= (owner.record.login_refused_at or 0):
            session.problem = Refusal(Reason.LOGIN, _REFUSED.format(" earlier"), retry_at=self._now() + DAY)
            return
        if owner.record.refused_login:
            owner.record = owner.record.but(refused_login=None, login_refused_at=None)
            self._results.touched.add(owner)
        # A sign-in that the end of the batch cuts short would send the password again in each, and open no page.
        needs_seconds = _REQUESTS_FOR_A_PAGE * pace.delay(host.record, host.limits)
        if needs_seconds > self._round_seconds:
            detail = f"at the host's pace, round_seconds has to be above {needs_seconds:.0f} to sign in"
            session.problem = Refusal(Reason.LOGIN, detail, retry_at=self._now() + HOUR)
            return
        if self._now() + 0.9 * needs_seconds > self._limiter.deadline:
            raise HostClosed
        try:
            await SignIn(self._hosts, host, session).run(url.url)
        except PasswordRefused as refusal:
            await self._note_refusal(session, str(refusal))
        except SignInFailed as failure:
            session.failures += 1
            if not failure.is_transient or session.failures >= _MOST_FAILURES:
                detail = session.secrets.removed_from_text(str(failure))
                session.problem = Refusal(Reason.LOGIN, detail, retry_at=self._now() + HOUR)
        else:
            session.sign_ins += 1
            session.failures = 0

    async def _note_refusal(self, session: Session, how: str) -> None:
        owner, now = await self._hosts.state_of(host_of(session.login.url)), self._now()
        owner.record = owner.record.but(refused_login=session.login.mark_of_fields(), login_refused_at=now)
        self._results.touched.add(owner)
        detail = _REFUSED.format(f": {session.secrets.removed_from_text(how)}")
        session.problem = Refusal(Reason.LOGIN, detail, retry_at=now + DAY)
