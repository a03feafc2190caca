"""What a page asks of crawlers, in <meta> tags and response headers."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from roundcrawl.web.uses import HEADER, META, Statement

MAX_REDIRECT_DELAY_SECONDS = 5
_SIGNAL_NAMES = frozenset({"tdm-reservation", "tdm-policy", "content-signal", "content-usage"})
_SIGNAL_RULES = ("noai", "noimageai")
# A name before a colon addresses a crawler, unless it is one of these.
_RULES_WITH_VALUES = frozenset({"max-snippet", "max-image-preview", "max-video-preview", "unavailable_after"})
_NAMED = re.compile(r"\s*([a-z][\w./-]*)\s*:(.*)", re.DOTALL)
_VALUE = re.compile(r":\s*[^\s,;]*")
_RULE = re.compile(r"[a-z_-]+")
# HTML 4.2.5.3, the shared declarative refresh steps.
_REFRESH = re.compile(r"\s*(?=[\d.])(\d*+)[\d.]*+(?:$|(?=[\s;,])\s*[;,]?\s*(?:url\s*=\s*)?(.*))", re.I | re.S | re.A)


@dataclass(frozen=True)
class Directives:
    noindex: bool
    nofollow: bool
    signals: dict[str, str]  # on use for AI and text mining
    statements: list[Statement]  # the same, each with its source


@dataclass(frozen=True)
class Refresh:
    url: str  # as written; empty for the page itself
    is_redirect: bool  # too soon for anyone to read the page


def read_directives(meta: Iterable[tuple[str, str]], headers: Iterable[tuple[str, str]], agent: str) -> Directives:
    """Combine the rules for all crawlers and for `agent`. For a signal, a tag overrules a header, as in TDMRep."""
    agent = agent.lower()
    rules: set[str] = set()
    statements = []
    for source, lines, names_of_rules in ((HEADER, headers, ("x-robots-tag",)), (META, meta, ("robots", agent))):
        for name, value in lines:
            if name.lower() in names_of_rules:
                own = set(_header_rules(value.lower(), agent) if source == HEADER else _rules(value.lower()))
                statements += [
                    Statement(source, rule, "1", f"{name}: {value}") for rule in _SIGNAL_RULES if rule in own
                ]
                rules |= own
            elif name.lower() in _SIGNAL_NAMES:
                statements.append(Statement(source, name.lower(), value.strip(), f"{name}: {value}"))
    signals = {each.name: each.value for each in statements}
    return Directives(bool(rules & {"noindex", "none"}), bool(rules & {"nofollow", "none"}), signals, statements)


def read_refresh(value: str) -> Refresh | None:
    """Read a Refresh header or <meta http-equiv=refresh>."""
    match = _REFRESH.match(value)
    if not match:
        return None
    url = match[2] or ""
    if url.startswith(("'", '"')):
        url = url[1:].partition(url[0])[0]
    return Refresh(url, float(match[1] or 0) <= MAX_REDIRECT_DELAY_SECONDS)


def _header_rules(value: str, agent: str) -> Iterator[str]:
    applies = True
    for part in value.split(","):
        if (named := _NAMED.match(part)) and named[1] not in _RULES_WITH_VALUES:
            applies, part = named[1].partition("/")[0] in (agent, "robots"), named[2]
        if applies:
            yield from _rules(part)


def _rules(value: str) -> list[str]:
    """Return the rules' names without their values, so that `max-image-preview: none` is not read as `none`."""
    return _RULE.findall(_VALUE.sub(" ", value))
