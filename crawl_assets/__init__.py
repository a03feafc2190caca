"""A crawl in Dagster. `crawl_definitions` and `CrawlComponent` make one, and `definitions.defs` is the default one."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from crawl_assets.component import CrawlComponent
    from crawl_assets.factory import crawl_definitions

__all__ = ["CrawlComponent", "crawl_definitions"]
_MODULES = {"CrawlComponent": "component", "crawl_definitions": "factory"}


def __getattr__(name: str) -> Any:
    """On first use, since commands that need no Dagster import this package too."""
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*globals(), *__all__]  # where `dg` looks for components
