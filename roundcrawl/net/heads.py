"""Reads response headers, and repairs irregular ones that browsers and curl accept, but aiohttp's parser refuses."""

import re
from urllib.parse import quote_from_bytes

from roundcrawl.net.exchange import Failure, FetchError

_NAME = rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
_REGULAR_FIELDS = re.compile(rb"(?:%s:[^\n]*\n)*\r?\n" % _NAME)
_FRAMING = re.compile(
    rb"^(?:content-length:(?: *[0-9]+ *\r?$|())|transfer-encoding:(?: *chunked *\r?$|()))", re.I | re.M
)
_FIELD = re.compile(rb"^(%s)[ \t]*:([^\n]*)" % _NAME, re.M)
_FOLD = re.compile(rb"\r?\n[ \t]+")
LINE_BREAKS = bytes.maketrans(b"\r\n\0", b"   ")  # RFC 9110, 5.5
_PRINTABLE_ASCII = bytes(range(0x20, 0x7F))
# Validators are opaque bytes, and Latin-1 turns any bytes into text and back.
_VALIDATORS = (b"etag", b"last-modified")


def header_text(name: bytes, value: bytes) -> str:
    """Return a header's value as text."""
    value = value.translate(LINE_BREAKS)
    if value.isascii() or name.lower() in _VALIDATORS:
        return value.decode("latin-1")
    if name.lower() == b"location":
        return quote_from_bytes(value, _PRINTABLE_ASCII)  # browsers ask for these very bytes, in any charset
    try:
        return value.decode()
    except UnicodeDecodeError:
        return value.decode("latin-1")


def header_pairs(head: bytes) -> tuple[tuple[str, str], ...]:
    """Return the names and values in a head that did not come through aiohttp's parser."""
    fields = _FIELD.findall(_FOLD.sub(b" ", head.partition(b"\n")[2]))
    return tuple((name.decode(), header_text(name, value.strip())) for name, value in fields)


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
