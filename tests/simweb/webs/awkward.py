"""Pages that stall or exhaust parsers, between ordinary ones."""

import zlib

from tests.simweb.model import Reply
from tests.simweb.pages import article, home

REASONS = {
    "/bomb": "too_large",
    "/nested": "parse_timeout",
    "/unclosed": None,
    "/links": None,
    "/index": None,
}


def add_awkward_pages(web):
    site = web.site("awkward pages")
    home(site, [target for n, awkward in enumerate(REASONS) for target in (awkward, f"/beside-{n}")])
    site.must -= {target for target, reason in REASONS.items() if reason}

    def elsewhere(count):
        return [f"http://elsewhere.test/{n}" for n in range(count)]

    site.pages |= {
        "/bomb": Reply(_gzipped_spaces(1024), headers={"Content-Encoding": "gzip"}),
        "/nested": Reply("<div>" * 100_000 + "deep"),
        "/unclosed": Reply(
            "".join(f'<p><font size="{n}" color="#{n:06x}">some words in a font</p>' for n in range(5000))
        ),
        "/links": Reply(article("links", lead="".join(f"<a href={url}>x</a>" for url in elsewhere(200_000)))),
        "/index": Reply(article("index", [f"{url}/{'long-name' * 9}" for url in elsewhere(17_000)])),
    }
    return site


def _gzipped_spaces(megabytes):
    # After a full flush, each megabyte compresses to the same bytes. No reader gets as far as the checksum.
    compressor = zlib.compressobj(wbits=31)
    first, later = (compressor.compress(b" " * 2**20) + compressor.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return first + later * (megabytes - 1) + compressor.flush()
