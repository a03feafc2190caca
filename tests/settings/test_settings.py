import pytest

from roundcrawl.errors import InputError
from roundcrawl.settings import Settings, load_settings

TOML = 'delay_seconds = 2\n\n[[site]]\nhost = "B\u00fccher.example"\nmax_depth = 3\n'


@pytest.mark.parametrize(
    "data",
    [
        *(TOML.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        f"\ufeff{TOML}".encode("utf-16-be"),
        *(TOML.replace("\n", ending).encode() for ending in ("\r\n", "\r")),
    ],
)
def test_a_file_is_read_however_it_was_saved(tmp_path, data):
    (path := tmp_path / "crawl.toml").write_bytes(data)
    settings = load_settings(path, ["extractor=fast", "max_megabytes.html=2", "scope = 'web'"])
    assert (settings.delay_seconds, settings.extractor, settings.scope) == (2, "fast", "web")
    assert settings.for_host("xn--bcher-kva.example").max_depth == 3
    assert settings.max_bytes("html") == 2 * 2**20


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("delay_second = 1", "'delay_second'; did you mean 'delay_seconds'"),
        ("delay_seconds = -1", "delay_seconds = -1"),
        ("delay_seconds = nan", "delay_seconds = nan"),
        ("delay_seconds = true", "delay_seconds = True"),
        ("shards = 0", "shards = 0"),
        ("scope = 'site'", "scope = 'site'"),
        ("agent = 'my bot'", "agent = 'my bot'"),
        ('contact = "a\\nb"', "contact"),
        ("allow_networks = ['lan']", r"allow_networks\[1\] = 'lan'"),
        ("dns_servers = ['dns.example:53']", r"dns_servers\[1\]"),
        ("max_megabytes = {htm = 1}", "'htm'"),
        ("max_depth = 1", r"belongs in a \[\[site\]\]"),
        ("[site]\nhost = 'a.example'", "two brackets"),
        ("[[site]]\nhost = 'a.example'\nscope = 'web'", "scope belongs above"),
        ("[[site]]\nhost = 'a.example'\nexclude = ['*.pdf']", r"site\[1\].exclude\[1\].*regular expression"),
        ("[[site]]\nhost = '*'\nheaders_from_env = {X-Key = 'KEY'}", "needs a named host"),
        ("[[site]]\nhost = 'a.example'\ndrop = ['div[[']", r"site\[1\].drop\[1\].*not a valid CSS selector"),
        ("[[site]]\nhost = 'a.example'\nkeep = ['p::text']", "should select elements"),
        ("[[site]]\nhost = 'a.example'\nfields = {price = 'a[['}", "fields.price"),
        ("[[site]]\nmax_depth = 1", r"site\[1\].host"),
        ("scope = web", 'line 1.*needs "quotes"'),
        ("shards = 2\ndelay_seconds\u00a0= 2", r"line 2.*no-break space \(U\+00A0\)"),
        ("delay_seconds =\u00a02", "no-break space"),
        ("scope = 'web\u00a0'", "no-break space"),
        ("scope = \u201cweb\u201d", "quotation mark.*straight"),
        ('delay_seconds = "2.5"', "a number in quotes is text: write 2.5 without"),
        ("[[site]]\nhost = 'a.example'\nmax_depth = '2'", "a number in quotes"),
        ("delay_seconds = 0,5", "decimal point"),
        ('[[site]]\nexclude = ["\\.pdf"]', "line 2.*single quotes"),
        ("content = 'pdf'", "should be a list"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, named):
    (path := tmp_path / "crawl.toml").write_text(text)
    with pytest.raises(InputError, match=named):
        load_settings(path)


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (TOML.encode("cp1252"), 4),
        (TOML.replace("\n", "\r").encode("mac-roman"), 4),
        (TOML.encode("utf-16")[:-1], 5),
        (TOML.replace("\u00fc", "u").encode("utf-16-le"), 1),
    ],
)
def test_a_file_in_another_encoding_is_refused_at_its_line(tmp_path, data, line):
    (path := tmp_path / "crawl.toml").write_bytes(data)
    with pytest.raises(InputError, match=f"line {line} of .* is not UTF.*save the file as UTF-8"):
        load_settings(path)


@pytest.mark.parametrize(
    ("given", "delays"),
    [
        ({}, (1, 0.5)),
        ({"delay_seconds": 0.1}, (0.1, 0.1)),
        ({"delay_seconds": 5}, (5, 0.5)),
        ({"min_delay_seconds": 5}, (5, 5)),
        ({"site": [{"host": "*.a.test", "delay_seconds": 5}]}, (5, 5)),
        ({"site": [{"host": "*.a.test", "min_delay_seconds": 3}]}, (3, 3)),
        ({"site": [{"host": "www.a.test", "delay_seconds": 2}, {"host": "*", "delay_seconds": 9}]}, (2, 2)),
        ({"site": [{"host": "www.a.test", "delay_seconds": 9}, {"host": "*", "min_delay_seconds": 0.2}]}, (9, 9)),
        ({"site": [{"host": "www.a.test", "min_delay_seconds": 2}, {"host": "*", "delay_seconds": 9}]}, (9, 2)),
        ({"site": [{"host": "*.w.a.test", "delay_seconds": 5}]}, (1, 0.5)),
    ],
)
def test_the_first_delay_and_the_floor(given, delays):
    assert Settings(**given).delays("www.a.test") == delays


def test_the_home_of_an_unknown_user_is_a_missing_file():
    with pytest.raises(InputError, match=r"~no-such-user/crawl\.toml: No such file"):
        load_settings("~no-such-user/crawl.toml")
