"""The registry of tables: the one definition behind files, SQL and docs/tables.md.

Every row carries the round that wrote it. A table with a key holds state: of the rows with one key, that of the
highest round counts. Any other table only grows, until compaction drops what has expired.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Column:
    name: str
    type: str  # DuckDB's name for it
    description: str
    since: int = 1  # the format that added it to its table
    default: str | float | None = None  # in the files from before that


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    key: str | None = None
    sharded: bool = False  # its rows move with their hosts, where other tables' files lose their shard in a reshard
    is_common: bool = False  # the commit writes it, and it belongs to no shard
    is_exchanged: bool = False  # sent from each shard to the others, within a round
    order: str | None = None
    group_rows: int = 100_000  # most rows in a row group, and moved at once; few where they are large
    page_rows: int | None = (
        None  # makes pages this small and indexes them, so that DuckDB reads few for a list of hosts
    )
    updates: "Table | None" = None  # changes some columns of its rows; those files count among this table's
    is_derived: bool = False  # from `urls`, to spare a large shard the scan; made again where a shard has none

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]


TIME = "TIMESTAMPTZ"
_TEXTS = "MAP(VARCHAR, VARCHAR)"
_ROUND = Column("round", "INTEGER", "The round that wrote the row.")
_SHARD = Column("shard", "INTEGER", "The shard that owned the host when the row was written.")
_URL_ID = Column("url_id", "UBIGINT", "`md5_number_lower(url)`.")
_URL = Column("url", "VARCHAR", "The URL in normal form, as it is requested.")
_HOST = Column("host", "VARCHAR", "The host name, without a port.")
_FETCHED_AT = Column("fetched_at", TIME, "When the response arrived.")
_MIME_TYPE = Column("mime_type", "VARCHAR", "The type of the body, sniffed where the header is missing or wrong.")
_CONTENT_HASH = Column("content_hash", "VARCHAR", "A hash of the extracted title and text.")
_SIGNATURE = Column("signature", "BLOB", "The MinHash of the text; null where there is little.")
_CANONICAL_URL = Column("canonical_url", "VARCHAR", "What `rel=canonical` names.")
_EXTRACTOR_VERSION = Column("extractor_version", "VARCHAR", "The extractor, its version and its options.")
_DEPTH = Column("depth", "INTEGER", "Links from the nearest seed. A redirect adds none.")
_HOPS = Column("hops", "INTEGER", "Redirects or sitemap indexes in a row that led here.")
_PURPOSE = Column("purpose", "VARCHAR", "What the URL is fetched as: `page`, `sitemap` or a render's `resource`.")
_LINKER_BITS = Column("linker_bits", "UBIGINT", "A bit for each other domain that links here, chosen by its hash.")
_DISCOVERED_FROM = Column("discovered_from", "VARCHAR", "The URL that led here; null for a seed or a ping.")
_NAMED_BY = Column("named_by", "VARCHAR", "For a sitemap, the host whose robots.txt named it.")
_LASTMOD_AT = Column("lastmod_at", TIME, "The latest `lastmod` that a sitemap gave.")
_HISTORY = (
    Column("checks", "DOUBLE", "Revisits. Here and in the next three, older ones count for less."),
    Column("changes", "DOUBLE", "Revisits that found a change."),
    Column("changed_days", "DOUBLE", "Days spanned by the revisits that found a change."),
    Column("unchanged_days", "DOUBLE", "Days spanned by the others."),
)

_PRIORITY = Column("priority", "DOUBLE", "Its importance, from depth, links by other domains and the site's priority.")

LINK_UPDATES = Table(
    "link_updates",
    "What later links have told of known URLs. A row counts for the older rows of `urls`, until they are all merged.",
    (
        _URL_ID,
        _HOST,
        _DEPTH,
        _HOPS,
        _PRIORITY,
        _LINKER_BITS,
        Column("discovered_from", "VARCHAR", "The URL that links to it, if that brought it nearer to a seed."),
        _SHARD,
        _ROUND,
    ),
    sharded=True,
    order="host, url_id",
    group_rows=16_384,
)

URLS = Table(
    "urls",
    "Every known URL: the frontier, and the set that links are de-duplicated against.",
    (
        _URL_ID,
        _URL,
        _HOST,
        _PURPOSE,
        Column("state", "VARCHAR", "`queued`, `fetched`, `redirected`, `failed` or `excluded`."),
        Column("reason", "VARCHAR", "Why it has no document or has not been fetched."),
        Column("detail", "VARCHAR", "The robots line, trap pattern, redirect target or error behind the reason."),
        _DEPTH,
        _HOPS,
        _PRIORITY,
        _LINKER_BITS,
        _DISCOVERED_FROM,
        _NAMED_BY,
        Column("in_sitemap", "BOOLEAN", "Whether a sitemap has listed it."),
        _LASTMOD_AT,
        Column("first_seen_at", TIME, "When it became known."),
        Column("next_due_at", TIME, "When it is next to be fetched; null for never."),
        Column("hint", "VARCHAR", "What moved it up the queue: `operator`, `ping`, `sitemap`, `hot` or `probe`."),
        Column("attempts", "INTEGER", "Failed fetches in a row."),
        Column("status", "INTEGER", "The HTTP status of the last fetch."),
        Column("last_fetched_at", TIME, "When it was last requested."),
        Column("last_checked_at", TIME, "When the server last gave the page, or said that it is the same."),
        Column("etag", "VARCHAR", "The `ETag` header, as received."),
        Column("last_modified", "VARCHAR", "The `Last-Modified` header, as received."),
        Column("answer_hash", "VARCHAR", "A hash of the body and of the headers that bear on parsing it."),
        Column("content_hash", "VARCHAR", "That of its live page; null while it has none."),
        Column("values_hash", "VARCHAR", "A hash of that page's `fields` and records, if it has any.", since=2),
        *_HISTORY,
        Column("change_rate_per_day", "DOUBLE", "The estimated rate of change."),
        _SHARD,
        _ROUND,
    ),
    key="url_id",
    sharded=True,
    order="last_fetched_at IS NULL, host, url_id",  # so that a host's revisits, and its queue, lie in few row groups
    group_rows=16_384,
    page_rows=1_024,
    updates=LINK_UPDATES,
)

URL_INDEX = Table(
    "url_index",
    "The known URLs of a large shard in the order of their ids, with what a link to one is compared with.",
    (
        _URL_ID,
        Column(
            "place",
            "BIGINT",
            "4096 * `depth` + 16 * `hops` + 4 * its lane (as in `due_times`; 3 if never due) + 2 if it has a live "
            "page + 1 if its `purpose` is `page`. One column is three times as quick to read as five.",
        ),
        _LINKER_BITS,
        Column("due_at", TIME, "Its `next_due_at`, if that was yet to come."),
        Column("is_new", "BOOLEAN", "Whether a link made it known in this round."),
        _SHARD,
        _ROUND,
    ),
    key="url_id",
    sharded=True,
    order="url_id",
    group_rows=65_536,
    is_derived=True,
)

HOST_TOTALS = Table(
    "host_totals",
    "Running totals over the known URLs of each host of a large shard, for coverage and for choosing a batch.",
    (
        _HOST,
        *(
            Column(name, "BIGINT", "As in `coverage`.")
            for name in ("known", "fetched", "listed", "listed_fetched", "live", "overdue", "hot_overdue")
        ),
        Column("due_hinted", "BIGINT", "Hinted URLs that are due."),
        Column("due_revisits", "BIGINT", "Revisits that are due."),
        Column("due_discoveries", "BIGINT", "Discoveries that are due."),
        Column("best_hinted", "DOUBLE", "The highest priority among `due_hinted`."),
        Column("best_revisit", "DOUBLE", "The same among `due_revisits`."),
        Column("best_discovery", "DOUBLE", "The same among `due_discoveries`."),
        Column("due_at", TIME, "The earliest `next_due_at`."),
        Column("hinted_at", TIME, "The same among hinted URLs."),
        Column("sitemap_at", TIME, "The same among sitemaps, and the URLs that they hint at."),
        Column("ping_at", TIME, "The same among pinged URLs."),
        Column("hot_checked_at", TIME, "The earliest `last_checked_at` of a hot page."),
        Column("scanned_at", TIME, "When its URLs were last read."),
        Column("ages", "DOUBLE", "The seconds that had then passed since each live page was checked, summed."),
        Column("unchanged", "DOUBLE[]", "Live pages expected to be unchanged 2^n - 1 quarters of an hour later."),
        Column("counted_at", TIME, "What falls due after this time is in `due_times`, and not yet counted here."),
        _SHARD,
        _ROUND,
    ),
    key="host",
    sharded=True,
    order="host",
    group_rows=16_384,
    is_derived=True,
)

DUE_TIMES = Table(
    "due_times",
    "The URLs of a large shard that have yet to fall due, in the order in which they will.",
    (
        Column("due_id", "UBIGINT", "The `url_id`, with the bits of the time in microseconds flipped."),
        Column("due_at", TIME, "When it falls due."),
        _HOST,
        Column("lane", "INTEGER", "0 if hinted, 1 for a revisit, 2 for a discovery; null if the time is withdrawn."),
        _PRIORITY,
        Column("is_live", "BOOLEAN", "Whether it has a live page."),
        _SHARD,
        _ROUND,
    ),
    key="due_id",
    sharded=True,
    order="due_at",
    group_rows=16_384,
    is_derived=True,
)

FRONTIER = Table(
    "frontier",
    "The URLs chosen for a batch, with the columns of `urls`. Not kept after the round.",
    (*URLS.columns, Column("is_whole", "BOOLEAN", "Whether all that is due on its host was chosen.")),
    sharded=True,
)

HOSTS = Table(
    "hosts",
    "Each host's pace, addresses, robots rules and trap counters.",
    (
        _HOST,
        Column("delay_seconds", "DOUBLE", "The delay that its health has earned, before floors."),
        Column("crawl_delay_seconds", "DOUBLE", "The `Crawl-delay` of its robots.txt; 0 for none."),
        Column("backoff_seconds", "DOUBLE", "The current back-off; 0 while it is well."),
        Column("latency_seconds", "DOUBLE", "A moving mean of its response times."),
        Column("successes", "INTEGER", "Good answers in a row."),
        Column("last_request_at", TIME, "When its last request ended."),
        Column("held_until_at", TIME, "The end of a back-off or `Retry-After`."),
        Column("ready_at", TIME, "When it may next be contacted, a throttle aside."),
        Column("parked_until_at", TIME, "While it cannot be reached at all: when it is next probed."),
        Column("problem", "VARCHAR", "The reason that its last request failed."),
        Column("unreachable_since_at", TIME, "Since when it cannot be reached, if the fault may be ours.", since=2),
        Column("addresses", "VARCHAR[]", "What DNS answered."),
        Column("addresses_expire_at", TIME, "When that answer expires."),
        Column("asked_addresses", "VARCHAR[]", "The addresses at which it wanted a turn in this round."),
        Column(
            "origins",
            "STRUCT(origin VARCHAR, agent VARCHAR, checked_at DOUBLE, rules VARCHAR, problem VARCHAR, "
            "detail VARCHAR, failures INTEGER, retry_at DOUBLE, next_url VARCHAR, hops INTEGER, "
            "doubt VARCHAR, doubted_at DOUBLE)[]",
            "Our part of the robots.txt of each scheme and port. Times are seconds since the epoch.",
        ),
        Column("robots_changed", "BOOLEAN", "Whether its rules changed in this round."),
        Column(
            "patterns",
            "STRUCT(pattern VARCHAR, fetched BIGINT, novel BIGINT, allowance BIGINT, updated_at DOUBLE, sketch BLOB)[]",
            "The trap counters of its URL patterns.",
        ),
        Column("pages", "BIGINT", "Distinct pages requested."),
        *_HISTORY,
        Column("lastmod_trust", "DOUBLE", "From 0 to 1: how often its sitemaps' `lastmod` has lately proved true."),
        Column("yields", "VARCHAR", "As JSON: which of its URL patterns give documents, or links to them.", since=2),
        Column("access", "VARCHAR", "As JSON: marks of the login, headers and `follow_nofollow` in use.", since=2),
        Column("refused_login", "VARCHAR", "The mark of a login that its form has refused.", since=2),
        Column("login_refused_at", TIME, "When that was.", since=2),
        Column("not_found_hash", "VARCHAR", "A hash of the page that it gave for its missing sitemap.", since=2),
        _SHARD,
        _ROUND,
    ),
    key="host",
    sharded=True,
    order="host",
    group_rows=2_000,
)

ADDRESS_ASKERS = Table(
    "address_askers",
    "Who shares the pace of each address, where shards have processes of their own. Not kept after the round.",
    (
        Column("address", "VARCHAR", "The IP address."),
        Column("shards", "INTEGER[]", "The shards that wanted a turn at it in the last round."),
        _ROUND,
    ),
)

SEEDS = Table(
    "seeds",
    "The seeds and where they redirect to, from which the scope follows.",
    (
        _URL,
        _HOST,
        Column("domain", "VARCHAR", "The registrable domain."),
        Column("opens", "BOOLEAN", "Typed as a local address, so that its host and port may be contacted."),
        Column("added_by", "VARCHAR", "The seed whose redirect made it one; null if it was typed.", since=2),
        Column("withdrawn_with", "VARCHAR", "Once it is no seed any more: the URL that `unseed` named.", since=2),
        _SHARD,
        _ROUND,
    ),
    key="url",
    sharded=True,
    order="domain",
)

PINGS = Table(
    "pings",
    "IndexNow pings, kept for a day after their key file was read.",
    (
        Column("ping_id", "VARCHAR", "Its name in the inbox."),
        _HOST,
        Column("key", "VARCHAR", "The key that it gave."),
        Column("key_url", "VARCHAR", "The file that has to hold the key."),
        Column("urls", "VARCHAR[]", "The URLs that it named."),
        Column("received_at", TIME, "When it arrived."),
        Column("state", "VARCHAR", "`pending`, `accepted` or `refused`."),
        Column("next_due_at", TIME, "While pending: when the key file is next to be fetched."),
        Column("detail", "VARCHAR", "Why it is not accepted."),
        _SHARD,
        _ROUND,
    ),
    key="ping_id",
    sharded=True,
    group_rows=100,
)

FETCHES = Table(
    "fetches",
    "Every request, robots.txt and failures included, even one that failed at DNS or in connecting.",
    (
        _URL,
        _HOST,
        Column("purpose", "VARCHAR", "`page`, `sitemap`, `resource`, `robots`, `key` or `login`."),
        Column("method", "VARCHAR", "`GET`, `HEAD`, or `POST` for a login."),
        Column("address", "VARCHAR", "The IP address that was contacted."),
        Column("started_at", TIME, "When the request started."),
        Column("duration_ms", "DOUBLE", "How long it took, to the end of the body."),
        Column("status", "INTEGER", "The HTTP status; null if none arrived."),
        Column("error", "VARCHAR", "Why there is no whole answer, such as `timeout` or `too_large`."),
        Column("detail", "VARCHAR", "The error in words."),
        _MIME_TYPE,
        Column("wire_bytes", "BIGINT", "Bytes of the body that were received, before decompression."),
        Column("required_gap_seconds", "DOUBLE", "The least gap to the host's previous request; null if none applied."),
        Column("connections", "INTEGER", "The connections that the host was allowed."),
        _SHARD,
        _ROUND,
    ),
)

RESPONSES = Table(
    "responses",
    "Each version of the body of each page, and of each resource that a render asked for, with its headers.",
    (
        _URL_ID,
        _URL,
        _HOST,
        _FETCHED_AT,
        Column("status", "INTEGER", "The HTTP status."),
        _MIME_TYPE,
        Column("headers", "STRUCT(name VARCHAR, value VARCHAR)[]", "The response headers, in order."),
        Column("body", "BLOB", "The body, with its `Content-Encoding` undone."),
        _SHARD,
        _ROUND,
    ),
    group_rows=100,
)

RENDERS = Table(
    "renders",
    "Where each page that is to be rendered stands.",
    (
        _URL_ID,
        _URL,
        _HOST,
        _DEPTH,
        Column("state", "VARCHAR", "`waiting`, `rendered`, `noindex`, `failed`, or `dropped` (no longer called for)."),
        Column("detail", "VARCHAR", "Why it failed, or what it had to do without."),
        Column("was_rendered", "BOOLEAN", "Whether a render, and not the body as served, decides its document."),
        Column("queued_at", TIME, "When the visit that called for the render was made."),
        Column("needs", "VARCHAR[]", "While it waits: the resources that it has asked for since that visit."),
        Column("asked_at", TIME, "When it last asked for resources."),
        Column("passes", "INTEGER", "Times it has been in the browser since that visit."),
        _SHARD,
        _ROUND,
    ),
    key="url_id",
    sharded=True,
    order="host, url_id",
    group_rows=10_000,
)

RENDERED = Table(
    "rendered",
    "Each version of each page's HTML after its scripts have run.",
    (
        _URL_ID,
        _URL,
        _HOST,
        Column("fetched_at", TIME, "When it was rendered."),
        Column("fetched_round", "INTEGER", "The round of the response that was rendered."),
        Column("body", "BLOB", "The HTML, in UTF-8."),
        _SHARD,
        _ROUND,
    ),
    group_rows=100,
)

PAGES = Table(
    "pages",
    "Each version of what was extracted from a body.",
    (
        _URL_ID,
        _URL,
        _HOST,
        Column("domain", "VARCHAR", "The registrable domain."),
        _FETCHED_AT,
        _MIME_TYPE,
        Column("title", "VARCHAR", "The title."),
        Column("text", "VARCHAR", "The main text, without menus and other boilerplate."),
        Column("markdown", "VARCHAR", "The same as Markdown. Null for a page of format 1, until `reprocess`.", since=2),
        Column("heading_anchors", "VARCHAR[]", "The fragment of each heading in `markdown`, or ''.", since=2),
        Column(
            "layout", "BLOB", "The hash and length of each part of the text, unless a template has cut it.", since=2
        ),
        Column("uncut_hash", "VARCHAR", "Its `content_hash` before its host's template was cut out.", since=2),
        Column("language", "VARCHAR", "The language, as declared or else as detected."),
        Column("description", "VARCHAR", "The page's own summary."),
        Column("published_at", TIME, "The date of publication that the page gives."),
        _CANONICAL_URL,
        Column("word_count", "INTEGER", "Words in the text."),
        Column("json_ld", "VARCHAR[]", "Each JSON-LD block, as JSON text."),
        Column("fields", _TEXTS, "The values of the site's CSS selectors, as in `fields['price']`."),
        Column(
            "records",
            "STRUCT(name VARCHAR, position INTEGER, data VARCHAR, unreadable VARCHAR)[]",
            "The rows that the site's rules read from the page, as in the view `records`.",
            since=2,
        ),
        Column("rule_matches", "MAP(VARCHAR, INTEGER)", "How many values each rule and field gave here.", since=2),
        Column("details", _TEXTS, "Facts about a file, such as its format, width or duration."),
        Column("signals", _TEXTS, "What the page, its headers and robots.txt say on AI and text-mining use."),
        Column("is_shell", "BOOLEAN", "HTML with scripts and next to no text."),
        _CONTENT_HASH,
        Column("copy_key", "VARCHAR", "Equal for exact copies. With little text, only equal bytes make a copy."),
        _SIGNATURE,
        _EXTRACTOR_VERSION,
        Column("fetched_round", "INTEGER", "The round of the response that it was extracted from."),
        _DEPTH,
        _SHARD,
        _ROUND,
    ),
    group_rows=1_000,
)

OUTLINKS = Table(
    "outlinks",
    "The links of one kind on one fetched URL. Those of its latest fetch count.",
    (
        _URL_ID,
        _URL,
        _HOST,
        _FETCHED_AT,
        Column("kind", "VARCHAR", "`link`, `nofollow`, `canonical`, `redirect`, `sitemap` or `listed` (in a sitemap)."),
        Column("targets", "VARCHAR[]", "The URLs linked to, each once."),
        Column("texts", "VARCHAR[]", "The anchor text of each."),
        Column("lastmods", f"{TIME}[]", "The `lastmod` of each."),
        Column("target_purpose", "VARCHAR", "The purpose that the targets inherit."),
        Column("target_depth", "INTEGER", "The depth that they inherit."),
        Column("target_hops", "INTEGER", "The hops that they inherit."),
        _NAMED_BY,
        Column("is_reread", "BOOLEAN", "From a sitemap that had been read before, so that a new target is news."),
        _SHARD,
        _ROUND,
    ),
    group_rows=1_000,
)

DISCOVERIES = Table(
    "discoveries",
    "The distinct link targets of a round, sorted by the shard that they are addressed to. Not kept after the round.",
    (
        _URL_ID,
        _URL,
        _HOST,
        _PURPOSE,
        _DEPTH,
        _HOPS,
        _LINKER_BITS,
        _DISCOVERED_FROM,
        _NAMED_BY,
        Column("listed_at", TIME, "When a sitemap that lists it was fetched."),
        _LASTMOD_AT,
        Column("is_reread", "BOOLEAN", "As in `outlinks`."),
        _SHARD,
        _ROUND,
    ),
    is_exchanged=True,
    group_rows=10_000,
)

CATALOG = Table(
    "catalog",
    "The standing of each URL that has or had a page.",
    (
        _URL_ID,
        _URL,
        _HOST,
        Column("standing", "VARCHAR", "`kept` (a document), `copy` or `removed`."),
        Column("copy_of", "VARCHAR", "The URL of the copy that is kept."),
        Column("similarity", "DOUBLE", "The estimated share of text in common with it; 1 for an exact copy."),
        Column("page_round", "INTEGER", "The round of its row in `pages`."),
        Column("fetched_round", "INTEGER", "The round of its row in `responses`."),
        Column("first_seen_at", TIME, "When its first page was fetched."),
        Column("last_changed_at", TIME, "When its title, text, `fields` or records last changed."),
        _CONTENT_HASH,
        Column("fields_hash", "VARCHAR", "A hash of its `fields` and records."),
        Column("markdown_hash", "UBIGINT", "A hash of its `markdown`, if that is from `blocks`.", since=2),
        Column("copy_key", "VARCHAR", "As in `pages`."),
        _SIGNATURE,
        Column("title", "VARCHAR", "As in `pages`. Near copies with titles of their own are kept apart.", since=2),
        Column("text_hash", "VARCHAR", "A hash of the text alone.", since=2),
        _CANONICAL_URL,
        _DEPTH,
        _MIME_TYPE,
        _EXTRACTOR_VERSION,
        Column("op", "VARCHAR", "The event that this row put in the feed, if any."),
        Column("reason", "VARCHAR", "The reason of that event."),
        _SHARD,
        _ROUND,
    ),
    key="url_id",
    sharded=True,
    order="host, url_id",
    group_rows=5_000,
    page_rows=256,
)

DRAFTS = Table(
    "drafts",
    "The entries that a round changes, with the columns of `catalog`, until they are placed. Not kept after the round.",
    (*CATALOG.columns, Column("is_stored", "BOOLEAN", "Whether this is the entry as it was before the round.")),
    group_rows=5_000,
)

_IN_BUCKET = (
    Column("key", "UBIGINT", "The bucket: an LSH band of the page's `signature`, or a hash of its `copy_key`."),
    _URL_ID,
    Column("page_shard", "INTEGER", "The shard that owns the page."),
)
_BUCKET_SHARD = Column("shard", "INTEGER", "The shard that owns the bucket: `key` modulo the shard count.")

BUCKETS = Table(
    "buckets",
    "The index by which copies are found. `compact` drops the rows of pages that have changed or gone.",
    (*_IN_BUCKET, _BUCKET_SHARD, _ROUND),
    order="key",
    group_rows=50_000,
)

BUCKET_POSTS = Table(
    "bucket_posts",
    "The buckets that a round's pages enter or may leave, sorted by their owners. Not kept after the round.",
    (*BUCKETS.columns, Column("is_stored", "BOOLEAN", "Whether `buckets` has the row already.")),
    is_exchanged=True,
    group_rows=20_000,
)

MEETINGS = Table(
    "meetings",
    "The pages in each bucket that was posted to and has several. Not kept after the round.",
    (
        *_IN_BUCKET,
        Column("is_posted", "BOOLEAN", "Whether this round posted the page to it."),
        Column("shard", "INTEGER", "The shard that owns all its pages; null if several do."),
        _ROUND,
    ),
    is_exchanged=True,
    group_rows=20_000,
)

HOLDS = Table(
    "holds",
    "The pages that have turned into something that may not be their own, and what has come of that.",
    (
        Column("hold_id", "UBIGINT", "The `url_id`, with its last bit flipped for a render."),
        _URL_ID,
        _URL,
        _HOST,
        Column("state", "VARCHAR", "`noted`, `doubted`, `held`, `passed` (gone through, and still probed) or `ended`."),
        Column("since_at", TIME, "When it came into that state."),
        Column("change_id", "UBIGINT", "Equal for the pages of a host that have turned into the same thing."),
        Column("reason", "VARCHAR", "What it has turned into."),
        Column("target", "VARCHAR", "Where it redirects to."),
        Column("sketch", "BIGINT[]", "Hashes of the text that it gave, or that it redirects to."),
        Column("document", "VARCHAR", "The document that it had, or was a copy of; null if it had none."),
        Column("is_rendered", "BOOLEAN", "Whether this was seen in a render, and not in the body as served."),
        Column("seen_at", TIME, "When it last gave that answer."),
        _SHARD,
        _ROUND,
    ),
    key="hold_id",
    sharded=True,
    order="host, hold_id",
    group_rows=20_000,
)

CHANGES = Table(
    "changes",
    "The feed, in the order of `round` and `url_id`. Kept for good, so that a cursor never expires.",
    (
        _URL_ID,
        _URL,
        _HOST,
        Column("op", "VARCHAR", "`upsert` or `delete`."),
        Column("reason", "VARCHAR", "`new`, `changed`, `reprocessed`, `promoted`, `copy`, or why the page is gone."),
        _CONTENT_HASH,
        _SHARD,
        _ROUND,
    ),
)

CHUNKS = Table(
    "chunks",
    "Each version of a document's chunks, as lists in the order of the page. They are empty once it has gone.",
    (
        _URL_ID,
        _URL,
        _HOST,
        Column("fetched_at", TIME, "When it was cut."),
        Column("chunk_characters", "INTEGER", "The limit that it was cut to."),
        Column("chunk_ids", "VARCHAR[]", "The id of each chunk."),
        Column("headings", "VARCHAR[][]", "The headings above each."),
        Column("anchors", "VARCHAR[]", "The fragment that leads to each, or an empty string."),
        Column("markdowns", "VARCHAR[]", "The Markdown of each."),
        _SHARD,
        _ROUND,
    ),
    group_rows=1_000,
)

CHUNK_CHANGES = Table(
    "chunk_changes",
    "The chunk feed: what came and went in one document in one round. It has no text, and is kept for good.",
    (
        _URL_ID,
        _URL,
        _HOST,
        Column("deletes", "VARCHAR[]", "The ids of the chunks that went."),
        Column("upserts", "VARCHAR[]", "The ids of those that came, or that have other headings or another link."),
        _SHARD,
        _ROUND,
    ),
    group_rows=10_000,
)

CONTROLS = Table(
    "controls",
    "What operators asked for.",
    (
        Column("action", "VARCHAR", "The command's name."),
        Column("created_at", TIME, "When it was given."),
        Column("who", "VARCHAR", "Who gave it."),
        Column("reason", "VARCHAR", "Why."),
        Column("host", "VARCHAR", "The host that it concerns."),
        Column("urls", "VARCHAR[]", "The URLs that it concerns. A recrawl with no host and none covers all."),
        Column("delay_seconds", "DOUBLE", "The delay of a throttle."),
        Column("until_at", TIME, "When it ends by itself."),
        Column("shards", "INTEGER", "The shard count of a reshard."),
        Column("of_rounds", "INTEGER[]", "The rounds whose bodies a reprocess parses again."),
        _ROUND,
    ),
    is_common=True,
    group_rows=1_000,
)

STAGES = Table(
    "stages",
    "What each stage of each shard did.",
    (
        Column("stage", "VARCHAR", "The asset's name."),
        Column("started_at", TIME, "When the stage started."),
        Column("finished_at", TIME, "When it finished."),
        Column("counts", "MAP(VARCHAR, BIGINT)", "Its figures, by name."),
        _SHARD,
        _ROUND,
    ),
    is_common=True,
)

COVERAGE = Table(
    "coverage",
    "Coverage and freshness at the end of each round: of the whole store, and of each host that the round touched.",
    (
        Column("host", "VARCHAR", "The host; null for the whole store."),
        Column("measured_at", TIME, "When the round was committed."),
        Column("known", "BIGINT", "Known page URLs that are not excluded."),
        Column("fetched", "BIGINT", "Those that have been requested."),
        Column("listed", "BIGINT", "Those that a sitemap lists."),
        Column("listed_fetched", "BIGINT", "The listed ones that have been requested."),
        Column("live", "BIGINT", "URLs that have a live page, copies included."),
        Column("mean_age_hours", "DOUBLE", "The mean time since a live page was checked."),
        Column("overdue", "BIGINT", "Live pages that are past their next visit."),
        Column("hot_overdue", "BIGINT", "Hot pages that have not been checked for an hour."),
        Column("share_current", "DOUBLE", "The estimated share of live pages that have not changed since their check."),
        _ROUND,
    ),
)

TEMPLATES = Table(
    "templates",
    "What each host repeats on most of its pages, and the sample of pages that this is learned from.",
    (
        _HOST,
        Column("version", "INTEGER", "Goes up with each change of the template; 0 while there is none."),
        Column("changed_round", "INTEGER", "The round that made this version."),
        Column(
            "entries", "STRUCT(key BIGINT, since INTEGER, until INTEGER)[]", "Hashes of parts, with their versions."
        ),
        Column(
            "sampled",
            "STRUCT(url_id UBIGINT, title BIGINT, keys BIGINT[], lengths INTEGER[])[]",
            "For each page of the sample, a hash of its title, and the hashes and lengths of its parts.",
        ),
        _SHARD,
        _ROUND,
    ),
    key="host",
    sharded=True,
    order="host",
    group_rows=1_000,
)

SUFFIXES = Table(
    "suffixes",
    "The public suffix list by which hosts are grouped into registrable domains, and so into shards.",
    (Column("rule", "VARCHAR", "A line of the list."), _ROUND),
    is_common=True,
)

TABLES = {
    table.name: table
    for table in (
        *(URLS, FRONTIER, HOSTS, SEEDS, SUFFIXES, PINGS, FETCHES, RESPONSES, PAGES, OUTLINKS),
        *(DISCOVERIES, CATALOG, CHANGES, CONTROLS, STAGES, COVERAGE, RENDERS, RENDERED, HOLDS),
        *(CHUNKS, CHUNK_CHANGES, TEMPLATES, LINK_UPDATES, URL_INDEX, HOST_TOTALS, DUE_TIMES),
        *(DRAFTS, BUCKETS, BUCKET_POSTS, MEETINGS, ADDRESS_ASKERS),
    )
}
