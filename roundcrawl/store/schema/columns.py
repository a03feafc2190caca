"""The types and columns that several tables have."""

from roundcrawl.store.schema.table import Column

TIME = "TIMESTAMPTZ"
TEXTS = "MAP(VARCHAR, VARCHAR)"
ROUND = Column("round", "INTEGER", "The round that wrote the row.")
SHARD = Column("shard", "INTEGER", "The shard that owned the host when the row was written.")
URL_ID = Column("url_id", "UBIGINT", "`md5_number_lower(url)`.")
URL = Column("url", "VARCHAR", "The URL in normal form, as it is requested.")
HOST = Column("host", "VARCHAR", "The host name, without a port.")
FETCHED_AT = Column("fetched_at", TIME, "When the response arrived.")
MIME_TYPE = Column("mime_type", "VARCHAR", "The type of the body, sniffed where the header is missing or wrong.")
CONTENT_HASH = Column("content_hash", "VARCHAR", "A hash of the extracted title, text and comments.")
SIGNATURE = Column("signature", "BLOB", "The MinHash of the text; null where there is little.")
CANONICAL_URL = Column("canonical_url", "VARCHAR", "What `rel=canonical` names.")
EXTRACTOR_VERSION = Column("extractor_version", "VARCHAR", "The extractor, its version and its options.")
DEPTH = Column("depth", "INTEGER", "Links from the nearest seed. A redirect adds none.")
HOPS = Column("hops", "INTEGER", "Redirects or sitemap indexes in a row that led here.")
PURPOSE = Column(
    "purpose", "VARCHAR", "What the URL is fetched as: `page`, `sitemap`, or `check` if it is only checked."
)
LINKER_BITS = Column("linker_bits", "UBIGINT", "A bit for each other domain that links here, chosen by its hash.")
DISCOVERED_FROM = Column("discovered_from", "VARCHAR", "The URL that led here; null for a seed or a ping.")
NAMED_BY = Column("named_by", "VARCHAR", "For a sitemap, the host whose robots.txt named it.")
LISTED_BY = Column("listed_by", "VARCHAR", "The seeded sitemap or feed that leads here, or that this is.", since=3)
LASTMOD_AT = Column("lastmod_at", TIME, "The latest `lastmod` that a sitemap gave.")
HISTORY = (
    Column("checks", "DOUBLE", "Revisits. Here and in the next three, older ones count for less."),
    Column("changes", "DOUBLE", "Revisits that found a change."),
    Column("changed_days", "DOUBLE", "Days spanned by the revisits that found a change."),
    Column("unchanged_days", "DOUBLE", "Days spanned by the others."),
)
PRIORITY = Column("priority", "DOUBLE", "Its importance, from depth, links by other domains and the site's priority.")
