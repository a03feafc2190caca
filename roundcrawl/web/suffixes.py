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
        if host.startswith("[") or host.rpartition(".")[2].isdigit():
            return host
        return self._parsed.privatesuffix(host) or host

    @cached_property
    def _parsed(self) -> Any:
        from publicsuffixlist import PublicSuffixList

        return PublicSuffixList(self.rules)


@cache
def installed() -> SuffixList:
    from publicsuffixlist import PSLFILE

    lines = Path(PSLFILE).read_text(encoding="utf-8").splitlines()
    return SuffixList(line.split()[0] for line in lines if line.strip() and not line.startswith("//"))


@lru_cache(maxsize=4)
def suffix_list(rules: tuple[str, ...]) -> SuffixList:
    return installed() if rules == installed().rules else SuffixList(rules)
