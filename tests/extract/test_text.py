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


@pytest.mark.parametrize("sign", ";|,")
@pytest.mark.parametrize(("plain", "with_sign"), [(2, 1), (30, 3)])
def test_punctuation_does_not_split_a_file_of_one_column(sign, plain, with_sign):
    rows = ["Note", *["Calm"] * plain, *[f"Rain{sign} then sun"] * with_sign]
    assert parse("\n".join(rows), "text/csv").text.replace("\n\n", "\n").splitlines() == rows


def test_a_small_table_among_many_notes_is_found():
    page = parse("Tides\n\nPort,Metres\nBrest,7\n\n" + "A note\n" * 20, "text/csv")
    assert "| Port | Metres |\n| --- | --- |\n| Brest | 7 |" in page.markdown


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


@pytest.mark.parametrize(("delimiter", "mime_type"), [(",", "text/csv"), ("\t", "text/tab-separated-values")])
@pytest.mark.parametrize(("last", "read_as"), [("7", "7"), ('"7"', "7"), ('"7" ', "7"), ('"7\nm"', "7 m")])
def test_a_stray_quote_does_not_swallow_the_rows_after_it(delimiter, mime_type, last, read_as):
    body = f'Boat,Metres\n"Tern,5\nGull,6\nSkua,{last}\n'.replace(",", delimiter)
    assert parse(body, mime_type).text == f'Boat\tMetres\n"Tern\t5\nGull\t6\nSkua\t{read_as}'


@pytest.mark.parametrize("note", ["Ibid.", "潮汐表による。", 'See "Tides"'])
def test_a_footnote_keeps_its_words_and_is_no_link(note):
    page = parse(f"High water[^1] at [noon].\n\n[^1]: {note}\n\n[noon]: /noon", "text/markdown")
    assert page.text == f"High water[^1] at noon.\n\n[^1]: {note}"
    assert page.link_urls == ["http://site.test/noon"]


@pytest.mark.parametrize("day", ["2024/03/01", "2024-3-1", "March 1, 2024", "Fri, 01 Mar 2024 00:00:00 GMT"])
def test_front_matter_may_write_its_date_as_a_page_does(day):
    assert parse(f"---\ndate: {day}\n---\nTides", "text/markdown").published_at == datetime(2024, 3, 1, tzinfo=UTC)


@pytest.mark.parametrize("title", ["Unknown waters", "Untitled works of 1970", "tide_tables", "robots.txt"])
def test_a_title_that_only_resembles_a_placeholder_counts(title):
    assert parse(f"# {title}\n\nHigh water", "text/markdown").title == title


@pytest.mark.parametrize("title", ["Untitled", "Untitled document 2", "Unknown Title", "Slide 1", "tides.docx"])
def test_a_placeholder_is_no_title(title):
    assert parse(f"---\ntitle: {title}\n---\n# Tides", "text/markdown").title == "Tides"
