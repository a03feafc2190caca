"""A host's template: the parts that most of its pages repeat, as learned from a sample of them.

Each change of it is a new version, and the earlier versions stay known. A page that is fetched again can so be cut as
it was before, which tells whether the page has changed or only what is known of its host.
"""

import re
from array import array
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from roundcrawl.extract.layout import Place, lengths_at_ends, parts_of, places_of, template_parts, title_key
from roundcrawl.extract.parts import Part, text_of
from roundcrawl.extract.records import Page
from roundcrawl.policy.copies.similarity import signature
from roundcrawl.policy.noise import names_a_currency

SAMPLE_PAGES = 48
_FEWEST_PAGES = 4
_LEARNED_ABOVE, _FORGOTTEN_BELOW = 0.5, 0.1  # shares of the sample; the gap keeps a template from flapping
_PARTS_AT_EACH_END = 32
_MOST_ENTRIES = 1000
_OWN_SHARE, _OWN_LENGTH = 0.2, 300
_LONGEST_FACT, _LONGEST_CALLOUT = 160, 500
_QUANTITY = re.compile(r"(?<![\d:./-])(?!(?:19|20)\d\d(?!\d))\d+(?:[.,]\d+)?(?![:./-]?\d)")  # no year, date or clock
_LABEL = re.compile(r"\W*\w{2,15}\W*")  # such as "Warning", as the title of a box
_CALLOUT = re.compile(r">|\W*\w{2,15}[* \xa0]*[:\uff1a!](?!/)")  # a quote, or a line such as "Warning: ..."


class SampledPage(NamedTuple):
    """The keys and lengths of the parts at both ends of a page."""

    url_id: int
    title: int
    keys: "array[int]"  # arrays, as a batch holds a sample for each of its hosts
    lengths: "array[int]"


class TemplateEntry(NamedTuple):
    """A part that is or was in a template."""

    key: int
    since: int  # the first version that has it
    until: int | None  # the first that no longer does


@dataclass
class Template:
    """Every version of one host's template, and the sample of pages that it learns from."""

    version: int = 0
    entries: list[TemplateEntry] = field(default_factory=list)
    sample: list[SampledPage] = field(default_factory=list)  # the oldest first

    @classmethod
    def from_row(cls, row: Mapping[str, Any]) -> "Template":
        sample = [
            SampledPage(page["url_id"], page["title"], array("I", page["keys"]), array("I", page["lengths"]))
            for page in row["sampled"]
        ]
        return cls(row["version"], [TemplateEntry(**entry) for entry in row["entries"]], sample)

    def as_row(self) -> dict[str, Any]:
        sample = [page._asdict() | {"keys": list(page.keys), "lengths": list(page.lengths)} for page in self.sample]
        return {"version": self.version, "entries": [entry._asdict() for entry in self.entries], "sampled": sample}

    def keys(self, version: int | None = None) -> frozenset[int]:
        """Return the keys of the parts in a version, by default the newest."""
        at = self.version if version is None else version
        return frozenset(key for key, since, until in self.entries if since <= at and (until is None or at < until))

    def learn(self, layouts: Mapping[int, bytes]) -> None:
        """Learn from layouts by URL id. They replace half of a full sample at most, as a batch may be all alike."""
        fresh = {url_id: _sampled(url_id, layout) for url_id, layout in layouts.items()}
        sample = [fresh.pop(page.url_id, page) for page in self.sample]
        room = max(SAMPLE_PAGES - len(sample), SAMPLE_PAGES // 2)
        self.sample = [*sample, *sorted(fresh.values())[:room]][-SAMPLE_PAGES:]
        if len(self.sample) < _FEWEST_PAGES:
            return
        pages = _distinct_pages(self.sample)
        counts, known = Counter(chain.from_iterable(pages)), self.keys()
        least = max(_FEWEST_PAGES, int(_LEARNED_ABOVE * len(pages)) + 1)
        learned = sorted(key for key, count in counts.items() if count >= least and key not in known)
        forgotten = {key for key in known if counts[key] < _FORGOTTEN_BELOW * len(pages)}
        if learned or forgotten:
            self.version += 1
            entries = [
                e._replace(until=self.version) if e.key in forgotten and not e.until else e for e in self.entries
            ]
            entries += [TemplateEntry(key, self.version, None) for key in learned]
            self.entries = sorted(entries, key=lambda entry: entry.until or self.version + 1)[-_MOST_ENTRIES:]

    def versions_for(self, places: Sequence[Place]) -> list[frozenset[int]]:
        """Return the keys of each version that may cut a page in a way of its own, the newest first."""
        present = {place.key for place in places}
        steps = {0} | {version for e in self.entries if e.key in present for version in (e.since, e.until or 0)}
        return [self.keys(step) for step in sorted(steps, reverse=True)]

    def cuts(self, places: Sequence[Place]) -> list[frozenset[int]]:
        """Return the numbers of the parts that any version cuts from a page, those of the newest first."""
        return list(dict.fromkeys(template_parts(places, keys) for keys in self.versions_for(places)))


def without_template(page: Mapping[str, Any], keys: Collection[int]) -> list[Part] | None:
    """Return the parts that are left of a page once the template `keys` is cut out, or None if that cuts nothing.

    `page` is a row of `pages` or the fields of a Page.
    """
    places = places_of(page["layout"]) if keys and page["layout"] else []
    if not (cut := template_parts(places, keys)):
        return None
    parts = parts_of(page)
    titles = {n for n in cut if n + 1 in cut and not parts[n].level and _LABEL.fullmatch(parts[n].markdown)}
    boxed = {n + step for n in titles if len(parts[n + 1].text) <= _LONGEST_CALLOUT for step in (0, 1)}
    cut = template_parts(places, keys, spared=boxed | {n for n in cut if _is_about_the_page(parts[n])})
    return [part for number, part in enumerate(parts) if number not in cut] if cut else None


def _is_about_the_page(part: Part) -> bool:
    """A price, a quantity or a warning holds for the page's subject, however many pages have the same."""
    is_fact = len(part.text) <= _LONGEST_FACT and _QUANTITY.search(part.text)
    is_callout = len(part.text) <= _LONGEST_CALLOUT and _CALLOUT.match(part.markdown)
    return bool(is_fact or is_callout) or names_a_currency(part.text)


class BatchTemplate:
    """What one batch has seen of a host's template so far, for the verdicts on traps, which cannot wait for its end."""

    def __init__(self) -> None:
        self._template = Template()
        self._keys: frozenset[int] = frozenset()
        self._layouts: dict[int, bytes] = {}

    def own_signature(self, url_id: int, page: Page) -> bytes | None:
        """Learn from a page, and return its signature without the template, if enough text is left for one."""
        if not page.takes_template or not page.layout or not page.signature:
            return page.signature
        if len(self._template.sample) < SAMPLE_PAGES:
            self._layouts[url_id] = page.layout
            if len(self._layouts) >= max(_FEWEST_PAGES, len(self._template.sample) // 2):
                self._template.learn(self._layouts)
                self._keys, self._layouts = self._template.keys(), {}
        own = without_template(vars(page), self._keys)
        return (signature(text_of(own)) if own else None) or page.signature


def _sampled(url_id: int, layout: bytes) -> SampledPage:
    lengths = lengths_at_ends(layout, _PARTS_AT_EACH_END)
    return SampledPage(url_id, title_key(layout), array("I", lengths), array("I", lengths.values()))


def _distinct_pages(sample: Sequence[SampledPage]) -> list[set[int]]:
    """Copies, revisions and the pages of a calendar count once, or their text would pass for the template.

    Those are the pages of one title that have next to nothing but what most of the sample has.
    """
    counts = Counter(chain.from_iterable(page.keys for page in sample))
    pages: dict[tuple[int, int | None], set[int]] = {}
    for page in sample:
        rare = [
            (size, key) for key, size in zip(page.keys, page.lengths, strict=True) if 2 * counts[key] <= len(sample)
        ]
        has_own_text = sum(size for size, _ in rare) > min(_OWN_SHARE * sum(page.lengths), _OWN_LENGTH)
        pages.setdefault((page.title, max(rare)[1] if has_own_text else None), set()).update(page.keys)
    return list(pages.values())
