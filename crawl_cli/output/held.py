"""How a held change is put into words."""

from collections.abc import Sequence

from crawl_cli.output.facts import when
from crawl_cli.output.terminal import counted
from roundcrawl.query.held import HeldHost

_SHOWN_HOSTS = 10


def held_lines(hosts: Sequence[HeldHost]) -> list[str]:
    lines = [
        f"{held.host}: {counted(held.pages, 'page')} held until {when(held.until_at)}, because {held.meaning}"
        for held in hosts[:_SHOWN_HOSTS]
    ]
    more = len(hosts) - _SHOWN_HOSTS
    return [*lines, f"and {counted(more, 'more host')}: see the view `held`"] if more > 0 else lines
