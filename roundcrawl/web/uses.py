"""What a site's statements say of each use of its content: Content Signals, AIPREF, TDMRep and `noai`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

USES = ("search", "ai-input", "ai-train")
AI_USES = frozenset({"ai-input", "ai-train"})  # those that TDMRep and `noai` speak of
ALLOWED, REFUSED, NOT_SAID = "allowed", "refused", "not_said"
ROBOTS_FILE, TDMREP_FILE, HEADER, META, RECORDED = "robots.txt", "tdmrep.json", "header", "meta", "recorded"
RESERVATION = "tdm-reservation"

_AIPREF_LABELS = {"search": "search", "ai-train": "train-ai"}
# A dictionary of RFC 9651, 3.2. Its values are told apart only as far as it takes to find where they end.
_KEY, _ITEM = r"[a-z*][a-z0-9_.*-]*+", r'(?:%?"(?:[^"\\]|\\.)*+"|[^\s,;()"]++)'
_MEMBER = re.compile(rf"({_KEY})(?:=({_ITEM}|\([^)]*+\)))?(?:; *+{_KEY}(?:={_ITEM})?)*+")
_DICTIONARY = re.compile(rf"{_MEMBER.pattern}(?:[ \t]*+,[ \t]*+{_MEMBER.pattern})*")


class Statement(NamedTuple):
    """One signal that applies to a page."""

    source: str
    name: str  # as a key of `signals`
    value: str
    rule: str  # as the site wrote it


class Answer(NamedTuple):
    """Whether a use is allowed, with the statement that decides it."""

    use: str
    answer: str
    source: str | None = None
    rule: str | None = None

    def __str__(self) -> str:
        return f"{self.use} is {self.answer} ({self.source}): {self.rule}"


def answer_for(use: str, statements: Sequence[Statement]) -> Answer:
    """Combine the statements on a page, in which a header comes before a tag. Any refusal wins.

    TDMRep lets a tag overrule a header. It lets both overrule the site's file, but what that reserves is not requested.
    """
    own = [s for s in statements if s.name == RESERVATION and s.source != TDMREP_FILE and s.value in ("0", "1")]
    standing = [s for s in statements if s not in own] + own[-1:]
    said = [Answer(use, answer, each.source, each.rule) for each in standing if (answer := _read(each, use))]
    return min(said, key=lambda each: each.answer != REFUSED, default=Answer(use, NOT_SAID))


def as_recorded(signals: dict[str, str]) -> list[Statement]:
    """Return the statements in `signals` that were stored without their source."""
    return [Statement(RECORDED, name, value, f"{name}: {value}") for name, value in signals.items()]


def _read(statement: Statement, use: str) -> str | None:
    name, value = statement.name, statement.value
    if name == "content-signal":
        given = re.findall(rf"(?<![\w-]){use}\s*=\s*(yes|no)\b", value.lower())
        return REFUSED if "no" in given else ALLOWED if given else None
    if name == "content-usage":  # the last value of a label counts, and a malformed dictionary says nothing
        members = dict(_MEMBER.findall(value)) if _DICTIONARY.fullmatch(value) else {}
        return {"y": ALLOWED, "n": REFUSED}.get(members.get(_AIPREF_LABELS.get(use), ""))
    return {"0": ALLOWED, "1": REFUSED}.get(value) if name in (RESERVATION, "noai") and use in AI_USES else None
