"""What a page shows of a login: the form, a second step, and links to sign in or out."""

import re
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from roundcrawl.web.session_links import signs_in, signs_out
from roundcrawl.web.urls import normalize

if TYPE_CHECKING:
    from roundcrawl.web.forms import Form

_VISIBLE = "input:not([type=hidden i], [type=submit i], [type=image i], [type=button i], [type=reset i])"
_SEARCH = "[type=search i], [name=q], [name=s], [name*=search i], [name*=query i]"
_NOT_CONTENT = "head, script, style, nav, header, footer"
# A page that only asks for something has little else on it.
_MOST_CHARACTERS_OF_A_STEP = 1500
_MOST_LINKS_OF_A_STEP = 6
_NAMES_A_CODE = re.compile(
    r"(?:\b|_)(?:[th]?otp|mfa|2fa)|two.?factor|passcode|one.time.code|(?:verif[a-z]*|auth[a-z]*|sms|security).?(?:code|answer)",
    re.I,
).search
_NAMES_A_STEP = re.compile(
    r"\b(?:(?:two|2|multi|second).(?:step|factor)|2fa|mfa|one.time.(?:code|password)|(?:verification|security).code"
    r"|(?:verify|confirm).(?:your.identity|it.s.you)|approve.(?:the.|this.|your.)?(?:sign|log).?in)\b",
    re.I,
).search
_SAYS_REFUSED = re.compile(
    r"\b(?:(?:wrong|invalid|incorrect|bad) (?:[\w/-]+ ){0,3}(?:password|credentials|login)"
    r"|password (?:is |was )?(?:wrong|invalid|incorrect)|(?:log.?in|sign.?in|authentication) failed)\b",
    re.I,
).search


class LoginPage:
    def __init__(self, url: str, body: bytes, content_type: str | None = None) -> None:
        from roundcrawl.web.html import Document  # a crawl with no login parses in its workers alone

        self.url = url
        self._document = Document(body, content_type)
        self._tree = self._document.tree

    def form_with(self, names: Collection[str]) -> "Form | None":
        """Return the shortest form that has all these fields, since a form for registering has them too."""
        if not {field.attr("name") for field in self._tree.select("input, select, textarea")} >= set(names):
            return None  # as on most pages, which are then parsed only once
        forms = [form for form in self._forms if form.names() >= set(names)]
        return min(forms, key=lambda form: len(form.names(_VISIBLE)), default=None)

    def login_fields(self) -> list[str]:
        """The visible fields of the forms that ask for a password."""
        forms = [form for form in self._forms if form.names("input[type=password i]")]
        return sorted({name for form in forms for name in form.names(_VISIBLE)})

    def says_refused(self) -> bool:
        """Whether the page does little but say that the password was wrong."""
        return self._is_bare() and bool(_SAYS_REFUSED(" ".join(self._tree.to_text().split())))

    def is_second_step(self) -> bool:
        """Whether the page does little but ask for a one-time code or the like, by its fields or its heading."""
        names = (f"{field.attr('name')} {field.attr('autocomplete')}" for field in self._tree.select(_VISIBLE))
        headings = (heading.text for heading in self._tree.select("title, h1"))
        return (any(map(_NAMES_A_CODE, names)) or any(map(_NAMES_A_STEP, headings))) and self._is_bare()

    def may_be_second_step(self) -> bool:
        """Whether the page is little more than a form, in any language, with almost no links."""
        asks = self._tree.select_one(f"form[method=post i] {_VISIBLE}:not({_SEARCH})") is not None
        return asks and len(self._tree.select("a[href]")) <= _MOST_LINKS_OF_A_STEP and self._is_bare()

    def offers_sign_out(self) -> bool:
        return any(signs_out(url, text) for url, text in self._targets())

    def offers_sign_in(self) -> bool:
        return any(signs_in(url, text) for url, text in self._targets())

    @cached_property
    def _forms(self) -> "list[Form]":
        from roundcrawl.web.forms import read_forms

        return read_forms(self._document, self.url)

    def _targets(self) -> Iterator[tuple[str, str]]:
        base = self._document.base_url(self.url)
        for element in self._tree.select("a[href], form[action]"):
            written = element.attr("href") or element.attr("action") or "#"
            if not written.startswith("#") and (url := normalize(written, base)):
                yield url, " ".join(element.text.split())

    def _is_bare(self) -> bool:
        """Whether the page has little text and few links, not counting its menus."""
        root, outside = self._tree.root, f":not(:is({_NOT_CONTENT}) *)"
        others = self._tree.select(f":is({_NOT_CONTENT}){outside}")
        length = _length(root.text if root else "") - sum(_length(each.text) for each in others)
        links = self._tree.select(f"a[href]{outside}")
        return length <= _MOST_CHARACTERS_OF_A_STEP and len(links) <= _MOST_LINKS_OF_A_STEP


def _length(text: str) -> int:
    return sum(map(len, text.split()))
