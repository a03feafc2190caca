"""The extractor for Word, PowerPoint, Excel, OpenDocument, RTF and EPUB files."""

from importlib import metadata

from roundcrawl.extract.records import Content, Source
from roundcrawl.web.mime import OFFICE_TYPES


class OfficeExtractor:
    """Reads the headings, lists, tables and links of an office file, with its slides or sheets as sections."""

    mime_types = OFFICE_TYPES
    cpu_seconds = 120  # only against a parser that hangs: the limit on bytes is the one that counts
    memory_megabytes = 2000

    @property
    def version(self) -> str:
        return f"2+{metadata.version('firecrawl-anydoc')}"

    def extract(self, source: Source) -> Content:
        from roundcrawl.extract.office.reading import read_office_file

        return read_office_file(source)
