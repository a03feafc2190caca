"""Reads an office file with anydoc. Only its document model is used, which has no way to upload a file for OCR."""

from collections.abc import Iterator, Sequence

import anydoc

from roundcrawl.errors import LockedFileError
from roundcrawl.extract.facts.moments import read_moment
from roundcrawl.extract.facts.names import read_names
from roundcrawl.extract.inferring import choose_title, find_links_in_prose, split_tags
from roundcrawl.extract.markdown import heading_part
from roundcrawl.extract.markup import Reading, read_html
from roundcrawl.extract.office.as_html import HtmlWriter
from roundcrawl.extract.office.links import read_link_targets
from roundcrawl.extract.office.properties import read_properties
from roundcrawl.extract.office.sheets import read_sheets
from roundcrawl.extract.office.slides import mark_slides, split_slides
from roundcrawl.extract.parts import Part
from roundcrawl.extract.records import Content, Source


def read_office_file(source: Source) -> Content:
    """Return the content of an office file. Its bytes say which format it has, whatever its type."""
    file_format = anydoc.format_from_bytes(source.body)
    try:
        parts, links = _read(source, file_format)
    except anydoc.EncryptedError:
        raise LockedFileError from None
    if file_format in ("xlsx", "ods", "ppt"):
        links.extend(read_link_targets(source.body))
    about = read_properties(source.body)
    return Content(
        title=choose_title(about.get("title"), parts),
        description=about.get("description") or about.get("subject"),
        published_at=read_moment(about.get("created", "")),
        modified_at=read_moment(about.get("modified", "")),
        authors=read_names(about.get("creator", "")),
        tags=split_tags([about.get("keywords", "")]),
        parts=parts,
        links=[*links, *find_links_in_prose(parts)],
        has_rich_markdown=True,
        meta=[(name, value) for name, value in about.items() if name == "tdm-reservation"],
    )


def _read(source: Source, file_format: "anydoc.Format | None") -> Reading:
    if file_format in ("xlsx", "ods"):
        return Reading(read_sheets(source.body, file_format), [])
    has_slides = file_format in ("pptx", "odp")
    # An encrypted Word, PowerPoint or Excel file shows no format, and any of their parsers reports it as encrypted.
    document = anydoc.to_document(mark_slides(source.body) if has_slides else source.body, file_format or "docx")
    writer = HtmlWriter(document.notes)
    if not has_slides:
        return read_html(writer.write_blocks(document.blocks) + writer.write_notes(), source.url)
    whole = Reading([], [])
    for number, blocks in split_slides(document.blocks):
        parts, links = read_html(writer.write_blocks(blocks), source.url)
        whole.parts.extend(_as_slide(number, parts))
        whole.links.extend(links)
    return whole


def _as_slide(number: int, parts: Sequence[Part]) -> Iterator[Part]:
    """A slide starts with its title, wherever that stands on it, or else with its number."""
    if not parts:
        return
    title = next((part for part in parts if part.level), heading_part(f"Slide {number}", 2))
    for part in (title, *(part for part in parts if part is not title)):
        yield part._replace(page=number)
