"""One login within one batch: whether an answer shows that the session has lapsed, and what to do then. No I/O.

A page that this user may not see looks like a lapsed session. So a refusal is believed only when it comes again after a
new sign-in. Each such false alarm doubles the number of refusals that the next sign-in waits for.
"""

import asyncio
from dataclasses import dataclass, field
from enum import Enum, auto
from urllib.parse import unquote

from roundcrawl.fetch.gate import location
from roundcrawl.fetch.login.secrets import Secrets
from roundcrawl.fetch.sending.sender import Refusal
from roundcrawl.model.records import Purpose, Url
from roundcrawl.net.exchange import Response
from roundcrawl.settings.login import Login
from roundcrawl.web.login_page import LoginPage
from roundcrawl.web.session_links import signs_in
from roundcrawl.web.urls import target_of


class Verdict(Enum):
    TAKE = auto()  # use the answer as it is
    ASK_AGAIN = auto()  # after a new sign-in
    ASK_LATER = auto()
    CLOSED = auto()  # this user may not see the page
    NOT_SIGNED_IN = auto()  # the site did not react to the password, and no page has opened
    MAYBE_SIGNED_IN = auto()  # the site reacted as to a right password, but no page has opened
    SECOND_STEP = auto()  # the password led to another form, and so do the pages


class _Lapse(Enum):
    UNSEEN = auto()
    POSSIBLE = auto()
    PLAIN = auto()


@dataclass
class Session:
    """What a batch knows of one login: its secrets, its sign-ins, and which pages they have opened."""

    login: Login
    secrets: Secrets = field(default_factory=Secrets)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    sign_ins: int = 0
    failures: int = 0  # sign-ins in a row that got no answer
    problem: Refusal | None = None
    form_urls: set[str] = field(default_factory=set)
    got_cookie_and_redirect: bool = False  # in reply to the password, which is how most sites accept one
    shows_sign_out: bool = False
    possible_step: str | None = None  # the page that the password led to, if it is little more than a form
    is_unproved: bool = False  # no page has yet shown whether the last sign-in worked
    was_doubted: bool = False  # MAYBE_SIGNED_IN has been put in the host's record, which is done once in a batch
    _has_reopened: bool = False  # signing in again has opened a page that was refused
    _pages_opened: int = 0
    _refused_in: dict[str, int] = field(default_factory=dict)  # URL -> the sign-in under which it was refused
    _false_alarms: set[int] = field(default_factory=set)  # the sign-ins that did not open a refused page

    def needs_sign_in(self, url: Url) -> bool:
        return self.sign_ins in (0, self._refused_in.get(url.url))

    @property
    def has_worked(self) -> bool:
        return self.shows_sign_out or self._pages_opened > 0

    def verdict(self, url: Url, answer: Response, sign_in: int) -> Verdict:
        """Decide what to do with an answer. `sign_in` is the count of sign-ins when the request was sent."""
        if not self.has_worked and self._leads_to_step(url, answer):
            return Verdict.SECOND_STEP
        lapse = self._lapse(url, answer)
        was_refused = self._refused_in.pop(url.url, None) is not None
        if lapse is _Lapse.UNSEEN:
            if url.purpose in (Purpose.PAGE, Purpose.RESOURCE) and answer.status in (200, 304):
                self._pages_opened += url.purpose == Purpose.PAGE  # a script is often open to anybody
                self._has_reopened |= was_refused
            return Verdict.TAKE
        is_password_right = self.shows_sign_out or self._has_reopened
        if was_refused:
            self._false_alarms.add(sign_in)
        elif is_password_right or (self._pages_opened and not self._false_alarms):
            self._refused_in[url.url] = sign_in
            waiting = sum(number == sign_in for number in self._refused_in.values())
            return Verdict.ASK_AGAIN if waiting >= 2 ** len(self._false_alarms) else Verdict.ASK_LATER
        if lapse is _Lapse.POSSIBLE:
            return Verdict.TAKE
        should_be_open = url.purpose == Purpose.PAGE and (url.depth == 0 or url.content_hash is not None)
        if self.has_worked or not should_be_open:
            return Verdict.CLOSED
        if self.possible_step:
            return Verdict.SECOND_STEP
        return Verdict.MAYBE_SIGNED_IN if self.got_cookie_and_redirect else Verdict.NOT_SIGNED_IN

    def _leads_to_step(self, url: Url, answer: Response) -> bool:
        """Whether a page redirects to the bare form that followed the password, which suggests a second step."""
        if self.possible_step is None or url.purpose != Purpose.PAGE:
            return False
        target = location(url.url, answer)
        return target is not None and target.partition("?")[0] == self.possible_step.partition("?")[0]

    def _lapse(self, url: Url, answer: Response) -> _Lapse:
        if answer.status == 401:
            return _Lapse.PLAIN
        if answer.status == 403 or (answer.status == 404 and url.content_hash):
            return _Lapse.POSSIBLE
        if answer.status not in (301, 308) and (target := location(url.url, answer)):
            if signs_in(target) or any(_is_same_page(target, form_url) for form_url in self.form_urls):
                return _Lapse.PLAIN
            comes_back = len(own := unquote(target_of(url.url))) > 1 and own in unquote(target.partition("?")[2])
            return _Lapse.POSSIBLE if comes_back or url.content_hash else _Lapse.UNSEEN
        if "html" not in (answer.mime_type or "") or not answer.body or signs_in(url.url):
            return _Lapse.UNSEEN
        page = LoginPage(url.url, answer.body, answer.header("content-type"))
        if page.offers_sign_out():
            self.shows_sign_out = True
            return _Lapse.UNSEEN
        if page.form_with(self.login.fields_from_env):
            return _Lapse.PLAIN
        return _Lapse.POSSIBLE if self.shows_sign_out and page.offers_sign_in() else _Lapse.UNSEEN


def _is_same_page(url: str, form_url: str) -> bool:
    """Whether `url` is the form's page, allowing for added parameters such as where to go after the login."""
    (path, _, query), (form_path, _, form_query) = url.partition("?"), form_url.partition("?")
    return path == form_path and (not form_query or set(form_query.split("&")) <= set(query.split("&")))
