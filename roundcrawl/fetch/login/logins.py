"""Asks for a URL with a session, signing in first and again where needed.

How each sign-in went is remembered with the host of the form, and `attempts` says when the next may follow.
"""

from collections.abc import Awaitable, Callable

from roundcrawl.fetch.gate import Gate
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.login import attempts
from roundcrawl.fetch.login.secrets import without_cookies
from roundcrawl.fetch.login.session import Session, Verdict
from roundcrawl.fetch.login.sign_in import PasswordNotJudged, PasswordRefused, SecondStepNeeded, SignIn, SignInFailed
from roundcrawl.fetch.results import BatchResults
from roundcrawl.fetch.sending.limiter import HostClosed, RequestLimiter
from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.model.reasons import Reason
from roundcrawl.model.records import DAY, HOUR, Hint, Host, Url
from roundcrawl.net.exchange import Response
from roundcrawl.policy import pace
from roundcrawl.settings import Settings
from roundcrawl.web.urls import domain_of, host_of

_MOST_FAILURES = 3
_REQUESTS_FOR_A_PAGE = 5  # robots.txt, the form, the password, its redirect and the page
_REFUSED = "the login was refused: {}"
_CLOSED = "it stays closed after signing in"
_SECOND_STEP = (
    "after the password, {} asks for a second step, such as a one-time code, which a crawler cannot take. "
    "Give a token or a browser's cookie with headers_from_env in place of login"
)


class Logins:
    def __init__(self, settings: Settings, gate: Gate, results: BatchResults, limiter: RequestLimiter) -> None:
        self._gate = gate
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
        """Call `request`, signed in if the site has a login, and return its answer with all secrets removed."""
        login = host.site.login
        if login is None:
            answer = await request()
        else:
            session = self._sessions.setdefault(login.model_dump_json(), Session(login))
            answer = await self._ask_signed_in(host, url, session, request)
        # Cookies reach every host of a domain, and any of them may show one.
        if isinstance(answer, Response) and self._private_domains and domain_of(host.name) in self._private_domains:
            for session in self._sessions.values():
                answer = session.secrets.redact(answer)
            answer = without_cookies(answer)
        return answer

    def without_secrets(self, text: str) -> str:
        for session in self._sessions.values():
            text = session.secrets.redact_text(text)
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
                    if session.is_unproved and session.has_worked:
                        session.is_unproved = False
                        await self._update(session, attempts.after_success)
                    return answer
                case Verdict.ASK_LATER:
                    return Refusal(Reason.LOGIN, "it waits for the next sign-in", retry_at=self._now())
                case Verdict.CLOSED:
                    return Refusal(Reason.LOGIN, _CLOSED, retry_at=self._now() + DAY)
                case Verdict.NOT_SIGNED_IN:
                    await self._note_failure(session, attempts.after_refusal, _REFUSED.format("the pages stay closed"))
                case Verdict.SECOND_STEP:
                    await self._note_failure(
                        session, attempts.after_refusal, _SECOND_STEP.format(session.possible_step)
                    )
                case Verdict.MAYBE_SIGNED_IN:
                    # Other pages may still open. If none does, the next sign-in waits longer.
                    if not session.was_doubted:
                        session.was_doubted = True
                        await self._update(session, attempts.after_transient_failure, self._now(), "no page has opened")
                    return Refusal(Reason.LOGIN, _CLOSED, retry_at=self._now() + DAY)

    async def _sign_in(self, host: HostState, url: Url, session: Session) -> None:
        owner = await self._gate.hosts.state_of(host_of(session.login.url))
        asked_at = (url.next_due_at or 0) if url.hint == Hint.OPERATOR else 0
        session.is_unproved = False
        session.problem = attempts.reason_to_wait(owner.record, session.login.fingerprint(), self._now(), asked_at)
        if session.problem:
            return
        # Start only if there is time to finish, or every batch would send the password and open no page.
        needs_seconds = _REQUESTS_FOR_A_PAGE * pace.delay(host.record, host.limits)
        if needs_seconds > self._round_seconds:
            detail = f"at the host's pace, round_seconds has to be above {needs_seconds:.0f} to sign in"
            session.problem = Refusal(Reason.LOGIN, detail, retry_at=self._now() + HOUR)
            return
        if self._now() + 0.9 * needs_seconds > self._limiter.deadline:
            raise HostClosed
        try:
            await SignIn(self._gate, host, session).run(url.url)
        except PasswordRefused as refusal:
            await self._note_failure(session, attempts.after_refusal, _REFUSED.format(refusal))
        except SecondStepNeeded as step:
            await self._note_failure(session, attempts.after_refusal, _SECOND_STEP.format(step))
        except PasswordNotJudged as failure:
            await self._note_failure(session, attempts.after_transient_failure, str(failure))
        except SignInFailed as failure:
            session.failures += 1
            if not failure.is_transient or session.failures >= _MOST_FAILURES:
                detail = session.secrets.redact_text(str(failure))
                session.problem = Refusal(Reason.LOGIN, detail, retry_at=self._now() + HOUR)
        else:
            session.sign_ins += 1
            session.failures = 0
            session.is_unproved = True

    async def _note_failure(self, session: Session, after: Callable[[Host, str, float, str], Host], how: str) -> None:
        if session.problem:  # several requests in flight may show one failure
            return
        session.is_unproved, now = False, self._now()
        record = await self._update(session, after, now, session.secrets.redact_text(how))
        session.problem = attempts.reason_to_wait(record, session.login.fingerprint(), now)

    async def _update(self, session: Session, change: Callable[..., Host], *details: object) -> Host:
        """Change the record of the form's host by one of the functions of `attempts`."""
        owner = await self._gate.hosts.state_of(host_of(session.login.url))
        owner.record = change(owner.record, session.login.fingerprint(), *details)
        self._results.touched.add(owner)
        return owner.record
