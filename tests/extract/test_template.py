"""What a template learns, forgets and may cut."""

import pytest

from roundcrawl.extract.layout import columns_of, pack_layout, parts_of, places_of, template_parts
from roundcrawl.extract.parts import Part, PartKind
from roundcrawl.extract.template import SAMPLE_PAGES, Template, without_template
from tests.extract.samples import prose

NOTICE = Part(prose("notice", 90), prose("notice", 90))
NOTE = Part("Returns nothing at all, and never raises.", "Returns nothing at all, and never raises.")
HEADING = Part("Parameters", "## Parameters", PartKind.HEADING, 2, "parameters")
CODE = Part(prose("code", 30), f"```\n{prose('code', 30)}\n```", PartKind.CODE)
PICTURE = Part("", "![a](b)")
OWN = None


def filled(parts, number):
    return [part or Part(prose(f"{number} {at}", 80), prose(f"{number} {at}", 80)) for at, part in enumerate(parts)]


def layouts(parts, numbers):
    return {number: pack_layout("Manual", filled(parts, number)) for number in numbers}


@pytest.mark.parametrize(
    ("parts", "cut"),
    [
        ([HEADING, NOTICE, PICTURE, OWN], {1, 2}),
        ([OWN, HEADING, NOTICE], {1, 2}),
        ([OWN, HEADING, OWN, NOTE, OWN, CODE], set()),
        ([OWN, NOTE], {1}),
    ],
    ids=["a heading over own text", "a heading over nothing", "a short repeat and code", "at the end"],
)
def test_what_is_cut(parts, cut):
    template = Template()
    template.learn(layouts(parts, range(4)))
    page = filled(parts, 9)
    places = places_of(pack_layout("Manual", page))
    assert template_parts(places, template.keys()) == cut
    assert parts_of(columns_of("Manual", page)) == page


@pytest.mark.parametrize(
    ("markdown", "stays"),
    [
        ("Price: 19.99 EUR including VAT and shipping", True),
        ("Koster 199,50 kr. med moms og levering til døren", True),
        ("Only 12 seats are left for this evening.", True),
        (f"{prose('terms', 90)} It costs £5.", True),
        ("**Warning:** this medicine may make you drowsy.", True),
        ("> Ne pas avaler, et tenir hors de portée des enfants.", True),
        ("Warning\n\nThis medicine may make you drowsy.", True),
        ("© 2019-2025 Example Ltd. All rights reserved.", False),
        ("This site was last built on 2025-06-15 at 10:17.", False),
        ("Subscribe to our newsletter, and never miss a story.", False),
    ],
)
def test_a_shared_last_line_stays_if_it_is_about_the_page(markdown, stays):
    parts, template = [OWN, *(Part(each, each) for each in markdown.split("\n\n"))], Template()
    template.learn(layouts(parts, range(4)))
    assert (without_template(columns_of("Manual", filled(parts, 9)), template.keys()) is None) == stays


def test_a_page_with_nothing_else_keeps_its_text():
    template = Template()
    template.learn(layouts([NOTICE, OWN], range(4)))
    assert template.keys()
    assert not template_parts(places_of(pack_layout("About", [HEADING, NOTICE])), template.keys())


def test_one_page_that_is_fetched_often_teaches_nothing():
    template = Template()
    for visit in range(10):
        template.learn({1: layouts([NOTICE, OWN], [visit])[visit]})
    assert not template.keys()


def test_what_the_first_pages_alone_had_is_forgotten_and_its_version_is_not():
    template = Template()
    template.learn(layouts([NOTICE, OWN], range(4)))
    template.learn(layouts([OWN], range(4, 500)))
    template = Template.from_row(template.as_row())
    assert (template.version, len(template.sample), template.keys()) == (2, SAMPLE_PAGES, set())
    assert template.cuts(places_of(layouts([NOTICE, OWN], [0])[0])) == [set(), {0}]
