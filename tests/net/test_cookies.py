import asyncio

import pytest

from roundcrawl.net.cookies import Cookies


def header_after(answers, url):
    async def scenario():
        cookies = Cookies()
        for answered, line in answers:
            cookies.store(answered, [line])
        return cookies.header(url)

    return asyncio.run(scenario())


@pytest.mark.parametrize(
    ("attributes", "url", "sent"),
    [
        ("", "www.shop.co.uk/a/c", True),
        ("", "www.shop.co.uk/ab", False),
        ("", "m.www.shop.co.uk/a/c", False),
        ("; Path=/", "www.shop.co.uk/x?y", True),
        ("; Domain=.Shop.co.uk", "m.shop.co.uk/a", True),
        ("; Domain=co.uk", "other.co.uk/a", False),
        ("; Domain=co.uk", "www.shop.co.uk/a", False),
        ("; Domain=other.co.uk", "other.co.uk/a", False),
        ("; Secure", "www.shop.co.uk/a", False),
        ("; Max-Age=0", "www.shop.co.uk/a", False),
        ("; Max-Age=500; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "www.shop.co.uk/a", True),
        ("; Expires=Thu, 01-Jan-1970 00:00:01 GMT", "www.shop.co.uk/a", False),
        ("; Expires=Thu, 01 Jan 1970 00:00:00 GMT", "www.shop.co.uk/a", False),
        ("; Expires=some day", "www.shop.co.uk/a", True),
    ],
)
def test_where_a_cookie_goes(attributes, url, sent):
    answers = [("http://www.shop.co.uk/a/b?c=/d", 'id="x y"' + attributes)]
    assert header_after(answers, f"http://{url}") == ('id="x y"' if sent else "")


@pytest.mark.parametrize("host", ["site.test", "localhost", "127.0.0.1", "[::1]"])
@pytest.mark.parametrize("pair", ["s=YWJj+/==", 'j={"a":"b, c"}', "n=caf\xe9", "u[id]=%20"])
def test_a_cookie_goes_back_as_it_came(host, pair):
    assert header_after([(f"http://{host}/", pair)], f"http://{host}/") == pair


def test_cookies_are_replaced_and_deleted():
    answers = [("http://site.test/", line) for line in ("a=1", "b=1", "a=2", "b=; Max-Age=0")]
    assert header_after(answers, "http://site.test/") == "a=2"


def test_the_oldest_cookies_and_domains_are_forgotten():
    answers = [("http://site.test/", f"c{n}={'x' * 500}") for n in range(100)]
    header = header_after(answers, "http://site.test/")
    assert len(f"Cookie: {header}") <= 8190  # the longest line that Apache takes
    assert "c99=" in header
    assert header_after(answers + [(f"http://site-{n}.test/", "a=1") for n in range(10_000)], "http://site.test/") == ""
