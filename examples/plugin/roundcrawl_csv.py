"""Reads CSV files: the cells become the text, and cells that are URLs become links.

Install it with `pip install ./examples/plugin`, and add "csv" to the `content` setting.
"""

import csv
import io

from roundcrawl.extract.records import Content, Link, Source


class CsvExtractor:
    mime_types = ("text/csv",)
    version = "1"

    def extract(self, source: Source) -> Content:
        rows = list(csv.reader(io.StringIO(source.body.decode("utf-8-sig", "replace"), newline="")))
        return Content(
            text="\n".join(" ".join(row) for row in rows),
            links=[Link(cell) for row in rows for cell in row if cell.startswith(("http://", "https://"))],
            details={"format": "csv", "rows": str(len(rows))},
        )
