"""Bytes to text as a browser does it: WHATWG Encoding, and HTML 13.2.3 for finding the encoding."""

import codecs
import re
from typing import NamedTuple
from urllib.parse import quote

import webencodings

# Browsers prescan 1,024 bytes, and start over if the parser meets a declaration later in the head.
_PRESCAN_LENGTH = 1024
_LONGEST_HEAD = 131_072
_BOMS = ((codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16le"), (codecs.BOM_UTF16_BE, "utf-16be"))
_CHARSET = re.compile(r"""charset\s*=\s*["']?\s*([^\s"';,]+)""", re.IGNORECASE)
_XML_DECLARATION = re.compile(r"""<\?xml[^>]*?encoding\s*=\s*["']([^"'>]+)""")
_MARKUP = re.compile(
    r"<!(?=--).*?(?:-->|\Z)|<(script|style)[\s>](?:[^<]++|<(?!/\1))*+|"
    r"""<([a-z][^\s/>]*+)((?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^>])*+)""",
    re.IGNORECASE | re.DOTALL | re.ASCII,
)
_ATTRIBUTE = re.compile(r"""([^\s/=]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*)))?""", re.ASCII)
# HTML 13.2.3.2: markup that could be read as ASCII is not UTF-16.
_IN_MARKUP = {"utf-16le": "utf-8", "utf-16be": "utf-8", "x-user-defined": "windows-1252"}
# Python's codecs of these names know fewer characters than the standard's decoders.
_WIDER = {"gbk": "gb18030", "iso-2022-jp": "iso2022_jp_ext"}
# Python leaves five bytes of Windows-1252 undefined, which the standard maps to the C1 controls.
_WINDOWS_1252 = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_NON_ASCII = re.compile(r"[^\x00-\x7f]+")


class Decoded(NamedTuple):
    text: str
    encoding: str  # its WHATWG name, in lower case


def decode(body: bytes, content_type: str | None, *, is_html: bool = False) -> Decoded:
    """A byte order mark decides, then the header, then the markup, then a guess. Bad bytes become U+FFFD."""
    for mark, name in _BOMS:
        if body.startswith(mark):
            return Decoded(_decode_as(body[len(mark) :], name), name)
    encoding = _named_in(content_type or "") or (_prescan(body) if is_html else None) or _guess(body)
    return Decoded(_decode_as(body, encoding), encoding)


def encode_query(href: str, encoding: str) -> str:
    """Escape the query of a link in the encoding of its page (URL standard, query state)."""
    if href.isascii() or encoding.startswith("utf-") or encoding == "replacement":
        return href
    path, mark, query = href.partition("#")[0].partition("?")
    codec = webencodings.lookup(encoding).codec_info
    return path + mark + _NON_ASCII.sub(lambda run: quote(codec.encode(run[0], "xmlcharrefreplace")[0], ""), query)


def _decode_as(body: bytes, encoding: str) -> str:
    if encoding == "replacement":
        return "\ufffd" if body else ""
    if encoding == "windows-1252":
        return codecs.charmap_decode(body, "strict", _WINDOWS_1252)[0]
    codec = codecs.lookup(_WIDER[encoding]) if encoding in _WIDER else webencodings.lookup(encoding).codec_info
    return codec.decode(body, "replace")[0]


def _encoding_of(label: str) -> str | None:
    encoding = webencodings.lookup(label) if label.isascii() else None
    return encoding.name if encoding else None


def _named_in(content_type: str) -> str | None:
    match = _CHARSET.search(content_type)
    return _encoding_of(match[1]) if match else None


def _prescan(body: bytes) -> str | None:
    start = body[:_LONGEST_HEAD].decode("latin-1")
    in_body = False
    for tag in _MARKUP.finditer(start):
        name = (tag[2] or "").lower()
        in_body |= name in ("body", "div", "p")
        if in_body and tag.start() > _PRESCAN_LENGTH:
            break
        if name == "meta" and (encoding := _declared_by_meta(tag[3])):
            return _IN_MARKUP.get(encoding, encoding)
    if (declaration := _XML_DECLARATION.match(start)) and (encoding := _encoding_of(declaration[1])):
        return _IN_MARKUP.get(encoding, encoding)
    return None


def _declared_by_meta(markup: str) -> str | None:
    attributes = {name: "".join(value) for name, *value in reversed(_ATTRIBUTE.findall(markup.lower()))}
    if "charset" in attributes:
        return _encoding_of(attributes["charset"])
    return _named_in(attributes.get("content", "")) if attributes.get("http-equiv") == "content-type" else None


def _guess(body: bytes) -> str:
    try:
        codecs.utf_8_decode(body, "strict", False)  # not final: a body may be cut off inside a character
    except UnicodeDecodeError:
        from resiliparse.parse.encoding import detect_encoding

        guess = (detect_encoding(body, html5_compatible=False) or "").lower()
        label = {"cp949": "euc-kr", "cp932": "shift_jis", "mac-cyrillic": "x-mac-cyrillic"}.get(guess, guess)
        return _encoding_of(label) or "windows-1252"
    return "utf-8"
