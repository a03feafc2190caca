"""Recognises a single stand-in by its wording and markup. The holds catch many at once, in any wording.

A real page about an error is longer than the error, so only a short text can count as a stand-in, and only a very short
one by its heading alone.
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
_MOST_WORDS_OF_A_DEFAULT_PAGE = 700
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
class StandInMark:
    reason: Reason
    detail: str


@dataclass(frozen=True)
class _Wordings:
    """The patterns of wordings.toml, which describes them."""

    headings: dict[Reason, re.Pattern[str]]
    sentences: dict[Reason, re.Pattern[str]]
    apology: re.Pattern[str]
    default_title: re.Pattern[str]
    default_text: re.Pattern[str]


def mark_of(url: str, title: str | None, text: str, word_count: int, html: bytes, links: int) -> StandInMark | None:
    """Return what shows an HTML page to be a stand-in, or None. A soft 404 has the reason `not_found`."""
    if word_count <= _MOST_WORDS_OF_A_DEFAULT_PAGE and _is_default_page(url, title, text):
        return StandInMark(Reason.ERROR_PAGE, "it is the default page of a web server")
    if word_count > SHORT_WORDS:
        return None
    if not (title or text or links) and b"<" not in html:
        return StandInMark(Reason.EMPTY, "the body is empty")
    is_bare = word_count <= _VERY_SHORT_WORDS and links <= _FEW_LINKS
    if _CHALLENGE.search(html) or (is_bare and _CAPTCHA.search(html) and not _TEXT_FIELD.search(html)):
        return StandInMark(Reason.BOT_CHECK, "it has the markup of a challenge")
    password = _shown_password(html)
    if password and (is_bare or (word_count <= _VERY_SHORT_WORDS and _is_in_main(html, password.start()))):
        return StandInMark(Reason.SIGN_IN, "it has a password field and little else")
    heading = mark_in_heading(url, title, text, has_password=bool(password))
    if word_count <= _VERY_SHORT_WORDS:
        return heading or _mark_in_sentence(url, text, has_password=bool(password))
    if heading and (password or _wordings().apology.search(_plain(text)) or _mark_in_sentence(url, text)):
        return heading
    return None


def mark_in_heading(url: str, title: str | None, text: str, *, has_password: bool = False) -> StandInMark | None:
    """Return the kind of stand-in that a page's title or first lines announce, however long the page is."""
    first_lines = [line for line in _plain(text).splitlines() if line.strip()][:_HEADING_LINES]
    headings = [part for line in (_plain(title or "").replace(":", "|"), *first_lines) for part in _headings_in(line)]
    for reason, wording in _wordings().headings.items():
        said = next((part for part in headings if _is_all_of(wording, part)), None)
        if said and (has_password or (reason is not Reason.SIGN_IN and not _is_page_topic(said, url, text))):
            return StandInMark(reason, f'it says "{said}"')
    return None


def is_challenge(headers: tuple[tuple[str, str], ...]) -> bool:
    """Whether the headers of an answer declare it a bot check, whatever its status."""
    declared = {("cf-mitigated", "challenge"), ("x-amzn-waf-action", "challenge"), ("x-amzn-waf-action", "captcha")}
    return any((name.lower(), value.lower()) in declared for name, value in headers)


def _mark_in_sentence(url: str, text: str, *, has_password: bool = False) -> StandInMark | None:
    for reason, wording in _wordings().sentences.items():
        if (found := wording.search(_plain(text))) and (has_password or not _is_page_topic(found[0], url, text)):
            return StandInMark(reason, f'it says "{found[0]}"')
    return None


def _is_default_page(url: str, title: str | None, text: str) -> bool:
    wordings, title = _wordings(), _plain(title or "")
    is_worded = wordings.default_title.fullmatch(title) and wordings.default_text.search(_plain(text))
    return bool(is_worded) and not _is_page_topic(title, url, text)


@cache
def _wordings() -> _Wordings:
    listed = tomllib.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))
    apologies, default_page = listed.pop("apologies"), listed.pop("default_page")
    return _Wordings(
        headings={
            Reason(reason): re.compile(rf"(?<![a-z0-9])(?:{'|'.join(kinds['heading'])})(?![a-z0-9])")
            for reason, kinds in listed.items()
        },
        sentences={Reason(reason): _any_of(kinds["sentence"]) for reason, kinds in listed.items() if kinds["sentence"]},
        apology=_any_of(apologies),
        default_title=_any_of(default_page["title"]),
        default_text=_any_of(default_page["sentence"]),
    )


def _any_of(patterns: list[str]) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


def _plain(text: str) -> str:
    return text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


def _headings_in(line: str) -> Iterator[str]:
    """Yield the parts of a line that could be a heading, which a clause in the middle of a sentence cannot."""
    for part in _PARTS.split(line):
        clauses = _CLAUSES.split(_APOLOGY.sub("", part))
        yield from filter(None, map(str.strip, dict.fromkeys((clauses[0], clauses[-1], part))))


def _is_all_of(wording: re.Pattern[str], heading: str) -> bool:
    rest, found = wording.subn(" ", heading)
    spare = 0 if heading.count(" ") < 2 else _SPARE_WORDS  # "Room 404" is no error
    return bool(found) and len(words(_FILLER.sub(" ", rest))) <= spare


def _is_page_topic(said: str, url: str, text: str) -> bool:
    """Whether the page is about these words: its URL has them, as /errors/access-denied does, and it says more."""
    if len(words(text)) < _LEAST_WORDS_ON_A_TOPIC:
        return False
    address = set(re.findall(r"[^\W_]+", unquote(urlsplit(url.replace("#", "/")).path).lower()))
    telling = [word for word in re.findall(r"[^\W_]+", said) if len(word) > 2]
    return 2 * sum(word in address for word in telling) >= max(len(telling), 1)


def _shown_password(html: bytes) -> re.Match[bytes] | None:
    """Find a password field, unless its form is hidden, as apps hide one for the browser's password manager."""
    found = _PASSWORD.search(html)
    return None if found and _HIDDEN.match(html, max(html.rfind(b"<form", 0, found.start()), 0)) else found


def _is_in_main(html: bytes, position: int) -> bool:
    tags = _MAIN.findall(html, 0, position)
    return bool(tags) and not tags[-1].startswith(b"</")
