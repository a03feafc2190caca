"""The known marks of a stand-in. They catch a single page; the holds catch many, in any wording.

A page that talks about an error has more to say than the error does, so only a short text can be marked.
"""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

from roundcrawl.model.reasons import Reason
from roundcrawl.policy.copies.similarity import words

SHORT_WORDS = 100
_VERY_SHORT_WORDS = 45
_LEAST_WORDS_ON_A_TOPIC = 12
_SPARE_WORDS = 1  # in a heading, beside the wording
_FEW_LINKS = 3
_HEADING_LINES = 2
_PARTS = re.compile(r"\s[-–—|·»:/]+\s|[|!…，。！？?]|\.(?! ?[0-9])|:(?! ?404$)")  # noqa: RUF001
_CLAUSES = re.compile(r",(?![0-9])")
_APOLOGY = re.compile(r"\A\s*(?:(?:oops|whoops|(?:we're |we are )?sorry),\s*)+")
_FILLER = re.compile(
    r"[:.,]|\b(?:[0-9]+|oops|whoops|sorry|error|status|fehler|the|this|that|our|is|are|we're|we|currently|(?:web)?site)\b"
)
_CHALLENGE = re.compile(
    rb"_cf_chl_opt|captcha-delivery\.com|id=.?px-captcha|_Incapsula_Resource\?(?:SWUDNSAI|CWUDNSAI)|anubis_challenge"
    rb"|window\.gokuProps|/\.well-known/sgcaptcha"
)
_CAPTCHA = re.compile(rb"class=.?(?:g-recaptcha|h-captcha|cf-turnstile)")
_TEXT_FIELD = re.compile(rb"<textarea|type=.?(?:email|text)", re.IGNORECASE)
_PASSWORD = re.compile(rb"type=[\"']?password", re.IGNORECASE)
_HIDDEN = re.compile(rb"<form[^>]*(?:display:\s*none|\shidden[\s>=])", re.IGNORECASE)
_MAIN = re.compile(rb"</?main[\s>]", re.IGNORECASE)


@dataclass(frozen=True)
class Mark:
    reason: Reason
    detail: str


def mark_of(url: str, title: str | None, text: str, word_count: int, html: bytes, links: int) -> Mark | None:
    """What shows an HTML page to be a stand-in. A soft 404 has the reason `not_found`."""
    if word_count > SHORT_WORDS:
        return None
    if not (title or text or links) and b"<" not in html:
        return Mark(Reason.EMPTY, "the body is empty")
    is_bare = word_count <= _VERY_SHORT_WORDS and links <= _FEW_LINKS
    if _CHALLENGE.search(html) or (is_bare and _CAPTCHA.search(html) and not _TEXT_FIELD.search(html)):
        return Mark(Reason.BOT_CHECK, "it has the markup of a challenge")
    password = _shown_password(html)
    if password and (is_bare or (word_count <= _VERY_SHORT_WORDS and _is_in_main(html, password.start()))):
        return Mark(Reason.SIGN_IN, "it has a password field and little else")
    text = _plain(text)
    lines = [
        _plain(title or "").replace(":", "|"),
        *[line for line in text.splitlines() if line.strip()][:_HEADING_LINES],
    ]
    headings = [heading for line in lines for heading in _headings_in(line)]
    for reason, (heading, sentence) in _wordings().items():
        if reason is Reason.SIGN_IN and not password:
            continue
        said = next((part for part in headings if _is_all_of(heading, part)), None)
        if said is None and sentence and word_count <= _VERY_SHORT_WORDS and (found := sentence.search(text)):
            said = found[0]
        if said and (password or word_count < _LEAST_WORDS_ON_A_TOPIC or not _is_its_topic(said, url)):
            return Mark(reason, f'it says "{said}"')
    return None


def is_challenge(headers: tuple[tuple[str, str], ...]) -> bool:
    """Whether the headers of an answer declare it a bot check, whatever its status."""
    declared = {("cf-mitigated", "challenge"), ("x-amzn-waf-action", "challenge"), ("x-amzn-waf-action", "captcha")}
    return any((name.lower(), value.lower()) in declared for name, value in headers)


@cache
def _wordings() -> dict[Reason, tuple[re.Pattern[str], re.Pattern[str] | None]]:
    listed = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))
    return {
        Reason(reason): (
            re.compile(rf"(?<![a-z0-9])(?:{'|'.join(kinds['heading'])})(?![a-z0-9])"),
            re.compile("|".join(kinds["sentence"])) if kinds["sentence"] else None,
        )
        for reason, kinds in listed.items()
    }


def _plain(text: str) -> str:
    return text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _headings_in(line: str) -> Iterator[str]:
    """The parts of a line that could stand alone. A clause in the middle of a sentence is none."""
    for part in _PARTS.split(line):
        clauses = _CLAUSES.split(_APOLOGY.sub("", part))
        yield from filter(None, map(str.strip, dict.fromkeys((clauses[0], clauses[-1], part))))


def _is_all_of(wording: re.Pattern[str], heading: str) -> bool:
    rest, found = wording.subn(" ", heading)
    spare = 0 if heading.count(" ") < 2 else _SPARE_WORDS  # "Room 404" is no error
    return bool(found) and len(words(_FILLER.sub(" ", rest))) <= spare


def _is_its_topic(said: str, url: str) -> bool:
    """Whether the address announces these words, as /errors/access-denied does."""
    address = set(re.findall(r"[^\W_]+", unquote(urlsplit(url).path).lower()))
    telling = [word for word in re.findall(r"[^\W_]+", said) if len(word) > 2]
    return 2 * sum(word in address for word in telling) >= max(len(telling), 1)


def _shown_password(html: bytes) -> re.Match[bytes] | None:
    """Apps keep a hidden form in their shell, for the browser's password manager."""
    found = _PASSWORD.search(html)
    return None if found and _HIDDEN.match(html, max(html.rfind(b"<form", 0, found.start()), 0)) else found


def _is_in_main(html: bytes, position: int) -> bool:
    tags = _MAIN.findall(html, 0, position)
    return bool(tags) and not tags[-1].startswith(b"</")
