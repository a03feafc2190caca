"""Stores the parts of a page's comments as columns of `pages`, and reads them back."""

from collections.abc import Mapping, Sequence
from typing import Any

from roundcrawl.extract.parts import SEPARATOR, Part, PartKind, markdown_of


def comment_columns(parts: Sequence[Part]) -> dict[str, Any]:
    """Return the columns `comments` and `comment_parts`."""
    stored = [
        {
            "text": part.text,
            "length": len(part.markdown),
            "kind": int(part.kind),
            "level": part.level,
            "anchor": part.anchor,
            "code_lines": part.code_lines,
        }
        for part in parts
    ]
    return {"comments": markdown_of(parts) or None, "comment_parts": stored}


def comment_parts_of(row: Mapping[str, Any]) -> list[Part]:
    """Return the parts of the comments of a stored page, or of `vars(page)`."""
    parts, start = [], 0
    for each in row["comment_parts"] or ():
        markdown, code_lines = row["comments"][start : start + each["length"]], tuple(map(tuple, each["code_lines"]))
        kind = PartKind(each["kind"])
        parts.append(Part(each["text"], markdown, kind, each["level"], each["anchor"], code_lines=code_lines))
        start += len(markdown) + len(SEPARATOR)
    return parts


def comment_words(row: Mapping[str, Any]) -> bytes:
    """Return what a page's comments add to its `content_hash`, which is nothing if it has none."""
    return "\0".join(each["text"] for each in row["comment_parts"] or ()).encode()
