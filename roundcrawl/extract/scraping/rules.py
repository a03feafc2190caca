"""A site's rules for records as the workers get them, and what they give. No parser is imported here."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class FieldRule:
    """How to read one value: its selector, its type, and what settles a doubtful number or date."""

    name: str
    css: str
    type: str = "text"
    many: bool = False
    decimal: str | None = None
    order: str | None = None


@dataclass(frozen=True)
class Rule:
    """How to read records: on the URLs that match `url`, one from each element that matches `each`."""

    name: str
    fields: tuple[FieldRule, ...]
    url: str | None = None
    each: str | None = None

    @classmethod
    def of(cls, table: dict[str, Any]) -> "Rule":
        """Make a rule of a checked `[[site.records]]` table."""
        fields = tuple(FieldRule(name, **options) for name, options in table["fields"].items())
        return cls(table["name"], fields, table["url"], table["each"])


@dataclass(frozen=True)
class PageRecord:
    """One row that a rule has read from a page."""

    name: str
    position: int
    data: dict[str, Any]
    unreadable: dict[str, list[str]] = field(default_factory=dict)  # by field, what the page has where data has null

    def as_row(self) -> dict[str, Any]:
        """Return the record as it is stored, with its values in JSON."""
        unreadable = json.dumps(self.unreadable, ensure_ascii=False) if self.unreadable else None
        return vars(self) | {"data": json.dumps(self.data, ensure_ascii=False), "unreadable": unreadable}


def values_hash(fields: Mapping[str, str], records: Sequence[PageRecord]) -> str | None:
    """Return a hash of a page's fields and records, or None if it has neither."""
    if not fields and not records:
        return None
    values = json.dumps([dict(fields), [(record.name, record.data) for record in records]], sort_keys=True)
    return hashlib.sha256(values.encode()).hexdigest()[:16]


def match_key(rule: str | None, field: str | None = None) -> str:
    """How `pages.rule_matches` and messages name a rule, a field of a rule, or one of a site's own `fields`."""
    if rule is None:
        return f"fields.{field}"
    return f"records.{rule}" if field is None else f"records.{rule}.{field}"
