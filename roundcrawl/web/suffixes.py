"""The public suffix list, which says where a registrable domain begins."""

from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any


class SuffixList:
    def __init__(self, rules: Iterable[str]) -> None:
        self.rules = tuple(rules)
        self.domain_of = lru_cache(maxsize=65_536)(self._domain_of)

    def _domain_of(self, host: str) -> str:
        """The registrable domain of a normal host, or the host itself if it is an address or has none."""
        # WHATWG reads every host whose last label is a number as an IPv4 address.
        front, _, last = host.rpartition(".")
        if host.startswith("[") or last.isdigit():
            return host
        ending = f"{front.rpartition('.')[2]}.{last}"
        is_ordinary = "xn--" not in ending and ".." not in f".{host}." and "." in host
        if is_ordinary and ending not in self._endings and f"*.{last}" not in self._endings:
            return ending  # no rule reaches past its last label, and the library takes several times as long to say so
        return self._parsed.privatesuffix(host) or host

    @cached_property
    def _endings(self) -> frozenset[str]:
        """The last two labels of each rule."""
        return frozenset(".".join(rule.lower().lstrip("!").split(".")[-2:]) for rule in self.rules)

    @cached_property
    def _parsed(self) -> Any:
        from publicsuffixlist import PublicSuffixList

        return PublicSuffixList(self.rules)


@cache
def installed() -> SuffixList:
    """Return the list that comes with the `publicsuffixlist` package."""
    from publicsuffixlist import PSLFILE

    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    return SuffixList(line.split()[0] for line in lines if line.strip() and not line.startswith("//"))


@lru_cache(maxsize=4)
def suffix_list(rules: tuple[str, ...]) -> SuffixList:
    return installed() if rules == installed().rules else SuffixList(rules)
