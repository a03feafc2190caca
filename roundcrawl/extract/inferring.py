"""What a file has only as words, with no markup for it: its title, its date, and URLs that are written out."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime

from roundcrawl.extract.parts import Part, PartKind
from roundcrawl.web.links import Link

_LONGEST_TITLE = 120
_PARTS_BEFORE_TITLE = 5  # such as a logo and badges
# What programs write where the author gave no title.
_NO_TITLE = re.compile(
    r"(sheet|slide|tabelle|folie|feuil|hoja|foglio|blad|page|工作表|document|presentation) ?\d*"
    r"|powerpoint.pr\w+|word document|untitled.*|unknown.*|.*\.(docx?|pptx?|xlsx?|od[tps]|rtf)|\W*",
    re.IGNORECASE,
)
_TAG_SEPARATOR = re.compile("[,;\u3001\uff0c\uff1b]")
# Brackets belong to a URL only in pairs.
_URL = re.compile(r"""\b(?:https?|ftp)://(?:[^\s<>"`|()\[\]{}\u2018-\u201f\u3000-\u303f\uff01-\uff1f]|\([^\s()]*\))+""")


def choose_title(stated: str | None, parts: Sequence[Part]) -> str | None:
    """Return the title that the file states, or else its opening heading, or else a short first line."""
    headings = sorted((part for part in parts[:_PARTS_BEFORE_TITLE] if part.level), key=lambda part: part.level)
    openings = [part.text.partition("\n")[0] for part in parts[:-1][:2] if _may_be_title(part)][:1]
    titles = [stated or "", *(part.text for part in headings[:1])]
    titles += [line for line in openings if len(line) <= _LONGEST_TITLE]
    return next((title for title in titles if not _NO_TITLE.fullmatch(title.strip())), None)


def _may_be_title(part: Part) -> bool:
    return part.kind in (PartKind.TEXT, PartKind.CODE) and not part.markdown.startswith(("- ", "1. ", "> "))


def parse_date(text: str | None) -> datetime | None:
    """Read a date in ISO 8601, or return None."""
    with suppress(ValueError):
        return datetime.fromisoformat((text or "").strip())
    return None


def split_tags(lines: Sequence[str]) -> list[str]:
    """Return the tags in lines that separate them by commas or semicolons."""
    return [
        tag.strip() for line in lines for tag in _TAG_SEPARATOR.split(line) if 0 < len(tag.strip()) <= _LONGEST_TITLE
    ]


def find_bare_links(text: str) -> Iterator[Link]:
    """Yield the URLs in a text, without the punctuation of their sentence."""
    return (Link(url.rstrip(".,;:!?'*")) for url in _URL.findall(text))


def find_links_in_prose(parts: Sequence[Part]) -> Iterator[Link]:
    """Yield the URLs that are written out in parts other than code, where they are mostly examples."""
    return (link for part in parts if part.kind != PartKind.CODE for link in find_bare_links(part.text))
