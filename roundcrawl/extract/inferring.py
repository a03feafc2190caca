"""What a file has only as words, with no markup for it: its title, its tags, and URLs that are written out."""

import re
from collections.abc import Iterator, Sequence

from roundcrawl.extract.parts import Part, PartKind
from roundcrawl.web.links import Link

_LONGEST_TITLE = 120
_PARTS_BEFORE_TITLE = 5  # such as a logo and badges
_PLACEHOLDER = re.compile(
    r"(sheet|slide|tabelle|folie|feuil|hoja|foglio|blad|page|工作表|document|presentation|book) ?\d*|powerpoint.pr\w+"
    r"|(untitled|unknown)\W*(document|presentation|spreadsheet|design|title)?\W*\d*\W*|word document"
    r"|.*\.(docx?|pptx?|xlsx?|od[tpsg]|rtf)|\W*",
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
    return next((title for title in titles if not is_placeholder(title)), None)


def is_placeholder(title: str) -> bool:
    """Whether this is what a program writes where the author gave no title."""
    return bool(_PLACEHOLDER.fullmatch(title.strip()))


def _may_be_title(part: Part) -> bool:
    return part.kind in (PartKind.TEXT, PartKind.CODE) and not part.markdown.startswith(("- ", "1. ", "> "))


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
