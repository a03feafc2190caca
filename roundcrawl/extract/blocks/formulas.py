"""Formulas: as TeX between dollar signs where the page gives it, and else on one line, as in (a + b)/2."""

import re
import unicodedata
from collections.abc import Iterable

from turbohtml import Element

_COMMENT = re.compile(r"(?<!\\)%.*")
_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$?([^$]*)\$\$?|(\\begin\{.*)", re.DOTALL)
_ONE_TERM = re.compile(r"[\d.]+|\S|\([^()]*\)")
_DEEPEST = 50
_UNSEEN = ("annotation", "annotation-xml", "mphantom")
_SIGNS = {"mfrac": "/", "msup": "^", "mover": "^", "msub": "_", "munder": "_", "msubsup": "_^", "munderover": "_^"}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}
_ROOT = "\N{SQUARE ROOT}"
_CHARACTER_CODE = re.compile("[0-9A-F]{2,5}").fullmatch
_STACK = ":scope > .vlist-t > .vlist-r > .vlist"
_ACCENTS = str.maketrans("^~\u02c9\u02d9\u00a8", "\u0302\u0303\u0304\u0307\u0308")  # as combining marks
_NEGATED = re.compile("\ue020 ?(.)")  # KaTeX draws the stroke of a sign such as "not equal" by itself


def tex_of(element: Element) -> str:
    """Return the TeX of MathML, of a script or image that stands for a formula, or of text for MathJax. Else ""."""
    if element.tag == "math":
        source = element.select_one("annotation[encoding*=tex i]:not([encoding^=text i])")
        tex = source.text if source else element.attr("alttext")
    elif element.tag == "script":
        tex = element.text
    elif element.tag == "mjx-container":
        source = element.select_one("[data-latex]")
        tex = source.attr("data-latex") if source else ""
    else:
        written = (element.attr("alt") or element.text).strip()
        delimited = _DELIMITED.fullmatch(written)
        tex = delimited[delimited.lastindex or 0] if delimited else element.attr("alt") or element.attr("data-tex")
    tex = " ".join((_COMMENT.sub(" ", tex) if tex and "\n" in tex.strip() else tex or "").split())
    return tex and f"${tex}$"


def drawn_text(element: Element) -> str:
    """Write on one line what KaTeX or MathJax has drawn, unless its MathML stands beside it. Else return ""."""
    drawing = None if element.select_one("math") else element.select_one(".katex-html, [data-mml-node]")
    if drawing is None:
        return ""
    text = " ".join((linear_text(drawing) if drawing.tag == "g" else _katex_text(drawing, 0)).split())
    return _NEGATED.sub(lambda sign: unicodedata.normalize("NFC", f"{sign[1]}\u0338"), text)


def linear_text(element: Element, depth: int = 0) -> str:
    """Write MathML, or MathJax's SVG of it, on one line. Its bare characters would lose fractions and exponents."""
    name = element.attr("data-mml-node") or element.tag
    terms = [linear_text(child, depth + 1) for child in _children(element, depth) if child.tag not in _UNSEEN]
    if name != element.tag:  # a drawing names each character by its code, has bars, and puts the upper script first
        codes = (glyph.attr("data-c") or "" for glyph in element.select(":scope > [data-c]"))
        if glyphs := "".join(chr(int(code, 16)) for code in filter(_CHARACTER_CODE, codes)):
            return unicodedata.normalize("NFKC", glyphs)
        terms = [term for term in terms if term not in ("", _ROOT)]
        terms[1:] = terms[:0:-1] if name == "msubsup" else terms[1:]
    terms = terms or element.text.split()
    signs = _SIGNS.get(name)
    if signs and len(terms) == len(signs) + 1:
        return _with_signs(("", *signs), terms)
    if name == "mroot" and len(terms) == 2:
        return _root(*terms)
    text = _SEPARATORS.get(name, " ").join(filter(str.isprintable, filter(None, terms)))
    if name == "mfenced":
        return f"{element.attr('open') or '('}{text}{element.attr('close') or ')'}"
    return _root(text) if name == "msqrt" else text


def _katex_text(element: Element, depth: int) -> str:
    """KaTeX stacks the parts of a fraction, or the scripts of a term, from the bottom up."""
    names = set((element.attr("class") or "").split())
    if names & {"mspace", "nulldelimiter"}:
        return " "
    if "mtable" in names:
        columns = [terms for column in _children(element, depth) if (terms := _stacked(column, depth + 1))]
        return "; ".join(map(", ".join, zip(*columns, strict=False)))
    if not names & {"msupsub", "mfrac", "op-limits", "sqrt", "accent"} or not (terms := _stacked(element, depth)):
        children = _children(element, depth)
        text = "".join(_katex_text(child, depth + 1) for child in children) if children else element.text
        return text.replace("\u200b", "")
    if "msupsub" in names:
        return _with_signs("_^" if element.select_one(":scope > .vlist-t2") else "^", terms)
    if "mfrac" in names:
        has_bar = element.select_one(f"{_STACK} > * > .frac-line")
        return _with_signs(("", "/" if has_bar else ", "), terms[::-1])
    if "sqrt" in names:
        index = element.select_one(":scope > .root")
        return _root(terms[0], _katex_text(index, depth + 1) if index else "")
    if "accent" in names:
        return "".join([terms[0], *(term.translate(_ACCENTS) for term in terms[1:])])
    below = 1 if element.select_one(f"{_STACK} > :first-child > .sizing") else 0  # the limits are in small type
    return "".join(terms[below : below + 1]) + _with_signs("_", terms[:below]) + _with_signs("^", terms[below + 1 :])


def _stacked(element: Element, depth: int) -> list[str]:
    rows = element.select(f"{_STACK} > *") if depth < _DEEPEST else []
    return [text for row in rows if (text := " ".join(_katex_text(row, depth + 1).split()))]


def _children(element: Element, depth: int) -> list[Element]:
    return [child for child in element.children if isinstance(child, Element) and depth < _DEEPEST]


def _with_signs(signs: Iterable[str], terms: list[str]) -> str:
    return "".join(sign + _bracket(term) for sign, term in zip(signs, terms, strict=False))


def _root(term: str, index: str = "") -> str:
    return f"{_bracket(term)}^(1/{_bracket(index)})" if index else _ROOT + _bracket(term)


def _bracket(term: str) -> str:
    return term if _ONE_TERM.fullmatch(term) else f"({term})"
