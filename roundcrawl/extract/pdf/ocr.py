"""Reads scanned pages with the program Tesseract, which is started once for each page.

The crawler's own process imports this module, so it loads no parser.
"""

import math
import os
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, islice
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

from roundcrawl.errors import InputError

if TYPE_CHECKING:
    from pypdfium2 import PdfPage

_PIXELS_PER_POINT = 300 / 72
_USUAL_PIXELS, _MOST_PIXELS = 9_000_000, 36_000_000  # A4 and A2 at 300 dpi
_LONGEST_SIDE = 32_000  # Tesseract's coordinates have 16 bits
_MOST_LANGUAGES = 10  # all are loaded for each page, and have to fit in a worker's memory
_HANG_SECONDS = 900  # for one page, which usually takes a few
_LEAST_CONFIDENCE = 40  # of 100. Below it, a paragraph is what Tesseract makes of a picture or of dirt
_SURE_CONFIDENCE = 80  # few words reach it upside down
_WORD_LEVEL = "5"  # in the first column of Tesseract's table
# Mode 1 finds the page's orientation and columns. The table has each word's confidence, but only the text has the
# right spaces in Chinese, Japanese and Korean.
_FLAGS = "--psm 1 -c preserve_interword_spaces=1 -c tessedit_create_txt=1 -c tessedit_create_tsv=1"


@dataclass(frozen=True)
class Engine:
    """The Tesseract that is installed, and the languages that it is to read."""

    version: str
    languages: tuple[str, ...]


class _Word(NamedTuple):
    paragraph: tuple[str, str]  # the number of its block, and that of the paragraph in it
    line: str
    confidence: float
    length: int


class _Reading(NamedTuple):
    """What Tesseract makes of a page that is turned one way."""

    paragraphs: list[str]
    characters: int
    sure_characters: int


@cache
def find_engine(languages: tuple[str, ...] = ()) -> Engine:
    """Return the engine for these languages, or for all that are installed. Raise InputError if it is missing."""
    try:
        version, listing = _run(["--version"]).partition("\n")[0].removeprefix("tesseract "), _run(["--list-langs"])
    except (OSError, subprocess.SubprocessError) as error:
        raise InputError(
            f"ocr needs the program tesseract, which cannot be run ({error}): sudo apt-get install tesseract-ocr"
        ) from None
    installed = set(listing.splitlines()[1:]) - {"osd"}  # which tells orientation, and is no language
    # Tesseract prefers the first language, and English, which comes with it, lacks the others' accents.
    languages = languages or tuple(sorted(installed, key=lambda name: (name == "eng", name))) or ("eng",)
    if missing := [name for name in languages if name not in installed]:
        package = f"tesseract-ocr-{missing[0].lower().replace('_', '-')}"
        raise InputError(
            f"ocr needs the language {missing[0]!r}, and tesseract has {', '.join(sorted(installed)) or 'none'}."
            f" If the name is right, install it: sudo apt-get install {package}"
        )
    if len(languages) > _MOST_LANGUAGES:
        raise InputError(
            f"ocr reads at most {_MOST_LANGUAGES} languages at once, not {len(languages)}:"
            ' name those that you need, as in ocr_languages = ["deu", "eng"]'
        )
    return Engine(version, languages)


def describe_engine(languages: tuple[str, ...]) -> str:
    """Return what the result of OCR depends on. It does not raise, as a purge has to work without the engine."""
    try:
        engine = find_engine(languages)
    except InputError:
        return "ocr/missing"
    return f"ocr/{engine.version}+{'+'.join(engine.languages)}"


def read_scan(page: "PdfPage", engine: Engine) -> list[str]:
    """Return the paragraphs that a page shows, in reading order and with their line breaks.

    Raise SubprocessError if the engine fails or hangs.
    """
    arguments = ["stdin", "stdout", "-l", "+".join(engine.languages), *_FLAGS.split()]
    readings = []
    for degrees in (0, 180, 90, 270):  # Tesseract turns a page by itself only if there is enough text to judge by
        readings.append(reading := _parse_output(_run(arguments, _render(page, degrees))))
        if reading.sure_characters >= reading.characters / 2:
            break
    return max(readings, key=lambda reading: reading.sure_characters).paragraphs


def _render(page: "PdfPage", degrees: int) -> bytes:
    """Return the page as a PGM image. Tesseract must get nothing else: it takes other bytes for a list of files."""
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    width, height = page.get_size()
    # Many scans claim a point for each pixel. Tesseract reads them worse when they are blown up to that size.
    scanned = sum(math.prod(image.get_px_size()) for image in page.get_objects([FPDF_PAGEOBJ_IMAGE]))
    pixels = min(max(scanned, _USUAL_PIXELS), _MOST_PIXELS)
    scale = min(_PIXELS_PER_POINT, math.sqrt(pixels / (width * height)), _LONGEST_SIDE / max(width, height))
    bitmap = page.render(scale=scale, rotation=degrees, grayscale=True)
    return b"P5 %d %d 255\n" % (bitmap.width, bitmap.height) + bytes(bitmap.to_numpy().data)


def _run(arguments: Sequence[str], image: bytes = b"") -> str:
    command, environment = ["tesseract", *arguments], os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(command, input=image, capture_output=True, env=environment, timeout=_HANG_SECONDS, check=True)
    return done.stdout.decode(errors="replace")


def _parse_output(output: str) -> _Reading:
    """Read what Tesseract prints: the lines of the text, and a table with a row for each word."""
    rows = [line.split("\t") for line in output.split("\n")]
    lines = (" ".join(row[0].split()) for row in rows if len(row) == 1 and row[0].strip())
    words = [
        _Word((row[2], row[3]), row[4], float(row[10]), len(row[11]))
        for row in rows
        if len(row) == 12 and row[0] == _WORD_LEVEL and row[11].strip()
    ]
    paragraphs = []
    for _, group in groupby(words, key=lambda word: word.paragraph):
        own = list(group)
        text = "\n".join(islice(lines, len({word.line for word in own})))
        if fmean([word.confidence for word in own], [word.length for word in own]) >= _LEAST_CONFIDENCE:
            paragraphs.append(text)
    sure_characters = sum(word.length for word in words if word.confidence >= _SURE_CONFIDENCE)
    return _Reading(paragraphs, sum(word.length for word in words), sure_characters)
