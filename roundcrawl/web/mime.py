"""The type of a response, from its header, its first bytes or its name.

This follows the WHATWG MIME Sniffing standard, and goes further in two ways. An unmistakable file signature
overrules the header, since a PDF that is served as HTML is no use as HTML. And where the header is vague, the file's
name tells Markdown, CSV and prose from source code, which the bytes cannot.
"""

import re
from contextlib import suppress
from email.message import Message

import filetype

SNIFF_LENGTH = 1445
_BINARY = "application/octet-stream"
_UNKNOWN = {None, "unknown/unknown", "application/unknown", "*/*"}
_ANY_FILE = {
    *(_BINARY, "binary/octet-stream"),
    *("application/download", "application/x-download", "application/force-download"),
}
_ZIP, _EXCEL, _RTF = "application/zip", "application/vnd.ms-excel", "application/rtf"
_SOURCE_CODE = "text/x-source"  # also logs, checksums and other text that is not meant to be read
# An office file, or its like, whose first bytes do not say which. `sniff_container` tells from the whole of it.
CONTAINER = "application/x-office-container"
_OPEN_XML, _OPEN_DOCUMENT = "application/vnd.openxmlformats-officedocument.", "application/vnd.oasis.opendocument."
_OFFICE_EXTENSIONS = {
    "doc": "application/msword",
    "docx": _OPEN_XML + "wordprocessingml.document",
    "docm": "application/vnd.ms-word.document.macroenabled.12",
    "dotx": _OPEN_XML + "wordprocessingml.template",
    "ppt": "application/vnd.ms-powerpoint",
    "pps": "application/vnd.ms-powerpoint",
    "pptx": _OPEN_XML + "presentationml.presentation",
    "pptm": "application/vnd.ms-powerpoint.presentation.macroenabled.12",
    "ppsx": _OPEN_XML + "presentationml.slideshow",
    "xls": _EXCEL,
    "xlsx": _OPEN_XML + "spreadsheetml.sheet",
    "xlsm": "application/vnd.ms-excel.sheet.macroenabled.12",
    "xlsb": "application/vnd.ms-excel.sheet.binary.macroenabled.12",
    "odt": _OPEN_DOCUMENT + "text",
    "odp": _OPEN_DOCUMENT + "presentation",
    "ods": _OPEN_DOCUMENT + "spreadsheet",
    "rtf": _RTF,
    "epub": "application/epub+zip",
}
_TEXT_EXTENSIONS = {
    **dict.fromkeys(("md", "markdown", "mdx"), "text/markdown"),
    **dict.fromkeys(("txt", "text", "rst", "adoc"), "text/plain"),
    **{"csv": "text/csv", "tsv": "text/tab-separated-values"},
}
OFFICE_TYPES = frozenset({*_OFFICE_EXTENSIONS.values(), CONTAINER})
TEXT_TYPES = frozenset(_TEXT_EXTENSIONS.values())
_CONTAINER_START = re.compile(
    rb"\xd0\xcf\x11\xe0|PK\x03\x04.{26}(?:\[Content_Types]|(?:_rels|docProps|customXml|word|ppt|xl)/|mimetype)",
    re.DOTALL,
)
# The entry of a zip archive, or the stream of an older file, that each format cannot be without.
_MAIN_ENTRIES = {
    **{b"word/document": "docx", b"ppt/presentation.xml": "pptx", b"xl/workbook.": "xlsx"},
    **{
        f"{name}\0".encode("utf-16-le"): extension
        for name, extension in (("PowerPoint Document", "ppt"), ("WordDocument", "doc"), ("Workbook", "xls"))
    },
    "EncryptedPackage".encode("utf-16-le"): "docx",
}
_EXTENSION = re.compile(r"\.([a-z]\w*|\w*[a-z])$", re.IGNORECASE)
_SERVER_PAGES = frozenset({"php", "asp", "aspx", "ashx", "jsp", "cgi", "cfm", "do", "action", "htm", "html"})
_PROSE_NAME = re.compile(r"(?:README|LICEN[CS]E|COPYING|NOTICE|CHANGELOG|CHANGES|NEWS|AUTHORS|INSTALL|FAQ)\b")
_CODE_NAME = re.compile(r"(?:make|docker|jenkins|vagrant|gem|rake)file|\w+sums", re.IGNORECASE)
_CODE_START = re.compile(rb'#!|\s*(?:\[\s*)?\{\s*"|/\*|<\?php|-----BEGIN (?!PGP SIGNED)')
_ALIASES = {
    "application/x-pdf": "application/pdf",
    "application/x-zip-compressed": _ZIP,
    "application/x-zip": _ZIP,
    "text/rtf": _RTF,
    "text/x-markdown": "text/markdown",
    **dict.fromkeys(("application/csv", "text/x-csv", "text/comma-separated-values"), "text/csv"),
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
    **_OFFICE_EXTENSIONS,
}


def declared_type(content_type: str | None) -> str | None:
    """The type that a Content-Type header names, in lower case and without parameters."""
    match = _ESSENCE.match(content_type or "")
    mime_type = match[1].lower() if match else None
    return None if mime_type is None or mime_type in _UNKNOWN else _ALIASES.get(mime_type, mime_type)


def file_name(url: str, content_disposition: str | None = None) -> str:
    """The name that a Content-Disposition header gives the file, or else the last segment of the URL's path."""
    if content_disposition:
        headers = Message()
        headers["Content-Disposition"] = content_disposition
        with suppress(TypeError, ValueError):  # which the library raises for some malformed `filename*`
            if name := headers.get_filename():
                return name
    path = url.partition("#")[0].partition("?")[0].partition("://")[2].partition("/")[2]
    return path.rpartition("/")[2].partition(";")[0]


def type_by_name(name: str) -> str | None:
    """The type of text that a file's name stands for, if any."""
    if name.startswith("llms") and name.endswith(".txt"):
        return "text/markdown"
    return _TEXT_EXTENSIONS.get(_extension(name)) or ("text/plain" if _PROSE_NAME.match(name) else None)


def is_unclear(declared: str | None, name: str) -> bool:
    """Whether servers also send this type for files of other types, so that it takes the first bytes to tell."""
    if declared == _ZIP:
        return _extension(name) in ("", *_OFFICE_EXTENSIONS)
    if declared == _EXCEL:  # Windows has it for CSV too
        return _extension(name) != "xls"
    return declared in (None, "text/plain", *_ANY_FILE)


def sniff(content_type: str | None, start: bytes, name: str = "") -> str:
    """The type to treat a response as. Only the first `SNIFF_LENGTH` bytes count. `name` is its `file_name`."""
    declared, start = declared_type(content_type), start[:SNIFF_LENGTH]
    is_text = start.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf")) or not _BINARY_BYTE.search(start)
    unclear = is_unclear(declared, name)
    signed = _signed_type(start, is_text, _extension(name))
    # Archives and media containers carry many formats, so for them a specific header is trusted.
    if signed and (unclear or declared == "text/html" or signed.startswith(("image/", "application/pdf"))):
        return signed
    if (unclear or declared in _SIGNED_TYPES) and _WHOLE_HTML.match(start):
        return "text/html"
    if declared and not unclear:
        return declared
    if is_text or "utf-16" in (content_type or "").lower():
        return _text_type(declared, start, name)
    return declared if declared in (_ZIP, _EXCEL) else _BINARY


def sniff_container(body: bytes) -> str:
    """The type of a whole file that began as a `CONTAINER`."""
    found = (_OFFICE_EXTENSIONS[extension] for entry, extension in _MAIN_ENTRIES.items() if entry in body)
    return next(found, _BINARY)


def _signed_type(start: bytes, is_text: bool, extension: str) -> str | None:
    if _PDF.match(start):
        return "application/pdf"
    if start.startswith(b"{\\rtf"):
        return _RTF
    if is_text and start[:1].isascii():  # some signatures are two letters, with which a text may well begin
        return None
    is_container = _CONTAINER_START.match(start)
    if extension in _OFFICE_EXTENSIONS and (is_container or start.startswith(b"PK\x03\x04")):
        return _OFFICE_EXTENSIONS[extension]
    signed = declared_type(filetype.guess_mime(start))
    if is_container and signed in (None, _ZIP) and not extension:
        return CONTAINER
    return signed or ("video/mp4" if start[4:8] == b"ftyp" else None)


def _text_type(declared: str | None, start: bytes, name: str) -> str:
    """The type of a text whose header is unclear. A name with an extension that we do not know is that of code."""
    if named := type_by_name(name):
        return named
    if declared != "text/plain" and _HTML.match(start):
        return "text/html"
    if declared in (None, _EXCEL) and start.lstrip().startswith(b"<?xml"):
        return "text/xml"
    if declared not in (None, "text/plain"):
        return "text/csv" if declared == _EXCEL else _BINARY
    return _SOURCE_CODE if _extension(name) or _CODE_NAME.fullmatch(name) or _CODE_START.match(start) else "text/plain"


def _extension(name: str) -> str:
    """In lower case. A version number is none, nor is that of a program on the server, which may send anything."""
    match = _EXTENSION.search(name)
    return match[1].lower() if match and match[1].lower() not in _SERVER_PAGES else ""


def type_by_extension(url: str) -> str | None:
    """The type that the path suggests, where that is clearly not HTML."""
    return _EXTENSIONS.get(_extension(file_name(url)))
