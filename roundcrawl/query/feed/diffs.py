"""What changed between two versions of a page, as a unified diff."""

from difflib import unified_diff
from itertools import islice

from roundcrawl.query.feed.reading import Row


def diff_versions(versions: list[Row]) -> str | None:
    """Compare the title, Markdown, comments, `fields` and records of two versions, or return None if one is gone."""
    sides = {version["side"]: version for version in versions}
    if len(sides) < 2:
        return None
    body = "text" if any(side["markdown"] is None for side in sides.values()) else "markdown"  # older pages have none
    lines = unified_diff(_lines(sides["before"], body), _lines(sides["after"], body), n=1, lineterm="")
    return "\n".join(islice(lines, 2, None))  # without the two that would name files


def _lines(page: Row, body: str) -> list[str]:
    fields = [f"fields.{name}: {value}" for name, value in (page["fields"] or {}).items()]
    records = [f"records.{record['name']}: {record['data']}" for record in page["records"] or ()]
    comments = ["comments:", *page["comments"].split("\n"), ""] if page["comments"] else []
    return [f"title: {page['title'] or ''}", *fields, "", *(page[body] or "").split("\n"), "", *comments, *records]
