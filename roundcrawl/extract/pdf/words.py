"""Undoes what typesetting does to words: ligatures, and division at the end of a line."""

import re
import unicodedata
from collections.abc import Iterable

DIVIDED = "\ufffe"  # stands for a hyphen and the end of a line, until `Vocabulary.mend` has decided on it
HYPHENS = "-\u2010\u00ad"
UNSPACED = re.compile("[\u2e80-\u9fff\uff00-\uffef]")  # a character of Chinese or Japanese
# The ligatures of Latin, Armenian and Hebrew, the shaped forms of Arabic letters, and radicals that stand for kanji.
_SHAPED = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
# The codes that TeX's bitmap fonts give their ligatures, with no table that says what they stand for.
_TEX_LIGATURES = dict(zip("\x0b\x0c\r\x0e\x0f\x1b\x1c\x1d\x1e\x1f", "\ufb00\ufb01\ufb02\ufb03\ufb04" * 2, strict=True))
_TEX_LIGATURE = re.compile(r"[\x0b-\x0f\x1b-\x1f](?:(?=[a-z])|(?<=[a-z][\x0b\x1b]))")
_LEADER = re.compile(r"(?: ?\.){6,} ?")
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufeff\ufffe\uffff]")
_DIVISION = re.compile(rf"\b(\w+){DIVIDED}(?=(\w+))")
_BROKEN_WORD = re.compile(rf"\b\w+[{HYPHENS}]\n\w+")
_WORD = re.compile(r"\w+")
_COMPOUND = re.compile(r"\b(?=(\w+-\w+))")
_CONJUNCTIONS = frozenset(["and", "or", "und", "oder", "bzw", "sowie", "och", "og", "eller"])  # "pre- and post-war"
_SHORTEST_HALF = 4  # of a compound that the file does not spell out elsewhere


def clean(text: str) -> str:
    """Spell out ligatures, and drop control characters."""
    return _UNPRINTABLE.sub("", _SHAPED.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text))


def name_ligatures(text: str) -> str:
    """Put a ligature in the place of each of TeX's codes for one."""
    return _TEX_LIGATURE.sub(lambda match: _TEX_LIGATURES[match[0]], text)


def has_leader(text: str) -> bool:
    """Return whether a row of dots shows this to be an entry in a table of contents or an index."""
    return bool(_LEADER.search(text))


class Vocabulary:
    """The words of a file, which tell a hyphen that belongs to a word from one that only divides it."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._words: set[str] = set()
        for text in texts:
            for token in set(_BROKEN_WORD.sub(" ", text).lower().split()):
                self._words.update(_WORD.findall(token), _COMPOUND.findall(token) if "-" in token else ())

    def mend(self, text: str) -> str:
        """Join each word that is `DIVIDED`, with or without its hyphen, and shorten rows of dots."""
        if DIVIDED in text:
            text = _DIVISION.sub(lambda match: match[1] + self._joint(match[1], match[2]), text).replace(DIVIDED, "-")
        return _LEADER.sub(" … ", text.replace("\u00ad ", "").replace("\u00ad", "")).strip()

    def _joint(self, first: str, second: str) -> str:
        if not (first[-1].isalpha() and second[0].isalpha()) or f"{first}-{second}".lower() in self._words:
            return "-"
        if (first + second).lower() in self._words:
            return ""
        if second in _CONJUNCTIONS:
            return "- "
        is_compound = all(len(half) >= _SHORTEST_HALF and half.lower() in self._words for half in (first, second))
        return "-" if is_compound or second[0].isupper() != (first[1:] or first).isupper() else ""
