import pytest

from roundcrawl.web.directives import Refresh, read_directives, read_refresh


@pytest.mark.parametrize(
    ("value", "noindex", "nofollow"),
    [
        ("NoIndex", True, False),
        ("none", True, True),
        ("noarchive,nofollow", False, True),
        ("max-image-preview: none, nofollow", False, True),
        ("otherbot: noindex, nofollow", False, False),
        ("nofollow, otherbot: noindex", False, True),
        ("otherbot: nofollow, RoundCrawl: noindex", True, False),
        ("round: noindex", False, False),
        ("unavailable_after: Friday, 25 Jun 2100 15:00:00 GMT, noindex", True, False),
    ],
)
def test_x_robots_tag(value, noindex, nofollow):
    directives = read_directives([], [("X-Robots-Tag", value)], "roundcrawl")
    assert (directives.noindex, directives.nofollow) == (noindex, nofollow)


def test_each_header_line_is_addressed_on_its_own():
    assert read_directives([], [("x-robots-tag", "otherbot: all"), ("x-robots-tag", "noindex")], "roundcrawl").noindex


def test_meta_tags_for_all_and_for_us_add_up():
    directives = read_directives([("robots", "index nofollow"), ("ourbot", "noindex")], [], "OurBot")
    assert (directives.noindex, directives.nofollow) == (True, True)
    assert not read_directives([("otherbot", "none"), ("robots", "max-image-preview:none")], [], "ourbot").noindex


def test_signals():
    headers = [("TDM-Reservation", "0"), ("Content-Signal", "ai-train=no"), ("X-Robots-Tag", "noimageai")]
    assert read_directives([("robots", "noai"), ("tdm-reservation", " 1")], headers, "roundcrawl").signals == {
        "noai": "1",
        "noimageai": "1",
        "tdm-reservation": "1",
        "content-signal": "ai-train=no",
    }


@pytest.mark.parametrize(
    ("value", "refresh"),
    [
        ("0; URL=/a", Refresh("/a", True)),
        (" 1.5 , url = '/a b' c", Refresh("/a b", True)),
        ("0 /a", Refresh("/a", True)),
        ("0;urls", Refresh("urls", True)),
        ("60;url=/a", Refresh("/a", False)),
        ("9" * 5000, Refresh("", False)),
        ("url=/a", None),
        ("0x;url=/a", None),
        ("", None),
    ],
    ids=lambda value: str(value)[:20],
)
def test_refresh(value, refresh):
    assert read_refresh(value) == refresh
