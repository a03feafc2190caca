"""What a batch writes of hosts, pings, requests and responses, and what rendering adds."""

from roundcrawl.store.manifests import Stage
from roundcrawl.store.schema.columns import (
    FETCHED_AT,
    HISTORY,
    HOST,
    MIME_TYPE,
    ROUND,
    SHARD,
    TIME,
    URL,
    URL_ID,
)
from roundcrawl.store.schema.table import Column, Expiry, Retention, Table

HOSTS = Table(
    "hosts",
    "Each host's pace, addresses, robots rules and trap counters.",
    (
        HOST,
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
            "Our part of the robots.txt of each scheme and port, and each TDMRep file under its URL. "
            "Times are seconds since the epoch.",
        ),
        Column("robots_changed", "BOOLEAN", "Whether its rules changed in this round."),
        Column(
            "patterns",
            "STRUCT(pattern VARCHAR, fetched BIGINT, novel BIGINT, allowance BIGINT, updated_at DOUBLE, sketch BLOB)[]",
            "The trap counters of its URL patterns.",
        ),
        Column("pages", "BIGINT", "Distinct pages requested."),
        *HISTORY,
        Column("lastmod_trust", "DOUBLE", "From 0 to 1: how often its sitemaps' `lastmod` has lately proved true."),
        Column("yields", "VARCHAR", "As JSON: which of its URL patterns give documents, or links to them.", since=2),
        Column("access", "VARCHAR", "As JSON: marks of the login, headers and `follow_nofollow` in use.", since=2),
        Column("refused_login", "VARCHAR", "The mark of a login whose last try at its form failed.", since=2),
        Column("login_refused_at", TIME, "When that was.", since=2),
        Column("login_problem", "VARCHAR", "How it failed.", since=3),
        Column("login_wait_seconds", "DOUBLE", "The wait before its next try; null if there is to be none.", since=3),
        Column("working_login", "VARCHAR", "The mark of a login that has worked, and not been refused since.", since=3),
        Column("unread_origins", "VARCHAR[]", "Origins whose sitemaps a link check has left unread.", since=3),
        Column("not_found_hash", "VARCHAR", "A hash of the page that it gave for its missing sitemap.", since=2),
        Column("feeds", "VARCHAR[]", "The few of the feeds that its pages announce that are polled.", since=3),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.LINKS,),  # from the batch's draft, once it is known which pages have really changed
    retention=Retention.LATEST,
    page_text=False,
    key="host",
    sharded=True,
    order="host",
    group_rows=2_000,
)

ADDRESS_ASKERS = Table(
    "address_askers",
    "Who shares the pace of each address, where shards have processes of their own.",
    (
        Column("address", "VARCHAR", "The IP address."),
        Column("shards", "INTEGER[]", "The shards that wanted a turn at it in the last round."),
        ROUND,
    ),
    written_by=(Stage.FETCH,),
    retention=Retention.ROUND,
    page_text=False,
)

PINGS = Table(
    "pings",
    "IndexNow pings, kept for a day after their key file was read.",
    (
        Column("ping_id", "VARCHAR", "Its name in the inbox."),
        HOST,
        Column("key", "VARCHAR", "The key that it gave."),
        Column("key_url", "VARCHAR", "The file that has to hold the key."),
        Column("urls", "VARCHAR[]", "The URLs that it named."),
        Column("received_at", TIME, "When it arrived."),
        Column("state", "VARCHAR", "`pending`, `accepted` or `refused`."),
        Column("next_due_at", TIME, "While pending: when the key file is next to be fetched."),
        Column("detail", "VARCHAR", "Why it is not accepted."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.FETCH,),
    retention=Retention.LATEST,
    page_text=False,
    expiry=Expiry("state <> 'pending' AND epoch(received_at) <= $now - 24 * 3600"),
    key="ping_id",
    sharded=True,
    group_rows=100,
)

FETCHES = Table(
    "fetches",
    "Every request, robots.txt and failures included, even one that failed at DNS or in connecting.",
    (
        URL,
        HOST,
        Column(
            "purpose",
            "VARCHAR",
            "`page`, `sitemap`, `resource`, `robots` (or TDMRep), `key`, `login` or `check` (of a link).",
        ),
        Column("method", "VARCHAR", "`GET`, `HEAD`, or `POST` for a login or under `allow_posts`."),
        Column("address", "VARCHAR", "The IP address that was contacted."),
        Column("started_at", TIME, "When the request started."),
        Column("duration_ms", "DOUBLE", "How long it took, to the end of the body."),
        Column("status", "INTEGER", "The HTTP status; null if none arrived."),
        Column("error", "VARCHAR", "Why there is no whole answer, such as `timeout` or `too_large`."),
        Column("detail", "VARCHAR", "The error in words."),
        MIME_TYPE,
        Column("wire_bytes", "BIGINT", "Bytes of the body that were received, before decompression."),
        Column("required_gap_seconds", "DOUBLE", "The least gap to the host's previous request; null if none applied."),
        Column("connections", "INTEGER", "The connections that the host was allowed."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.FETCH,),
    retention=Retention.FOREVER,
    page_text=False,
)

RESPONSES = Table(
    "responses",
    "Each version of the body of each page, and of each resource that a render asked for, with its headers.",
    (
        Column("url_id", "UBIGINT", "That of the page in `urls`, or of the request in `resources`."),
        URL,
        HOST,
        FETCHED_AT,
        Column("status", "INTEGER", "The HTTP status."),
        MIME_TYPE,
        Column("headers", "STRUCT(name VARCHAR, value VARCHAR)[]", "The response headers, in order."),
        Column("body", "BLOB", "The body, with its `Content-Encoding` undone."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.FETCH,),
    retention=Retention.ARCHIVE,
    page_text=True,
    pinned_by="fetched_round",  # a newer body that could not be parsed does not replace the one behind the document
    group_rows=100,
)

REJECTIONS = Table(
    "rejections",
    "The pages and links that a batch has written down, and that are not to be published.",
    (Column("of_table", "VARCHAR", "`pages` or `outlinks`."), URL_ID, FETCHED_AT, SHARD, ROUND),
    written_by=(Stage.FETCH,),
    retention=Retention.ROUND,
    page_text=False,
)

RESOURCES = Table(
    "resources",
    "The answers to the requests of renders. Their bodies are in `responses`.",
    (
        Column("url_id", "UBIGINT", "A hash of the request: its method, URL, headers and body."),
        URL,
        HOST,
        FETCHED_AT,
        Column("status", "INTEGER", "The HTTP status, or that of the stored body if the server said that it stands."),
        Column("error", "VARCHAR", "Why there is no whole answer."),
        Column("location", "VARCHAR", "The `Location` header."),
        Column("answer_hash", "VARCHAR", "A hash of the last body that came, and of its headers."),
        Column("body_round", "INTEGER", "The round in which that body was stored."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.FETCH,),
    retention=Retention.LATEST,
    page_text=True,
)

RENDERS = Table(
    "renders",
    "How the latest render of each page ended.",
    (
        URL_ID,
        URL,
        HOST,
        Column("state", "VARCHAR", "`rendered`, `noindex`, `failed`, or `waiting` if its batch ended first."),
        Column("detail", "VARCHAR", "Why it failed, or what it had to do without."),
        Column("passes", "INTEGER", "1, and one more for each visit in a row that had failed before."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.FETCH,),
    retention=Retention.LATEST,
    page_text=("detail",),
    key="url_id",
    sharded=True,
    order="host, url_id",
    group_rows=10_000,
)

RENDERED = Table(
    "rendered",
    "Each version of each page's HTML after its scripts have run.",
    (
        URL_ID,
        URL,
        HOST,
        Column("fetched_at", TIME, "When it was rendered."),
        Column("fetched_round", "INTEGER", "The round of the response that was rendered."),
        Column("body", "BLOB", "The HTML, in UTF-8."),
        SHARD,
        ROUND,
    ),
    written_by=(Stage.FETCH,),
    retention=Retention.ARCHIVE,
    page_text=True,
    group_rows=100,
)
