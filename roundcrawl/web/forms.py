"""What a browser sends for an HTML form (HTML 4.10.22). The parser reads each control's value."""

import re
from bisect import bisect
from collections.abc import Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from secrets import token_hex
from urllib.parse import quote_plus

import turbohtml
import webencodings
from turbohtml import Element

from roundcrawl.web.html import Document
from roundcrawl.web.session_links import signs_in
from roundcrawl.web.urls import normalize

_CONTROLS = ":is(input, button, select, textarea):not(datalist *)"
_SUBMITTERS = ":is(button:not([type=button i], [type=reset i]), input[type=submit i], input[type=image i]):enabled"
_LINE_END = re.compile(r"\r\n?|\n")
_ESCAPES_IN_PART_NAMES = {b"\n": b"%0A", b"\r": b"%0D", b'"': b"%22"}


@dataclass(frozen=True)
class Submission:
    action: str | None  # None if it is no URL
    method: str
    content_type: str
    body: bytes


@dataclass(frozen=True)
class Form:
    """A form of the page at `url`, with the controls that it owns, in the order of the tree."""

    document: Document
    url: str
    element: Element
    controls: list[Element]

    def names(self, css: str = "*") -> set[str]:
        """The names of the controls that match `css`."""
        return {name for control in self.controls if control.matches(css) and (name := control.attr("name"))}

    def submit(self, values: Mapping[str, str]) -> Submission:
        """Fill in `values`, and press the button that says that it signs in, or else the first."""
        buttons = [control for control in self.controls if control.matches(_SUBMITTERS)]
        labelled = (each for each in buttons if signs_in("", each.text.strip() or each.attr("value") or ""))
        button = next(labelled, buttons[0] if buttons else None)

        def attribute(name: str) -> str:
            own = None if button is None else button.attr(f"form{name}")
            return (self.element.attr(name) or "") if own is None else own

        encoding = self._encoding()

        def encode(text: str) -> bytes:
            return bytes(webencodings.encode(_LINE_END.sub("\r\n", text), encoding, "xmlcharrefreplace"))

        entries = [(encode(name), encode(value)) for name, value in self._entries(values, button, encoding)]
        files = set(map(encode, self.names("input[type=file i]")))
        action = self.document.encode_query(attribute("action"))
        return Submission(
            normalize(action, self.document.base_url(self.url)) if action else self.url,
            attribute("method").upper() or "GET",
            *_serialize(entries, files, attribute("enctype").lower()),
        )

    def _encoding(self) -> str:
        labels = self.element.attr("accept-charset")
        if labels is None:
            # The encoding detected for an undeclared ASCII page says nothing of what its server expects.
            is_unknown = self.document.tree.encoding_confidence != "certain" and self.document.markup().isascii()
            labels = "utf-8" if is_unknown else self.document.encoding
        known = (
            encoding.name for label in labels.replace(",", " ").split() if (encoding := webencodings.lookup(label))
        )
        name: str = next(known, "utf-8")
        return "utf-8" if name in ("utf-16le", "utf-16be", "replacement") else name

    def _entries(self, values: Mapping[str, str], button: Element | None, encoding: str) -> Iterator[tuple[str, str]]:
        """Yield the entry list. Each of `values` is sent once, even if disabled, as a script would enable it."""
        unsent = dict(values)
        for control in (control for control in self.controls if not control.matches(":disabled")):
            name = control.attr("name") or ""
            if name in values:
                if name in unsent:
                    yield name, unsent.pop(name)
            elif control == button and control.matches("input[type=image i]"):
                yield from ((f"{name}.{axis}" if name else axis, "0") for axis in "xy")
            elif name and control == button:
                yield name, control.attr("value") or ""
            elif name and control.matches("input[type=file i]"):
                yield name, ""
            elif control.matches("input[type=hidden i][name=_charset_ i]"):
                yield name, encoding.upper() if encoding == "utf-8" else encoding
            else:
                alone = Element("form")  # the parser reads only the controls that lie within a form
                alone.append(copy(control))
                yield from alone.form_data()
        yield from unsent.items()


def read_forms(document: Document, url: str) -> list[Form]:
    """The forms of a page.

    A control belongs to the form that its `form` attribute names. Otherwise it belongs to the last form that was opened
    and not closed before it in the source, which need not be its ancestor: a form opened in a table has no children.
    """
    markup = document.markup()
    tree = turbohtml.parse(markup)
    tree.remove("template")
    forms = {element: Form(document, url, element, []) for element in tree.select("form")}
    tokens = turbohtml.tokenize(markup)
    ends = [(tag.line, tag.col) for tag in tokens if tag.type == turbohtml.TokenType.END_TAG and tag.tag == "form"]
    opened = {element.position or (0, 0): element for element in forms}
    marks = sorted([*opened, *ends])
    by_id = {element.attr("id"): element for element in reversed(tree.select("[id]"))}
    for control in tree.select(_CONTROLS):
        if (form_id := control.attr("form")) is not None:
            owner = by_id.get(form_id)
        else:
            passed = bisect(marks, control.position or (0, 0))
            owner = opened.get(marks[passed - 1], control.closest("form")) if passed else None
        if owner is not None and owner in forms:
            forms[owner].controls.append(control)
    return list(forms.values())


def _serialize(entries: list[tuple[bytes, bytes]], files: set[bytes], enctype: str) -> tuple[str, bytes]:
    """The Content-Type and the body. `files` are the names of the file inputs, which are sent empty."""
    if enctype == "text/plain":
        return enctype, b"".join(b"%s=%s\r\n" % entry for entry in entries)
    if enctype == "multipart/form-data":
        boundary, body = token_hex(16).encode(), b""
        for name, value in entries:
            escaped = re.sub(rb'[\n\r"]', lambda found: _ESCAPES_IN_PART_NAMES[found[0]], name)
            file = b'; filename=""\r\nContent-Type: application/octet-stream' if name in files else b""
            body += b'--%s\r\nContent-Disposition: form-data; name="%s"%s\r\n' % (boundary, escaped, file)
            body += b"\r\n%s\r\n" % value
        return f"{enctype}; boundary={boundary.decode()}", body + b"--%s--\r\n" % boundary
    pairs = (f"{quote_plus(name, '*')}={quote_plus(value, '*')}" for name, value in entries)
    return "application/x-www-form-urlencoded", "&".join(pairs).encode()
