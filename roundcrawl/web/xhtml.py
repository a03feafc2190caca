"""Rewrites the XML syntax of an XHTML page as HTML.

HTML ignores the slash in `<script/>`, and so takes the rest of the page for the script. An XML parser would refuse the
many pages that use `&nbsp;` or have one flaw.
"""

import html
import re

_XHTML_TYPE = "application/xhtml+xml"
_VOID = frozenset(
    {"area", "base", "br", "col", "embed", "frame", "hr", "img", "input", "link", "meta", "source", "wbr"}
)
_ATTRIBUTES = r"""(?:"[^"<]*"|'[^'<]*'|[^<>"'])*+"""
_XML_SYNTAX = re.compile(
    rf"<(?P<empty>[a-z][\w:.-]*+){_ATTRIBUTES}(?<=/)>|<!\[CDATA\[(?P<text>.*?)(?:\]\]>|\Z)"
    r"|<!--.*?(?:-->|\Z)|<(?P<code>script|style)[\s>].*?(?:</(?P=code)|\Z)",  # these two are left as they are
    re.DOTALL | re.IGNORECASE,
)
_SAYS_XHTML = re.compile(rb"<\?xml\s|//DTD XHTML|www\.w3\.org/1999/xhtml")
_EMPTY_RAW_TEXT = re.compile(rf"<(?:script|style|title|textarea|iframe)\b{_ATTRIBUTES}(?<=/)>".encode())
_HEAD_BYTES = 2048


def is_xhtml(body: bytes, content_type: str | None) -> bool:
    """Whether it is served as XHTML, or says that it is and has a tag after which HTML would lose its text."""
    if (content_type or "").partition(";")[0].strip().lower() == _XHTML_TYPE:
        return True
    return bool(_SAYS_XHTML.search(body, 0, _HEAD_BYTES) and _EMPTY_RAW_TEXT.search(body))


def xhtml_to_html(markup: str) -> str:
    """Give each empty element its end tag, and write CDATA sections as text."""
    return _XML_SYNTAX.sub(_rewrite, markup)


def _rewrite(found: re.Match[str]) -> str:
    if found["text"] is not None:
        return html.escape(found["text"], quote=False)
    if found["empty"] and found["empty"].lower() not in _VOID:
        return f"{found[0][:-2]}></{found['empty']}>"
    return found[0]
