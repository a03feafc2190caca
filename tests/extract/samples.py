"""Pages and files for the tests of extraction."""

import io
import random

from roundcrawl.extract.page import build_page
from roundcrawl.extract.records import Options, Source
from roundcrawl.extract.registry import Extractors

URL = "http://site.test/dir/page"
FAST = Options("roundcrawl", "fast")
BLOCKS = Options("roundcrawl", "blocks")
BUILT_IN = Extractors(["html", "text", "pdf", "office", "images", "media"])


def source(body, mime_type="text/html", headers=(), options=FAST, url=URL):
    return Source(url, body.encode() if isinstance(body, str) else body, mime_type, tuple(headers), options)


def parse(*args, **kwargs):
    given = source(*args, **kwargs)
    return build_page(given, BUILT_IN.extractor_for(given.mime_type).extract(given))


def prose(seed, words=200):
    rng = random.Random(seed)
    return " ".join("".join(rng.choices("aeioubdklmnrst", k=rng.randint(3, 8))) for _ in range(words)) + "."


def pdf(text, link):
    from pypdf import PdfWriter
    from pypdf.annotations import Link
    from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

    def names(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    page = writer.add_blank_page(300, 300)
    font = names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica"))
    page[NameObject("/Resources")] = names(Font=names(F1=font))
    stream = DecodedStreamObject()
    stream.set_data(f"BT /F1 12 Tf 20 200 Td ({text}) Tj ET".encode())
    page.replace_contents(stream)
    writer.add_annotation(0, Link(rect=(0, 0, 50, 50), url=link))
    writer.add_blank_page(300, 300)
    writer.add_metadata({"/Title": "Tide tables", "/CreationDate": "D:20240301120000+01'00'"})
    out = io.BytesIO()
    writer.write(out)
    return out.getvalue()


def image(file_format, colour="red"):
    from PIL import Image

    out = io.BytesIO()
    Image.new("RGB", (32, 24), colour).save(out, file_format)
    return out.getvalue()


def video(container_format="mp4"):
    """Two seconds at 64 by 48."""
    import av
    import numpy as np

    out = io.BytesIO()
    with av.open(out, "w", format=container_format) as container:
        stream = container.add_stream("mpeg4", rate=5)
        stream.width, stream.height = 64, 48
        for _ in range(10):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.zeros((48, 64, 3), np.uint8), format="rgb24")))
        container.mux(stream.encode())
    return out.getvalue()
