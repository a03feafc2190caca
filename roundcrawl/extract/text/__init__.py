"""The extractor for plain text, Markdown and CSV."""

from roundcrawl.extract.records import Content, Source
from roundcrawl.web.mime import TEXT_TYPES


class TextExtractor:
    """Reads the headings, code, tables and links of a text file."""

    mime_types = TEXT_TYPES
    version = "3"
    cpu_seconds = 120  # only against a parser that hangs: the limit on bytes is the one that counts
    memory_megabytes = 3000  # Markdown takes about 70 times its size

    def extract(self, source: Source) -> Content:
        from roundcrawl.extract.text.reading import read_text_file

        return read_text_file(source)
