"""Formulas: as TeX between dollar signs where the page gives it, and else on one line, as in (a + b)/2."""

import re

from turbohtml import Element

_COMMENT = re.compile(r"(?<!\\)%.*")
_DELIMITED = re.compile(r"\\\((.*)\\\)|\\\[(.*)\\\]|\$\$?([^$]*)\$\$?|(\\begin\{.*)", re.DOTALL)
_ONE_TERM = re.compile(r"[\w.]+|\S|\([^()]*\)")
_DEEPEST = 50
_UNSEEN = ("annotation", "annotation-xml", "mphantom")
_SIGNS = {"mfrac": "/", "msup": "^", "mover": "^", "msub": "_", "munder": "_", "msubsup": "_^", "munderover": "_^"}
_SEPARATORS = {"mtable": "; ", "mtr": ", ", "mfenced": ", "}


def tex_of(element: Element) -> str:
    """Return the TeX of MathML, of a script or image that stands for a formula, or of text for MathJax. Else ""."""
    if element.tag == "math":
        source = element.select_one("annotation[encoding*=tex i]:not([encoding^=text i])")
        tex = source.text if source else element.attr("alttext")
    elif element.tag == "script":
        tex = element.text
    else:
        written = (element.attr("alt") or element.text).strip()
        delimited = _DELIMITED.fullmatch(written)
        tex = delimited[delimited.lastindex or 0] if delimited else element.attr("alt") or element.attr("data-tex")
    tex = " ".join((_COMMENT.sub(" ", tex) if tex and "\n" in tex.strip() else tex or "").split())
    return tex and f"${tex}$"


def linear_text(element: Element, depth: int = 0) -> str:
    """Write MathML on one line. Its bare characters would lose fractions, exponents and roots."""
    children = [child for child in element.children if isinstance(child, Element) and depth < _DEEPEST]
    terms = [linear_text(child, depth + 1) for child in children if child.tag not in _UNSEEN] or element.text.split()
    signs = _SIGNS.get(element.tag)
    if signs and len(terms) == len(signs) + 1:
        return "".join(sign + _bracket(term) for sign, term in zip(("", *signs), terms, strict=True))
    if element.tag == "mroot" and len(terms) == 2:
        return f"{_bracket(terms[0])}^(1/{_bracket(terms[1])})"
    text = _SEPARATORS.get(element.tag, " ").join(filter(str.isprintable, filter(None, terms)))
    if element.tag == "mfenced":
        return f"{element.attr('open') or '('}{text}{element.attr('close') or ')'}"
    return f"\N{SQUARE ROOT}{_bracket(text)}" if element.tag == "msqrt" else text


def _bracket(term: str) -> str:
    return term if _ONE_TERM.fullmatch(term) else f"({term})"
