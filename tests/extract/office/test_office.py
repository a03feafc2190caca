"""Files that LibreOffice has made, each read by itself and all in one crawl."""

import io
import struct
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from roundcrawl.errors import LockedFileError
from roundcrawl.extract.layout import parts_of
from roundcrawl.web.mime import sniff
from tests.extract.office.libreoffice import LOCKED, make_files
from tests.extract.samples import parse
from tests.simweb.model import Reply, Web
from tests.simweb.pages import publish
from tests.simweb.server import serving
from tests.support.crawling import Crawl

LIST, LINK = "- Spring\n- Neap \\<b>", "[Charts](http://site.test/charts)"
TABLE = "| Port | Metres |\n| --- | --- |\n| Brest | 7 |"
REPORT = ["# Tides", LIST, "## Heights", TABLE, LINK]
TALK = ["## Tides", LIST, "## Slide 3", LINK, "## Heights", TABLE]
SHEETS = ["## Heights", "Spring tides", TABLE, "## Sources", "| Name | Kind |\n| --- | --- |\n| Charts | map |"]
EXPECTED = {
    **dict.fromkeys(("docx", "doc", "odt", "rtf"), REPORT),
    **dict.fromkeys(("pptx", "odp"), TALK),
    **dict.fromkeys(("xlsx", "xls", "ods"), SHEETS),
    # LibreOffice writes the headings and lists of an EPUB as paragraphs. A table in .ppt is a group of text boxes.
    "epub": ["# Gezeiten für Häfen", "Tides", "Spring", "Neap \\<b>", "Heights", TABLE, LINK],
    "ppt": ["## Tides", LIST, "Charts", "Heights", "Port", "Metres", "Brest", "7"],
}


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("office")
    make_files(folder)
    return {path.name: path.read_bytes() for path in folder.glob("*.*")}


def read(body, name):
    return parse(body, sniff("application/octet-stream", body, name))


def with_entries(body, entries):
    changed = io.BytesIO()
    with ZipFile(io.BytesIO(body)) as old, ZipFile(changed, "w", ZIP_DEFLATED, compresslevel=1) as new:
        for name in old.namelist():
            new.writestr(name, entries.get(name) or old.read(name))
    return changed.getvalue()


@pytest.mark.parametrize("extension", EXPECTED)
def test_each_format_gives_its_structure_and_properties(files, extension):
    page = read(files[f"tides.{extension}"], f"tides.{extension}")
    assert page.markdown.split("\n\n") == EXPECTED[extension]
    assert (page.title, page.authors, page.details) == ("Gezeiten für Häfen", ["Zoë"], {})
    assert page.link_urls == ["http://site.test/charts"]
    if extension != "epub":
        assert page.published_at.date() == date(2024, 3, 1)
    if extension in ("pptx", "odp"):
        assert [part.page for part in parts_of(vars(page))] == [1, 1, 3, 3, 4, 4]


@pytest.mark.parametrize(("code_page", "author"), [(10000, "Zoë".encode().decode("mac_roman")), (9999, "ZoÃ«")])
def test_properties_in_a_code_page_that_python_has_by_no_number(files, code_page, author):
    in_utf_8 = struct.pack("<IH", 2, 65001)  # a property's type, and its value
    assert in_utf_8 in files["tides.doc"]
    page = read(files["tides.doc"].replace(in_utf_8, struct.pack("<IH", 2, code_page)), "tides.doc")
    assert (page.authors, page.published_at.date()) == ([author], date(2024, 3, 1))


@pytest.mark.parametrize("extension", LOCKED)
def test_an_encrypted_file_says_so(files, extension):
    with pytest.raises(LockedFileError):
        read(files[f"locked.{extension}"], f"locked.{extension}")


def test_a_sheet_too_large_for_anydoc_is_read_whole(files):
    rows = ("<row>" + "<c><v>12</v></c>" * 20 + "</row>") * 35_000
    sheet = f'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetData>{rows}</sheetData></worksheet>'
    page = read(with_entries(files["tides.xlsx"], {"xl/worksheets/sheet1.xml": sheet}), "tides.xlsx")
    assert page.text.split().count("12") == 700_000
    assert page.markdown.split("\n\n")[-2:] == SHEETS[-2:]


def test_a_crawl_finds_the_types_that_the_server_does_not_know(files, tmp_path):
    web = Web(0.01)
    site = web.site("office")
    other_zip = io.BytesIO()
    with ZipFile(other_zip, "w") as archive:
        archive.writestr("notes.txt", "words")
    as_bytes, as_zip, named_csv = "application/octet-stream", "application/zip", "attachment; filename=ports.csv"
    wanted = {
        "/tides.docx": (Reply(files["tides.docx"], type=as_zip), "wordprocessingml.document"),
        "/talk": (Reply(files["tides.pptx"], type=as_zip), "presentationml.presentation"),
        "/book": (Reply(files["tides.epub"], type=as_bytes), "epub+zip"),
        "/get.php?id=1": (Reply(files["tides.xls"], type=as_bytes), "vnd.ms-excel"),
        "/get.php?id=2": (Reply("a;b\n1;2", type=as_bytes, headers={"Content-Disposition": named_csv}), "text/csv"),
        "/ports.csv": (Reply("c,d\n3,4", type="application/vnd.ms-excel"), "text/csv"),
        "/guide.md": (Reply("# Guide\n\nSail at noon.", type=as_bytes), "text/markdown"),
    }
    bomb = with_entries(files["tides.docx"], {"word/document.xml": b" " * (130 << 20)})
    others = {
        "/all.zip": Reply(other_zip.getvalue(), type=as_zip),
        "/archive": Reply(other_zip.getvalue(), type=as_zip),
        "/app.js": Reply("sail()", type="text/plain"),
        "/bomb.docx": Reply(bomb, type=as_bytes),
    }
    site.pages |= {target: reply for target, (reply, _) in wanted.items()} | others
    index = "# Harbour\n\n" + "".join(f"- [File]({target})\n" for target in [*wanted, *others])
    site.pages["/llms.txt"] = Reply(index, type="text/plain")
    publish(site, "/", ["/llms.txt"])
    with serving(web):
        crawl = Crawl(web, tmp_path, shards=1, content=["html", "office", "text"]).seed()
        log = crawl.run()
    types, reasons = dict(crawl.sql("SELECT url, mime_type FROM documents")), crawl.reasons()
    for target, (_, ending) in wanted.items():
        assert types[site.url(target)].endswith(ending)
    assert [reasons[site.url(target)] for target in others] == [*["unwanted_type"] * 3, "parse_error"]
    assert [(request.method, request.target) for request in log if request.method == "HEAD"] == [("HEAD", "/all.zip")]
    assert sum(request.target == "/all.zip" for request in log) == 1
