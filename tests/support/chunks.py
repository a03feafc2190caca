"""What has to hold of any document's chunks."""

import re

_HEADER = re.compile(r"[ >]*\|.*\n[ >]*\|[-:| ]+\n")
_BETWEEN = re.compile(r"[\s>]*")


def assert_adds_up(chunks, markdown, limit):
    """They are the Markdown, in order, but for the space between them and a table's repeated header."""
    at = 0
    for chunk in chunks:
        gap = range(at, _BETWEEN.match(markdown, at).end() + 1)
        bodies = [chunk, chunk[header.end() :]] if (header := _HEADER.match(chunk)) else [chunk]
        ends = [start + len(body) for body in bodies for start in gap if markdown.startswith(body, start)]
        assert ends, (chunk[:200], markdown[at : at + 200])
        at = ends[0]
        is_one_row = "\n" not in bodies[-1] and bodies[-1].lstrip(" >").startswith("|")
        is_code = re.fullmatch(r"[^`\n]*(`{3,})((?!\1).)*\1", chunk, re.DOTALL)
        assert len(chunk) <= limit or ((is_one_row or is_code) and len(bodies[-1]) > limit), chunk
    assert not markdown[at:].strip()
