"""Reads a text file as Markdown, as a table or as plain text."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

from roundcrawl.extract.facts.moments import read_moment
from roundcrawl.extract.facts.names import read_names
from roundcrawl.extract.grid import read_grid
from roundcrawl.extract.inferring import choose_title, find_bare_links, find_links_in_prose, split_tags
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
_LEAST_SPLIT_SHARE = 0.2  # of the rows. A sign that is in fewer, and not in the first, may be punctuation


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
    language = about.get("lang", "")
    return Content(
        title=choose_title(about.get("title"), parts),
        description=about.get("description"),
        language=language,
        published_at=read_moment(about.get("date", ""), language),
        modified_at=read_moment(about.get("lastmod") or about.get("updated", ""), language),
        authors=read_names(about.get("author") or about.get("authors", "")),
        tags=split_tags([about.get("tags") or about.get("keywords", "")]),
        parts=parts,
        links=[*links, *find_links_in_prose(parts)],
        has_rich_markdown=True,
    )


def _read_rows(text: str) -> Iterator[list[str]]:
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    lines = io.StringIO(text).readlines()
    if stated := _STATED_DELIMITER.match(text):
        return _split_lines(lines[1:], stated[1])
    return _split_lines(lines, max(_DELIMITERS, key=partial(_count_alike, lines)))


def _split_lines(lines: Sequence[str], delimiter: str) -> Iterator[list[str]]:
    """Yield the rows. One with faulty quotes ends with its line, or a stray quote would swallow the rows after it."""
    read, start = partial(csv.reader, delimiter=delimiter, skipinitialspace=True), 0
    while start < len(lines):
        rows, lines_read = read((lines[number] for number in range(start, len(lines))), strict=True), 0
        try:
            for row in rows:
                lines_read = rows.line_num
                yield row
            return
        except csv.Error:
            faulty = lines[start + lines_read]
        yield from read([faulty], quoting=csv.QUOTE_NONE if faulty.count('"') % 2 else csv.QUOTE_MINIMAL)
        start += lines_read + 1


def _count_alike(lines: Sequence[str], delimiter: str) -> int:
    """Count the rows of the commonest width. csv.Sniffer is misled by a title above the header, and takes letters."""
    widths = [len(row) for row in islice(_split_lines(lines, delimiter), _SAMPLE_ROWS) if row]
    split = [width for width in widths if width > 1]
    sample = "".join(lines[:_SAMPLE_ROWS])
    is_rare = widths[:1] == [1] and len(split) < max(2, _LEAST_SPLIT_SHARE * len(widths))
    is_punctuation = is_rare and sample.count(delimiter) == sample.count(f"{delimiter} ")
    return 0 if is_punctuation else max(Counter(split).values(), default=0)
