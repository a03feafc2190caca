"""The type of a response, from its header, its first bytes or its URL.

This follows the WHATWG MIME Sniffing standard, and goes further in one way: an unmistakable file signature
overrules the header, since a PDF that is served as HTML is no use as HTML.
"""

import re

import filetype

SNIFF_LENGTH = 1445
_BINARY = "application/octet-stream"
_UNKNOWN = {None, "unknown/unknown", "application/unknown", "*/*"}
ANY_FILE = {_BINARY, "binary/octet-stream", "application/download", "application/x-download"}
_ALIASES = {
    "application/x-pdf": "application/pdf",
    "image/jpg": "image/jpeg",
    "image/pjpeg": "image/jpeg",
    "image/apng": "image/png",
}
_ESSENCE = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+)\s*(?:[;,]|$)", re.ASCII)
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*(?:<!doctype html|<html)|<!--|"
    rb"<(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p|meta)[\s>])",
    re.IGNORECASE,
)
_WHOLE_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)[\s>]", re.IGNORECASE)
_PDF = re.compile(rb"\s*%PDF-\d")  # it may start like a text, and after white space
_SIGNED_TYPES = {kind.mime for kind in filetype.types}
_EXTENSIONS = {
    **{kind.extension: kind.mime for kind in filetype.types if kind.extension not in ("ar", "br", "ps")},  # languages
    **dict.fromkeys(("apk", "bin", "dmg", "iso", "jar", "msi", "tgz", "whl"), _BINARY),
    **{"css": "text/css", "csv": "text/csv", "txt": "text/plain", "svg": "image/svg+xml", "jpeg": "image/jpeg"},
    **{"tiff": "image/tiff", "mpeg": "video/mpeg", "ogv": "video/ogg", "oga": "audio/ogg", "opus": "audio/ogg"},
}


def declared_type(content_type: str | None) -> str | None:
    """The type that a Content-Type header names, in lower case and without parameters."""
    match = _ESSENCE.match(content_type or "")
    mime_type = match[1].lower() if match else None
    return None if mime_type is None or mime_type in _UNKNOWN else _ALIASES.get(mime_type, mime_type)


def sniff(content_type: str | None, start: bytes) -> str:
    """The type to treat a response as. Only the first `SNIFF_LENGTH` bytes count."""
    declared, start = declared_type(content_type), start[:SNIFF_LENGTH]
    vague = declared is None or declared in ANY_FILE
    is_text = start.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")) or not _BINARY_BYTE.search(start)
    signed = _signed_type(start, is_text)
    # Archives and media containers carry many formats, so for them a specific header is trusted.
    if signed and (
        vague or declared in ("text/html", "text/plain") or signed.startswith(("image/", "application/pdf"))
    ):
        return signed
    if declared is None or vague:
        if _HTML.match(start):
            return "text/html"
        if declared or not is_text:
            return _BINARY
        return "text/xml" if start.lstrip().startswith(b"<?xml") else "text/plain"
    if (declared == "text/plain" or declared in _SIGNED_TYPES) and _WHOLE_HTML.match(start):
        return "text/html"
    if declared == "text/plain" and not is_text and "utf-16" not in (content_type or "").lower():
        return _BINARY
    return declared


def _signed_type(start: bytes, is_text: bool) -> str | None:
    if _PDF.match(start):
        return "application/pdf"
    if is_text and start[:1].isascii():  # some signatures are two letters, with which a text may well begin
        return None
    return declared_type(filetype.guess_mime(start)) or ("video/mp4" if start[4:8] == b"ftyp" else None)


def type_by_extension(url: str) -> str | None:
    """The type that the path suggests, where that is clearly not HTML."""
    path = url.partition("#")[0].partition("?")[0].partition("://")[2].partition("/")[2]
    _, dot, extension = path.partition(";")[0].rpartition(".")
    return _EXTENSIONS.get(extension.lower()) if dot else None
