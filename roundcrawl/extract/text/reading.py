"""Reads a text file as Markdown, as a table or as plain text."""

import csv
import io
import re
from collections import Counter
from itertools import islice

from roundcrawl.extract.facts.names import read_names
from roundcrawl.extract.grid import read_grid
from roundcrawl.extract.inferring import choose_title, find_bare_links, find_links_in_prose, parse_date, split_tags
from roundcrawl.extract.markup import read_markdown
from roundcrawl.extract.records import Content, Source
from roundcrawl.extract.text.front_matter import split_front_matter
from roundcrawl.extract.text.plain import read_plain_text
from roundcrawl.web.html import decode_text

_LINE_END = re.compile(r"\r\n?")
# A line that starts with "# " may be a comment, so it takes one more sign: a lower heading, a fence, a link or a table.
_HEADING = re.compile(r"^#{1,3} \S", re.MULTILINE)
_OTHER_MARKUP = re.compile(r"\n\n#{2,6} \S|\n```|\w\]\(\S+\)|\n\| ?:?---")
_DELIMITERS = "\t;,|"  # on a tie the first wins, as a comma is also a decimal sign
_STATED_DELIMITER = re.compile(r'"?sep=(.)"?\n')  # Excel's
_SAMPLE_ROWS = 200


def read_text_file(source: Source) -> Content:
    """Return the content of a file of one of the `TEXT_TYPES`."""
    text = _LINE_END.sub("\n", decode_text(source.body, source.header("content-type")))
    if source.mime_type in ("text/csv", "text/tab-separated-values"):
        parts = list(read_grid(_read_rows(text)))
        return Content(title=choose_title(None, parts), parts=parts, links=list(find_links_in_prose(parts)))
    if source.mime_type == "text/markdown" or (_HEADING.search(text) and _OTHER_MARKUP.search(text)):
        return _read_markdown_file(text, source.url)
    parts = list(read_plain_text(text))
    return Content(title=choose_title(None, parts), parts=parts, links=list(find_bare_links(text)))


def _read_markdown_file(text: str, url: str) -> Content:
    about, markdown = split_front_matter(text)
    parts, links = read_markdown(markdown, url)
    return Content(
        title=choose_title(about.get("title"), parts),
        description=about.get("description"),
        language=about.get("lang"),
        published_at=parse_date(about.get("date")),
        modified_at=parse_date(about.get("lastmod") or about.get("updated")),
        authors=read_names(about.get("author") or about.get("authors", "")),
        tags=split_tags([about.get("tags") or about.get("keywords", "")]),
        parts=parts,
        links=[*links, *find_links_in_prose(parts)],
        has_rich_markdown=True,
    )


def _read_rows(text: str) -> list[list[str]]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    if stated := _STATED_DELIMITER.match(text):
        text, delimiter = text[stated.end() :], stated[1]
    else:
        delimiter = max(_DELIMITERS, key=lambda delimiter: _rate_delimiter(text, delimiter))
    return list(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True))


def _rate_delimiter(text: str, delimiter: str) -> int:
    """Count the rows that it divides alike. csv.Sniffer is misled by a title above the header, and takes letters."""
    rows = islice(csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), _SAMPLE_ROWS)
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)
