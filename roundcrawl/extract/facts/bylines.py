"""The authors, dates and tags that a page shows: those nearest to its headline, and no comment's or teaser's."""

import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import cached_property, lru_cache
from itertools import chain, islice, pairwise, takewhile

from turbohtml import Document, Element, Node, Text

from roundcrawl.extract.facts.moments import DAY, read_moment
from roundcrawl.extract.facts.names import CREDIT, UNSPACED_CREDIT, read_names

# Each selector in a list costs a test of every element, so those that have a part in common stand behind that part.
_AUTHOR_LINK = (
    "a[rel~=author], a[href*='/aut']:is([href*='/author/'], [href*='/authors/'], [href*='/autor/'], [href*='/auteur/'])"
)
_AUTHORS = (
    "[class*=aut i]:is([class*=author i], [class*=autor], [class*=auteur]), [class*=byline i], .username,"
    f" [itemprop~=author], {_AUTHOR_LINK}"
)
_NAMES = f"[itemprop~=name], [class*=name i], .fn, {_AUTHOR_LINK}"
_ABOUT_AUTHOR = "[class*=desc], [class*=bio], [class*=role], [class*=job], [class*=label]"
_DATES = "time, [class*=date i], [class*=publish], [class*=posted], .byline, .author, [itemprop^=date]"
_FOREIGN = re.compile(
    r"(?<!has-)(?<!with-)(?<!no-)(?:comment(?!ary)|kommentar|sidebar)|repl(?:y|ies)|related|recommend|teaser|popular"
    r"|trending|latest|recent|more-|promo(?!ted)|testimonial|reviews|review-item|breadcrumb|cookie|navbar|top-?bar|caption"
    r"|(?<!and-)credit|event-|(?:site|global)-(?:head|foot)er|^ ?(?:footer|side) ?$|widget_"
)
_OPINIONS = ("/Comment", "/UserComments", "/Answer", "/Review")
_POST_CLASSES = re.compile(r"\b(?:tag|category)-\S+")  # WordPress names a post's subjects in its classes
_LINKED_HEADING = ":is(h1, h2, h3, h4, h5) a[href], a[href] :is(h2, h3, h4, h5)"
_PROFILE = re.compile(r"aut[ho]|profil|user|member|people|staff|team|^#", re.IGNORECASE)
_CHANGED = re.compile(
    r"updat|modif|edited|aktuali|geändert|mise? à jour|actualiz|atualiz|aggiorn|bijgewerkt|uppdat|oppdat|opdat|päivit"
    r"|frissít|ažurir|diperbarui|cập nhật|अपडेट|עודכן|обнов|оновл|güncel|ενημ|更新|수정|تحديث",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"^\W*(?:(?:\w{1,3} )?\d\d?[:.h]\d\d\S*(?: Uhr| [ap]m)?\W*)?")
_FIRST = re.compile(r"publish|posted|created", re.IGNORECASE)
_MOST_CANDIDATES, _MOST_DATES, _NEAR_STEPS, _NODES_ABOVE, _NODES_AFTER = 40, 8, 2, 20, 80
_LONGEST_LINE, _LONGEST_TEASER, _SHORTEST_TITLE, _SHORTEST_SENTENCE = 100, 600, 25, 40  # in characters
_LONGEST_NAMES = 1000  # of an element's class and id together


class Byline:
    """Searches outwards from the headline, or through the whole page if there is none."""

    def __init__(self, start: Element, language: str, *, is_near_only: bool) -> None:
        self._start, self._language = start, language
        around = [start, *(node for node in start.ancestors if isinstance(node, Element))]
        self._around: dict[Node, int] = {element: steps for steps, element in enumerate(around)}
        self._is_own = dict.fromkeys(self._around, True)
        for section in around[1:-2][-1:]:  # the one in the body. What stands above it may show today's date.
            self._is_own |= dict.fromkeys(section.previous_siblings, False)
        self._whole = start.closest("main") or around[-1]
        near = around[min(_NEAR_STEPS, self._around[self._whole])]
        self._near = near
        # Most bylines are close by, which spares a search of the rest. With sections in it, that is most of the page.
        is_most = near == self._whole or near.select_one("h2, h3") not in (None, start)
        self._areas = [near] if is_near_only else [self._whole] if is_most else [near, self._whole]

    def authors(self) -> list[str]:
        """Return the names in the nearest byline."""
        for element in chain.from_iterable(self._nearest(_AUTHORS, area) for area in self._areas):
            if names := self._names_in(element):
                marks = element.attr("class")
                peers = element.parent.select(_AUTHORS) if isinstance(element.parent, Element) else []
                peers = [peer for peer in peers if peer.parent == element.parent and peer.attr("class") == marks]
                return [name for peer in peers for name in self._names_in(peer)] or names
        for line, following in pairwise([*self._lines, ""]):
            for start in filter(None, (line, _after_date(line))):
                if names := _credited(start, following, self._language):
                    return names
        return []

    def dates(self) -> tuple[datetime | None, datetime | None]:
        """Return when it was published, and when it was changed."""
        found: dict[bool, datetime] = {}
        for dated in (*map(self._marked_dates, self._areas), self._unmarked_dates()):
            for value, is_change in dated:
                if is_change not in found and (moment := read_moment(value, self._language)):
                    found[is_change] = moment
            if False in found:
                break
        return found.get(False), found.get(True)

    def tags(self, tree: Document) -> list[str]:
        """Return the words of the links to tags. WordPress marks its categories alike."""
        links = tree.select("a[rel~=tag]:not([rel~=category], [href*='/category/'])")
        links = [link for link in links if self._whole in link.ancestors]
        return [link.text for link in links[:_MOST_CANDIDATES] if self._belongs(link)]

    def _names_in(self, element: Element) -> list[str]:
        marked = [each for each in element.select(_NAMES)[:_MOST_CANDIDATES] if not each.select_one(_NAMES)]
        whole = [] if element.matches(_ABOUT_AUTHOR) else [element]
        for holders in (filter(self._belongs, marked), whole, element.select("a")[:1]):
            texts = [holder.attr("content") or "\n".join(holder.stripped_strings) for holder in holders]
            # What follows a name in another element is mostly a role or a place.
            names = [name for text in texts for name in read_names(text)[: 1 if "\n" in text else None]]
            if names := _capitalized(names):
                return names
        return []

    def _marked_dates(self, area: Element) -> Iterator[tuple[str, bool]]:
        """Yield what may be a date, and whether it is that of a change."""
        for element in islice(self._nearest(_DATES, area), _MOST_DATES):
            if len(text := _words(element)) > _LONGEST_LINE or element.select_one("time, [class*=date i]"):
                continue
            paragraph = element.closest("p")
            if paragraph and _is_prose(paragraph) and not _FIRST.search(paragraph.text):
                continue
            marks, label = f"{element.attr('class')} {element.attr('itemprop')}", _label_before(element)
            is_change = _tells_of_change(marks) or _tells_of_change(label + DAY.split(text)[0])
            yield element.attr("datetime") or element.attr("content") or "", is_change
            yield from _days_in(text, is_change)
            yield element.attr("title") or "", is_change

    def _unmarked_dates(self) -> Iterator[tuple[str, bool]]:
        for before, line in pairwise(["", *self._lines]):
            yield from _days_in(line, _tells_of_change(before) and not DAY.search(before))

    @cached_property
    def _lines(self) -> list[str]:
        """The short texts after the headline, and then those just above it, in an element that holds them both."""
        holder = self._near if self._near.tag not in ("html", "body") else self._start
        above = takewhile(lambda node: holder in node.ancestors, islice(self._start.preceding, _NODES_ABOVE))
        return [*self._short_texts(islice(self._start.following, _NODES_AFTER)), *self._short_texts(list(above)[::-1])]

    def _short_texts(self, nodes: Iterable[Node]) -> Iterator[str]:
        """They end at the second paragraph, since the first may be a summary."""
        paragraphs = set()
        for node in nodes:
            if not (isinstance(node, Text) and (line := " ".join(node.text.split()))):
                continue
            if isinstance(parent := node.parent, Element) and self._belongs(parent):
                if _is_prose(paragraph := parent.closest("p") or node):
                    paragraphs.add(paragraph)
                elif len(line) <= _LONGEST_LINE:
                    yield line
                if len(paragraphs) > 1:
                    return

    def _nearest(self, css: str, area: Element) -> Iterator[Element]:
        found = [element for element in area.select(css) if element not in self._around][:_MOST_CANDIDATES]
        return filter(self._belongs, sorted(found, key=self._distance))

    def _distance(self, element: Element) -> int:
        """Count the steps from the headline up to the element that holds both."""
        return next(self._around[node] for node in element.ancestors if node in self._around)

    def _belongs(self, element: Element) -> bool:
        """Whether no comment, teaser or menu lies between it and the elements around the headline."""
        path = []
        node: object = element
        while isinstance(node, Element) and node not in self._is_own:
            path.append(node)
            node = node.parent
        is_own = not isinstance(node, Element) or self._is_own[node]
        for step in reversed(path):
            self._is_own[step] = is_own = is_own and not _is_foreign(step)
        return is_own


def _credited(line: str, following: str, language: str) -> list[str]:
    """Return the names that a line introduces. They may stand in the next element."""
    credit = CREDIT.match(line)
    if not credit or credit.end() == len(line):
        credit = CREDIT.match(f"{line} {following}") or UNSPACED_CREDIT.search(line)
    if not credit:
        return []
    if UNSPACED_CREDIT.match(credit.string, credit.start()):
        first, *rest = credit.string[credit.end() :].split() or [""]
        # Japanese may have a space within a name. In Chinese, the next name or label follows it.
        is_one_name = language.startswith("ja") and rest and rest[0].isalpha()
        return read_names(f"{first} {rest[0]}" if is_one_name else first)
    return _capitalized(read_names(credit.string[credit.start() :]))


def _after_date(line: str) -> str:
    """Return the words after a date and its time of day, as in "Posted on 4 March 2025 at 10:15 by Ann Lee"."""
    *before, rest = DAY.split(line)
    return _CLOCK.sub("", rest) if before else ""


def _days_in(line: str, is_change: bool) -> Iterator[tuple[str, bool]]:
    """Yield each date with the words after it, and whether the words before it tell of a change."""
    pieces = DAY.split(line)
    for label, day, rest in zip(pieces[::2], pieces[1::2], pieces[2::2], strict=False):
        yield day + rest, is_change or _tells_of_change(label)


def _tells_of_change(words: str) -> bool:
    return bool(_CHANGED.search(words)) and not _FIRST.search(words)


def _capitalized(names: list[str]) -> list[str]:
    """Tell names from phrases, such as "By the way". A single word may be a user name."""
    return [name for name in names if " " not in name or not name.split()[-1].islower()]


def _is_prose(node: Node) -> bool:
    text = node.text.strip()
    is_sentence = text.endswith("。") or (len(text) > _SHORTEST_SENTENCE and text.endswith((".", "!", "?")))
    return is_sentence and not (isinstance(node, Element) and node.matches("[class*=meta], [class*=byline]"))


def _is_foreign(element: Element) -> bool:
    if element.tag in ("nav", "figcaption", "blockquote", "script", "style", "select", "dialog", "pre", "code"):
        return True
    if element.tag == "table" and element.select_one("th"):  # it holds data, and does not lay out the page
        return True
    if element.tag in ("aside", "header", "footer") and not element.closest("article, main"):
        return True
    marks = f"{element.attr('class') or ''} {element.attr('id') or ''}"
    if _has_foreign_name(marks[:_LONGEST_NAMES]) or (element.attr("itemtype") or "").endswith(_OPINIONS):
        return True
    if element.tag == "li" and (link := element.select_one("a[href]")) and len(link.text.strip()) > _SHORTEST_TITLE:
        return not link.select_one("time") and not _PROFILE.search(link.attr("href") or "")
    title = element.select_one("h1, h2, h3, h4, h5") and element.select_one(_LINKED_HEADING)
    if title is None or _PROFILE.search((title.closest("a") or title).attr("href") or ""):
        return False
    return element.tag in ("article", "li") or len(_words(element)) < _LONGEST_TEASER


@lru_cache(4096)  # the pages of a site have the same names
def _has_foreign_name(marks: str) -> bool:
    return bool(_FOREIGN.search(_POST_CLASSES.sub("", marks.lower())))


def _label_before(element: Element) -> str:
    """Return the few words before a date, such as "Updated on"."""
    for node in islice(element.previous_siblings, 2):
        if words := node.text.strip():
            return "" if len(words) > _SHORTEST_TITLE or DAY.search(words) else words
    return ""


def _words(element: Element) -> str:
    return " ".join(" ".join(element.strings).split())
