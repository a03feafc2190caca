import pytest

from roundcrawl.net.cookies import CookieJar

NOW = 1_700_000_000.0


@pytest.mark.parametrize(
    ("attributes", "host", "target", "sent"),
    [
        ("", "www.shop.co.uk", "/a/c", True),
        ("", "www.shop.co.uk", "/ab", False),
        ("", "m.www.shop.co.uk", "/a/c", False),
        ("; Path=/", "www.shop.co.uk", "/x?y", True),
        ("; Domain=.Shop.co.uk", "m.shop.co.uk", "/a", True),
        ("; Domain=co.uk", "other.co.uk", "/a", False),
        ("; Domain=co.uk", "www.shop.co.uk", "/a", False),
        ("; Domain=other.co.uk", "other.co.uk", "/a", False),
        ("; Secure", "www.shop.co.uk", "/a", False),
        ("; Max-Age=5", "www.shop.co.uk", "/a", False),
        ("; Max-Age=50; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "www.shop.co.uk", "/a", True),
        ("; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "www.shop.co.uk", "/a", False),
        ("; Expires=some day", "www.shop.co.uk", "/a", True),
    ],
)
def test_where_a_cookie_goes(attributes, host, target, sent):
    jar = CookieJar()
    jar.store("www.shop.co.uk", "/a/b?c=/d", 'id="x y"' + attributes, NOW)
    assert jar.header(host, target, False, NOW + 10) == ('id="x y"' if sent else "")


def test_cookies_are_replaced_and_deleted():
    jar = CookieJar()
    for line in ("a=1", "b=1", "a=2", "b=; Max-Age=0"):
        jar.store("site.test", "/", line, NOW)
    assert jar.header("site.test", "/", False, NOW) == "a=2"


def test_the_oldest_cookies_and_domains_are_forgotten():
    jar = CookieJar()
    for n in range(100):
        jar.store("site.test", "/", f"c{n}={'x' * 500}", NOW)
    header = jar.header("site.test", "/", False, NOW)
    assert len(header) < 8000
    assert "c99=" in header
    for n in range(10_000):
        jar.store(f"site-{n}.test", "/", "a=1", NOW)
    assert jar.header("site.test", "/", False, NOW) == ""
