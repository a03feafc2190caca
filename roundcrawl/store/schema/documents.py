"""Parsed pages, and all that makes documents of them: templates, holds, copies, chunks and the feed."""

from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema.columns import (
    CANONICAL_URL,
    CONTENT_HASH,
    DEPTH,
    EXTRACTOR_VERSION,
    FETCHED_AT,
    HOST,
    LISTED_BY,
    MIME_TYPE,
    NAMED_BY,
    ROUND,
    SHARD,
    SIGNATURE,
    TEXTS,
    TIME,
    URL,
    URL_ID,
)
from roundcrawl.store.schema.table import Column, Expiry, Retention, Table

KIND = Column(
    "kind", "VARCHAR", "`article`, `documentation`, `product`, `listing`, `forum`, `file` or `other`.", since=3
)

LANGUAGE_FIT = Column(
    "language_fit", "INTEGER", "-1 if its URL is for another language, 1 if it is the `x-default`, else 0.", since=3
)

PAGES = Table(
    "pages",
    "Each version of what was extracted from a body.",
    (
        URL_ID,
        URL,
        HOST,
        Column("domain", "VARCHAR", "The registrable domain."),
        FETCHED_AT,
        MIME_TYPE,
        Column("title", "VARCHAR", "The title."),
        Column("text", "VARCHAR", "The main text, without menus and other boilerplate."),
        Column("markdown", "VARCHAR", "The same as Markdown. Null for a page of format 1, until `reprocess`.", since=2),
        Column("heading_anchors", "VARCHAR[]", "The fragment of each heading in `markdown`, or ''.", since=2),
        Column("layout", "BLOB", "The hash, lengths, kind and level of each part. Format 2 may lack it.", since=2),
        Column(
            "part_details",
            "STRUCT(part INTEGER, page INTEGER, code_lines INTEGER[][], overflow INTEGER)[]",
            "For each part that has them: its page, the lines of its code, and how much of it is on the next page.",
            since=3,
        ),
        Column(
            "takes_template", "BOOLEAN", "Its host's template may still be cut out by `layout`.", since=3, default=True
        ),
        Column("has_rich_markdown", "BOOLEAN", "Its extractor writes Markdown that says more than the text.", since=3),
        Column("uncut_hash", "VARCHAR", "Its `content_hash` before its host's template was cut out.", since=2),
        Column("language", "VARCHAR", "The language, as declared or else as detected."),
        LANGUAGE_FIT,
        Column("description", "VARCHAR", "The page's own summary."),
        Column("headline", "VARCHAR", "The title of the content itself, without the site's name.", since=3),
        Column("authors", "VARCHAR[]", "The names of those who wrote it.", since=3),
        Column("published_at", TIME, "The date of publication that the page gives."),
        Column("modified_at", TIME, "The date of the last change that the page gives.", since=3),
        Column("tags", "VARCHAR[]", "The page's own tags or keywords.", since=3),
        KIND,
        Column("comments", "VARCHAR", "The readers' comments, as Markdown. They are no part of `text`.", since=3),
        Column(
            "comment_parts",
            "STRUCT(text VARCHAR, length INTEGER, kind INTEGER, level INTEGER, anchor VARCHAR,"
            " code_lines INTEGER[][])[]",
            "Each part of `comments`, with the length of its Markdown.",
            since=3,
        ),
        Column(
            "entities",
            "STRUCT(type VARCHAR, source VARCHAR, data VARCHAR)[]",
            "The things that the page describes in its markup, as in the view `entities`.",
            since=3,
        ),
        CANONICAL_URL,
        Column("word_count", "INTEGER", "Words in the text."),
        Column("json_ld", "VARCHAR[]", "Each JSON-LD block, as JSON text."),
        Column("fields", TEXTS, "The values of the site's CSS selectors, as in `fields['price']`."),
        Column(
            "records",
            "STRUCT(name VARCHAR, position INTEGER, data VARCHAR, unreadable VARCHAR)[]",
            "The rows that the site's rules read from the page, as in the view `records`.",
            since=2,
        ),
        Column("rule_matches", "MAP(VARCHAR, INTEGER)", "How many values each rule and field gave here.", since=2),
        Column("details", TEXTS, "Facts about a file, such as its format, width or duration."),
        Column("signals", TEXTS, "What the page, its headers and robots.txt say on AI and text-mining use."),
        Column(
            "statements",
            "STRUCT(source VARCHAR, name VARCHAR, value VARCHAR, rule VARCHAR)[]",
            "The signals that came with the page, each with its source.",
            since=3,
        ),
        Column("is_shell", "BOOLEAN", "HTML with scripts and next to no text."),
        Column("anchor_ids", "VARCHAR[]", "What a fragment can name in it; null if that is not known.", since=3),
        CONTENT_HASH,
        Column("copy_key", "VARCHAR", "Equal for exact copies. With little text, only equal bytes make a copy."),
        SIGNATURE,
        EXTRACTOR_VERSION,
        Column("fetched_round", "INTEGER", "The round of the response that it was extracted from."),
        DEPTH,
        SHARD,
        ROUND,
    ),
    written_by=(Stage.LINKS,),
    retention=Retention.ARCHIVE,
    page_text=True,
    group_rows=1_000,
)

OUTLINKS = Table(
    "outlinks",
    "The links of one kind on one fetched URL. Those of its latest fetch count.",
    (
        URL_ID,
        URL,
        HOST,
        FETCHED_AT,
        Column("kind", "VARCHAR", "As in the view `links`, or else `image`, or `anchor` for a link with its fragment."),
        Column("targets", "VARCHAR[]", "The URLs linked to, each once."),
        Column("texts", "VARCHAR[]", "The anchor text of each."),
        Column("in_content", "BOOLEAN[]", "Whether each stands in the content that the extractor kept.", since=3),
        Column("lastmods", f"{TIME}[]", "The `lastmod` of each."),
        Column("target_purpose", "VARCHAR", "The purpose that the targets inherit."),
        Column("target_depth", "INTEGER", "The depth that they inherit."),
        Column("target_hops", "INTEGER", "The hops that they inherit."),
        NAMED_BY,
        LISTED_BY,
        Column("is_reread", "BOOLEAN", "From a sitemap that had been read before, so that a new target is news."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.LINKS,),
    retention=Retention.LATEST,
    page_text=True,
    group_rows=1_000,
)

CATALOG = Table(
    "catalog",
    "The standing of each URL that has or had a page.",
    (
        URL_ID,
        URL,
        HOST,
        Column("standing", "VARCHAR", "`kept` (a document), `copy` or `removed`."),
        Column("copy_of", "VARCHAR", "The URL of the copy that is kept."),
        Column("similarity", "DOUBLE", "The estimated share of text in common with it; 1 for an exact copy."),
        Column("page_round", "INTEGER", "The round of its row in `pages`."),
        Column("fetched_round", "INTEGER", "The round of its row in `responses`."),
        Column("first_seen_at", TIME, "When its first page was fetched."),
        Column("last_changed_at", TIME, "When its title, text, comments, `fields` or records last changed."),
        CONTENT_HASH,
        Column("fields_hash", "VARCHAR", "A hash of its `fields` and records."),
        Column("markdown_hash", "UBIGINT", "A hash of its `markdown`, if the page `has_rich_markdown`.", since=2),
        Column("copy_key", "VARCHAR", "As in `pages`."),
        SIGNATURE,
        Column("title", "VARCHAR", "As in `pages`. Near copies with titles of their own are kept apart.", since=2),
        Column("text_hash", "VARCHAR", "A hash of the text alone.", since=2),
        Column("word_count", "INTEGER", "As in `pages`.", since=3),
        LANGUAGE_FIT,
        Column("is_seeded", "BOOLEAN", "A seed of its host has the same first path segment.", since=3),
        Column("prices", "UBIGINT[]", "A hash of each price in its text and its JSON-LD.", since=3),
        Column("comment_hashes", "UBIGINT[]", "A hash of each paragraph of its comments.", since=3),
        KIND,
        CANONICAL_URL,
        DEPTH,
        MIME_TYPE,
        EXTRACTOR_VERSION,
        Column("op", "VARCHAR", "The event that this row put in the feed, if any."),
        Column("reason", "VARCHAR", "The reason of that event."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.DEDUP,),
    retention=Retention.LATEST,
    page_text=("title",),
    key="url_id",
    sharded=True,
    order="host, url_id",
    group_rows=5_000,
    page_rows=256,
)

DRAFTS = Table(
    "drafts",
    "The entries that a round changes, with the columns of `catalog`, until they are placed.",
    (*CATALOG.columns, Column("is_stored", "BOOLEAN", "Whether this is the entry as it was before the round.")),
    written_by=(Stage.LINKS,),
    retention=Retention.ROUND,
    page_text=("title",),
    group_rows=5_000,
)

_IN_BUCKET = (
    Column("key", "UBIGINT", "The bucket: an LSH band of the page's `signature`, or a hash of its `copy_key` or name."),
    URL_ID,
    Column("page_shard", "INTEGER", "The shard that owns the page."),
)

_BUCKET_SHARD = Column("shard", "INTEGER", "The shard that owns the bucket: `key` modulo the shard count.")

BUCKETS = Table(
    "buckets",
    "The index by which copies are found. `compact` drops the rows of pages that have changed or gone.",
    (
        Column("prefix", "UBIGINT", "The top 40 bits of `key`, which a look-up reads first: they pack small."),
        *_IN_BUCKET,
        _BUCKET_SHARD,
        ROUND,
    ),
    written_by=(Stage.DEDUP,),
    retention=Retention.UNTIL_REBUILT,
    page_text=False,
    uncompressed=("prefix", "key"),
    ascending=("prefix",),
    order="key",
    group_rows=50_000,
)

BUCKET_POSTS = Table(
    "bucket_posts",
    "The buckets that a round's pages enter or may leave, sorted by their owners.",
    (*_IN_BUCKET, _BUCKET_SHARD, ROUND, Column("is_stored", "BOOLEAN", "Whether `buckets` has the row already.")),
    written_by=(Stage.LINKS,),
    retention=Retention.ROUND,
    page_text=False,
    is_exchanged=True,
    group_rows=20_000,
)

MEETINGS = Table(
    "meetings",
    "The pages in each bucket that was posted to and has several.",
    (
        *_IN_BUCKET,
        Column("is_posted", "BOOLEAN", "Whether this round posted the page to it."),
        Column("shard", "INTEGER", "The shard that owns all its pages; null if several do."),
        ROUND,
    ),
    written_by=(Stage.DEDUP,),
    retention=Retention.ROUND,
    page_text=False,
    group_rows=20_000,
)

CLUSTERS = Table(
    "clusters",
    "The pages that have met across shards, where they are so many that several shards each place a part.",
    (
        URL_ID,
        Column("cluster", "UBIGINT", "The same for all pages that have to be placed together."),
        Column("is_read", "BOOLEAN", "False if the page is only named by one of them, as its canonical page."),
        Column("shard", "INTEGER", "The shard that places them."),
        ROUND,
    ),
    written_by=(Stage.DEDUP,),
    retention=Retention.ROUND,
    page_text=False,
)

HOLDS = Table(
    "holds",
    "The pages that have turned into something that may not be their own, and what has come of that.",
    (
        Column(
            "hold_id",
            "UBIGINT",
            "The `url_id`. Up to format 2, a page's render had a hold with another id.",
        ),
        URL_ID,
        URL,
        HOST,
        Column("state", "VARCHAR", "`noted`, `doubted`, `held`, `passed` (gone through, and still probed) or `ended`."),
        Column("since_at", TIME, "When it came into that state."),
        Column("change_id", "UBIGINT", "Equal for the pages of a host that have turned into the same thing."),
        Column("reason", "VARCHAR", "What it has turned into."),
        Column("target", "VARCHAR", "Where it redirects to."),
        Column("sketch", "BIGINT[]", "Hashes of the text that it gave, or that it redirects to."),
        Column("document", "VARCHAR", "The document that it had, or was a copy of; null if it had none."),
        Column("seen_at", TIME, "When it last gave that answer."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.FETCH,),
    retention=Retention.LATEST,
    page_text=False,
    expiry=Expiry("state = 'ended'"),
    key="hold_id",
    sharded=True,
    order="host, hold_id",
    group_rows=20_000,
)

CHANGES = Table(
    "changes",
    "The feed, in the order of `round` and `url_id`. A cursor never expires.",
    (
        URL_ID,
        URL,
        HOST,
        Column("op", "VARCHAR", "`upsert` or `delete`."),
        Column("reason", "VARCHAR", "`new`, `changed`, `reprocessed`, `promoted`, `copy`, or why the page is gone."),
        CONTENT_HASH,
        KIND,
        SHARD,
        ROUND,
    ),
    written_by=(Stage.DOCUMENTS,),
    retention=Retention.FOREVER,
    page_text=False,
)

CHUNKS = Table(
    "chunks",
    "Each version of a document's chunks, as lists in the order of the page. They are empty once it has gone.",
    (
        URL_ID,
        URL,
        HOST,
        Column("fetched_at", TIME, "When it was cut."),
        Column("chunk_characters", "INTEGER", "The limit that it was cut to."),
        Column("chunk_ids", "VARCHAR[]", "The id of each chunk."),
        Column("headings", "VARCHAR[][]", "The headings above each."),
        Column("anchors", "VARCHAR[]", "The fragment that leads to each, or an empty string."),
        Column("markdowns", "VARCHAR[]", "The Markdown of each."),
        Column("pages", "INTEGER[]", "The page or slide that each starts on, or null.", since=3),
        Column("are_comments", "BOOLEAN[]", "Whether each is of a reader's comment.", since=3),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.DOCUMENTS,),
    retention=Retention.ARCHIVE,
    page_text=True,
    group_rows=1_000,
)

CHUNK_CHANGES = Table(
    "chunk_changes",
    "The chunk feed: what came and went in one document in one round. It has no text.",
    (
        URL_ID,
        URL,
        HOST,
        Column("deletes", "VARCHAR[]", "The ids of the chunks that went."),
        Column("upserts", "VARCHAR[]", "The ids of those that came, or that have other headings or another link."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.DOCUMENTS,),
    retention=Retention.FOREVER,
    page_text=False,
    group_rows=10_000,
)

TEMPLATES = Table(
    "templates",
    "What each host repeats on most of its pages, and the sample of pages that this is learned from.",
    (
        HOST,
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
        SHARD,
        ROUND,
    ),
    written_by=(Stage.LINKS,),
    retention=Retention.LATEST,
    page_text=False,
    key="host",
    sharded=True,
    order="host",
    group_rows=1_000,
)
