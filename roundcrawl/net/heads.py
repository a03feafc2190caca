"""Repairs irregular response headers that browsers and curl accept, but aiohttp's parser refuses."""

import re

from roundcrawl.net.exchange import Failure, FetchError

_NAME = rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
_REGULAR_FIELDS = re.compile(rb"(?:%s:[^\n]*\n)*\r?\n" % _NAME)
_FRAMING = re.compile(
    rb"^(?:content-length:(?: *[0-9]+ *\r?$|())|transfer-encoding:(?: *chunked *\r?$|()))", re.I | re.M
)
_FIELD = re.compile(rb"^(%s)[ \t]*:([^\n]*)" % _NAME, re.M)
_FOLD = re.compile(rb"\r?\n[ \t]+")


def repair_head(head: bytes) -> bytes:
    """Return `head` (the status line through the blank line) in regular form: the same object if it is already."""
    status_line, _, fields = head.partition(b"\n")
    framing = [found.lastindex for found in _FRAMING.finditer(fields)]  # a group marks an unusual value
    if framing in ([], [None]) and _REGULAR_FIELDS.fullmatch(fields):
        return head
    lines, lengths, is_chunked = [status_line.rstrip()], set(), False
    for name, value in _FIELD.findall(_FOLD.sub(b" ", fields)):  # which leaves out what is no field at all
        if name.lower() == b"content-length":
            lengths |= {length.strip() for length in value.split(b",")}
        elif name.lower() == b"transfer-encoding":
            is_chunked = is_chunked or b"chunked" in value.lower()
        else:
            lines.append(b"%s: %s" % (name, value.strip()))
    if is_chunked:  # RFC 9112, 6.3: it overrides a length
        lines.append(b"Transfer-Encoding: chunked")
    elif len(lengths) > 1:
        raise FetchError(Failure.bad_response, "not valid HTTP: its values of Content-Length differ")
    elif lengths:
        lines.append(b"Content-Length: " + lengths.pop())
    return b"\r\n".join([*lines, b"", b""])
