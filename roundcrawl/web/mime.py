"""The type of a response, from its header, its first bytes or its URL.

This follows the WHATWG MIME Sniffing standard, and goes further in one way: an unmistakable file signature
overrules the header, since a PDF that is served as HTML is no use as HTML.
"""

import re

SNIFF_LENGTH = 1445
_BINARY = "application/octet-stream"
_UNKNOWN = {None, "unknown/unknown", "application/unknown", "*/*"}
_ANY_FILE = {_BINARY, "binary/octet-stream", "application/download", "application/x-download"}
_ALIASES = {"application/x-pdf": "application/pdf", "image/jpg": "image/jpeg", "image/pjpeg": "image/jpeg"}
_ESSENCE = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+/[\w!#$%&'*+.^`|~-]+)\s*(?:[;,]|$)", re.ASCII)
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*(?:<!doctype html|<html)|<!--|"
    rb"<(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p|meta)[\s>])",
    re.IGNORECASE,
)
_WHOLE_HTML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:!doctype html|html)[\s>]", re.IGNORECASE)
_SIGNATURES = {
    "application/pdf": rb"\s*%PDF-\d",
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a",
    "image/webp": rb"RIFF....WEBPVP",
    "image/bmp": rb"BM....\0\0\0\0",
    "image/tiff": rb"II\*\0|MM\0\*",
    "image/x-icon": rb"\0\0[\x01\x02]\0[^\0]\0",
    "image/avif": rb"\0...ftypavi[fs]",
    "image/heic": rb"\0...ftyp(?:hei[cx]|mif1)",
    "audio/mp4": rb"\0...ftypM4[AB]",
    "video/quicktime": rb"\0...ftypqt",
    "video/mp4": rb"\0...ftyp",
    "video/webm": rb"\x1a\x45\xdf\xa3",
    "video/x-msvideo": rb"RIFF....AVI ",
    "audio/wav": rb"RIFF....WAVE",
    "audio/aiff": rb"FORM....AIFF",
    "audio/mpeg": rb"ID3[\x02-\x04]|\xff[\xfb\xf3\xf2]",
    "audio/flac": rb"fLaC[\0\x80]",
    "application/ogg": rb"OggS\0",
    "application/gzip": rb"\x1f\x8b\x08",
    "application/zip": rb"PK\x03\x04",
    "application/x-rar-compressed": rb"Rar!\x1a\x07",
}
_SIGNATURE = re.compile(b"|".join(b"(%s)" % pattern for pattern in _SIGNATURES.values()), re.DOTALL)
_SIGNED_TYPES = list(_SIGNATURES)
_EXTENSIONS = {
    extension: mime_type
    for mime_type, extensions in {
        "application/pdf": "pdf",
        "application/zip": "zip jar whl apk",
        "application/gzip": "gz tgz",
        "application/x-tar": "tar",
        "application/x-bzip2": "bz2",
        "application/x-xz": "xz",
        "application/zstd": "zst",
        "application/x-7z-compressed": "7z",
        "application/x-rar-compressed": "rar",
        "application/epub+zip": "epub",
        "application/msword": "doc",
        "application/vnd.ms-excel": "xls",
        "application/vnd.ms-powerpoint": "ppt",
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document": "docx",
        "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet": "xlsx",
        "application/vnd.openxmlformats-officedocument.presentationml.presentation": "pptx",
        "application/ogg": "ogg",
        _BINARY: "exe msi dmg iso deb rpm bin",
        "audio/mpeg": "mp3",
        "audio/mp4": "m4a",
        "audio/flac": "flac",
        "audio/wav": "wav",
        "audio/ogg": "oga opus",
        "font/ttf": "ttf",
        "font/otf": "otf",
        "font/woff": "woff",
        "font/woff2": "woff2",
        "image/jpeg": "jpg jpeg",
        "image/png": "png",
        "image/gif": "gif",
        "image/webp": "webp",
        "image/avif": "avif",
        "image/bmp": "bmp",
        "image/tiff": "tif tiff",
        "image/x-icon": "ico",
        "image/svg+xml": "svg",
        "text/css": "css",
        "text/csv": "csv",
        "text/plain": "txt",
        "video/mp4": "mp4 m4v",
        "video/mpeg": "mpg mpeg",
        "video/webm": "webm",
        "video/ogg": "ogv",
        "video/quicktime": "mov",
        "video/x-matroska": "mkv",
        "video/x-msvideo": "avi",
        "video/x-ms-wmv": "wmv",
        "video/x-flv": "flv",
    }.items()
    for extension in extensions.split()
}


def declared_type(content_type: str | None) -> str | None:
    """The type that a Content-Type header names, in lower case and without parameters."""
    match = _ESSENCE.match(content_type or "")
    mime_type = match[1].lower() if match else None
    return None if mime_type is None or mime_type in _UNKNOWN else _ALIASES.get(mime_type, mime_type)


def sniff(content_type: str | None, start: bytes) -> str:
    """The type to treat a response as. Only the first `SNIFF_LENGTH` bytes count."""
    declared, start = declared_type(content_type), start[:SNIFF_LENGTH]
    vague = declared is None or declared in _ANY_FILE
    if match := _SIGNATURE.match(start):
        signed = _SIGNED_TYPES[(match.lastindex or 1) - 1]
        # Archives and media containers hold many formats, so there a specific header knows better.
        if vague or declared in ("text/html", "text/plain") or signed.startswith(("image/", "application/pdf")):
            return signed
    is_text = start.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")) or not _BINARY_BYTE.search(start)
    if declared is None or vague:
        if _HTML.match(start):
            return "text/html"
        if declared or not is_text:
            return _BINARY
        return "text/xml" if start.lstrip().startswith(b"<?xml") else "text/plain"
    if (declared == "text/plain" or declared in _SIGNATURES) and _WHOLE_HTML.match(start):
        return "text/html"
    if declared == "text/plain" and not is_text and "utf-16" not in (content_type or "").lower():
        return _BINARY
    return declared


def type_by_extension(url: str) -> str | None:
    """The type that the path suggests, where that is clearly not HTML."""
    path = url.partition("#")[0].partition("?")[0].partition("://")[2].partition("/")[2]
    _, dot, extension = path.partition(";")[0].rpartition(".")
    return _EXTENSIONS.get(extension.lower()) if dot else None
