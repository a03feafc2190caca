"""The links of a workbook or an old presentation, which anydoc leaves out."""

import html
import io
import re
from collections.abc import Iterator

import olefile

from roundcrawl.extract.office.package import read_entries
from roundcrawl.web.links import Link

_IN_XML = re.compile(
    rb'<Relationship\s(?=[^>]*/hyperlink")[^>]*\bTarget="([^"]+)"|<text:a\s[^>]*\bxlink:href="([^"#][^"]*)"'
)
# The end of a URL moniker's class ID in .xls, or the type of a CString record in .ppt. Then a length, and UTF-16.
_IN_STREAM = re.compile(rb"(?:\x4b\xa9\x0b|\xba\x0f)(.{4})(?=h\0t\0t\0p\0)", re.DOTALL)


def read_link_targets(body: bytes) -> Iterator[Link]:
    """Yield each link, without its text."""
    for _, xml in read_entries(body, ".rels", "content.xml"):
        for target in _IN_XML.findall(xml):
            yield Link(html.unescape(b"".join(target).decode(errors="replace")))
    if body.startswith(olefile.MAGIC):
        with olefile.OleFileIO(io.BytesIO(body)) as file:
            streams = [
                file.openstream(name).read() for name in ("Workbook", "PowerPoint Document") if file.exists(name)
            ]
        for stream in streams:
            for start in _IN_STREAM.finditer(stream):
                target = stream[start.end() : start.end() + int.from_bytes(start[1], "little")]
                yield Link(target.decode("utf-16-le", "replace").partition("\0")[0])
