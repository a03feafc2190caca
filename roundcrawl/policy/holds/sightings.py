"""Compares a page before and after a visit, and describes what it has turned into if it is no longer itself."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from roundcrawl.model.holds import Hold
from roundcrawl.model.reasons import MARKED, Reason
from roundcrawl.model.records import State, Url
from roundcrawl.policy.admission import MAX_HOPS
from roundcrawl.policy.copies.similarity import MIN_WORDS, NEAR_COPY
from roundcrawl.policy.stand_ins.likeness import share_kept, sketch
from roundcrawl.policy.stand_ins.marks import SHORT_WORDS, mark_in_heading
from roundcrawl.web.urls import domain_of, host_of

OWNER_REQUESTED = (Reason.GONE, Reason.NOINDEX, Reason.ROBOTS)  # the site owner's explicit wish, which is never held
_LEAST_WORDS_TO_LOSE = 50
_MOST_WORDS_OF_A_NOTICE = 2 * SHORT_WORDS


class Doubt(Enum):
    """The confirmation that a page's answer needs when no other page has turned into the same thing."""

    NONE = auto()
    WITNESS = auto()  # another page has to work after it
    SECOND_LOOK = auto()  # it has to come again, in a round in which another page works


@dataclass(frozen=True)
class Text:
    title: str | None
    text: str
    word_count: int
    mime_type: str = "text/html"


@dataclass(frozen=True)
class Visit:
    """A known URL before and after this round's fetch, with its old and new text."""

    before: Url
    after: Url
    document: str | None = None  # the URL of the document that it had, or was a copy of
    old: Text | None = None  # both texts are omitted if the page is clearly still itself
    new: Text | None = None

    @property
    def at(self) -> float:
        return self.after.last_fetched_at or 0

    @property
    def gave_page(self) -> bool:
        return self.after.state == State.FETCHED and self.after.reason is None


@dataclass(frozen=True)
class Sighting:
    """One page that this round found to have turned into something else."""

    hold: Hold
    doubt: Doubt = Doubt.NONE
    is_noted: bool = False  # remember it even if it is alone, since it may be the first of many
    is_short: bool = False
    is_halved: bool = False  # its text is under half as long as it was
    is_replaced_by_notice: bool = False  # a much shorter text with another title has replaced its own
    kept_title: frozenset[str] = frozenset()  # the words that its old and new titles share, if they are much the same
    values_hash: str | None = None  # of its records, if it had some before as well
    last_healthy_at: float = 0

    @property
    def is_like_a_stand_in(self) -> bool:
        return self.is_replaced_by_notice or self.hold.reason in MARKED


def sighting_of(visit: Visit, visits: Mapping[str, Visit], targets: Collection[str]) -> Sighting | None:
    """Describe what the page has turned into, or return None. `targets` are where its host's other pages redirect."""
    before, after = visit.before, visit.after
    loses_document = bool(before.content_hash and not after.content_hash)
    if loses_document and after.reason == Reason.SHELL:  # its document was this very shell
        return None
    hold = Hold(
        url_id=after.url_id,
        url=after.url,
        host=after.host,
        reason=after.reason or Reason.STAND_IN,
        seen_at=visit.at,
        document=visit.document,
    )
    if after.redirect_target:
        found = _redirect(visit, hold, visits, loses_document)
    elif visit.new and after.reason not in MARKED and (found_in_text := _text(visit, visit.new, hold, targets)):
        found = found_in_text
    elif after.reason == Reason.NOT_FOUND and loses_document:
        found = Sighting(hold, Doubt.WITNESS)
    elif after.reason in (Reason.NOT_FOUND, Reason.TRAP, *MARKED, *OWNER_REQUESTED):
        found = Sighting(hold, is_noted=True)
    else:
        return None
    return replace(found, last_healthy_at=before.last_checked_at or 0)


def is_still_its_own(likeness_to_old: float, after: Url) -> bool:
    """Whether a page is still itself. One with noindex has to be more alike, as menus can be half of a text."""
    return likeness_to_old >= (NEAR_COPY if after.reason == Reason.NOINDEX else 0.5)


def redirect_chain(start: Url, known: Callable[[str], Url | None]) -> list[str]:
    """Follow the redirects from `start` through the `known` URLs, and return each target in order."""
    chain: list[str] = []
    step: Url | None = start
    while step and (target := step.redirect_target) and len(chain) < MAX_HOPS:
        chain.append(target)
        step = known(target)
    return chain


def targets_of(visits: Mapping[str, Visit]) -> set[str]:
    """Return the URLs to which pages that had a document now redirect."""
    moved = (visit for visit in visits.values() if visit.document and visit.after.state == State.REDIRECTED)
    return {target for visit in moved if (found := sighting_of(visit, visits, ())) and (target := found.hold.target)}


def _text(visit: Visit, new: Text, hold: Hold, targets: Collection[str]) -> Sighting | None:
    old, is_short = visit.old, new.word_count <= SHORT_WORDS
    if not new.text and "html" not in new.mime_type:  # a picture or a scan, which has no text to be judged by
        return None
    if old and old.text and not new.text:
        return Sighting(hold.replace(reason=Reason.EMPTY), is_noted=True)
    if old and _says_much_the_same(old, new, visit.after):
        return None
    if old and is_short and "html" in old.mime_type and new.mime_type == "text/plain":  # as a proxy words its errors
        return Sighting(hold.replace(reason=Reason.ERROR_PAGE), is_noted=True)
    # An error heading proves nothing on a new page, but is enough on a page that has lost its own text.
    mark = mark_in_heading(hold.url, new.title, new.text) if is_short and visit.gave_page else None
    if old and mark and not mark_in_heading(hold.url, old.title, old.text):
        return Sighting(hold.replace(reason=mark.reason if mark.reason in MARKED else Reason.ERROR_PAGE), is_noted=True)
    hold = hold.replace(reason=Reason.STAND_IN, sketch=sketch(new.text, hold.url, old.title if old else None))
    if old is None:
        target = next((each for each in (hold.url, without_query(hold.url)) if each in targets), None)
        return Sighting(hold.replace(target=target if is_short else None), is_short=is_short)
    return _rewritten(visit, old, new, hold)


def _rewritten(visit: Visit, old: Text, new: Text, hold: Hold) -> Sighting:
    is_short, is_halved = new.word_count <= SHORT_WORDS, 2 * new.word_count < old.word_count
    if new.title == old.title and not is_halved and visit.gave_page:  # a front page changes in this way
        doubt = Doubt.NONE
    else:
        doubt = Doubt.SECOND_LOOK if is_short else Doubt.WITNESS
    is_much_shorter = old.word_count > max(1.5 * new.word_count, _LEAST_WORDS_TO_LOSE)
    return Sighting(
        hold,
        doubt,
        is_short=is_short,
        is_halved=is_halved,
        is_replaced_by_notice=new.title != old.title and is_much_shorter and new.word_count <= _MOST_WORDS_OF_A_NOTICE,
        kept_title=_shared_words(old.title, new.title) if visit.gave_page else frozenset(),
        values_hash=visit.after.values_hash if visit.gave_page and visit.before.values_hash else None,
    )


def _shared_words(old_title: str | None, new_title: str | None) -> frozenset[str]:
    old, new = frozenset((old_title or "").split()), frozenset((new_title or "").split())
    return old & new if 2 * len(old & new) >= max(len(old), len(new)) else frozenset()


def _says_much_the_same(old: Text, new: Text, after: Url) -> bool:
    if new.title == old.title and max(old.word_count, new.word_count) < MIN_WORDS:  # "In stock" has become "Sold out"
        return True
    return is_still_its_own(share_kept(old.text, new.text), after)


def _redirect(visit: Visit, hold: Hold, visits: Mapping[str, Visit], loses_document: bool) -> Sighting:
    end = redirect_chain(visit.after, lambda url: visits[url].after if url in visits else None)[-1]
    landing, keeps_name = visits.get(end), _keeps_name(hold.url, end)
    hold = hold.replace(reason=Reason.REDIRECT)
    if landing and landing.after.reason in MARKED:
        reason = Reason(landing.after.reason)  # a redirect to a stand-in is that stand-in
        hold, keeps_name = hold.replace(reason=reason, target=end, sketch=sketch(reason, end)), False
    elif landing and landing.gave_page and landing.new:
        hold = hold.replace(target=end, sketch=sketch(landing.new.text, end))
    else:  # drop the query, in which a sign-in page carries the URL to return to
        hold = hold.replace(target=end if keeps_name else without_query(end))
    if not loses_document:
        return Sighting(hold, is_noted=visit.before.state != State.REDIRECTED and not keeps_name)
    return Sighting(hold, Doubt.NONE if keeps_name else Doubt.SECOND_LOOK)


def _keeps_name(source: str, target: str) -> bool:
    """Whether a redirect keeps the file name and query, as in a move to another scheme, host or folder."""
    old, new = (urlsplit(url.replace("#", "/")) for url in (source, target))  # a route counts as part of the path
    name = PurePosixPath(old.path).stem
    is_named = bool(name or old.query) or domain_of(host_of(source)) == domain_of(host_of(target))
    return is_named and name == PurePosixPath(new.path).stem and old.query == new.query


def without_query(url: str) -> str:
    return url.partition("?")[0]
