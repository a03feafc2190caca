"""`roundcrawl try`."""

import asyncio
import mimetypes
import os
from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from crawl_cli.output.formats import to_json
from crawl_cli.output.terminal import say, use_utf8
from crawl_cli.stores import store_of
from roundcrawl.errors import CrawlError, InputError
from roundcrawl.extract.parsing import PageParser, ParsedPage
from roundcrawl.extract.records import Page
from roundcrawl.fetch.preview import parse_one, previewing
from roundcrawl.model.wording import counted, printable
from roundcrawl.operate.preflight import check_extraction
from roundcrawl.policy.uses import UseRules
from roundcrawl.settings.record import require_all_to_crawl
from roundcrawl.store.store import Store
from roundcrawl.web.mime import OFFICE_TYPES, sniff, type_by_extension, type_by_name
from roundcrawl.web.seeds.url import seed_url
from roundcrawl.web.urls import has_scheme, host_of

_SHOWN_CHARACTERS = 100
_PAGE_SUFFIXES = (".html", ".htm", ".xhtml", ".txt", ".csv")
_FILE_TYPES = {"application/pdf", *OFFICE_TYPES}
_AS_THEY_ARE = (
    *("title", "text", "markdown", "language", "description", "published_at", "fields", "details", "noindex"),
    *("headline", "authors", "modified_at", "tags", "kind", "comments"),
)


def try_pages(args: Namespace) -> int:
    """Print what a crawl would store of each URL or file, and return the exit status."""
    store = store_of(args)
    check_extraction(store.settings)
    saved_from = args.url and seed_url(args.url)
    if args.url is not None and not saved_from:
        raise InputError(f"--url takes a URL, not {args.url!r}")
    pages = [_file_or_url(name) for name in args.pages]
    if any(isinstance(page, str) for page in pages):  # or the request would go round the crawl's proxy
        require_all_to_crawl(store.settings, apart_from=("chromium", "delta_table"))
    use_utf8()
    parsing = PageParser(store.settings)
    with parsing.pool:
        return asyncio.run(_show_all(store, parsing, pages, saved_from, as_json=args.json))


def _file_or_url(name: str) -> Path | str:
    if not has_scheme(name) and os.path.exists(name):  # noqa: PTH110, since Path raises for a name that is too long
        return Path(name)
    is_file_name = name.startswith((".", "/", "~")) or (
        not has_scheme(name)
        and (name.lower().endswith(_PAGE_SUFFIXES) or type_by_extension(f"file:///{name}") in _FILE_TYPES)
        and ("/" not in name or "." not in name.split("/")[0])
    )
    if is_file_name or not (url := seed_url(name)):
        raise InputError(f"{name!r} is no URL, and there is no such file")
    return url


async def _show_all(
    store: Store, parsing: PageParser, pages: list[Path | str], saved_from: str | None, *, as_json: bool
) -> int:
    failures = 0
    async with previewing(store, parsing, [page for page in pages if isinstance(page, str)]) as preview:
        for given in pages:
            try:
                url, page = await (preview.page(given) if isinstance(given, str) else _read(parsing, given, saved_from))
                if refusal := UseRules(lambda _: None).refusal(url, store.settings.use, page.statements):
                    raise CrawlError(f"a crawl would not store {url} (use: {refusal})")
            except CrawlError as error:
                say(f"roundcrawl: {given}: {error}")
                failures += 1
                continue
            kind = parsing.extractors.kind_of(page.mime_type)
            of_html = page.details.get("extractor") or parsing.options(host_of(url)).extractor
            if as_json:
                print(to_json(_as_record(url, page, kind if kind and kind != "html" else of_html)), flush=True)
            else:
                shown = f"{page.markdown}\n\n---\n\n{page.comments}" if page.comments else page.markdown
                print(
                    "\n".join("\t".join(map(printable, line.split("\t"))) for line in shown.split("\n")),
                    flush=True,
                )
                say(*_remarks(url, page))
    return int(failures > 0)


async def _read(parsing: PageParser, path: Path, saved_from: str | None) -> tuple[str, ParsedPage]:
    try:
        body = path.read_bytes()
    except OSError as error:
        raise CrawlError(f"it cannot be read: {error.strerror}") from None
    url = saved_from or path.absolute().as_uri()
    named, compression = mimetypes.guess_type(path.name)
    mime_type = sniff(None if compression else named or type_by_name(path.name) or "text/html", body, path.name)
    return url, await parse_one(parsing, url, body, mime_type)


def _as_record(url: str, page: Page, extractor: str) -> dict[str, Any]:
    return {
        "url": url,
        **{name: getattr(page, name) for name in _AS_THEY_ARE},
        "extractor": extractor,
        "records": [vars(record) for record in page.records],
        "dropped": [block._asdict() for block in page.dropped],
        "rule_matches": page.rule_matches,
    }


def _remarks(url: str, page: Page) -> Iterator[str]:
    """For the error stream, so that the Markdown alone can be piped on."""
    yield ""
    yield f"{url}: {counted(page.word_count, 'word')} kept, {counted(len(page.dropped), 'block')} left out."
    for block in page.dropped:
        text = " ".join(block.text.split())
        text = text if len(text) <= _SHOWN_CHARACTERS else text[: _SHOWN_CHARACTERS - 1] + "…"
        yield f"  {block.reason:<12} {text}" + (f"  ({block.element})" if block.element else "")
    for record in page.records:
        yield f"Record {record.position} of {record.name}: {to_json(record.data)}"
    yield from (
        f"The rule {rule} matches nothing on this page." for rule, found in page.rule_matches.items() if not found
    )
    if note := page.details.get("incomplete"):
        yield f"The file was not read in full: {note}."
    if failure := page.details.get("extractor_failure"):
        yield f"The text is from {page.details['extractor']}, which stepped in ({failure})."
    if mark := page.details.get("stand_in"):
        yield f"The page is a stand-in ({mark}), so a crawl would not store it."
    if page.noindex:
        yield "The page says noindex, so a crawl would not store it."
    if page.is_blank:
        yield "The page is a shell with no text of its own, so a crawl would not store it."
    if lacks := page.details.get("render_lacks"):
        yield f"Its scripts were run, and {lacks}."
    if page.is_shell and "rendered" not in page.details:
        yield 'The page has scripts and next to no text. A crawl with render = "auto" would run them.'
