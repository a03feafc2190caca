import math
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roundcrawl.web.robots.rules import MAX_ROBOTS_BYTES, Robots, select_rules
from tests.web.fuzzing import bytes_of, seeded


def read(body):
    return Robots(select_rules(body if isinstance(body, bytes) else body.encode(), "roundcrawl"))


@pytest.mark.parametrize(
    ("body", "kept"),
    [
        (b"\xef\xbb\xbfUser-agent: *\rDisallow: /a # why\r", "Disallow: /a"),
        ("User-agent: *\r\nDisallow: /a".encode("utf-16"), "Disallow: /a"),
        (b"User-agent: *\nDisallow: /a\nUSER-AGENT : RoundCrawl/1.0\ndisallow:/b", "disallow:/b"),
        (b"User-agent: round\nUser-agent: roundcrawl-news\nDisallow: /b\nUser-agent: *\nAllow: /a", "Allow: /a"),
        (b"User-agent: *\nDisallow: /\nUser-agent: roundcrawl\nDisallow:", ""),
        (b"User-agent: *\nDisallow: /\nUser-agent: roundcrawl", ""),
        (b"User-agent: *\nDisallow:\nUser-agent: other\nDisallow: /", ""),
        (b"User-agent: *\nAllow: /a\nUser-agent: x\nAllow: /b\nUser-agent: *\nAllow: /c", "Allow: /a\nAllow: /c"),
        (b"User-agent: roundcrawl\nCrawl-delay: 2\n\nUser-agent: x\nDisallow: /a", "Crawl-delay: 2\nDisallow: /a"),
        (b"User-agent: *\nSitemap: /m\nHost: h\nUser-agent: x\nDisallow: /a", "Disallow: /a\nSitemap: /m"),
        (b"User-agent: *\nCrawl-delay: 1\nUser-agent: x\nCrawl-delay: 600", "Crawl-delay: 1"),
        (b"Crawl-delay: 3\nDisallow: /a\nUser-agent: *\nDisallow: /b", "Crawl-delay: 3\nDisallow: /b"),
        (b"User agent: x, roundcrawl\nDissallow /a", "Dissallow /a"),
        (b"User-agent: *\nDisallow: /caf\xe9", "Disallow: /caf%E9"),
        (b"User-agent: x Disallow: /x User-agent: * Disallow: /a Crawl-delay: 2", "Disallow: /a\nCrawl-delay: 2"),
        (b"User-agent: *\nDisallow: /a Allow: b", "Disallow: /a Allow: b"),
        (b"<html><body>Not found</body></html>", ""),
        (b"<html><p>Sitemap of the shop</p></html>", ""),
    ],
)
def test_only_our_lines_are_kept(body, kept):
    assert select_rules(body, "roundcrawl") == kept


@pytest.mark.parametrize(
    "body",
    [
        b"<pre>User-agent: *\nDisallow: /a</pre>",
        b'<html><body style="color: #000">User-agent: *<br>Disallow: /a<BR/></body></html>',
        b"<html><script>frame({\nallow: '/a'})</script><p>User-agent: *</p><p>Disallow: /a</p>",
        b"<br />\n<b>Warning</b>: headers already sent<br />User-agent: *\nDisallow: /a",
        "\ufeff".encode().decode("latin-1").encode() + b"User-agent: *\nDisallow: /a",
        b"\xef\xbbUser-agent: *\nDisallow: /a",
        "\u200bUser-agent: *\u200b\nDisallow: /a\u200b".encode(),
        b"User-agent: *\xa0\nDisallow: /a",
        b"User-agent: other, *\nDisallow: /a\nUser-agent: *bot\nDisallow: /b",
    ],
)
def test_debris_around_the_lines_does_not_cost_the_rules(body):
    assert select_rules(body, "roundcrawl") == "Disallow: /a"


def test_a_tag_in_a_plain_file_is_part_of_its_rule():
    assert select_rules(b"User-agent: *\nAllow: /<p>", "roundcrawl") == "Allow: /<p>"


@pytest.mark.parametrize(
    ("rules", "target", "deciding"),
    [
        ("", "/", None),
        ("Disallow: /", "/robots.txt", None),
        ("Disallow: /a", "/A", None),
        ("Disallow: /a\nDisallow: /a/b\nAllow: /a/", "/a/b/c", "Disallow: /a/b"),
        ("Disallow: /a\nDisallow: /a/b\nAllow: /a/", "/a/c", None),
        ("Disallow: /a\nAllow: /a\nDisallow: /", "/a", None),
        ("Allow: /*?\nDisallow: /cart", "/cart?item=1", "Disallow: /cart"),
        ("Allow: /index.html\nDisallow: /", "/", "Disallow: /"),
        ("Allow: /$\nDisallow: /", "/", None),
        ("Allow: /$\nDisallow: /", "/$5", "Disallow: /"),
        ("Disallow: *.pdf$", "/a.pdf", "Disallow: *.pdf$"),
        ("Disallow: *.pdf$", "/a.pdf?x", None),
        ("Disallow: /*?", "/a?", "Disallow: /*?"),
        ("Disallow: /*?", "/why%3F", None),
        ("Disallow: /*26", "/a?b&c", None),
        ("Disallow: //", "//a", "Disallow: //"),
        ("Disallow: /b\u00fcro", "/b%c3%bcro", "Disallow: /b\u00fcro"),
        ("Disallow: /b%C3%BC\nAllow: /b\u00fcro", "/b%C3%BCro", None),
        ("Disallow: /%62", "/b", "Disallow: /%62"),
        ("Disallow: /my file", "/my%20file", "Disallow: /my file"),
        ("Disallow: /Special:", "/Special%3ALog", "Disallow: /Special:"),
        ("Disallow: /a/b", "/a%2Fb", None),
        ("Disallow: /?to=https://x", "/?to=https%3A%2F%2Fx", "Disallow: /?to=https://x"),
        ("Disallow: /a%2A", "/a*", "Disallow: /a%2A"),
        ("Disallow: /a%2A", "/ab", None),
        ("Allow: /%E8\nDisallow: /", "/%E9", "Disallow: /"),
        ("Disallow: /" + "*a" * 60 + "*b", "/" + "a" * 4000, None),
    ],
    ids=lambda value: str(value)[:40],
)
def test_deciding_rule(rules, target, deciding):
    assert Robots(rules).forbidding_rule("https://h" + target) == deciding


patterns = st.tuples(st.text("ab/*&", max_size=4), st.sampled_from(["", "$"])).map(lambda parts: "/" + "".join(parts))


@seeded
@given(st.lists(st.tuples(st.sampled_from(["Allow", "Disallow"]), patterns), max_size=30), st.text("ab/&$", max_size=5))
def test_verdict_agrees_with_a_plain_reading_of_the_rfc(rules, path):
    matches = [
        (len(pattern), verdict == "Allow")
        for verdict, pattern in rules
        if re.match(pattern.replace("*", ".*"), "/" + path)
    ]
    robots = Robots("\n".join(f"{verdict}: {pattern}" for verdict, pattern in rules))
    assert (robots.forbidding_rule("http://h/" + path) is None) == max(matches, default=(0, True))[1]


def test_a_line_cut_by_the_size_limit_is_dropped():
    rules = b"\nUser-agent: *\nDisallow: /\nAllow: /"
    body = b"#" * (MAX_ROBOTS_BYTES - len(rules)) + rules + b"public\n"
    assert select_rules(body, "roundcrawl") == select_rules(body[:MAX_ROBOTS_BYTES], "roundcrawl") == "Disallow: /"


def test_thousands_of_agents_and_rules():
    agents = "".join(f"User-agent: bot{n}\n" for n in range(2000))
    robots = read(agents + "User-agent: *\n" + "".join(f"Disallow: /{n}/*x\n" for n in range(2000)))
    assert robots.forbidding_rule("http://h/777/ax") == "Disallow: /777/*x"


@pytest.mark.parametrize(
    ("value", "seconds"),
    [
        ("2", 2),
        ("0,5", 0.5),
        ("10s", 10),
        ("3;", 3),
        ("1\nCrawl-delay: 4", 4),
        *((bad, None) for bad in ("-1", "nan", "inf", "")),
    ],
)
def test_crawl_delay(value, seconds):
    assert read(f"User-agent: *\nCrawl-delay: {value}").crawl_delay == seconds


def test_sitemaps_belong_to_no_group():
    robots = read("Sitemap: https://h/A.xml\nUser-agent: other\nDisallow: /\nsitemap:/b.xml")
    assert robots.sitemaps == ["https://h/A.xml", "/b.xml"]


def test_signals_follow_the_longest_path():
    robots = read(
        "User-agent: *\nContent-Signal: /blog/ search=yes, ai-train=no\n"
        "Content-Usage: train-ai=n\nContent-Usage: /blog/ train-ai=y\nContent-Usage: /blog/open"
    )
    assert robots.signals("http://h/") == {"content-usage": "train-ai=n"}
    assert robots.signals("http://h/blog/open") == {"content-signal": "search=yes, ai-train=no"}
    assert robots.signals("http://h/blog/1")["content-usage"] == "train-ai=y"


@seeded
@given(bytes_of(b"\nDisallow: ", b"\nAllow: /", b"\nCrawl-delay: 9", b"\nContent-Usage: ", b"*", b"$", b"%", b"?/"))
def test_no_bytes_raise(body):
    rules = select_rules(b"User-agent: *\n" + body, "roundcrawl").encode().decode()
    robots = Robots(rules)
    assert robots.forbidding_rule("http://h/a?b") in (None, *rules.split("\n"))
    assert set(robots.signals("http://h/a")) <= {"content-usage"}
    assert 0 <= (robots.crawl_delay or 0) < math.inf
