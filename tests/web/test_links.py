from hypothesis import given, settings
from hypothesis import strategies as st

from roundcrawl.web.links import join_if_normal
from roundcrawl.web.urls import normalize

STARTS = ["/", "https://a.test/", "http://xn--a.test/", "https://a.1/", "https://A.test/", "https://-.a-b.test/"]


@settings(max_examples=300)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from([*"/.aZ_~-%;?#é \n", ".."]), max_size=6).map("".join))
def test_the_short_way_gives_what_the_parser_would(start, path):
    assert join_if_normal(start + path, "https://b.test:81") in (None, normalize(start + path, "https://b.test:81/x"))
