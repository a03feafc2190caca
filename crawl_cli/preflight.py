"""Checks the settings that only a crawl uses, before the store is touched."""

from roundcrawl.errors import InputError
from roundcrawl.extract.registry import Extractors
from roundcrawl.query.exports.delta import require_deltalake
from roundcrawl.render.chromium import find_chromium
from roundcrawl.settings import Settings
from roundcrawl.web.selectors import check_value_selector


def check_extraction(settings: Settings) -> None:
    Extractors(settings.content)
    for site in settings.site:
        selectors = [(f"fields.{name}", selector) for name, selector in site.fields.items()]
        selectors += [(name, selector) for name in ("keep", "drop") for selector in getattr(site, name)]
        for name, selector in selectors:
            from roundcrawl.web.html import check_selector

            try:
                (check_value_selector if name.startswith("fields.") else check_selector)(selector)
            except InputError as error:
                raise InputError(f"bad setting {name} of {site.host}: {error}") from None


def check_fetching(settings: Settings) -> None:
    from roundcrawl.fetch.network import fetchers_for

    fetchers_for(settings)
    if settings.delta_table:
        require_deltalake()
    if settings.renders:
        find_chromium(settings)
    for site in settings.site:
        site.access()
