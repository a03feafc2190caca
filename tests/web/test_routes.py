"""URLs whose fragment is a route of an app."""

from dataclasses import replace

import pytest

from roundcrawl.extract.page import build_page
from roundcrawl.policy.copies.names import name_key
from roundcrawl.policy.traps.patterns import shape_of
from roundcrawl.web.session_links import signs_out
from roundcrawl.web.urls import normalize_with_route, target_of, without_route
from tests.extract.samples import BLOCKS, BUILT_IN, prose, source

APP = "https://example.org/app/"


@pytest.mark.parametrize(
    ("written", "route"),
    [
        ("#/docs/api", "#/docs/api"),
        ("#!about", "#!about"),
        ("/app/?utm_source=x#!/a b/%7Eé?utm_medium=y&q=1 ", "#!/a%20b/~%C3%A9?q=1"),
        ("#/docs/api#options", "#/docs/api"),
        ("#/docs/api:~:text=options", "#/docs/api"),
        *((front, "") for front in ("", "#", "#/", "#!", "#!/", "#/#top", "#/?utm_source=x", "#top", "#top#/a")),
    ],
)
def test_a_route_is_part_of_the_normal_form_but_not_of_the_request(written, route):
    url = normalize_with_route(written, f"{APP}#/elsewhere")
    assert url == normalize_with_route(url) == APP + route
    assert (without_route(url), target_of(url)) == (APP, "/app/")


def rendered(markup, route="", is_rendered=True):
    given = replace(source(markup, options=BLOCKS, url=APP + route), is_rendered=is_rendered)
    return build_page(given, BUILT_IN.extractor_for("text/html").extract(given))


def links(*hrefs):
    return "".join(f'<a href="{href}">Link</a>' for href in hrefs)


@pytest.mark.parametrize(
    ("markup", "routes"),
    [
        (links("#/a", "#!b", "#/", "#top", "#/a#top", "other#/c"), ["#/a", "#!b", "", "other#/c"]),
        (
            f"<h2 id=use>{links('#/api?id=use')}</h2>{links('#/web?id=far', '#/?id=top', '#/web?v=2&id=x')}",
            ["#/api", "#/web", "", "#/web?v=2"],
        ),
        (f"<div id=operations-pet-add_Pet><button aria-expanded=false>{links('#/pet/add%20Pet')}</button>", ["#/api"]),
        (f"<h3 id=operations-tag-pet>{links('#/pet')}<button aria-expanded=true></button></h3>", ["#/api"]),
        (f"<p id=/pets>{links('#/pets')}", ["#/api"]),
        # These name an element too, but lead to other pages.
        (f"<li id=product-hat>{links('#/product/hat')}<button aria-expanded=false></button>", ["#/product/hat"]),
        (f"<h2 id=hats>{links('#/shop?category=hats')}</h2>", ["#/shop?category=hats"]),
        (f"<h2 id=2>{links('#/api?page=2')}</h2>", ["#/api?page=2"]),
        (f"<p id=reviews>{links('#/api?tab=reviews')}", ["#/api?tab=reviews"]),
    ],
)
def test_routes_are_pages_and_their_sections_are_not(markup, routes):
    assert rendered(markup, "#/api").link_urls == [APP + route for route in routes]


def test_a_page_that_was_not_rendered_has_no_routes():
    assert rendered(links("#/a", "other#!b"), is_rendered=False).link_urls == [APP, f"{APP}other"]


@pytest.mark.parametrize(
    ("route", "link", "anchors"),
    [("#/api", "#/api?id=use", ["/api?id=use", ""]), ("", "#/api", ["", ""]), ("", "#!", ["use", "more"])],
)
def test_a_heading_has_only_an_anchor_that_the_router_understands(route, link, anchors):
    markup = f"<nav>{links(link)}</nav><main><h2 id=use>Use</h2><p>{prose(1)}<h2 id=more>More</h2><p>{prose(2)}"
    assert rendered(markup, route).heading_anchors == anchors


def test_the_canonical_link_of_a_shell_is_not_that_of_its_routes():
    shared, own = (f'<link rel=canonical href="{href}">' for href in (APP, "#/b"))
    assert [rendered(markup, "#/a").canonical_url for markup in (shared, own)] == [None, f"{APP}#/b"]
    assert rendered(f"<h2 id=use>{links('#/a?id=use')}</h2>", "#/a?id=use").canonical_url == f"{APP}#/a"


def test_a_route_is_judged_like_a_path():
    shapes = [shape_of(APP + route) for route in ("#/docs/a", "#/docs/b", "#!/calendar/2027-01", "#/list?page=2")]
    assert [shape.pattern for shape in shapes] == ["/*#/docs/*", "/*#/docs/*", "/*#/calendar/*", "/*#/list?page"]
    assert [shape.is_view for shape in shapes] == [False, False, True, True]
    assert name_key(f"{APP}#/a") != name_key(f"{APP}#/b")
    assert signs_out(f"{APP}#/logout")
