"""Scanned pages, read by the real Tesseract."""

import asyncio
import io
import json
import signal
import subprocess
import textwrap
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image, ImageDraw, ImageFont
from pypdf import PdfReader, PdfWriter

from crawl_cli.main import main
from roundcrawl.errors import InputError
from roundcrawl.extract.layout import parts_of
from roundcrawl.extract.pdf import ocr, scans
from roundcrawl.extract.workers.pool import ParserPool
from roundcrawl.extract.workers.protocol import ParseLimits
from tests.extract.samples import BUILT_IN, FAST, parse, pdf, source
from tests.simweb.model import Reply, Web
from tests.simweb.pages import home
from tests.simweb.server import serving
from tests.support.crawling import Crawl
from tests.support.programs import require

PDF = "application/pdf"
OCR = replace(FAST, ocr=True, ocr_languages=("eng",))
TIDE = "High water is at noon"
FERRY = (
    "The ferry leaves the north pier at six on weekdays and reaches the island within the hour, though in thick"
    " fog the crossing is called off, and tickets then stay good for the next day."
)
DOGS = (
    "Dogs and bicycles travel free of charge, but cars have to be booked two days ahead in summer. Lorries are carried"
    " on Tuesdays only, and must be weighed at the gate before they board."
)


@pytest.fixture(autouse=True)
def _tesseract():
    require("tesseract")
    yield
    ocr.find_engine.cache_clear()


def scan(*columns, degrees=0, dpi=300):
    """A PDF of one page that is a picture of these texts, side by side."""
    image = Image.new("L", (700 * len(columns), 600), "white")
    for number, text in enumerate(columns):
        ImageDraw.Draw(image).text((50 + 700 * number, 60), text, font=ImageFont.load_default(36), spacing=12)
    image.rotate(degrees, expand=True).save(body := io.BytesIO(), "pdf", resolution=dpi)
    return body.getvalue()


def joined(*bodies):
    writer = PdfWriter()
    for body in bodies:
        writer.add_page(PdfReader(io.BytesIO(body)).pages[0])
    writer.write(out := io.BytesIO())
    return out.getvalue()


def cited(page):
    return [(part.page, part.text) for part in parts_of(vars(page))]


def test_scans_take_their_place_between_the_other_pages_in_reading_order():
    left = textwrap.fill(FERRY, 32).replace("reaches\n", "rea-\nches ")
    assert "-\n" in left
    body = joined(pdf("Fares", "/"), scan(left, textwrap.fill(DOGS, 32)), pdf("Index", "/"))
    page = parse(body, PDF, options=OCR)
    assert cited(page) == [(1, "Fares"), (2, FERRY), (2, DOGS), (3, "Index")]
    assert "incomplete" not in page.details
    assert parse(body, PDF, options=OCR) == page


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_is_read_however_little_it_says(degrees):
    assert parse(scan(TIDE, degrees=degrees), PDF, options=OCR).text == TIDE


def test_a_picture_gives_no_words_and_scanned_markup_stays_text():
    Image.effect_mandelbrot((600, 500), (-2, -1.2, 1, 1.2), 60).save(picture := io.BytesIO(), "pdf", resolution=300)
    page = parse(joined(picture.getvalue(), scan("Write <b> for bold text")), PDF, options=OCR)
    assert page.markdown == "Write \\<b> for bold text"


def test_a_huge_page_fits_in_a_worker():
    body = scan(textwrap.fill(FERRY, 32), "", "", "", dpi=15)  # over four metres wide
    with ParserPool(OCR, ["pdf"], 1, limits=ParseLimits()) as pool:
        assert asyncio.run(pool.parse_page(source(body, PDF, options=OCR))).text == FERRY


def test_the_time_for_a_scan_is_given_back_to_the_worker(monkeypatch):
    def read_scan(page, engine):
        left.append(signal.setitimer(signal.ITIMER_PROF, 10)[0])  # as if the page had taken nearly all of it
        return ocr.read_scan(page, engine)

    left = []
    monkeypatch.setattr(scans, "read_scan", read_scan)
    signal.setitimer(signal.ITIMER_PROF, 1000)
    try:
        assert cited(parse(joined(scan(TIDE), scan(TIDE)), PDF, options=OCR)) == [(1, TIDE), (2, TIDE)]
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    assert 900 < left[1] < 1001


def test_pages_beyond_the_limit_and_pages_on_which_the_engine_hangs_are_noted(monkeypatch):
    monkeypatch.setattr(scans, "MOST_SCANS", 1)
    body = joined(pdf("Fares", "/"), scan(TIDE), scan(TIDE))
    page = parse(body, PDF, options=OCR)
    assert cited(page) == [(1, "Fares"), (2, TIDE)]
    assert page.details["incomplete"].startswith("only the first 1 of 2 scanned pages were read")
    monkeypatch.setattr(ocr, "_HANG_SECONDS", 0)
    page = parse(body, PDF, options=OCR)
    assert page.text == "Fares"
    assert "OCR failed on 1 of 3 pages, first on page 2" in page.details["incomplete"]


def test_the_installed_languages_are_used_and_are_part_of_the_version(tmp_path, monkeypatch):
    listing = subprocess.run(["tesseract", "--list-langs"], capture_output=True, text=True, check=True).stdout
    english = Path(listing.split('"')[1], "eng.traineddata")
    monkeypatch.setenv("TESSDATA_PREFIX", str(tmp_path))

    def install(*names):
        for name in names:
            (tmp_path / f"{name}.traineddata").symlink_to(english)
        ocr.find_engine.cache_clear()
        return BUILT_IN.version(PDF, replace(FAST, ocr=True))

    assert install("eng", "osd") != install("fra")
    assert ocr.find_engine().languages == ("fra", "eng")
    with pytest.raises(InputError, match="apt-get install tesseract-ocr-chi-sim"):
        ocr.find_engine(("eng", "chi_sim"))
    install(*"abcdefghi")
    with pytest.raises(InputError, match="not 11: name those that you need"):
        ocr.find_engine()
    assert ocr.find_engine(("eng",)).languages == ("eng",)


def test_a_scan_has_a_note_until_ocr_is_on_and_then_reprocess_gives_its_words(tmp_path, monkeypatch, capsys):
    web = Web(delay=0)
    site = web.site("port", name="port.test")
    home(site, ["/scan.pdf", "/fares.pdf"])
    site.pages |= {"/scan.pdf": Reply(scan(TIDE), type=PDF), "/fares.pdf": Reply(pdf("Fares", "/"), type=PDF)}
    of_scan = "SELECT text, details['incomplete'] FROM documents WHERE url LIKE '%/scan.pdf'"
    of_html = "SELECT extractor_version FROM internal.catalog WHERE mime_type = 'text/html'"

    def run(*words, status=0):
        assert main(crawl.command(*words)[1:]) == status
        return capsys.readouterr()

    with serving(web):
        crawl = Crawl(web, tmp_path, content=["html", "pdf"])
        crawl.seed().run()
        assert crawl.sql(of_scan) == [("", "1 of 1 pages are scans: set `ocr = true` to read them")]
        cursor, requests, html_version = crawl.cursor(), len(web.log), crawl.sql(of_html)
        crawl.configure(ocr=True, ocr_languages=["eng"])
        with monkeypatch.context() as without_engine:
            without_engine.setenv("PATH", str(tmp_path))
            assert "sudo apt-get install tesseract-ocr" in run("crawl", site.url("/new"), status=2).err
        assert json.loads(run("plan", "--json").out)["documents_changed"] == 1
        run("reprocess")
        assert len(web.log) == requests
    assert crawl.sql(of_scan) == [(TIDE, None)]
    assert crawl.feed(cursor) == [("upsert", site.url("/scan.pdf"), "reprocessed")]
    assert crawl.sql(of_html) == html_version
