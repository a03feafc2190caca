"""Cuts out the passage of a chunk that has the most of a query, and marks the matches."""

import re

from roundcrawl.query.followers.search.queries import ParsedQuery, terms_of
from roundcrawl.query.followers.search.words import analyzer, fold, stemmer_of

_LENGTH, _LEAD, _MOST_STARTS = 240, 40, 100
_TABLE_RULE = re.compile(r"^[> ]*\|( :?-+:? \|)+$", re.MULTILINE)


def snippet_of(text: str, language: str | None, query: ParsedQuery) -> str:
    """Return one line of the text, with each match between `**`, and `…` where the text goes on."""
    text = " ".join(_TABLE_RULE.sub("", text).split())
    matches = _find_matches(text, stemmer_of(language), query)

    def variety(first: int) -> int:
        return len({text[start:end].lower() for start, end in matches if first <= start < first + _LENGTH - _LEAD})

    first = max((start for start, _ in matches[:_MOST_STARTS]), key=variety, default=0)
    left = text.find(" ", first - _LEAD, first) + 1 or first - _LEAD if first > _LEAD else 0
    shown = [(start, end) for start, end in matches if left <= start < left + _LENGTH]
    right = max([left + _LENGTH, *(end for _, end in shown)])
    right = max(right, text.find(" ", right, right + _LEAD))
    pieces, at = ["…" * (left > 0)], left
    for start, end in shown:
        pieces += [text[at:start], "**", text[start:end], "**"]
        at = end
    return "".join([*pieces, text[at:right], "…" * (right < len(text))])


def _find_matches(text: str, stemmer: str, query: ParsedQuery) -> list[tuple[int, int]]:
    """Return where each match starts and ends. Those that touch are joined."""
    tokens, wanted = analyzer().pre_tokenize(fold(text)).tokens, terms_of(query.words, stemmer)
    terms, stems, matches = [token.text for token in tokens], analyzer(stemmer).analyze(text), list[tuple[int, int]]()
    for at, (term, stem) in enumerate(zip(terms, stems, strict=False)):
        lengths = [len(each) for each in query.phrases if each[0] == term and each == terms[at : at + len(each)]]
        if lengths or term in wanted or stem in wanted.values():
            start, end = tokens[at].char_offset_from, tokens[at + max(lengths, default=1) - 1].char_offset_to
            if matches and start <= matches[-1][1]:
                start, end = matches[-1][0], max(end, matches.pop()[1])
            matches.append((start, end))
    return matches
