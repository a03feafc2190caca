"""The registry of tables: the one definition behind files, SQL and docs/tables.md.

Every row carries the round that wrote it. A table with a key holds state: of the rows with one key, that of the
highest round counts. Any other table only grows, until compaction drops what has expired.
"""

# These are star imports so that a table is named in one place only: where it is declared.
# ruff: noqa: F403
from roundcrawl.store.schema.bookkeeping import *
from roundcrawl.store.schema.columns import *
from roundcrawl.store.schema.documents import *
from roundcrawl.store.schema.fetching import *
from roundcrawl.store.schema.known_urls import *
from roundcrawl.store.schema.noise import *
from roundcrawl.store.schema.ranks import *
from roundcrawl.store.schema.table import *
from roundcrawl.store.schema.uses import *
