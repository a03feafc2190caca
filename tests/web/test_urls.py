import duckdb
import pytest
from ada_url import URL
from hypothesis import given
from hypothesis import strategies as st

from roundcrawl.web import urls
from tests.web.fuzzing import seeded, texts_of

TOKEN = "0123456789abcdef0123456789abcdef"


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        (" HTTP://Example.ORG:80\n", "http://example.org/"),
        ("https://user:secret@example.org.:8443/a@b#top", "https://example.org:8443/a@b"),
        ("http://example.org../", "http://example.org/"),
        ("http://b\u00fccher.example/th\u00e9 vert", "http://xn--bcher-kva.example/th%C3%A9%20vert"),
        ("http://0x7f.1/", "http://127.0.0.1/"),
        ("http://[0:0::1]:81", "http://[::1]:81/"),
        ("gemini://Example.org?q", "gemini://example.org/?q"),
        ("http://h/a/%2e%2E/%62%7e?%41=%2d", "http://h/b~?A=-"),
        ("http://h/%%36%31", "http://h/%%361"),
        ("http://h/\ud800\0x", "http://h/%EF%BF%BD%00x"),
        ("http://h/?z=1&utm_source=x&a=2&FBCLID=y", "http://h/?z=1&a=2"),
        ("http://h/?%75tm_source=x&", "http://h/"),
        ("http://h/a;jsessionid=AB.node1?PHPSESSID=1", "http://h/a"),
        ("http://h/a/b/..;jsessionid=1", "http://h/a/"),
        (f"http://h/?t=4&sid={TOKEN}", "http://h/?t=4"),
    ],
)
def test_normal_form(written, normal):
    assert urls.normalize(written) == normal


@pytest.mark.parametrize(
    "target",
    [
        *("/a%252Fb", "/c%23d", "/e%2ff", "/100%", "//a//b", "/Ab", "/a;v=1"),
        *("/?", "/?flag", "/?z=1&&a=2&", "/?q=a+b%20c", "/?next=utm_source", "/?ref=main"),
        *("/?sid=12", "/?session=2024-spring", "/?sid=123456789012345678901234567890", f"/?id={TOKEN}"),
    ],
)
def test_what_may_name_a_page_is_left_as_written(target):
    assert urls.normalize("http://h" + target) == "http://h" + target


@pytest.mark.parametrize(
    "written", ["", "/a", "mailto:a@b.org", "javascript://", "file:///etc", "http://[name]/", "http://./", "data:,x"]
)
def test_no_host_no_url(written):
    assert urls.normalize(written) is None


@pytest.mark.parametrize(
    ("link", "base", "normal"),
    [
        ("../c", "https://h/a/b/", "https://h/a/c"),
        ("\\\\other\\x", "https://h/", "https://other/x"),
        ("#top", "https://h/a?b", "https://h/a?b"),
        ("http://other/", "not a URL", "http://other/"),
        ("c", "not a URL", None),
    ],
)
def test_links_resolve_against_their_base(link, base, normal):
    assert urls.normalize(link, base) == normal


@seeded
@given(
    st.sampled_from(["http://", "https://h/", "http://h/?", "other://", "other://h/", ""]),
    texts_of(*"/.%?&;#@:\\ =2e", "..", "%2e", "%25", "%36", "%31", "utm_a", ";jsessionid=", "[::1]", "H."),
    st.sampled_from([None, "http://base/a/b?c"]),
)
def test_normalising_twice_changes_nothing(start, rest, base):
    url = urls.normalize(start + rest, base)
    if url is not None:
        parsed = URL(url)
        assert urls.normalize(url) == parsed.href == url
        assert urls.host_of(url) == parsed.hostname
        assert urls.origin_of(url) + urls.target_of(url) == url


@pytest.mark.parametrize(
    ("url", "parts"),
    [
        ("https://h:8443/a:b?c=/", ("https", "h", 8443, "https://h:8443", "/a:b?c=/")),
        ("http://[::1]/", ("http", "[::1]", 80, "http://[::1]", "/")),
        ("ftp://[::1]:2121//x", ("ftp", "[::1]", 2121, "ftp://[::1]:2121", "//x")),
        ("gemini://h/", ("gemini", "h", 0, "gemini://h", "/")),
    ],
)
def test_parts(url, parts):
    readers = (urls.scheme_of, urls.host_of, urls.port_of, urls.origin_of, urls.target_of)
    assert tuple(read(url) for read in readers) == parts


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("a.b.example.co.uk", "example.co.uk"),
        ("me.github.io", "me.github.io"),
        ("www.site.test", "site.test"),
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        *((host, host) for host in ("co.uk", "localhost", "127.0.0.2", "[::1]")),
    ],
)
def test_domain(host, domain):
    assert urls.domain_of(host) == domain


@pytest.mark.parametrize(
    ("typed", "host"),
    [
        (" Example.ORG.:8080 ", "example.org"),
        ("HTTPS://user@B\u00fccher.example/a", "xn--bcher-kva.example"),
        ("example.org/go?to=https://other.org", "example.org"),
        ("::1", "[::1]"),
        ("[::1]:80", "[::1]"),
        *((typed, None) for typed in ("", "a b", "*.example.org", "a.org,b.org", "me@example.org", "a..org")),
    ],
)
def test_typed_host(typed, host):
    assert urls.normalize_host(typed) == host


def test_id_is_the_one_duckdb_computes():
    sample = [f"https://example.org/{n}" for n in range(50)]
    rows = duckdb.connect().execute("select md5_number_lower(unnest(?))", [sample]).fetchall()
    assert [urls.url_id(url) for url in sample] == [number for (number,) in rows]
