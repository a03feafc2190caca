"""robots.txt by RFC 9309: `select_rules` keeps what is addressed to us, and `Robots` answers from that."""

import codecs
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum
from urllib.parse import quote

import webencodings

from roundcrawl.web.robots.patterns import Patterns, specificity
from roundcrawl.web.urls import target_of
from roundcrawl.web.uses import ROBOTS_FILE, Statement

MAX_ROBOTS_BYTES = 500 * 1024  # 2.5


class _Field(Enum):
    """The value is a pattern for the field's name, with common typos (2.3.1.5: use every line that can be read)."""

    USER_AGENT = r"user[-_ ]?agent"
    ALLOW = r"allow"
    DISALLOW = r"dis{1,2}al{1,2}[oa]w|diasllow"
    CRAWL_DELAY = r"crawl[-_ ]?delay"
    CONTENT_SIGNAL = r"content-signals?"
    CONTENT_USAGE = r"content-usage"
    SITEMAP = r"site-?maps?"


_RULES = (_Field.ALLOW, _Field.DISALLOW)
_SIGNALS = {"content-signal": _Field.CONTENT_SIGNAL, "content-usage": _Field.CONTENT_USAGE}
_FIELD_NAME = re.compile(
    "(?:" + "|".join(f"(?P<{field.name}>{field.value})" for field in _Field) + r")(?:\s*+:|\s|$)", re.IGNORECASE
).match
_NEXT_FIELD = re.compile(rf"\s(?=(?:{'|'.join(field.value for field in _Field)})\s*+:)", re.IGNORECASE)
_SECONDS = re.compile(r"\+?(\d++(?:[.,]\d*+)?|\.\d++)\s*+(?:s|secs?|seconds?)?;?", re.IGNORECASE).fullmatch
_NAMES_ANYONE = re.compile(r"(?:^|,)\s*+\*(?![^\s,;%])").search  # "%" begins a byte that is not UTF-8
_PERCENT_ESCAPES = "roundcrawl.percent"
_INVISIBLE = re.compile("[\0\u200b\ufeff]")
# Before a field's name, such characters are the remains of a byte order mark that was cut or encoded twice.
_NON_ASCII_START = re.compile(r"\A(?:[^\x00-\x7f]|%[89A-F][0-9A-F])++")
_HTML_LINE_BREAK = re.compile(
    r"<script\b.*?(?:</script[^<>]*+>|\Z)|</?(?:html|body|div|p|pre|code|br)(?:[\s/][^<>]*+)?>", re.I | re.S
)


@dataclass(frozen=True, slots=True)
class _RobotsLine:
    field: _Field
    value: str
    text: str
    has_colon: bool


def select_rules(body: bytes, agent: str) -> str:
    """Return the lines of a robots.txt that apply to `agent`, as the site wrote them, and its Sitemap lines."""
    names_us = re.compile(rf"(?:^|,)\s*+{re.escape(agent)}(?![\w-])", re.IGNORECASE).search
    ours: list[str] = []
    anyones: list[str] = []
    sitemaps: list[str] = []
    named = False
    # Only a rule ends a group's User-agent lines (2.2.4). A Crawl-delay or a signal that stands among them is
    # meant for the agents just above it, and one above every group for anyone.
    group: set[str] = set()
    addressed = {"anyone"}
    group_has_rules = False
    previous = None
    for line in _read_file(body):
        if line.field is _Field.SITEMAP:
            sitemaps.append(line.text)
            continue
        if line.field is _Field.USER_AGENT:
            if group_has_rules:
                group, group_has_rules = set(), False
            if previous is not _Field.USER_AGENT:
                addressed = set()
            if names_us(line.value):
                named = True
                addressed.add("us")
            elif _NAMES_ANYONE(line.value):
                addressed.add("anyone")
            group |= addressed
        else:
            if line.field in _RULES:
                addressed, group_has_rules = group, True
            if line.value and "us" in addressed:
                ours.append(line.text)
            if line.value and "anyone" in addressed:
                anyones.append(line.text)
        previous = line.field
    return "\n".join(dict.fromkeys([*(ours if named else anyones), *sitemaps]))


def has_directives(body: bytes) -> bool:
    """Whether any line is clearly one of a robots.txt. It takes the colon, since prose may begin with "Allow"."""
    return any(line.has_colon for line in _read_file(body))


class Robots:
    """What the text from `select_rules` permits. An empty text allows everything."""

    def __init__(self, rules: str) -> None:
        lines = [line for line in _read_lines(rules) if line.value]
        self.sitemaps: list[str] = [line.value for line in lines if line.field is _Field.SITEMAP]
        delays = (_seconds(line.value) for line in lines if line.field is _Field.CRAWL_DELAY)
        self.crawl_delay: float | None = max((delay for delay in delays if delay is not None), default=None)
        # 2.2.2: the longest match decides, and Allow wins a tie.
        self._rules = sorted(
            (line for line in lines if line.field in _RULES),
            key=lambda rule: (-specificity(rule.value), rule.field is _Field.DISALLOW),
        )
        # An Allow that outranks no Disallow changes nothing, and "Allow: /" would make every URL a search.
        while self._rules and self._rules[-1].field is _Field.ALLOW:
            self._rules.pop()
        self._patterns = Patterns([rule.value for rule in self._rules])
        self._signals = {
            name: _Signal(name, own)
            for name, field in _SIGNALS.items()
            if (own := [line for line in lines if line.field is field])
        }

    def forbidding_rule(self, url: str) -> str | None:
        """The line that forbids a normal URL, or None if it may be fetched."""
        target = target_of(url)
        index = self._patterns.first_match(target)
        if index is None or target == "/robots.txt":
            return None
        rule = self._rules[index]
        return rule.text if rule.field is _Field.DISALLOW else None

    def signals(self, url: str) -> dict[str, str]:
        """The site's "content-signal" and "content-usage" preferences for a normal URL, where it states any."""
        stated = {name: signal.statements(url) for name, signal in self._signals.items()}
        return {name: ", ".join(each.value for each in own) for name, own in stated.items() if own}

    def statements(self, url: str) -> list[Statement]:
        """The lines behind those preferences."""
        return [each for signal in self._signals.values() for each in signal.statements(url)]


class _Signal:
    """Values of the form `[path-pattern] preferences`. The longest pattern applies (draft-ietf-aipref-attach)."""

    def __init__(self, name: str, lines: list[_RobotsLine]) -> None:
        by_pattern: dict[str, list[Statement]] = {}
        for line in lines:
            pattern, *stated = line.value.split(maxsplit=1) if line.value.startswith(("/", "*")) else ("/", line.value)
            by_pattern.setdefault(pattern, []).extend(Statement(ROBOTS_FILE, name, each, line.text) for each in stated)
        patterns = sorted(by_pattern, key=specificity, reverse=True)
        self._patterns = Patterns(patterns)
        self._statements = [by_pattern[pattern] for pattern in patterns]

    def statements(self, url: str) -> list[Statement]:
        index = self._patterns.first_match(target_of(url))
        return [] if index is None else self._statements[index]


def _percent_escapes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return quote(error.object[error.start : error.end]), error.end


codecs.register_error(_PERCENT_ESCAPES, _percent_escapes)


def _decode(body: bytes) -> str:
    """Return the text within the size limit. Bytes that are not UTF-8 become the escapes that a URL would have."""
    text: str = webencodings.decode(body[: MAX_ROBOTS_BYTES + 1], "utf-8", _PERCENT_ESCAPES)[0]
    if len(body) >= MAX_ROBOTS_BYTES:
        # Half a rule says something else: "Allow: /public" could become "Allow: /".
        text = text[: max(text.rfind("\n"), text.rfind("\r"), 0)]
    return _INVISIBLE.sub("", text)


def _read_file(body: bytes) -> Iterator[_RobotsLine]:
    """Yield the lines of a file as served. Some sites wrap it in HTML, where a line without its colon is prose."""
    text = _decode(body)
    if text.lstrip().startswith("<"):
        return (line for line in _read_lines(_HTML_LINE_BREAK.sub("\n", text)) if line.has_colon)
    return _read_lines(text)


def _read_lines(text: str) -> Iterator[_RobotsLine]:
    for written in text.replace("\r", "\n").split("\n"):
        line = _NON_ASCII_START.sub("", written.partition("#")[0]).strip()
        # A file that has lost its line breaks is one line, which begins with its first agent.
        is_agent = (first := _FIELD_NAME(line)) and first.lastgroup == _Field.USER_AGENT.name
        for each in _NEXT_FIELD.split(line) if is_agent else [line]:
            if (name := _FIELD_NAME(each)) and name.lastgroup:
                yield _RobotsLine(_Field[name.lastgroup], each[name.end() :].strip(), each, name[0].endswith(":"))


def _seconds(value: str) -> float | None:
    number = _SECONDS(value)
    if number is None:
        return None
    seconds = float(number[1].replace(",", "."))
    return seconds if math.isfinite(seconds) else None
