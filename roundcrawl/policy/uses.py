"""Gives the answer for a URL and a use, from its origin's two files and the page's own statements."""

from collections.abc import Callable, Iterable
from functools import lru_cache

from roundcrawl.web.robots.rules import Robots
from roundcrawl.web.tdmrep import TDMREP_PATH, Reservations
from roundcrawl.web.urls import origin_of
from roundcrawl.web.uses import REFUSED, Answer, Statement, answer_for


class UseRules:
    """`rules_of` gives the stored text for an origin, or for the URL of its TDMRep file."""

    def __init__(self, rules_of: Callable[[str], str | None]) -> None:
        self._rules_of = rules_of
        self._robots, self._reservations = lru_cache(Robots), lru_cache(Reservations)

    def answers(self, url: str, uses: Iterable[str], own: Iterable[Statement] = ()) -> list[Answer]:
        """Return the answer for each of `uses`. Without `own`, it is what can be known before a request."""
        robots, tdmrep = (self._rules_of(origin_of(url) + path) or "" for path in ("", TDMREP_PATH))
        statements = [*self._robots(robots).statements(url), *self._reservations(tdmrep).statements(url), *own]
        return [answer_for(use, statements) for use in uses]

    def refusal(self, url: str, uses: Iterable[str], own: Iterable[Statement] = ()) -> Answer | None:
        """Return the first answer that refuses one of `uses`, if any does."""
        return next((each for each in self.answers(url, uses, own) if each.answer == REFUSED), None)
