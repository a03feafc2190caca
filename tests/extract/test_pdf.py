import io
import textwrap
from datetime import UTC, datetime

import pytest
import unpdf
from markdown_it import MarkdownIt
from PIL import Image
from pypdf import PdfReader, PdfWriter
from pypdf.generic import ArrayObject, DecodedStreamObject, DictionaryObject, NameObject, NullObject, NumberObject

from roundcrawl.errors import LockedFileError
from roundcrawl.extract.commonmark import parse_markdown
from roundcrawl.extract.layout import parts_of
from roundcrawl.extract.pdf import document
from roundcrawl.extract.pdf.layout import _spread_figures
from roundcrawl.extract.pdf.words import DIVIDED, Vocabulary
from tests.extract.samples import parse, pdf, prose

FERRY = (
    "The ferry leaves the north pier at six on weekdays and reaches the island within the hour. In a storm or in thick"
    " fog the crossing is called off, and tickets then stay good for the next day. The waiting room opens half an hour"
    " before each boat and has a small kiosk that sells coffee and newspapers."
)
DOGS = (
    "Dogs and bicycles travel free of charge, but cars have to be booked two days ahead in summer. Lorries are carried"
    " on Tuesdays only, and must be weighed at the gate. Anyone who needs help on the ramp should ring the office on"
    " the evening before, so that a member of the crew can be ready."
)


def line(text, y, x=60, size=10, font="Helvetica"):
    return f"BT /{font} {size} Tf {x} {y} Td <{text.encode('latin-1').hex()}> Tj ET\n"


def lines(texts, y=720, **style):
    return "".join(line(text, y - 13 * number, **style) for number, text in enumerate(texts))


def paragraph(text, y=720):
    return lines(textwrap.wrap(text, 90), y)


def book(*pages):
    """An A4 page for each content stream. The bytes 1 and 2 are the ligatures fi and fl."""

    def entries(**values):
        named = {key: NameObject(f"/{value}") if isinstance(value, str) else value for key, value in values.items()}
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in named.items()})

    ligatures = ArrayObject([NumberObject(1), NameObject("/fi"), NameObject("/fl")])
    encoding = entries(BaseEncoding="WinAnsiEncoding", Differences=ligatures)
    names = ("Helvetica", "Helvetica-Bold", "Courier")
    fonts = entries(**{name: entries(Type="Font", Subtype="Type1", BaseFont=name, Encoding=encoding) for name in names})
    writer = PdfWriter()
    for content in pages:
        page, stream = writer.add_blank_page(595, 842), DecodedStreamObject()
        page[NameObject("/Resources")] = entries(Font=fonts)
        stream.set_data(content.encode())
        page.replace_contents(stream)
    return writer


def read(writer):
    writer.write(out := io.BytesIO())
    return parse(out.getvalue(), "application/pdf")


def cited(page):
    return [(part.page, part.markdown) for part in parts_of(vars(page))]


def test_metadata_and_links():
    writer = PdfWriter(clone_from=io.BytesIO(pdf("High water at noon", "../tides#today")))
    writer.add_metadata({"/Author": "Harbour board", "/Subject": "For the north pier"})
    page = read(writer)
    assert (page.title, page.description, page.text) == ("Tide tables", "For the north pier", "High water at noon")
    assert page.link_urls == ["http://site.test/tides"]
    assert page.details == {"format": "pdf", "pages": "2", "pages_read": "2"}
    assert (page.headline, page.authors) == (page.title, ["Harbour board"])
    assert page.published_at == datetime(2024, 3, 1, 11, tzinfo=UTC)


@pytest.mark.parametrize("given", ["", "Untitled", "fares_v2", "fares final.DOCX", "Microsoft Word - fares"])
def test_a_title_that_is_none_comes_from_the_first_page(given):
    writer = book(line("Second edition", 790) + line("Ferry fares", 750, size=22) + paragraph(FERRY))
    writer.add_metadata({"/Title": given, "/CreationDate": "D:20241399"})
    page = read(writer)
    assert (page.title, page.published_at) == ("Ferry fares", None)


def test_headings_lists_tables_and_code():
    cells = [("Boat", "Leaves", "Seats"), ("Heron", "06:00", "120"), ("Tern", "09:30", "80"), ("Gull", "14:15", "45")]
    page = read(
        book(
            line("Chapter 4", 775, size=18)
            + line("Crossings", 745, size=22)
            + paragraph(FERRY)
            + line("4.1 Boats", 640, size=14)
            + line("\x95 Bring a coat", 615)
            + line("\x95 A warm one", 602, x=80)
            + line("\x95 Keep your ticket", 589)
            + "".join(lines(column, 560, x=60 + 150 * number) for number, column in enumerate(zip(*cells, strict=True)))
            + line("To book a seat on any of these boats from a program of your own, run:", 470)
            + lines(["for boat in boats:", "    book(boat,  seats=2)"], 457, font="Courier")
        )
    )
    assert page.markdown.split("\n\n") == [
        "# Chapter 4 Crossings",
        FERRY,
        "## 4.1 Boats",
        "- Bring a coat\n  - A warm one\n- Keep your ticket",
        "| Boat | Leaves | Seats |\n| --- | --- | --- |\n| Heron | 06:00 | 120 |\n| Tern | 09:30 | 80 |\n"
        "| Gull | 14:15 | 45 |",
        "To book a seat on any of these boats from a program of your own, run:",
        "```\nfor boat in boats:\n    book(boat,  seats=2)\n```",
    ]
    assert [part._replace(page=None) for part in parts_of(vars(page))] == parse_markdown(page.markdown)


def test_bookmarks_give_headings_and_levels_where_the_font_does_not():
    writer = book(
        lines(["1 Crossings", *textwrap.wrap(FERRY, 90), "1.1 Animals", *textwrap.wrap(DOGS, 90)]),
        lines(["Fares", "A ticket costs four pounds."]),
    )
    writer.add_outline_item(
        title="Animals", page_number=0, parent=writer.add_outline_item(title="Crossings", page_number=0)
    )
    writer.add_outline_item(title="2. Fares", page_number=1)
    writer.add_outline_item(title="Not on the page", page_number=1)
    assert cited(read(writer)) == [
        *((1, text) for text in ("# 1 Crossings", FERRY, "## 1.1 Animals", DOGS)),
        *((2, text) for text in ("# Fares", "A ticket costs four pounds.")),
    ]


@pytest.mark.parametrize("is_turned", [False, True])
def test_running_heads_go_and_a_paragraph_goes_on_past_them_and_a_footnote(is_turned):
    ferry, others = textwrap.wrap(FERRY, 90), [prose(seed, 60).capitalize() for seed in range(3)]
    bodies = [
        paragraph(others[0]) + lines(ferry[:2], 140) + line("1 Not on Sundays.", 100, size=7),
        lines(ferry[2:]) + paragraph(DOGS, 660),
        paragraph(others[1]),
        paragraph(others[2]),
    ]
    heads = ["Boats", "Boats", "Boats", "Tickets"]
    writer = book(
        *(
            "0 1 -1 0 842 0 cm\n" * is_turned + line(head, 800) + body + line(f"Page {number} of 90", 40)
            for number, (head, body) in enumerate(zip(heads, bodies, strict=True), 17)
        )
    )
    for page in writer.pages if is_turned else ():
        page.rotate(90).mediabox.upper_right = (842, 595)
    assert cited(read(writer)) == [
        *((1, text) for text in (others[0], FERRY, "1 Not on Sundays.")),
        *[(2, DOGS), (3, others[1]), (4, others[2])],
    ]


def test_what_only_starts_or_ends_each_page_stays():
    rows = [[f"{1900 + 20 * page + row} had {row + 3} storms" for row in range(4)] for page in range(4)]
    writer = book(
        *(line(f"Table {n}", 790, size=16) + paragraph(FERRY) + lines([*each, "77"], 80) for n, each in enumerate(rows))
    )
    text = read(writer).text
    assert all(row in text for each in rows for row in each)
    assert (text.count("Table"), text.count("77")) == (4, 4)


def test_a_line_that_comes_again_much_later_is_no_running_head():
    names = ["Boats", "Fares", "Dogs", "Cars", "Fog", "Tides"] * 2
    assert read(book(*(line(name, 760) + paragraph(FERRY) for name in names))).text.split("\n\n")[::2] == names


def test_prose_that_starts_each_page_is_no_running_head():
    pages = (
        lines(textwrap.wrap(FERRY, 110), 770) + paragraph(DOGS, 700) + line(f"See page {n}.", 90) for n in range(3)
    )
    assert read(book(*pages)).text == "\n\n".join(f"{FERRY}\n\n{DOGS}\n\nSee page {n}." for n in range(3))


def test_pages_of_endless_text_keep_their_numbers():
    texts = [prose(seed, 400).rstrip(".") for seed in range(3)]
    assert cited(read(book(*map(paragraph, texts)))) == list(enumerate(texts, 1))


def test_text_that_is_drawn_twice_to_look_bold_is_read_once():
    texts = textwrap.wrap(FERRY, 90)
    assert (
        read(book("".join(line(text, 720 - 13 * n, x) for n, text in enumerate(texts) for x in (60, 60.4)))).text
        == FERRY
    )


def test_the_ligatures_of_tex_that_have_only_a_code():
    assert (
        read(book(line("The o\x1ece sends the \x1crst boat o\x1b at six.", 720))).text
        == "The office sends the first boat off at six."
    )


@pytest.mark.parametrize(
    ("row", "spread"),
    [(["Tern", "100 - 2.5", "", ""], ["Tern", "100", "-", "2.5"]), (["100 000", ""], None), (["1 May", ""], None)],
)
def test_figures_that_were_run_together_go_back_to_their_cells(row, spread):
    assert _spread_figures(list(row)) == (spread or row)


def test_two_columns_that_are_drawn_line_by_line():
    rows = enumerate(zip(textwrap.wrap(FERRY, 46), textwrap.wrap(DOGS, 46), strict=True))
    page = read(book("".join(line(left, 720 - 13 * n) + line(right, 720 - 13 * n, 320) for n, (left, right) in rows)))
    assert page.text == f"{FERRY}\n\n{DOGS}"


def test_ligatures_and_divided_words():
    texts = ["The of\1ce con\1rms the \2ow of work on the recon-", "struction of the barge at a small yard in Baden-"]
    assert read(book(lines([*texts, "Baden, where it was built."]))).text == (
        "The office confirms the flow of work on the reconstruction of the barge at a small yard in Baden-Baden,"
        " where it was built."
    )


@pytest.mark.parametrize(
    ("divided", "elsewhere", "mended"),
    [
        ("be/gin", "", "begin"),
        ("HAR/BOUR", "", "HARBOUR"),
        ("e/mail", "an e-mail", "e-mail"),
        ("well/known", "It is well to be known", "well-known"),
        ("some/thing", "some thing or something", "something"),
        ("pre/and post-war", "", "pre- and post-war"),
        ("1914/1918", "", "1914-1918"),
        ("EU/wide", "", "EU-wide"),
    ],
)
def test_the_rest_of_the_file_decides_on_a_hyphen(divided, elsewhere, mended):
    assert Vocabulary([elsewhere]).mend(divided.replace("/", DIVIDED)) == mended


def test_text_stays_text():
    texts = ["<script>alert(1)</script> and [this](javascript:alert(1))", "-5 degrees at *noon*", "<img src=x> #"]
    page = read(book(line(texts[0], 700) + line(texts[1], 650) + line(texts[2], 600, size=20)))
    tokens = MarkdownIt("commonmark", {"html": True}).parse(page.markdown)
    assert [[(each.type, each.content) for each in token.children] for token in tokens if token.children] == [
        [("text", text)] for text in texts
    ]


@pytest.mark.parametrize("algorithm", ["RC4-128", "AES-128", "AES-256"])
def test_an_encrypted_file_is_read_unless_it_needs_a_password(algorithm):
    unlocked, locked = book(line("Fares", 760, size=20) + paragraph(FERRY)), book(paragraph(FERRY))
    unlocked.encrypt("", "owner", algorithm=algorithm)
    locked.encrypt("secret", algorithm=algorithm)
    assert read(unlocked).markdown == f"# Fares\n\n{FERRY}"
    with pytest.raises(LockedFileError, match="password"):
        read(locked)


def test_scans_are_counted_and_blank_pages_are_not():
    writer = book(paragraph(FERRY), "")
    Image.new("L", (60, 80)).save(scan := io.BytesIO(), "pdf")
    writer.add_page(PdfReader(scan).pages[0])
    page = read(writer)
    assert (page.text, page.details["incomplete"]) == (FERRY, "1 of 3 pages are scans: set `ocr = true` to read them")


def test_a_damaged_page_costs_only_itself():
    writer = book(paragraph(FERRY), "BT (a) Tj <4g> Tj (b", "", paragraph(DOGS))
    writer.root_object["/Pages"]["/Kids"][2] = NullObject()
    page = read(writer)
    assert [each for each in cited(page) if each[0] != 2] == [(1, FERRY), (4, DOGS)]
    assert page.details["incomplete"].startswith("1 of 4 pages are damaged")
    with pytest.raises(ValueError, match="damaged"):
        parse(b"%PDF-1.7 and no more", "application/pdf")


@pytest.mark.parametrize("error", [OSError("no build for this processor"), unpdf.UnpdfError("cannot read it")])
def test_pages_that_the_layout_library_cannot_read_keep_their_text(error, monkeypatch):
    def fail(body, options):
        raise error

    monkeypatch.setattr(unpdf, "to_json", fail)
    page = read(book(paragraph(FERRY) + paragraph(DOGS, 640), paragraph(DOGS)))
    assert cited(page) == [(1, FERRY), (1, DOGS), (2, DOGS)]


def test_a_long_file_is_whole_up_to_the_limit_and_says_so_beyond(monkeypatch):
    texts = [prose(seed, 30).capitalize() for seed in range(230)]
    writer = book(*(paragraph(text) + line(str(number), 40) for number, text in enumerate(texts, 1)))
    assert cited(read(writer)) == list(enumerate(texts, 1))
    monkeypatch.setattr(document, "MOST_PAGES", 3)
    page = read(writer)
    assert cited(page) == list(enumerate(texts[:3], 1))
    assert page.details["incomplete"].startswith("only the first 3 of 230 pages were read")
