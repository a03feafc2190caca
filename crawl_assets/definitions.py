"""The code location for the crawl that ROUNDCRAWL_STORE and ROUNDCRAWL_CONFIG name. Its names have no prefix."""

from crawl_assets.factory import definitions_of
from crawl_resources import from_environment
from crawl_resources.names import Names

defs = definitions_of(Names(), from_environment())
