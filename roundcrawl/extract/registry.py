"""Which extractor takes which type. The crawler's own process uses this, so no parser is imported here."""

import hashlib
from collections.abc import Iterable
from functools import cache
from importlib import metadata

from roundcrawl.errors import InputError, missing_extra
from roundcrawl.extract.files import ImageExtractor, MediaExtractor
from roundcrawl.extract.html import HtmlExtractor
from roundcrawl.extract.office import OfficeExtractor
from roundcrawl.extract.pdf.extractor import PdfExtractor
from roundcrawl.extract.pdf.ocr import describe_engine
from roundcrawl.extract.records import Extractor, Options
from roundcrawl.extract.text import TextExtractor

ENTRY_POINT_GROUP = "roundcrawl.extractors"
# Raise this with any change that makes the same response give another Page, signature or chunks.
_REVISION = 8
_BLOCKS_REVISION = 6  # the same for `blocks` alone, and for its model
_BUILT_IN: dict[str, type[Extractor]] = {
    "html": HtmlExtractor,
    "text": TextExtractor,
    "pdf": PdfExtractor,
    "office": OfficeExtractor,
    "images": ImageExtractor,
    "media": MediaExtractor,
}
_EXTRAS = ("images", "media")  # the kinds whose library may not be installed


class Extractors:
    """The extractors that are turned on. An exact type beats `image/*`, and then a plugin beats a built-in one."""

    def __init__(self, content: Iterable[str]) -> None:
        self._extractors: dict[str, Extractor] = {}
        self._versions: dict[str, str] = {}  # a library's is slow to look up, so that waits for its first body
        self._kinds: dict[str, str] = {}
        for name in sorted(content, key=lambda name: name not in _BUILT_IN):
            if name in _BUILT_IN:
                extractor = _load_built_in(name)
            else:
                extractor, self._versions[name] = _load_plugin(name)
            self._extractors[name] = extractor
            self._kinds.update({mime_type.lower(): name for mime_type in extractor.mime_types})

    def kind_of(self, mime_type: str) -> str | None:
        """The name of the extractor that takes this type."""
        return self._kinds.get(mime_type) or self._kinds.get(mime_type.partition("/")[0] + "/*")

    def extractor_for(self, mime_type: str) -> Extractor | None:
        return self._extractors.get(self.kind_of(mime_type) or "")

    def version(self, mime_type: str, options: Options) -> str:
        """Return a string that differs whenever parsing a stored body again could give another result."""
        kind = self.kind_of(mime_type)
        if kind is None:
            return f"{_REVISION} none"
        if kind not in self._versions:
            self._versions[kind] = self._extractors[kind].version
        version = f"{_REVISION} {kind}/{self._versions[kind]} {_options_version(options, kind == 'html')}"
        return f"{version} {describe_engine(options.ocr_languages)}" if options.ocr and kind == "pdf" else version


@cache
def _options_version(options: Options, is_html: bool) -> str:
    fields = sorted(options.fields) if is_html else []
    html_rules = (options.keep, options.drop, options.records) if is_html else ()
    settings = (options.agent.lower(), fields, options.chunk_characters, *html_rules)
    digest = hashlib.sha256(repr(settings).encode()).hexdigest()[:16]
    if not is_html:
        return digest
    if options.extractor == "blocks":
        return f"blocks/{_BLOCKS_REVISION} {digest}"
    library = "trafilatura" if options.extractor == "trafilatura" else "resiliparse"
    return f"{options.extractor}/{metadata.version(library)} {digest}"


def _load_built_in(name: str) -> Extractor:
    extractor = _BUILT_IN[name]()
    try:
        if name in _EXTRAS:
            _ = extractor.version
    except metadata.PackageNotFoundError as missing:
        raise missing_extra(f'content "{name}", which {missing.name} reads,', name) from None
    return extractor


def _load_plugin(name: str) -> tuple[Extractor, str]:
    plugins = metadata.entry_points(group=ENTRY_POINT_GROUP)
    if name not in plugins.names:
        known = ", ".join([*_BUILT_IN, *sorted(plugins.names)])
        raise InputError(f"unknown content {name!r}: choose from {known}, or install the plugin that provides it")
    plugin = plugins[name]
    try:
        extractor: Extractor = plugin.load()()
        if isinstance(extractor.mime_types, str) or not callable(extractor.extract):
            raise TypeError("mime_types must be a collection of strings, and extract a method")
        return extractor, f"{extractor.version}+{plugin.dist.version if plugin.dist else ''}"
    except Exception as error:
        raise InputError(f"the plugin {name!r} ({plugin.value}) cannot be loaded: {error!r}") from error
