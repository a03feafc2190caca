from datetime import UTC, datetime

import pytest

from tests.extract.samples import parse

GUIDE = (
    "# Häfen\n\nSee [tides](tides.md), or http://a.test/more.\n\n```py\nif high:\n    sail('http://a.test/x')\n```\n"
)
PORTS = "| Port | Metres |\n| --- | --- |\n| Zürich, \\<b> | 1,5 |\n| a\\|b c | 7 |"


@pytest.mark.parametrize("mime_type", ["text/markdown", "text/plain"])
@pytest.mark.parametrize(("codec", "line_end"), [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r")])
def test_markdown_however_it_was_saved(mime_type, codec, line_end):
    page = parse(GUIDE.replace("\n", line_end).encode(codec), mime_type)
    assert page.markdown == GUIDE.strip().replace("(tides.md", "(http://site.test/dir/tides.md")
    assert (page.title, page.link_urls) == ("Häfen", ["http://site.test/dir/tides.md", "http://a.test/more"])


@pytest.mark.parametrize(
    "front_matter",
    [
        '---\ntitle: "Tides: a guide"\nauthor: [Ann Lee, Bo Berg]\ntags: [sea, moon]\ndate: 2024-03-01\n---',
        "---\ntitle: Tides: a guide\nauthor: Ann Lee, Bo Berg\ntags: sea, moon\ndate: 2024-03-01\n---",
        '+++\ntitle = "Tides: a guide"\nauthor=["Ann Lee", "Bo Berg"]\ntags=["sea", "moon"]\ndate = 2024-03-01\n+++',
    ],
)
def test_front_matter_is_no_text(front_matter):
    page = parse(f"{front_matter}\n# High water\n", "text/markdown")
    assert (page.title, page.markdown, page.authors) == ("Tides: a guide", "# High water", ["Ann Lee", "Bo Berg"])
    assert page.tags == ["sea", "moon"]
    assert page.published_at == datetime(2024, 3, 1, tzinfo=UTC)


def test_text_between_two_rules_is_no_front_matter():
    assert parse("---\n\nNote: high water\n\n---\n\nLow", "text/markdown").text == "Note: high water\n\nLow"


@pytest.mark.parametrize(
    "body",
    [
        'Port,Metres\n"Zürich, <b>","1,5"\n"a|b\nc",7\n',
        "Port;Metres;\r\n;;\r\nZürich, <b>;1,5;\r\n\r\na|b c;7;\r\n".encode("utf-8-sig"),
        "Port\tMetres\r\nZürich, <b>\t1,5\r\na|b c\t7".encode("utf-16"),
        "sep=;\nPort;Metres\nZürich, <b>;1,5\na|b c;7",
    ],
)
def test_csv_however_it_was_saved(body):
    assert parse(body, "text/csv").markdown == PORTS


def test_titles_and_tables_in_one_csv_file():
    page = parse("Tides, 2024\n\nPort;Metres\nBrest;7\n\nDover;6\n\nLinks\nName;URL\nMap;http://a.test/map", "text/csv")
    first = "| Port | Metres |\n| --- | --- |\n| Brest | 7 |\n| Dover | 6 |"
    second = "| Name | URL |\n| --- | --- |\n| Map | http://a.test/map |"
    assert page.markdown.split("\n\n") == ["Tides, 2024", first, "Links", second]
    assert (page.title, page.link_urls) == ("Tides, 2024", ["http://a.test/map"])


def test_plain_text_keeps_its_headings_layout_and_urls():
    code, table = "if high:\n    sail()", "Port    Metres\nBrest   7"
    prose = "# no heading (http://a.test/a_(b))."
    page = parse(f"Tides\n=====\n\n   {prose}\n\nCode\n----\n{code}\n\n{table}\n", "text/plain")
    blocks = [
        "# Tides",
        "\\# no heading (http://a.test/a\\_(b)).",
        "## Code",
        f"```\n{code}\n```",
        f"```\n{table}\n```",
    ]
    assert page.markdown.split("\n\n") == blocks
    assert (page.title, page.link_urls) == ("Tides", ["http://a.test/a_(b)"])
