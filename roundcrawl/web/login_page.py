"""What a page shows of a login: the form, and links to sign in or out."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from roundcrawl.web.session_links import signs_in, signs_out
from roundcrawl.web.urls import normalize

if TYPE_CHECKING:
    from turbohtml import Element

_SUBMIT = "button:not([type]), button[type=submit i], input[type=submit i]"


@dataclass(frozen=True)
class Form:
    action: str | None  # None if it is no URL
    method: str
    entries: list[tuple[str, str]]  # what a browser would send untouched, hidden fields included
    passwords: frozenset[str]  # the names of such inputs
    encoding: str

    def filled_in(self, values: Mapping[str, str]) -> bytes:
        entries = [(name, value) for name, value in self.entries if name not in values]
        return urlencode([*entries, *values.items()], encoding=self.encoding, errors="xmlcharrefreplace").encode()


class LoginPage:
    def __init__(self, url: str, body: bytes) -> None:
        import turbohtml  # a crawl with no login parses in its workers alone

        self._url = url
        self._tree = turbohtml.parse(body, positions=False)
        base = self._tree.select_one("base[href]")
        self._base = (base is not None and normalize(base.attr("href") or "", url)) or url

    def form_with(self, names: Collection[str]) -> Form | None:
        """Of the forms that have all these fields the shortest, since one for registering has them too."""
        forms = [form for form in self._tree.select("form") if _names(form, "input") >= set(names)]
        if not forms:
            return None
        form = min(forms, key=lambda form: len(_names(form, "input:not([type=hidden i])")))
        entries = list(form.form_data())
        if (button := form.select_one(_SUBMIT)) is not None and (name := button.attr("name")):
            entries.append((name, button.attr("value") or ""))
        action = form.attr("action")
        # Bytes with no declared encoding are sniffed as windows-1252, where the header has most likely said UTF-8.
        encoding = self._tree.encoding if self._tree.select_one("meta[charset], meta[content*=charset i]") else None
        return Form(
            action=normalize(action, self._base) if action else self._url,
            method=(form.attr("method") or "get").upper(),
            entries=entries,
            passwords=frozenset(_names(form, "input[type=password i]")),
            encoding=encoding or "utf-8",
        )

    def login_fields(self) -> list[str]:
        """The visible fields of the forms that ask for a password."""
        forms = self._tree.select("form:has(input[type=password i])")
        return sorted({name for form in forms for name in _names(form, "input:not([type=hidden i])")})

    def offers_sign_out(self) -> bool:
        return any(signs_out(url, text) for url, text in self._targets())

    def offers_sign_in(self) -> bool:
        return any(signs_in(url, text) for url, text in self._targets())

    def _targets(self) -> Iterator[tuple[str, str]]:
        for element in self._tree.select("a[href], form[action]"):
            written = element.attr("href") or element.attr("action") or "#"
            if not written.startswith("#") and (url := normalize(written, self._base)):
                yield url, " ".join(element.text.split())


def _names(form: "Element", css: str) -> set[str]:
    return {name for field in form.select(css) if (name := field.attr("name"))}
