"""How a text becomes the terms of the index: its words without case or accents, and their stems."""

import re
import unicodedata
from collections import defaultdict
from functools import cache
from itertools import chain

from tantivy import Filter, TextAnalyzer, TextAnalyzerBuilder, Tokenizer

_STEMMERS = {
    "ar": "arabic", "da": "danish", "de": "german", "el": "greek", "es": "spanish", "fi": "finnish", "fr": "french",
    "hu": "hungarian", "it": "italian", "nb": "norwegian", "nl": "dutch", "nn": "norwegian", "no": "norwegian",
    "pt": "portuguese", "ro": "romanian", "ru": "russian", "sv": "swedish", "ta": "tamil", "tr": "turkish",
}  # fmt: skip
_WITHOUT_STOP_WORDS = {"arabic", "greek", "romanian", "tamil", "turkish"}
_QUESTION_WORDS = "can could did do does how i me my should what when where which who why would"
# These scripts do not set their words apart, so each letter is a term, and a word is found as a phrase of letters.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]"
_WITH_SIGNS = r"__[a-zA-Z0-9_]+__|[a-zA-Z](?:\+\+|#)|[0-9]+\.[0-9]+"  # such as __init__, C++ and 3.11
_WORD = rf"{_WITH_SIGNS}|[[\pL\pN]&&{_UNSPACED}]\pM*|[[\pL\pN\pM]--{_UNSPACED}]+"
# Its groups are a code span's further backticks, its code, and an escaped character. Each branch opens with a plain
# character, which lets `re` skip the text in between.
_MARKUP = re.compile(
    r"`(`*)(?:(?<=```)[\w+#-]*\n)?(.+?)`\1|\\([^\w\s]|_)|\]\((?:<[^>]*>|[^\s)]*)\)|!\[|\[|\*\**|#(?<![^\n]#)#* ",
    re.DOTALL,
)
# Other shapes of ordinary characters: radicals, ligatures, joined Arabic, wide and narrow forms, and styled letters.
_VARIANT_CODES = (range(0x2F00, 0x2FE0), range(0xFB00, 0xFFF0), range(0x1D400, 0x1D800))
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 500_000, 60


class TermCutter:
    """Cuts many texts into terms. No term spans a space, so each piece between spaces is analyzed only once."""

    def __init__(self) -> None:
        self._known: defaultdict[str, dict[str, tuple[str, str]]] = defaultdict(dict)  # by stemmer and piece

    def cut(self, text: str, stemmer: str) -> tuple[str, str]:
        """Return the text's words and its stems, each with spaces between them."""
        if sum(map(len, self._known.values())) > _MOST_REMEMBERED:
            self._known.clear()
        known = self._known[stemmer]
        terms = [known.get(piece) or self._analyze(piece, stemmer) for piece in text.split()]
        words, stems = zip(*terms, strict=True) if terms else ((), ())
        return " ".join(words), " ".join(stems)

    def _analyze(self, piece: str, stemmer: str) -> tuple[str, str]:
        words = words_of(piece)
        if piece.isascii() and words != [piece]:  # such as `Print(it),`, whose words are most likely known
            known = self._known[stemmer]
            stems = [(known.get(word) or self._analyze(word, stemmer))[1] for word in words]
        else:
            stems = analyzer(stemmer).analyze(piece)
        terms = " ".join(words), " ".join(stems)
        if len(piece) <= _LONGEST_REMEMBERED:
            self._known[stemmer][piece] = terms
        return terms


def plain_text(markdown: str) -> str:
    """Return a chunk's text without its markup. A CommonMark parser would cost more than all the rest of indexing."""
    pieces = _MARKUP.split(markdown)
    del pieces[1::4]  # the backticks
    return unicodedata.normalize("NFC", "".join(filter(None, pieces)))


def plain_query(typed: str) -> str:
    """Return a query with ordinary characters for their variants.

    NFKC as a whole would also take apart letters that the indexed text keeps, such as the Thai vowel AM.
    """
    plain = (
        unicodedata.normalize("NFKC", each) if any(ord(each) in codes for codes in _VARIANT_CODES) else each
        for each in typed
    )
    return unicodedata.normalize("NFC", "".join(plain))


def stemmer_of(language: str | None) -> str:
    """English serves for every language that has no stemmer, since their texts often have English words."""
    return _STEMMERS.get(language or "", "english")


def words_of(text: str) -> list[str]:
    """Return the terms by which a text is found as it is written."""
    return analyzer().analyze(fold(text))


def is_unspaced(term: str) -> bool:
    """Whether the term is a letter of a script such as Chinese or Thai, and so only a part of a word."""
    return len(words_of(term * 2)) == 2 and not term.isascii()


def fold(text: str) -> str:
    """Return the text without accents and wide or styled letters. Each character keeps its place."""
    return text if text.isascii() else text.translate(_base_letters())


@cache
def analyzer(stemmer: str | None = None, *, skips_stop_words: bool = False) -> TextAnalyzer:
    """Return what cuts a text into words, or into stems. A stemmer needs the accents, so they go last."""
    builder = TextAnalyzerBuilder(Tokenizer.regex(_WORD)).filter(Filter.lowercase())
    for language in {"english", stemmer or "english"} - _WITHOUT_STOP_WORDS if skips_stop_words else ():
        builder = builder.filter(Filter.stopword(language)).filter(Filter.custom_stopword(_QUESTION_WORDS.split()))
    return (builder.filter(Filter.stemmer(stemmer)) if stemmer else builder).filter(Filter.ascii_fold()).build()


@cache
def _base_letters() -> dict[int, str]:
    letters = (chr(code) for code in chain(range(0x2200), *_VARIANT_CODES) if chr(code).isalnum())
    bases = {each: re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", each)).casefold() for each in letters}
    return {ord(letter): base for letter, base in bases.items() if len(base) == 1}
