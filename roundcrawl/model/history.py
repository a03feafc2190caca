"""The changes that revisits have seen on a page or a host. policy/recrawl.py turns them into a rate of change."""

from dataclasses import dataclass

_MEMORY = 0.98  # the weight that a check keeps at each later one, since pages change their habits


@dataclass(frozen=True, slots=True)
class History:
    """The revisits of a page, or of all pages of a host. Older ones count for less."""

    checks: float = 0
    changes: float = 0
    changed_days: float = 0  # summed over the intervals that ended in a change
    unchanged_days: float = 0

    def after(self, days: float, changed: bool) -> "History":
        """Return the history with one more check, made `days` after the one before."""
        days = max(days, 0.0)
        return History(
            self.checks * _MEMORY + 1,
            self.changes * _MEMORY + changed,
            self.changed_days * _MEMORY + (days if changed else 0.0),
            self.unchanged_days * _MEMORY + (0.0 if changed else days),
        )
