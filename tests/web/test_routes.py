"""URLs whose fragment is a route of an app."""

import pytest

from roundcrawl.web.urls import normalize_with_route, target_of, without_route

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
