"""Reads what a person has typed. There is no syntax error: what is no phrase, exclusion or filter is a word."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import groupby

from tantivy import Occur, Query, Searcher

from roundcrawl.query.followers.search.index import SCHEMA
from roundcrawl.query.followers.search.words import analyzer, is_unspaced, plain_query, words_of
from roundcrawl.web.urls import normalize_host, twins

_OPENING, _CLOSING = '"“„”«»「『', '"“”«»」』'
_MINUS = rf"-(?=[^\W\d]|[{_OPENING}])(?![a-z](?:\s|$))"  # before a number or one letter, it is a sign or a flag
_PIECE = re.compile(
    rf"({_MINUS})?(?:(host|site|kind|language):(\S+)|[{_OPENING}]([^{_CLOSING}]*)[{_CLOSING}]|(\S+))", re.IGNORECASE
)
_LONGEST_QUERY = 500
_EXACT_WEIGHT = 0.3  # of a word as it was typed, on top of its stem


@dataclass(frozen=True)
class ParsedQuery:
    """A query for tantivy, and what to mark in a snippet."""

    query: Query
    phrases: list[list[str]]  # as terms
    words: list[str]  # as typed


def parse_query(searcher: Searcher, text: str, filters: Mapping[str, str | None]) -> ParsedQuery:
    """A hit has every quoted phrase, or if there is none, at least one of the words."""
    labels, excluded, quotes, typed = defaultdict[str, list[Query]](list), [], [], []
    text = plain_query(text[:_LONGEST_QUERY].encode(errors="replace").decode())
    for minus, name, value, quoted, word in _PIECE.findall(text):
        if minus:
            excluded.append(_filter(name.lower(), value) if name else _phrase(words_of(quoted or word)))
        elif name:
            labels[name.lower().replace("site", "host")].append(_filter(name.lower(), value))
        elif words_of(quoted):
            quotes.append(words_of(quoted))
        elif words_of(word):
            typed.append(word)
    parts = [part for word in typed for part in _parts_of(searcher, word)]
    words = [part for part in parts if len(words_of(part)) == 1]
    phrases = [words_of(part) for part in parts if part not in words]
    whole = [words_of(" ".join(typed))] if len(typed) > 1 else []
    optional = _any([*_by_stemmer(searcher, words), *map(_phrase, phrases + whole)])
    clauses = [(Occur.Must, _phrase(quote)) for quote in quotes] + [(Occur.MustNot, each) for each in excluded]
    clauses += [(Occur.Should if quotes else Occur.Must, optional)] if typed or not labels else []
    clauses += [(Occur.Must, _any(each)) for each in labels.values()]
    clauses += [(Occur.Must, _filter(name, value)) for name, value in filters.items() if value]
    return ParsedQuery(Query.boolean_query(clauses), quotes + phrases + whole, words)


def terms_of(words: list[str], stemmer: str) -> dict[str, str]:
    """Map the words' terms to their stems in one language. Its stop words are left out, unless there is no other."""
    telling = [word for word in words if analyzer(stemmer, skips_stop_words=True).analyze(word)]
    return {words_of(word)[0]: analyzer(stemmer).analyze(word)[0] for word in telling or words}


def _parts_of(searcher: Searcher, word: str) -> list[str]:
    """Keep `os.path.join` or a run of Chinese whole if the index has it. If not, fall back on its parts."""
    if len(terms := words_of(word)) == 1 or searcher.search(_phrase(terms), 1, count=False).hits:
        return [word]
    parts = []
    for is_letter, group in groupby(analyzer().pre_tokenize(word).tokens, lambda token: is_unspaced(token.text)):
        pieces = [word[token.char_offset_from : token.char_offset_to] for token in group]
        width = 1 if not is_letter else 3 if pieces[0] < "\u2000" else 2  # Thai and its neighbours have alphabets
        parts += ["".join(pieces[start : start + width]) for start in range(max(1, len(pieces) - width + 1))]
    return parts


def _by_stemmer(searcher: Searcher, words: list[str]) -> Iterator[Query]:
    """Yield a query for each language that the index has, which matches only the chunks in that language."""
    labels = [label for label, _ in searcher.terms_with_prefix("labels", "stemmer:")]
    for label in labels:
        terms = terms_of(words, label.removeprefix("stemmer:"))
        exact = [Query.boost_query(_term("words", term), _EXACT_WEIGHT) for term in terms]
        query = _any([*exact, *(_term("stems", stem) for stem in set(terms.values()))])
        # For the commonest language, which is the first, it is quicker to skip the chunks of the others.
        own = (Occur.MustNot, _labelled(labels[1:])) if label == labels[0] else (Occur.Must, _labelled([label]))
        yield Query.boolean_query([(Occur.Must, query), own])


def _filter(name: str, value: str) -> Query:
    value = value.encode(errors="replace").decode().strip().lower()
    if name in ("kind", "language"):
        return _labelled([f"{name}:{re.split('[-_]', value)[0]}"])
    host = normalize_host(value.removeprefix("*.")) or ""
    below = [f"site:{host}"] if name == "site" or value.startswith("*.") else []
    return _labelled([*below, *(f"host:{each}" for each in twins(host))])


def _labelled(labels: list[str]) -> Query:
    return Query.const_score_query(_any([_term("labels", label) for label in labels]), 0)


def _phrase(terms: list[str]) -> Query:
    return Query.phrase_query(SCHEMA, "words", [*terms]) if terms[1:] else _any([_term("words", t) for t in terms])


def _term(field: str, term: str) -> Query:
    return Query.term_query(SCHEMA, field, term, index_option="freq")


def _any(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])
