from hypothesis import given, settings
from hypothesis import strategies as st

from roundcrawl.web.links import join_if_normal, resolve_once
from roundcrawl.web.urls import normalize

STARTS = ["/", "https://a.test/", "http://xn--a.test/", "https://a.1/", "https://A.test/", "https://-.a-b.test/"]


@settings(max_examples=300)
@given(st.sampled_from(STARTS), st.lists(st.sampled_from([*"/.aZ_~-%;?#é \n", ".."]), max_size=6).map("".join))
def test_the_short_way_gives_what_the_parser_would(start, path):
    assert join_if_normal(start + path, "https://b.test:81") in (None, normalize(start + path, "https://b.test:81/x"))


BASES = [
    *("https://a.test/x/1", "https://a.test/x/2?q=/y/", "https://a.test/x/", "https://a.test/y/1#/z/", "http://a.test"),
    *("https://b.test:81/x/..", "ftp://a.test/x/1", "file:///C:/x/1", "file:///x/1", "mailto:a@a.test", ""),
]
PIECES = [*"/.a?#:\\ \t%é", "..", "//", "https:", "http://", "ftp:", "C|", ";jsessionid=1"]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=4).map("".join))
def test_pages_share_a_resolved_link_only_where_it_means_the_same(href):
    assert [resolve_once(normalize, href, base) for base in BASES] == [normalize(href, base) for base in BASES]
