"""The title, author and date of an office file, which anydoc does not read."""

import codecs
import io
import re
from contextlib import suppress
from xml.etree import ElementTree

import anydoc
import olefile

from roundcrawl.extract.office.package import read_entries

# OpenDocument's `creator` is whoever saved last. Its `date` is that of the last change, and EPUB's that of publication.
_PREFERRED = {"creator": ("initial-creator", "creator"), "created": ("creation-date", "created", "date")}
_MAC_ROMAN = 10000  # the code page of Office for the Mac
_RTF_ENTRY = re.compile(rb"\{\\(title|subject|author|keywords) ((?:[^{}\\]|\\.)*)\}")
_RTF_CREATED = re.compile(rb"\\creatim\\yr(\d+)\\mo(\d+)\\dy(\d+)")


def read_properties(body: bytes) -> dict[str, str]:
    """Return the stated `title`, `subject`, `description`, `keywords`, `creator`, `created`, `modified`."""
    with suppress(ElementTree.ParseError, OSError, LookupError, ValueError):  # they are not worth losing the text
        if body.startswith(olefile.MAGIC):
            return _read_from_ole(body)
        return _read_from_xml(body) if body.startswith(b"PK") else _read_from_rtf(body)
    return {}


def _read_from_xml(body: bytes) -> dict[str, str]:
    found: dict[str, str] = {}
    for _, xml in sorted(
        read_entries(body, "docProps/core.xml", "meta.xml", ".opf"), key=lambda entry: "/" in entry[0]
    ):
        for element in ElementTree.fromstring(xml).iter():
            if "tdm:reservation" in (element.get("name"), element.get("property")):  # as EPUB 2 and 3 name it
                found["tdm-reservation"] = element.get("content") or element.text or ""
            if text := (element.text or "").strip():
                name = element.tag.rpartition("}")[2]
                found.setdefault(name, text)
                if name == "keyword":  # OpenDocument has an element for each
                    found["keywords"] = f"{found.get('keywords', '')},{text}"
    if "creation-date" in found:
        found["modified"] = found.get("date", "")
    for name, others in _PREFERRED.items():
        found[name] = next((found[other] for other in others if other in found), "")
    return found


def _read_from_ole(body: bytes) -> dict[str, str]:
    with olefile.OleFileIO(io.BytesIO(body)) as file:
        about = file.get_metadata()
    codec = _codec_of((about.codepage or 0) & 0xFFFF)  # it is stored with a sign
    texts = {"title": about.title, "subject": about.subject, "creator": about.author, "keywords": about.keywords}
    found = {
        name: text.decode(codec, "replace") if isinstance(text, bytes) else text or "" for name, text in texts.items()
    }
    # A date that was never set reads as the year 1601.
    moments = {"created": about.create_time, "modified": about.last_saved_time}
    return found | {name: str(moment) for name, moment in moments.items() if moment and moment.year > 1601}


def _codec_of(code_page: int) -> str:
    try:
        return codecs.lookup("mac_roman" if code_page == _MAC_ROMAN else f"cp{code_page}").name
    except LookupError:
        return "cp1252"


def _read_from_rtf(body: bytes) -> dict[str, str]:
    """Each entry is read as a small document of the same code page, which undoes its escapes."""
    code_page = b"".join(re.findall(rb"\\ansicpg\d+", body[:200]))
    found = {}
    for name, text in _RTF_ENTRY.findall(body):
        blocks = anydoc.to_document(rb"{\rtf1\ansi%s %s}" % (code_page, text), "rtf").blocks
        words = "".join(inline.text or "" for block in blocks for inline in block.content or ())
        found["creator" if name == b"author" else name.decode()] = words
    if created := _RTF_CREATED.search(body):
        found["created"] = "{:04}-{:02}-{:02}".format(*map(int, created.groups()))
    return found
