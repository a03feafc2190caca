"""Checks the settings that only a crawl uses, before the store is touched."""

from roundcrawl.extract.pdf.ocr import find_engine
from roundcrawl.extract.registry import Extractors
from roundcrawl.query.followers.delta import require_deltalake
from roundcrawl.render.chromium import find_chromium
from roundcrawl.settings import Settings


def check_extraction(settings: Settings) -> None:
    """Raise InputError unless an extractor is installed for each kind of content, and the engine for `ocr`."""
    Extractors(settings.content)
    if settings.ocr:
        find_engine(tuple(settings.ocr_languages))


def check_fetching(settings: Settings) -> None:
    """Raise InputError if a library, program, file or variable that the crawl needs is missing."""
    has_own_network = settings.ca_file or settings.proxy or settings.signing_key_file or settings.signature_agent
    if has_own_network or set(settings.schemes) - {"http", "https"}:  # else nothing can be missing
        from roundcrawl.fetch.network import fetchers_for  # it loads aiohttp, which is slow to import

        fetchers_for(settings)
    if settings.delta_table:
        require_deltalake()
    if settings.renders:
        find_chromium(settings)
    for site in settings.site:
        site.access()
