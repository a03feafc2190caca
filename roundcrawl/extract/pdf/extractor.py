"""The extractor for PDF files. The crawler's own process imports this module, so it loads no parser."""

from importlib import metadata

from roundcrawl.extract.records import Content, Source

_REVISION = 2  # raise it with any change in this package that gives a file another document


class PdfExtractor:
    """Reads a PDF's headings, paragraphs, lists, tables and code, with its metadata and links."""

    mime_types = ("application/pdf",)
    # Guards against a parser that hangs or runs away, far above what a file of the most pages that are read needs.
    cpu_seconds = 900
    memory_megabytes = 4096

    @property
    def version(self) -> str:
        return f"{_REVISION}+{metadata.version('unpdf-markdown')}+{metadata.version('pypdfium2')}"

    def extract(self, source: Source) -> Content:
        from roundcrawl.extract.pdf.document import read_document

        return read_document(source)
