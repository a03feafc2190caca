"""Writes Markdown, and keeps crawled text from being read as such.

The dialect is CommonMark with GitHub's tables and strikethrough.
"""

import re
from collections.abc import Iterable

from roundcrawl.extract.parts import Part, PartKind

HARD_BREAK = "  \n"
_DEEPEST_HEADING = 6
# One class leads, for a quick scan. Then the exceptions: "_" between letters, "<" before a space, "&" of no entity.
_INLINE = re.compile(r"[\\`*\[\]~_<&](?!(?<=[^\W_]_)[^\W_]|(?<=<)\s|(?<=&)(?!#?\w*(?:;|\Z)))")
_LINE_START = re.compile(r"[#>|]|[-+](?=[\s|:-]|$)|=+\s*$|:(?=-)|\d{1,9}(?=[.)](?:\s|$))")
_MARKUP_IN_TEX = re.compile(r"[`*~\[\]&]|<(?! )|\\(?![A-Za-z])|(?<![A-Za-z0-9])_")
_DELIMITED_TEX = re.compile(
    r"\\\((.{1,500}?)\\\)|\\\[(.{1,500}?)\\\]|\$\$([^$\n]{1,500})\$\$|\$(?!\s)([^$\n]{1,500})(?<!\s)\$(?!\d)"
)
_SURELY_TEX = re.compile(r"\\[A-Za-z]{2}|[_^]\{")
_BLANK_LINES = re.compile(r"\n\s*\n")
_BACKTICKS = re.compile("`+")


def escape(text: str) -> str:
    """Escape what would be read as markup within a line."""
    # Most text has none of them, and looking for each in turn is several times quicker than the pattern's scan.
    if "_" in text or "&" in text or "[" in text or "]" in text or "*" in text or "<" in text:
        return _INLINE.sub(_with_backslash, text)
    return _INLINE.sub(_with_backslash, text) if "\\" in text or "`" in text or "~" in text else text


def escape_start(line: str) -> str:
    """Escape what is markup only at the start of a line, such as "#" or "1."."""
    match = _LINE_START.match(line)
    if match is None:
        return line
    at = match.end() if line[0].isdigit() else 0
    return f"{line[:at]}\\{line[at:]}"


def as_paragraphs(text: str) -> str:
    """Plain text as Markdown that shows the same words, lines and paragraphs."""
    paragraphs = (filter(None, map(str.strip, part.splitlines())) for part in _BLANK_LINES.split(escape(text)))
    return "\n\n".join(filter(None, (HARD_BREAK.join(map(escape_start, lines)) for lines in paragraphs)))


def code_span(code: str) -> str:
    """Write inline code, between more backticks than it has in a row."""
    if "`" not in code:
        return f"`{code}`"
    ticks = _more_ticks(code, 1)
    return f"{ticks} {code} {ticks}"


def formula(tex: str) -> str:
    """Write `$TeX$` as it is. TeX that CommonMark would read as markup goes in a code span, as on GitHub."""
    return f"${code_span(tex[1:-1])}$" if _MARKUP_IN_TEX.search(tex) else tex


def escape_around_tex(text: str) -> str:
    """Escape a line, except for the formulas that a script of the page would set."""
    if "\\" not in text and "{" not in text:
        return escape(text)
    written, at = [], 0
    for match in _DELIMITED_TEX.finditer(text):
        tex = match[match.lastindex or 0].strip()
        if _SURELY_TEX.search(tex) and tex.isprintable():
            written += [escape(text[at : match.start()]), formula(f"${tex}$")]
            at = match.end()
    return "".join([*written, escape(text[at:])])


def code_part(code: str, language: str = "") -> Part:
    """Write fenced code, between more backticks than it has in a row."""
    fence = _more_ticks(code, 3)
    return Part(code, f"{fence}{language}\n{code}\n{fence}", PartKind.CODE, code_lines=((0, code.count("\n") + 3),))


def heading_part(text: str, level: int, anchor: str = "", markdown: str | None = None) -> Part:
    """Write a heading, as deep as Markdown allows. `markdown` is its line, if that is more than the plain `text`."""
    level, line = min(level, _DEEPEST_HEADING), escape(text) if markdown is None else markdown
    line = line[:-1] + "\\#" if line.endswith("#") else line
    return Part(text, f"{'#' * level} {line}", PartKind.HEADING, level, anchor)


def table_markdown(rows: Iterable[Iterable[str]], columns: int) -> str:
    """Write a table whose cells are Markdown already. The first row is its header."""
    lines = ["| " + " | ".join([cell.replace("|", "\\|") for cell in row]) + " |" for row in rows]
    lines.insert(1, "|" + " --- |" * columns)
    return "\n".join(lines)


def _more_ticks(code: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in _BACKTICKS.findall(code))])


def _with_backslash(match: re.Match[str]) -> str:
    return "\\" + match[0]
