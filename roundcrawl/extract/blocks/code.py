"""Code, which keeps the layout that it was written in."""

import re
from collections.abc import Mapping
from functools import lru_cache
from itertools import islice

from turbohtml import Element, Text

from roundcrawl.extract.blocks.marks import LINE_NUMBER_NAMES, MARKS_OF_NAMES, has_whole_name, mark
from roundcrawl.web.shown import without_break_hints

_LEFT_OUT, _ORNAMENT, _ARIA_HIDDEN = mark("unseen", "drop"), mark("ornament", "spoken"), mark("aria_hidden")
_LINES = frozenset({"div", "p", "li", "tr"})
_GRID = frozenset({"table", "tbody", "tr"})  # the space between their children is no code
_PLAIN = frozenset({"span", "code", "a"})
_NOT_CODE = frozenset({"button", "script", "style", "svg"})
_LANGUAGE = re.compile(r"(?:^|\s)(?:(?:language|lang|highlight-source|highlight|mw-highlight-lang)-|brush:\s*)(\S+)")
_LANGUAGE_AFTER = re.compile(r"(?:sourceCode|code|hljs|highlight) (\w+)$")
_LANGUAGE_NAME = re.compile(r"[\w+#.-]{1,30}", re.ASCII)
_NO_LANGUAGE = frozenset({"default", "none", "text", "plain", "plaintext", "undefined", "notranslate", "highlight"})
_LANGUAGE_LEVELS, _LONGEST_NAMES = 5, 1000
_NUMBER_NAMES = LINE_NUMBER_NAMES | {"ln", "gutter", "blob-num", "select-none", "user-select-none"}
_NUMBERS_ALONE = re.compile(r" *|\s*\d[\d\s.:|]*").fullmatch


def code_text(pre: Element, marked: Mapping[Element, int]) -> str:
    """Return the code in a <pre>. Highlighters end a line with a newline, a <br> or an element of its own."""
    pieces: list[str] = []
    inner = pre.select("*")
    names = " ".join(filter(None, {element.attr("class") for element in inner}))
    is_plain = _PLAIN.issuperset([element.tag for element in inner]) and marked.keys().isdisjoint(inner)
    if is_plain and not has_whole_name(names) and _NUMBER_NAMES.isdisjoint(names.split()):
        text = pre.text  # with no newline, it may have lines that only a style sheet breaks
        lines = [] if "\n" in text else [line.text for line in pre.select("code > .line, code > .block")]
        pieces.append("\n".join(lines) if "".join(lines) == text else text)
    else:
        _collect_code(pre, marked, pieces)
    code = without_break_hints("".join(pieces))
    code = code if pre.tag == "pre" else code.replace("\xa0", " ")  # which is how other elements keep their spaces
    lines = code.replace("\r\n", "\n").replace("\r", "\n").rstrip().split("\n")
    first = next((number for number, line in enumerate(lines) if line.strip()), 0)
    return "\n".join(lines[first:])


def _collect_code(parent: Element, marked: Mapping[Element, int], pieces: list[str]) -> None:
    """Add the text to `pieces`. As a closure it would be a reference cycle, which keeps the whole page in memory."""
    for node in parent.children:
        if type(node) is Text and parent.tag not in _GRID:
            pieces.append(node.data)
        elif type(node) is Element and node.tag not in _NOT_CODE:
            if node.tag == "br":
                pieces.append("\n")
            elif not marked.get(node, 0) & _LEFT_OUT and not _is_ornament(node, marked.get(node, 0)):
                if node.tag in _LINES and pieces and pieces[-1].rpartition("\n")[2].strip():
                    pieces.append("\n")
                before = len(pieces)
                _collect_code(node, marked, pieces)
                if node.tag in _LINES and not _ends_line(node, pieces[before:][-1:]):
                    pieces.append("\n")


def _is_ornament(element: Element, marks: int) -> bool:
    """Some highlighters give the class of a line's number to the line itself."""
    names = element.attr("class") or ""
    if not _NUMBER_NAMES.isdisjoint(names.split()) or (marks & _ARIA_HIDDEN and element.text.strip().isdigit()):
        return bool(_NUMBERS_ALONE(element.text))
    return has_whole_name(names) and bool(MARKS_OF_NAMES[names] & _ORNAMENT)


def is_line_number(unselectable: Element) -> bool:
    """Whether this is a number beside code. A prompt cannot be selected either, and stays."""
    return bool(unselectable.closest("pre") and unselectable.text.strip() and _NUMBERS_ALONE(unselectable.text))


def is_code_block(code: Element) -> bool:
    """Whether this <code> has several lines and a <div> to itself, so that a style sheet must be keeping them."""
    parent = code.parent
    if type(parent) is not Element or parent.tag not in ("div", "figure") or code.select_one("pre, a"):
        return False
    is_followed = type(after := code.next_sibling) is Text and bool(after.data.strip())
    return not is_followed and "\n" in code.text.strip()


def is_listing(element: Element) -> bool:
    """Whether an element that is named as a highlighter's has lines of code, and no <pre> for them."""
    return bool(element.select_one("div[class*=line], td[class*=line]")) and not element.select_one("p, pre")


def _ends_line(element: Element, last: list[str]) -> bool:
    following = element.next_sibling
    return "".join(last).endswith("\n") or (type(following) is Text and following.data.startswith("\n"))


def is_line_numbers(pre: Element, text: str) -> bool:
    """Whether this is the column of numbers in a table that has the code in its next cell."""
    if not text.lstrip()[0].isdigit() or not "".join(text.split()).isdigit():
        return False
    cell = pre.closest("td")
    following = (node for node in (cell.next_siblings if cell else ()) if type(node) is Element)
    return any(node.select_one("pre") for node in islice(following, 1))


def language_of(pre: Element) -> str:
    """Return the language that a highlighter's markup names on the code or on a wrapper, or else ""."""
    name = _named_language(pre)
    return "" if name in _NO_LANGUAGE else name


def is_language_label(text: str, pre: Element) -> bool:
    """Whether this text only names the language of the code."""
    return bool(_LANGUAGE_NAME.fullmatch(text)) and text.lower() == _named_language(pre)


def _named_language(pre: Element) -> str:
    for element in (pre.select_one("code"), pre, *islice(pre.ancestors, _LANGUAGE_LEVELS)):
        if not isinstance(element, Element) or element.tag in ("body", "html", "main", "article"):
            continue
        names = (element.attr("class") or "")[:_LONGEST_NAMES]
        name = element.attr("data-language") or element.attr("data-lang") or _language_in(names, element.tag)
        if _LANGUAGE_NAME.fullmatch(name):
            return name.lower()
    return ""


@lru_cache(maxsize=256)
def _language_in(names: str, tag: str) -> str:
    match = _LANGUAGE.search(names) or (tag in ("pre", "code") and _LANGUAGE_AFTER.match(names))
    return match[1].rstrip(";") if match else ""
