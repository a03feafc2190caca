"""Hashes of the settings that known URLs were judged by, in groups, so that a change affects as few URLs as it can."""

import hashlib
import json
from collections import defaultdict
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from roundcrawl.settings.model import HTML_ALONE, Settings
from roundcrawl.web.urls import twins

_ADMITTING = {"host", "include", "exclude", "max_depth"}
_RENDERING = {"render", "click", "allow_posts"}
_NOT_JUDGING = {"revisit_days", "sitemap_seconds", "rendering", "refuses_shells"}


class Rules(BaseModel):
    """One digest for each group of settings. The values are not kept, since some of them must not be recorded."""

    model_config = ConfigDict(frozen=True)

    general: str
    admission: str  # which URLs belong to the crawl
    bodies: str  # which bodies are wanted
    network: str  # how hosts are reached
    sites: dict[str, str]  # by the `host` of each [[site]] table, and its `www.` twin
    revisit_days: float
    sitemap_seconds: float
    hold_days: float = Settings.model_fields["hold_days"].default
    rendering: dict[str, str] = {}  # as `sites`, for the keys that bear on renders, with `render` itself under `*`
    checks_links: bool = False
    signs: bool = False
    refuses_shells: bool = False  # before format 3, an empty shell was stored as a document
    follows_links: bool = True
    use: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Settings) -> Self:
        def digest(*keys: str) -> str:
            return _digest(hashed_values(settings, set(keys)))

        tables = defaultdict(list)
        rendering: dict[str, list[Any]] = defaultdict(
            list, {} if settings.render == "never" else {"*": [settings.render]}
        )
        for site in settings.site:
            for name in twins(site.host):
                tables[name].append(site.model_dump(mode="json", exclude_unset=True))
                if own := site.model_dump(include=_RENDERING, exclude_unset=True):
                    rendering[name].append(own)
        admitting = (site.model_dump(include=_ADMITTING, exclude_unset=True) for site in settings.site)
        return cls(
            general=digest("agent", "scope", "schemes", "render"),
            admission=_digest([digest("scope", "schemes"), [site for site in admitting if len(site) > 1]]),
            bodies=digest("content", "max_megabytes"),
            network=digest("allow_networks", "dns_servers", "ca_file", "proxy"),
            sites={host: _digest(own) for host, own in tables.items()},
            revisit_days=settings.revisit_days,
            sitemap_seconds=settings.sitemap_seconds,
            hold_days=settings.hold_days,
            rendering={host: _digest(own) for host, own in rendering.items()},
            checks_links=settings.check_links,
            signs=settings.signature_agent is not None,
            refuses_shells=True,
            follows_links=settings.scope != "seeds",
            use=tuple(sorted(set(settings.use))),
        )

    def judges_like(self, other: Self) -> bool:
        """Whether both let the same URLs be fetched. They may differ in how often, and in what a render does."""
        return self.model_dump(exclude=_NOT_JUDGING) == other.model_dump(exclude=_NOT_JUDGING)


def hashed_values(settings: Settings, keys: set[str]) -> dict[str, Any]:
    """Return the values that differ from the first release's defaults, so that a new default changes no stored hash."""
    values = settings.model_dump(mode="json", include=keys - {"content"}, exclude_defaults=True)
    return values | ({"content": settings.content} if "content" in keys and settings.content != HTML_ALONE else {})


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
