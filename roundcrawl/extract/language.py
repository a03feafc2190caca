"""The language of a page: the one that it declares, unless its text is plainly in another."""

import re
from collections import Counter
from collections.abc import Sequence
from importlib.util import find_spec

from roundcrawl.extract.parts import Part, PartKind, text_of

_TAG = re.compile(r"\s*([a-z]{2,3})(?:[-_,;\s]|$)", re.IGNORECASE | re.ASCII)
_HAS_CLD2 = find_spec("pycld2") is not None  # it has no build for Linux on ARM
_REFUSED_BY_CLD2 = re.compile("[^\t\n -~\xa0-\ud7ff\ue000-\ufdcf\ufdf0-\ufffd\U00020000-\U0002fffd]")
_CURRENT_CODES = {"iw": "he", "jw": "jv", "in": "id"}
_SAMPLE = 1000  # characters, which confirm most declarations for a fraction of the cost
_PIECES, _PIECE = 20, 400  # of a long text, so many pieces of so many characters are read
_FEWEST_BYTES = 100
_FEWEST_BYTES_TO_OVERRULE = 200
_LEAST_PERCENT_TO_OVERRULE = 70
_LEAST_PERCENT_TO_STAND = 15  # so a page that is translated in part keeps the language that it declares
# Languages so alike that the page knows better which of them it is in.
_ALIKE = ("bs hr sr sh cnr", "id ms", "no nb nn", "tl fil", "zh cmn yue wuu", "ro mo", "fa prs", "es gl", "pt gl")


def primary_language(tag: str | None) -> str | None:
    """Return the primary subtag alone, so that `en-GB`, `en_US` and detected English group together."""
    match = _TAG.match(tag or "")
    return match[1].lower() if match and match[1].lower() != "und" else None


def choose_language(declared: str | None, parts: Sequence[Part]) -> str | None:
    """Return the language of a document, given the primary subtag that it declares. Its code does not count."""
    text = text_of([part for part in parts if part.kind != PartKind.CODE]) or text_of(parts)
    size = len(text[:_FEWEST_BYTES_TO_OVERRULE].encode(errors="replace"))
    if size < (_FEWEST_BYTES_TO_OVERRULE if declared else _FEWEST_BYTES):
        return declared
    if not _HAS_CLD2:
        from resiliparse.parse.lang import detect_fast

        return declared or primary_language(detect_fast(_middle(text))[0])
    if declared and _stands(declared, _percentages(_middle(text))):
        return declared
    found = _percentages(_spread(text))
    language, percent = max(found.items(), key=lambda pair: pair[1], default=(None, 0))
    if declared and (_stands(declared, found) or percent < _LEAST_PERCENT_TO_OVERRULE or _is_rare(declared)):
        return declared
    return language


def _middle(text: str) -> str:
    """The start is often a table of contents or a notice."""
    return text[max(0, (len(text) - _SAMPLE) // 2) :][:_SAMPLE]


def _spread(text: str) -> str:
    """Return pieces that are spread evenly over the text, in which its languages have the same shares."""
    step = max(_PIECE, len(text) // _PIECES)
    return text if step == _PIECE else "\n".join(text[start : start + _PIECE] for start in range(0, len(text), step))


def _percentages(text: str) -> Counter[str]:
    """How much of the text is in each of its three main languages."""
    import pycld2

    found: Counter[str] = Counter()
    for _, code, percent, _ in pycld2.detect(_REFUSED_BY_CLD2.sub(" ", text), isPlainText=True)[2]:
        if (language := primary_language(code)) not in (None, "un", "xx", "zzp"):
            found[_CURRENT_CODES.get(language, language)] += percent
    return found


def _stands(declared: str, found: Counter[str]) -> bool:
    alike = {declared, *(code for group in map(str.split, _ALIKE) if declared in group for code in group)}
    return sum(found[code] for code in alike) >= _LEAST_PERCENT_TO_STAND


def _is_rare(language: str) -> bool:
    """Whether this is a real language that the detector does not know, and would take for a neighbour."""
    import pycld2
    from babel import Locale

    known = {_CURRENT_CODES.get(code, code) for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
    return language not in known | {"nb", "fil"} and language in Locale("en").languages
