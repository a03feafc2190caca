"""The site-wide file of the TDM Reservation Protocol."""

import json

from roundcrawl.web.robots.patterns import Patterns
from roundcrawl.web.urls import target_of
from roundcrawl.web.uses import RESERVATION, TDMREP_FILE, Statement

TDMREP_PATH = "/.well-known/tdmrep.json"


def select_reservations(body: bytes) -> str | None:
    """Return the file's rules, each as a line of JSON, or None if the body is no such file."""
    try:
        given = json.loads(body)
    except (ValueError, RecursionError):
        return None
    rules = [rule for rule in (given if isinstance(given, list) else [given]) if isinstance(rule, dict)]
    lines = [json.dumps(rule) for rule in rules if isinstance(rule.get("location"), str) and RESERVATION in rule]
    return "\n".join(lines) if lines or given == [] else None


class Reservations:
    """What the text from `select_reservations` says. The first rule that matches counts."""

    def __init__(self, rules: str) -> None:
        self._lines = rules.splitlines()
        self._rules = list(map(json.loads, self._lines))
        self._patterns = Patterns([rule["location"] for rule in self._rules])

    def statements(self, url: str) -> list[Statement]:
        """Return the rule for a normal URL, if there is one."""
        if (index := self._patterns.first_match(target_of(url))) is None:
            return []
        value = self._rules[index][RESERVATION]
        return [Statement(TDMREP_FILE, RESERVATION, str(int(value) if value in (0, 1) else value), self._lines[index])]
