import itertools
import random
import re

from roundcrawl.model.records import DAY, State, Url
from roundcrawl.policy.copies.similarity import signature, word_count
from roundcrawl.policy.holds.evidence import WHOLE_HOST, HostSection
from roundcrawl.policy.holds.rewrites import PageSignature, is_plainly_well, long_and_unique
from roundcrawl.policy.holds.sightings import Text, Visit, sighting_of
from roundcrawl.policy.holds.verdicts import HostRound, HostVerdicts, judge
from tests.simweb.pages import prose


def story(key, paragraphs=6):
    return re.sub("</?p>", "", prose(key, paragraphs))


def signed(number, text, host="a.org"):
    return PageSignature(number, host, word_count(text), signature(text))


def test_only_a_long_text_that_no_other_page_of_the_host_has_is_unique():
    notice, menu = story("notice"), story("menu")
    pages = [
        signed(1, story("one")),
        signed(2, story("one"), "b.org"),
        signed(3, story("short", 1)),
        *(signed(number, f"{notice} Reference {number}") for number in (4, 5)),
        *(signed(number, f"{menu} {story(str(number), 1)}") for number in (6, 7)),
    ]
    assert long_and_unique(pages) == {1, 2}
    assert long_and_unique([]) == set()


def visit_of(rng, at):
    """A page that is as it was, is new, has been rewritten or has gone."""
    kind = rng.choice(["same", "new", "rewritten", "rewritten", "rewritten", "same", "gone"])
    before = Url.new(f"https://a.org/{rng.choice('ab')}/{at}", 0, content_hash=None if kind == "new" else "old")
    after = before.replace(state=State.FETCHED, last_fetched_at=at, content_hash="old" if kind == "same" else "new")
    if kind == "gone":
        return Visit(before, after.replace(state=State.FAILED, reason="not_found", content_hash=None), before.url)
    if kind == "same":
        return Visit(before, after)
    new = rng.choice([story(str(at))] * 6 + [story("notice"), story("notice", 1)])
    old = Text("Old", story(f"old {at}"), 400) if kind == "rewritten" else None
    return Visit(before, after, old and before.url, old, Text("New", new, word_count(new)))


def test_a_host_is_plainly_well_only_where_the_whole_review_would_find_nothing():
    rng, outcomes = random.Random(0), set()
    section = HostSection(live=20, witnesses=[1, 2, 3], doubted=[], diverted=0)
    sections = dict(zip([WHOLE_HOST, "a/", "b/"], itertools.repeat(section)))
    for _ in range(300):
        visits = {each.after.url_id: each for each in (visit_of(rng, at) for at in range(1, rng.randint(2, 7)))}
        unique = long_and_unique([signed(key, visit.new.text) for key, visit in visits.items() if visit.new])
        is_well = is_plainly_well(visits.values(), {key for key, visit in visits.items() if visit.old}, unique)
        sightings = [found for visit in visits.values() if (found := sighting_of(visit, {}, ()))]
        verdicts = judge(HostRound([], visits, sightings, (), lambda: sections, DAY), 100)
        outcomes.add((is_well, verdicts == HostVerdicts()))
    assert outcomes == {(True, True), (False, True), (False, False)}
