"""Signs in as a browser would: reads the site's form, fills it in, sends it and follows the redirects."""

from dataclasses import replace
from typing import TYPE_CHECKING

from roundcrawl.fetch.gate import Gate, location
from roundcrawl.fetch.host_state import HostState
from roundcrawl.fetch.login.session import Session
from roundcrawl.fetch.sending.sender import PendingRequest, Refusal, is_transient
from roundcrawl.model.records import Purpose
from roundcrawl.net.exchange import Response
from roundcrawl.web.login_page import LoginPage
from roundcrawl.web.urls import origin_of, scheme_of

if TYPE_CHECKING:
    from roundcrawl.web.forms import Form

_MOST_REDIRECTS = 8
_MOST_BYTES = 5 * 2**20
_EXPIRED = (419, 440)  # what frameworks answer to a stale form, before they look at the password


class SignInFailed(Exception):
    """The sign-in failed before the password was sent. The message says why."""

    def __init__(self, detail: str, *, is_transient: bool = False) -> None:
        super().__init__(detail)
        self.is_transient = is_transient


class PasswordNotJudged(Exception):
    """The password was sent, but the site had a transient failure. The message says which."""


class PasswordRefused(Exception):
    """The site refused the password. The message says how it showed that."""


class SecondStepNeeded(Exception):
    """The site wants more than the password. The message is the URL of the page that asks."""


class SignIn:
    def __init__(self, gate: Gate, host: HostState, session: Session) -> None:
        self._gate = gate
        self._host = host
        self._session = session
        self._login = session.login
        self._got_cookie = False

    async def run(self, page_url: str) -> None:
        """Sign in for the sake of `page_url`, or raise one of this module's exceptions."""
        form_url, answer = await self._follow(self._login.url, await self._ask(self._login.url))
        page = _form_page(form_url, answer)
        form = page.form_with(self._login.fields_from_env)
        if form is None:
            if self._session.sign_ins or page.offers_sign_out():
                return  # the session is still valid
            found = ", ".join(page.login_fields())
            raise SignInFailed(
                f"{form_url} has no form with the fields {', '.join(self._login.fields_from_env)}"
                + (f"; its login form has {found}" if found else "")
            )
        self._session.form_urls |= {self._login.url, form_url}
        await self._submit(form, form_url, page_url)

    async def _submit(self, form: "Form", form_url: str, page_url: str) -> None:
        values = self._login.fields()
        filled = form.submit(values)
        if filled.method != "POST":
            raise SignInFailed(f"the form of {form_url} is not sent by POST, so the password would be in a URL")
        self._session.secrets.add_fields(values, form.names("input[type=password i]"))
        self._got_cookie = False
        action = filled.action
        headers = {"Content-Type": filled.content_type, "Origin": origin_of(form_url), "Referer": form_url}
        for _ in range(_MOST_REDIRECTS):
            url = _checked_action(action, self._login.url, page_url)
            answer = await self._ask(url, method="POST", headers=headers, body=filled.body)
            if isinstance(answer, Refusal) or answer.status not in (307, 308):  # these two ask for the same POST
                break
            action = location(url, answer)
        if isinstance(answer, Refusal) or not answer.was_sent:
            raise SignInFailed(_problem(url, answer))
        if is_transient(answer) or answer.status in _EXPIRED:
            raise PasswordNotJudged(_problem(url, answer))
        if (answer.status or 0) >= 400:
            raise PasswordRefused(f"{url} answered {answer.status}")
        landing_url, landing = await self._follow(url, answer)
        self._session.got_cookie_and_redirect = self._got_cookie and landing is not answer
        self._session.possible_step = None
        if isinstance(landing, Response):
            self._judge(LoginPage(landing_url, landing.body, landing.header("content-type")))

    def _judge(self, landing: LoginPage) -> None:
        """Raise if the page after the password shows a failure. A sign-out link is no proof: a second step has one."""
        if landing.form_with(self._login.fields_from_env) and not landing.offers_sign_out():
            raise PasswordRefused("the site showed its form again")
        if landing.says_refused() and not landing.offers_sign_out():
            raise PasswordRefused("the site says that it is wrong")
        if landing.is_second_step():
            raise SecondStepNeeded(landing.url)
        if landing.may_be_second_step():
            self._session.possible_step = landing.url
        elif landing.offers_sign_out():
            self._session.shows_sign_out = True

    async def _follow(self, url: str, answer: Response | Refusal) -> tuple[str, Response | Refusal]:
        for _ in range(_MOST_REDIRECTS):
            if isinstance(answer, Refusal) or (target := location(url, answer)) is None:
                break
            url, answer = target, await self._ask(target)
        return url, answer

    async def _ask(
        self, url: str, method: str = "GET", headers: dict[str, str] | None = None, body: bytes | None = None
    ) -> Response | Refusal:
        pending = PendingRequest(url, Purpose.LOGIN, lambda _: _MOST_BYTES, method, headers or {}, body=body)
        is_first = url == self._login.url and body is None
        pending = replace(pending, follows_up=not is_first, logged_url=self._session.secrets.redact_text(url))
        answer = await self._gate.fetch_in_domain(self._host, pending)
        if isinstance(answer, Response):
            self._session.secrets.add_cookies(answer, is_login=True)
            self._got_cookie |= answer.header("set-cookie") is not None
        return answer


def _checked_action(action: str | None, login_url: str, page_url: str) -> str:
    """Return the form's action, provided that it is on the origin that the operator named or its HTTPS twin."""
    origin = origin_of(login_url)
    if action is None or origin_of(action) not in (origin, origin.replace("http://", "https://")):
        where = origin_of(action) if action else "no usable URL"
        raise SignInFailed(f"the form would send the password to {where}, and login.url is on {origin}")
    if scheme_of(action) == "http" and scheme_of(page_url) == "https":
        raise SignInFailed(f"the form would send the password in the clear, to {origin}: give login.url as https")
    return action


def _form_page(url: str, answer: Response | Refusal) -> LoginPage:
    if isinstance(answer, Refusal) or answer.failure or answer.status != 200:
        passes = not answer.is_lasting if isinstance(answer, Refusal) else is_transient(answer)
        raise SignInFailed(_problem(url, answer), is_transient=passes)
    return LoginPage(url, answer.body, answer.header("content-type"))


def _problem(url: str, answer: Response | Refusal) -> str:
    if isinstance(answer, Refusal):
        return f"{url} could not be asked ({answer.reason}: {answer.detail})"
    return f"{url} gave no answer ({answer.detail})" if answer.failure else f"{url} answered {answer.status}"
