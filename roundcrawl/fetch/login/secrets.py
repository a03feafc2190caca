"""Takes passwords, tokens and session cookies out of an answer, before anything else sees it."""

import base64
import html
import json
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote, quote_plus, unquote

from roundcrawl.net.exchange import Response

REMOVED = "removed"
_SHORTEST_TOKEN = 12
_SHORTEST_PASSWORD = 6
_LABEL = r"((?i:pass|pwd|secret|token|key)[^<>\n]{0,80}?[=:]\s?[\"']?)"  # as in `name="pass" value="`
_NAMES_A_SECRET = re.compile("auth|key|token|secret|pass|session", re.IGNORECASE)
_NAMES_NO_SECRET = re.compile("accept.*|referer|origin|from|content-.*|cache-control|x-requested-with", re.IGNORECASE)


class Secrets:
    def __init__(self) -> None:
        self._spellings: set[str] = set()  # each secret in every encoding in which a page may show it
        self._labelled: set[str] = set()  # patterns for the passwords that could be ordinary words
        self._cookie_names: set[str] = set()
        self._user_names: set[str] = set()  # never removed, though a cookie may contain one

    def add_fields(self, values: Mapping[str, str], password_names: Collection[str]) -> None:
        self._user_names |= {value.casefold() for name, value in values.items() if name not in password_names}
        for password in (value for name, value in values.items() if name in password_names):
            self._add_password(password)

    def add_headers(self, headers: Mapping[str, str]) -> None:
        """Add the headers' values as secrets, and also the tokens and passwords within them."""
        for name, value in headers.items():
            if name.lower() == "cookie":
                self._add_tokens(value, *(pair.partition("=")[2].strip(' "') for pair in value.split(";")))
            elif _NAMES_A_SECRET.search(name):
                for secret in (value, *_credentials_in(value)):
                    self._add_password(secret)
            elif not _NAMES_NO_SECRET.fullmatch(name):
                self._add_tokens(value, *_credentials_in(value))

    def add_cookies(self, answer: Response, *, is_login: bool) -> None:
        """Add as secrets the cookies that a login sets, and later values of the same cookies."""
        for name, value in _cookies(answer):
            if is_login:
                self._cookie_names.add(name)
            if name in self._cookie_names and unquote(value).casefold() not in self._user_names:
                self._add_tokens(value)

    def redact_text(self, text: str) -> str:
        for spelling in sorted(self._spellings, key=len, reverse=True):
            text = text.replace(spelling, REMOVED)
        for pattern in self._labelled:
            text = re.sub(pattern, rf"\1{REMOVED}", text)
        return text

    def redact(self, answer: Response) -> Response:
        """Return the answer without any known secret, and without the values of the cookies that it sets."""
        self.add_cookies(answer, is_login=False)
        return self.redact_keeping_cookies(without_cookies(answer))

    def redact_keeping_cookies(self, answer: Response) -> Response:
        body = answer.body
        for spelling in sorted(self._spellings, key=len, reverse=True):
            body = body.replace(spelling.encode(errors="replace"), REMOVED.encode())
        for pattern in self._labelled:
            body = re.sub(pattern.encode(errors="replace"), rf"\1{REMOVED}".encode(), body)
        headers = tuple((name, self.redact_text(value)) for name, value in answer.headers)
        return replace(answer, headers=headers, body=body, detail=answer.detail and self.redact_text(answer.detail))

    def _add_password(self, password: str) -> None:
        """Add a password. One that could be an ordinary word is removed only after a label, to spare other text."""
        is_word = password.isalpha() or password.isdigit()
        if len(password) >= (_SHORTEST_TOKEN if is_word else _SHORTEST_PASSWORD):
            self._add(password)
        elif password:
            self._labelled.add(rf"{_LABEL}{re.escape(password)}(?!\w)")

    def _add_tokens(self, *values: str) -> None:
        for value in values:
            if len(value) >= _SHORTEST_TOKEN and not unquote(value).startswith(("/", "http")):
                self._add(value)

    def _add(self, secret: str) -> None:
        self._spellings |= {secret, unquote(secret), quote(secret, safe=""), quote_plus(secret), html.escape(secret)}
        self._spellings |= {quote(secret), in_json := json.dumps(secret)[1:-1], in_json.replace("/", "\\/")}
        self._spellings.add(secret.encode("ascii", "xmlcharrefreplace").decode())


def without_cookies(answer: Response) -> Response:
    """Remove the values of Set-Cookie headers. The names stay, to show that a cookie was set."""
    headers = tuple(
        (name, f"{value.partition('=')[0]}={REMOVED}" if name.lower() == "set-cookie" else value)
        for name, value in answer.headers
    )
    return replace(answer, headers=headers)


def _credentials_in(value: str) -> list[str]:
    """What follows a scheme such as `Bearer`, any quoted parameter there, and the password that `Basic` encodes."""
    scheme, _, rest = value.partition(" ")
    found = [rest.strip(), *re.findall(r'(?:token|key|secret)="?([^\s",]+)', rest, re.IGNORECASE)]
    if scheme.lower() == "basic":
        with suppress(ValueError):
            user, _, password = base64.b64decode(rest).decode().partition(":")
            found.append(password or user)  # some services take a key as the name
    return found


def _cookies(answer: Response) -> list[tuple[str, str]]:
    pairs = [value.partition(";")[0].partition("=") for name, value in answer.headers if name.lower() == "set-cookie"]
    return [(name.strip(), value.strip(' "')) for name, _, value in pairs]
