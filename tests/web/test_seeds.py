import gzip
from collections import namedtuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from roundcrawl.web.seeds.lists import SeedList
from roundcrawl.web.seeds.url import seed_url
from roundcrawl.web.urls import normalize
from tests.web.fuzzing import bytes_of, seeded

PLAIN = "a.org\nB\u00dcCHER.example\n"
URLS = ["https://a.org/", "https://xn--bcher-kva.example/"]
A, B = PLAIN.split()
NOT_UTF8 = 'has bytes that are not UTF-8: save the list as UTF-8 ("CSV UTF-8" in Excel)'
ENTRIES = "<url><loc>https://a.org</loc></url><url>\n<loc>\n https://b\u00fccher.example/\n</loc>\n</url>"
SITEMAP = f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{ENTRIES}</urlset>'
FORMS = {
    **{encoding: PLAIN.encode(encoding) for encoding in ("utf-8-sig", "utf-16")},
    "joined lists": A.encode("utf-8-sig") + b"\n" + B.encode("utf-8-sig"),
    "angle brackets": f"<{A}>\n<https://{B}>",
    "gzip": gzip.compress(PLAIN.encode("utf-16")),
    "line ends, comments, repeats": f"# sites, mine\r\n\r\n {A} # first, best\r{B}\r\nhttps://A.org/#x",
    "numbered": f"1. {A}\n- {B}",
    "one quoted column": f'My list\n"URL"\n"{A}"\n"{B}"',
    "one line": f"{A}, {B}",
    "top list": f"1,{A}\n2,{B}",
    "top list with header": f"GlobalRank,Domain,TLD\n1,{A},co.uk\n2,{B},co.uk",
    "title": f"Sites, by rank;;\n;;\nName;Website;Share\nNode.js;{A};1,5\nVue.js;{B};2,5\n;;",
    "foreign header": f"Rang\tAdresse\n1\t{A}\n2\t{B}",
    "pipes": f"url|note\nhttps://{A}/|x\nhttps://{B}/|y",
    "Excel's separator line": f"sep=;\n{A};x\n{B};y",
    "cell of two lines": f'note,url\n"one, ""two""\nthree.org",{A}\nx,{B}',
    "unclosed quote": f'url,note\n{A},"x\n{B},y',
    "URLs beside names": f"Node.js,https://{A}\nVue.js,https://{B}",
    "spreadsheet errors": f"#N/A,{A}\n#DIV/0!,{B}\n#3,off.org",
    "code block": f"```csv\n1,{A}\n2,{B}\n```",
    "line added by hand": f"rank,domain\n1,{A}\n{B}",
    "sitemap": SITEMAP,
    "sitemap, gzipped": gzip.compress(SITEMAP.encode("utf-16")),
    "sitemap in Latin-1": f'<?xml version="1.0" encoding="ISO-8859-1"?>{SITEMAP}'.encode("latin-1"),
    "sitemap from a browser": f"This XML file does not appear to have any style information.\n{SITEMAP}",
}


Read = namedtuple("Read", "urls problems")


def read_seeds(data, piece=2**16):
    seeds = SeedList(data[at : at + piece] for at in range(0, len(data), piece))
    return Read(list(dict.fromkeys(seeds)), seeds.problems)


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    data = FORMS[form]
    assert read_seeds(data if isinstance(data, bytes) else data.encode()) == (URLS, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_list_of_many_blocks_reads_as_one(monkeypatch, encoding, end):
    monkeypatch.setattr("roundcrawl.web.seeds.lines.BLOCK_BYTES", 100)
    rows = [f'"note{end}{"b.org" * (n % 3)}",a{n}.org/\u00fc' for n in range(300)]
    seeds = read_seeds(end.join(["note,url", *rows, "x,oops"]).encode(encoding), piece=33)
    assert seeds.urls == [f"https://a{n}.org/%C3%BC" for n in range(300)]
    assert seeds.problems == ["line 602: 'oops' is not a URL or host name"]


def test_many_bad_lines_are_counted_and_hide_no_damage():
    problems = read_seeds(gzip.compress(b"a.org\n" + b"oops\n" * 80)[:-4]).problems
    assert problems[50:] == [
        "30 more lines were left out too",
        "the rest of the list was not read: its gzip data is cut off",
    ]


def test_lines_in_utf_8_are_read_rightly_beside_others():
    seeds = read_seeds(PLAIN.encode() + "a.org/stra\u00dfe\n".encode("cp1252"))
    assert seeds == (URLS, [f"line 3: 'a.org/stra\ufffde' {NOT_UTF8}"])


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("https://a.org/@1,2,3z\nhttps://a.org/x;y", ["https://a.org/@1,2,3z", "https://a.org/x;y"]),
        ("url\nhttps://a.org/1,2.html", ["https://a.org/1,2.html"]),
        ("url,depth\nhttps://a.org/x,2", ["https://a.org/x"]),
        ('"https://a.org/1,2 b",x', ["https://a.org/1,2%20b"]),
        ("https://a.org/x,https://b.org/", ["https://a.org/x", "https://b.org/"]),
    ],
)
def test_separators_within_urls(text, urls):
    assert read_seeds(text.encode()) == (urls, [])


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"# list\n\nx y\na.org", "line 3: 'x y' is not a URL or host name"),
        (b"a.org\n\x1b[2J", "line 2: '\\x1b[2J' is not a URL or host name"),
        (b"1,oops\n2,a.org", "line 1: 'oops' is not a URL or host name"),
        (b"rank,domain\n1,\n2,a.org", "line 2: '1,' has no URL or host name"),
        (gzip.compress(b"a.org\nb.org.uk")[:-10], "the rest of the list was not read: its gzip data is cut off"),
    ],
    ids=["words", "control characters", "first row", "empty cell", "cut off"],
)
def test_a_bad_line_is_reported_and_the_good_ones_are_taken(data, problem):
    assert read_seeds(data) == (["https://a.org/"], [problem])


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", "stra\u00dfe"), ("cp1251", "\u043d\u043e\u0432\u043e\u0441\u0442\u0438"), ("gbk", "\u65b0\u95fb")],
)
def test_no_encoding_is_guessed(encoding, word):
    seeds = read_seeds(f"{word},https://{word}.example/\nNode.js,https://a.org/\n".encode(encoding))
    assert seeds.urls == ["https://a.org/"]
    (problem,) = seeds.problems
    assert problem.startswith("line 1: 'https://")
    assert problem.endswith(NOT_UTF8)


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-32"])
def test_a_list_in_a_wide_encoding_that_it_does_not_name_gives_no_seed(encoding):
    seeds = read_seeds(PLAIN.encode(encoding))
    assert (seeds.urls, seeds.problems[0]) == ([], f"line 1: 'a.org' {NOT_UTF8}")


def test_a_saved_index_gives_its_sitemaps_and_names_what_it_cannot():
    locs = ["https://a.org/1.xml?a=1&amp;b=2", "/2.xml", "https://a.org/map.php"]
    seeds = read_seeds(("<sitemapindex>" + "".join(f"<sitemap><loc>{loc}</loc></sitemap>" for loc in locs)).encode())
    assert seeds.urls == ["https://a.org/1.xml?a=1&b=2", "https://a.org/map.php"]
    assert seeds.problems[0] == "entry 2: '/2.xml' is not a full URL"
    assert seeds.problems[1].startswith("the rest of the file was not read as a sitemap: its XML is broken")


def test_dropped_credentials_are_mentioned_and_never_shown():
    lines = ["https://ada:hunter2@a.org", "ada:hunter2@b.org", "https://ada:hun/ter2@c.org", "https://a.org/@ada"]
    seeds = read_seeds("\n".join(lines).encode())
    assert seeds.urls == ["https://a.org/", "https://a.org/@ada"]
    assert seeds.problems[2].startswith("The user name and password of https://a.org/ were dropped")
    assert not any("hun" in problem or "ter2" in problem for problem in seeds.problems)


def test_bytes_that_touch_no_seed_are_not_mentioned():
    assert read_seeds("url;name\na.org;M\u00fcller\n".encode("cp1252")) == (["https://a.org/"], [])


def test_utf_8_counts_however_late_it_shows():
    assert read_seeds(("# a comment\n" * 100_000 + PLAIN).encode()) == (URLS, [])


def test_a_list_that_could_be_a_table_is_flagged():
    seeds = read_seeds(b"https://a.org/x,news\nhttps://b.org/y,sport")
    assert seeds.urls == ["https://a.org/x,news", "https://b.org/y,sport"]
    assert "add a header" in seeds.problems[0]


def test_a_workbook_is_named():
    assert read_seeds(b"PK\x03\x04\na.org").problems == [
        "the list is a zip archive or a workbook: unpack it, or save it as CSV"
    ]


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("Example.ORG", "https://example.org/"),
        ("<HTTP://example.org/A>", "http://example.org/A"),
        ("example.org/@me?to=http://x", "https://example.org/@me?to=http://x"),
        ("host:8080/x", "https://host:8080/x"),
        ("http://intranet", "http://intranet/"),
        ("LOCALHOST:443", "http://localhost:443/"),
        ("app.localhost", "http://app.localhost/"),
        ("127.0.0.1:8080/x", "http://127.0.0.1:8080/x"),
        ("::1", "http://[::1]/"),
        ("[::1]:81", "http://[::1]:81/"),
    ],
)
def test_typed_seed(typed, url):
    assert seed_url(typed) == url


@pytest.mark.parametrize(
    "typed",
    ["", "word", "42", "1.5", "12:30", "e.g.", "n/a", "me@a.org", "mailto:me@a.org", "/a", "http:/a.org", "*.a.org"],
)
def test_no_seed(typed):
    assert seed_url(typed) is None


@seeded
@given(bytes_of(b"a.org", b"http://h/", b"url", b",", b";", b"\t", b'"', b"\n", b"#", b"sep=", b"\xff\xfe", b"::"))
def test_no_bytes_raise(data):
    seeds = read_seeds(data)
    assert [normalize(url) for url in dict.fromkeys(seeds.urls)] == seeds.urls
    assert all(problem.isprintable() for problem in seeds.problems)


@seeded
@given(
    st.sampled_from(["", "http://", "https://"]),
    st.lists(
        st.sampled_from(["a.", "xn--a.", "0x1.", "-.", "_.", "1.", ".", "A.", "b" * 63 + "."]), min_size=1, max_size=5
    ),
    st.sampled_from(["org", "localhost", "1", "0x1", "x", "org."]),
    st.lists(st.sampled_from(["/", "/", ".", "..", "a", "~", ",", "=", "+", "%41", ";jsessionid=1", "?"]), max_size=5),
)
def test_a_plain_seed_is_what_the_url_parser_makes_of_it(scheme, labels, last, path):
    text = "".join([scheme, *labels, last, *path])
    assert seed_url(text) == seed_url(f" {text}")  # the space sends it through the parser
