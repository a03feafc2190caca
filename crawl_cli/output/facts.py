"""An answer on stdout, as labelled lines for people or as one JSON object."""

import sys
from collections.abc import Sequence
from typing import Any

from crawl_cli.output.formats import to_json
from crawl_cli.output.terminal import use_utf8
from roundcrawl.model.wording import printable, when
from roundcrawl.query.controls import Order

Fact = tuple[str, Sequence[str | None]]


def write_facts(facts: Sequence[Fact]) -> None:
    """Print each label with its lines beside it. A fact with no lines is left out."""
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    width = max(len(label) for label, lines in facts if any(lines))
    for label, lines in facts:
        for number, line in enumerate(filter(None, lines)):
            print(f"{'' if number else label:{width}}  {printable(line)}")


def write_json(value: Any) -> None:
    use_utf8()
    print(to_json(value))


def describe_control(order: Order) -> str:
    """Describe a control in one line."""
    parts = (
        order.action,
        order.host,
        order.delay_seconds and f"to {order.delay_seconds:g} s",
        order.until_at and f"until {when(order.until_at)}",
        f"by {order.who}",
        order.reason and f"({order.reason})",
        order.in_inbox and "[in the inbox]",
    )
    return " ".join(str(part) for part in parts if part)
