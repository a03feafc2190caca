"""Takes passwords and session cookies out of an answer, before anything else sees it."""

import html
from collections.abc import Collection, Mapping
from dataclasses import replace
from urllib.parse import quote, quote_plus, unquote

from roundcrawl.net.exchange import Response

REMOVED = "removed"
_SHORTEST_TOKEN = 12
_SHORTEST_PASSWORD = 6


class Secrets:
    def __init__(self) -> None:
        self._spellings: set[str] = set()
        self._cookie_names: set[str] = set()
        self._user_names: set[str] = set()  # a cookie may hold one, and it is also in the site's text

    def add_fields(self, values: Mapping[str, str], password_names: Collection[str]) -> None:
        """A password that could be an ordinary word stays, or every text that has the word would be damaged."""
        self._user_names |= {value.casefold() for name, value in values.items() if name not in password_names}
        for password in (value for name, value in values.items() if name in password_names):
            is_word = password.isalpha() or password.isdigit()
            if len(password) >= (_SHORTEST_TOKEN if is_word else _SHORTEST_PASSWORD):
                self._add(password)

    def add_cookies(self, answer: Response, *, is_login: bool) -> None:
        """Those that the login sets hold the session, and so do their later values."""
        for name, value in _cookies(answer):
            if is_login:
                self._cookie_names.add(name)
            is_token = len(value) >= _SHORTEST_TOKEN and not unquote(value).startswith(("/", "http"))
            if is_token and name in self._cookie_names and unquote(value).casefold() not in self._user_names:
                self._add(value)

    def removed_from_text(self, text: str) -> str:
        for spelling in sorted(self._spellings, key=len, reverse=True):
            text = text.replace(spelling, REMOVED)
        return text

    def removed_from(self, answer: Response) -> Response:
        self.add_cookies(answer, is_login=False)
        body = answer.body
        for spelling in sorted(self._spellings, key=len, reverse=True):
            body = body.replace(spelling.encode(errors="replace"), REMOVED.encode())
        headers = tuple((name, self.removed_from_text(value)) for name, value in without_cookies(answer).headers)
        return replace(answer, headers=headers, body=body)

    def _add(self, secret: str) -> None:
        self._spellings |= {secret, unquote(secret), quote(secret, safe=""), quote_plus(secret), html.escape(secret)}


def without_cookies(answer: Response) -> Response:
    """The names stay, which show that a cookie was set."""
    headers = tuple(
        (name, f"{value.partition('=')[0]}={REMOVED}" if name.lower() == "set-cookie" else value)
        for name, value in answer.headers
    )
    return replace(answer, headers=headers)


def _cookies(answer: Response) -> list[tuple[str, str]]:
    pairs = [value.partition(";")[0].partition("=") for name, value in answer.headers if name.lower() == "set-cookie"]
    return [(name.strip(), value.strip(' "')) for name, _, value in pairs]
