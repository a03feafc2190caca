"""The code location for the crawl that ROUNDCRAWL_STORE and ROUNDCRAWL_CONFIG name. Its names have no prefix."""

import os

from crawl_assets.factory import definitions_of
from crawl_resources import from_environment
from crawl_resources.names import Names

_PREFIXED = frozenset(os.environ.get("_ROUNDCRAWL_PREFIXED", "").split())  # set by `ui`, on a team's instance

defs = definitions_of(Names(prefixed=_PREFIXED), from_environment())
