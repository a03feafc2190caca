"""Keeps the known rules when robots.txt vanishes or turns into something else, which is usually a site's fault."""

import re
from dataclasses import replace

from roundcrawl.model.records import DAY, RulesFile
from roundcrawl.web.robots.rules import has_directives
from roundcrawl.web.tdmrep import TDMREP_PATH

MISSING = "missing"  # a 404 or an empty file, which is also how an owner withdraws the rules
BROKEN = "broken"  # a page, a refusal, or a redirect to either
FORBIDDEN = "forbidden"  # a TDMRep file that robots.txt keeps us from
_LONGEST_DOUBT_SECONDS = 30 * DAY  # as for a file that cannot be reached (RFC 9309, 2.3.1.4)
_NOT_A_COMMENT = re.compile(rb"^[ \t]*[^#\s]", re.MULTILINE)


def classify_answer(url: str, status: int | None, body: bytes) -> str | None:
    """Return MISSING or BROKEN for the final answer to a robots.txt request, or None if it is a real robots.txt."""
    is_in_place = url.endswith(("/robots.txt", TDMREP_PATH))
    if not 200 <= (status or 0) < 300:
        return MISSING if status in (404, 410) and is_in_place else BROKEN
    text = body.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe")  # whatever its encoding
    if not text.strip():
        return MISSING if is_in_place else BROKEN
    return None if has_directives(body) or not _NOT_A_COMMENT.search(text) else BROKEN


def origin_with_kept_rules(earlier: RulesFile | None, doubt: str | None, agent: str, now: float) -> RulesFile | None:
    """Return the origin with its earlier rules if those stay in force despite the doubtful answer, or else None."""
    if not (doubt and earlier and earlier.rules):
        return None
    doubted_at = earlier.doubted_at or now
    if now > doubted_at + _LONGEST_DOUBT_SECONDS:
        return None
    return RulesFile(earlier.origin, agent, now, earlier.rules, doubt=doubt, doubted_at=doubted_at)


def is_missing(origin: RulesFile, since: float) -> bool:
    """Whether the origin's robots.txt was found to be missing at or after `since`."""
    return origin.doubt == MISSING and origin.checked_at >= since and not origin.problem


def without_lapsed_rules(origin: RulesFile, since: float) -> RulesFile:
    """Return the origin without its kept rules, if its robots.txt has been found missing since `since`."""
    return replace(origin, rules="", doubt=None, doubted_at=None) if is_missing(origin, since) else origin
