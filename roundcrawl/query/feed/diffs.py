"""What changed between two versions of a page, as a unified diff."""

from difflib import unified_diff
from itertools import islice

from roundcrawl.query.feed.reading import Row


def difference(before: Row, after: Row) -> str:
    """Of the title, the Markdown, the `fields` and the records. A version of format 1 has only text to compare."""
    body = "text" if before["markdown"] is None or after["markdown"] is None else "markdown"
    lines = unified_diff(_lines(before, body), _lines(after, body), n=1, lineterm="")
    return "\n".join(islice(lines, 2, None))  # without the two that would name files


def _lines(page: Row, body: str) -> list[str]:
    fields = [f"fields.{name}: {value}" for name, value in (page["fields"] or {}).items()]
    records = [f"records.{record['name']}: {record['data']}" for record in page["records"] or ()]
    return [f"title: {page['title'] or ''}", *fields, "", *(page[body] or "").split("\n"), "", *records]
