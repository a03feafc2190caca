-- From the store's folder: duckdb -init views.sql
-- The schema `internal` serves the views, and may change in any release.

CREATE SCHEMA IF NOT EXISTS internal;

-- Whether the pattern is like '*.example.org', and the host is example.org or below it.
CREATE OR REPLACE MACRO internal.matches_wildcard(pattern, host) AS
    starts_with(pattern, '*.') AND ends_with('.' || host, pattern[2:]);

CREATE OR REPLACE VIEW internal.controls AS SELECT * FROM read_parquet(['data/controls/00000001-cebc2045962446baa125818d2e49e5d0.parquet'], hive_partitioning = false, explicit_cardinality = 3);

CREATE OR REPLACE VIEW internal.stages AS SELECT * FROM read_parquet(['data/stages/00000001-81f4f3c4c8344dfd987121e90c94426b.parquet'], hive_partitioning = false, explicit_cardinality = 20);

CREATE OR REPLACE VIEW internal.coverage AS SELECT * FROM read_parquet(['data/coverage/00000001-ce093547951e4750805ef141cbcfeee8.parquet'], hive_partitioning = false, explicit_cardinality = 6);

CREATE OR REPLACE VIEW internal.suffixes AS SELECT * FROM read_parquet(['data/suffixes/00000000-cf12a605983248c2b63c717e0980fe82.parquet'], hive_partitioning = false, explicit_cardinality = 10602);

CREATE OR REPLACE VIEW internal.pages AS SELECT * FROM read_parquet(['data/pages/00000001-021cbc26bc484b75abb142a3f872fb60.parquet'], hive_partitioning = false, explicit_cardinality = 8);

CREATE OR REPLACE VIEW internal.outlinks AS SELECT * FROM read_parquet(['data/outlinks/00000001-bb4642289ccf4b8ca14fd7f1051abcb0.parquet'], hive_partitioning = false, explicit_cardinality = 9);

CREATE OR REPLACE VIEW internal.catalog AS FROM (SELECT * FROM read_parquet(['data/catalog/00000001-35d6c3e6ebc946099a42fea42a8d439c.parquet', 'data/catalog/00000000-2487fdfd171c4c3a95e28844c1c82e4f.parquet'], hive_partitioning = false, explicit_cardinality = 7)) WHERE true;

CREATE OR REPLACE VIEW internal.holds AS FROM (SELECT * FROM read_parquet(['data/holds/00000001-d8564403c33543349e2b93e37d10c0b9.parquet'], hive_partitioning = false, explicit_cardinality = 1)) WHERE true;

CREATE OR REPLACE VIEW internal.changes AS SELECT * FROM read_parquet(['data/changes/00000001-56a27adebfb949b0ad75413cf5755c16.parquet'], hive_partitioning = false, explicit_cardinality = 8);

CREATE OR REPLACE VIEW internal.chunks AS SELECT * FROM read_parquet(['data/chunks/00000001-d99634e9a63b43fead1e3325e2bb3ab2.parquet'], hive_partitioning = false, explicit_cardinality = 8);

CREATE OR REPLACE VIEW internal.chunk_changes AS SELECT * FROM read_parquet(['data/chunk_changes/00000001-f5a37c659e4f435886bf17cd672adbdf.parquet'], hive_partitioning = false, explicit_cardinality = 8);

CREATE OR REPLACE VIEW internal.templates AS FROM (SELECT (NULL)::VARCHAR AS "host", (NULL)::INTEGER AS "version", (NULL)::INTEGER AS "changed_round", (NULL)::STRUCT(key BIGINT, since INTEGER, until INTEGER)[] AS "entries", (NULL)::STRUCT(url_id UBIGINT, title BIGINT, keys BIGINT[], lengths INTEGER[])[] AS "sampled", (NULL)::INTEGER AS "shard", (NULL)::INTEGER AS "round" WHERE false) WHERE true;

CREATE OR REPLACE VIEW internal.hosts AS FROM (SELECT * FROM read_parquet(['data/hosts/00000001-ab3bdacfff934a12ba7690490aa40311.parquet', 'data/hosts/00000001-9bcb3376410a435e93e1e75ff4cd4cee.parquet'], hive_partitioning = false, explicit_cardinality = 2)) WHERE true;

CREATE OR REPLACE VIEW internal.pings AS FROM (SELECT (NULL)::VARCHAR AS "ping_id", (NULL)::VARCHAR AS "host", (NULL)::VARCHAR AS "key", (NULL)::VARCHAR AS "key_url", (NULL)::VARCHAR[] AS "urls", (NULL)::TIMESTAMPTZ AS "received_at", (NULL)::VARCHAR AS "state", (NULL)::TIMESTAMPTZ AS "next_due_at", (NULL)::VARCHAR AS "detail", (NULL)::INTEGER AS "shard", (NULL)::INTEGER AS "round" WHERE false) WHERE true;

CREATE OR REPLACE VIEW internal.fetches AS SELECT * FROM read_parquet(['data/fetches/00000001-4776f48445dc416db3e758bd176ee3a4.parquet'], hive_partitioning = false, explicit_cardinality = 21);

CREATE OR REPLACE VIEW internal.responses AS SELECT * FROM read_parquet(['data/responses/00000001-bfae8b6d918b4a9eac69af58c805021f.parquet'], hive_partitioning = false, explicit_cardinality = 8);

CREATE OR REPLACE VIEW internal.resources AS SELECT (NULL)::UBIGINT AS "url_id", (NULL)::VARCHAR AS "url", (NULL)::VARCHAR AS "host", (NULL)::TIMESTAMPTZ AS "fetched_at", (NULL)::INTEGER AS "status", (NULL)::VARCHAR AS "error", (NULL)::VARCHAR AS "location", (NULL)::VARCHAR AS "answer_hash", (NULL)::INTEGER AS "body_round", (NULL)::INTEGER AS "shard", (NULL)::INTEGER AS "round" WHERE false;

CREATE OR REPLACE VIEW internal.renders AS FROM (SELECT (NULL)::UBIGINT AS "url_id", (NULL)::VARCHAR AS "url", (NULL)::VARCHAR AS "host", (NULL)::VARCHAR AS "state", (NULL)::VARCHAR AS "detail", (NULL)::INTEGER AS "passes", (NULL)::INTEGER AS "shard", (NULL)::INTEGER AS "round" WHERE false) WHERE true;

CREATE OR REPLACE VIEW internal.rendered AS SELECT (NULL)::UBIGINT AS "url_id", (NULL)::VARCHAR AS "url", (NULL)::VARCHAR AS "host", (NULL)::TIMESTAMPTZ AS "fetched_at", (NULL)::INTEGER AS "fetched_round", (NULL)::BLOB AS "body", (NULL)::INTEGER AS "shard", (NULL)::INTEGER AS "round" WHERE false;

CREATE OR REPLACE VIEW internal.urls AS FROM (SELECT * FROM read_parquet(['data/urls/00000001-f49ab42f9b00423398a15a141ac2c47e.parquet', 'data/urls/00000001-de24485d57784e27a91565d56c53c9e2.parquet'], hive_partitioning = false, explicit_cardinality = 10)) WHERE true;

CREATE OR REPLACE VIEW internal.seeds AS FROM (SELECT * FROM read_parquet(['data/seeds/00000000-d987c644dfe7474c84a3fd056b1e581d.parquet', 'data/seeds/00000000-721a4310caa44d48bc8f2a5d66d011b9.parquet'], hive_partitioning = false, explicit_cardinality = 2)) WHERE true;

CREATE OR REPLACE VIEW internal.noise AS FROM (SELECT * FROM read_parquet(['data/noise/00000001-694c8fa6fa564354bc6ed5d6d1af8d0b.parquet'], hive_partitioning = false, explicit_cardinality = 1)) WHERE true;

CREATE OR REPLACE VIEW internal.ranks AS FROM (SELECT * FROM read_parquet(['data/ranks/00000001-97ed3e25637e468d82df15fb132c0474.parquet', 'data/ranks/00000001-f38f766c8dfd4b1b8f4537fc47cd07dd.parquet'], hive_partitioning = false, explicit_cardinality = 5)) WHERE true;

CREATE OR REPLACE VIEW internal.use_answers AS FROM (SELECT (NULL)::UBIGINT AS "url_id", (NULL)::VARCHAR AS "host", (NULL)::STRUCT(use VARCHAR, answer VARCHAR, source VARCHAR, rule VARCHAR)[] AS "answers", (NULL)::INTEGER AS "shard", (NULL)::INTEGER AS "round" WHERE false) WHERE true;

CREATE OR REPLACE VIEW internal.standing_controls AS FROM (VALUES (NULL::VARCHAR, NULL::VARCHAR, NULL::DOUBLE, NULL::DOUBLE), ('block', 'blocked.test', NULL, NULL)) t(action, host, delay_seconds, until_at) WHERE action IS NOT NULL;

CREATE OR REPLACE VIEW documents AS
SELECT
    md5(c.url) AS doc_id, c.url, c.host, p.domain, p.title, p.text, p.language, p.description, p.published_at,
    p.canonical_url, p.word_count, p.json_ld, p.fields, p.details, p.signals, p.mime_type, p.content_hash,
    c.first_seen_at, c.last_changed_at, u.last_checked_at, p.markdown,
    p.headline, p.authors, p.modified_at, p.tags, p.kind, p.comments
FROM internal.pages p
JOIN internal.catalog c ON p.url_id = c.url_id AND p.round = c.page_round
JOIN internal.urls u ON u.url_id = c.url_id
WHERE c.standing = 'kept';

CREATE OR REPLACE VIEW chunks AS
WITH latest AS (
    SELECT
        url, host, unnest(chunk_ids) AS chunk_id, unnest(range(len(chunk_ids)))::INTEGER AS position,
        unnest(headings) AS headings, unnest(anchors) AS anchor, unnest(markdowns) AS markdown,
        unnest(pages) AS page, unnest(are_comments) AS is_comment
    FROM internal.chunks
    SEMI JOIN (SELECT url_id, max(round) AS round FROM internal.chunks GROUP BY url_id) USING (url_id, round)
)
SELECT
    chunk_id, md5(url) AS doc_id, url, host, position, headings,
    coalesce(split_part(url, '#', 1) || '#' || coalesce('page=' || page, nullif(anchor, '')), url) AS link,
    markdown, page, coalesce(is_comment, false) AS is_comment
FROM latest;

CREATE OR REPLACE VIEW records AS
SELECT
    md5(url) AS doc_id, url, host, record.name, record.position, record.data::JSON AS data,
    record.unreadable::JSON AS unreadable
FROM (
    SELECT url, host, unnest(records) AS record
    FROM internal.pages p
    SEMI JOIN (FROM internal.catalog WHERE standing = 'kept') c ON p.url_id = c.url_id AND p.round = c.page_round
);

CREATE OR REPLACE VIEW entities AS
SELECT md5(url) AS doc_id, url, host, entity.type, entity.source, entity.data::JSON AS data
FROM (
    SELECT url, host, unnest(entities) AS entity
    FROM internal.pages p
    SEMI JOIN (FROM internal.catalog WHERE standing = 'kept') c ON p.url_id = c.url_id AND p.round = c.page_round
);

CREATE OR REPLACE VIEW uses AS
WITH tdmrep AS (
    SELECT o.origin, o.checked_at FROM (SELECT unnest(origins) AS o FROM internal.hosts) WHERE o.rules IS NOT NULL
)
SELECT
    md5(c.url) AS doc_id, c.url, c.host,
    unnest(coalesce(a.answers, [
        {'use': name, answer: if(cardinality(p.signals) > 0, NULL, 'not_said'), source: NULL::VARCHAR, rule: NULL::VARCHAR}
        FOR name IN ['search', 'ai-input', 'ai-train']
    ]), recursive := true),
    to_timestamp(t.checked_at) AS tdmrep_checked_at
FROM internal.pages p
JOIN internal.catalog c ON p.url_id = c.url_id AND p.round = c.page_round
LEFT JOIN internal.use_answers a ON a.url_id = c.url_id
LEFT JOIN tdmrep t ON t.origin = regexp_extract(c.url, '^.*?//[^/]*') || '/.well-known/tdmrep.json'
WHERE c.standing = 'kept';

CREATE OR REPLACE VIEW fetches AS
SELECT
    url, host, purpose, method, address, started_at, duration_ms, status, error, detail, mime_type, wire_bytes,
    round, shard
FROM internal.fetches;

CREATE OR REPLACE VIEW hosts AS
WITH latest AS (
    FROM internal.standing_controls WHERE host IS NOT NULL
), covered AS (
    SELECT host, action, delay_seconds, until_at FROM latest
    UNION ALL
    SELECT h.host, p.action, p.delay_seconds, p.until_at
    FROM (FROM latest WHERE starts_with(host, '*.')) p JOIN internal.hosts h ON internal.matches_wildcard(p.host, h.host)
    UNION ALL
    SELECT h.host, p.action, p.delay_seconds, p.until_at
    FROM latest p JOIN internal.hosts h ON regexp_replace(h.host, '^www\.', '') = regexp_replace(p.host, '^www\.', '')
), in_force AS (
    SELECT
        host, bool_or(action IN ('block', 'purge')) AS is_blocked,
        max(delay_seconds) FILTER (action = 'throttle') AS throttle_seconds
    FROM covered
    WHERE until_at IS NULL OR to_timestamp(until_at) > now()
    GROUP BY host
)
SELECT
    host,
    CASE
        WHEN is_blocked THEN 'blocked'
        WHEN parked_until_at IS NOT NULL OR backoff_seconds >= 600 THEN 'parked'
        WHEN backoff_seconds > 0 OR held_until_at > now() THEN 'slowed'
        WHEN throttle_seconds > 0 THEN 'throttled'
        ELSE 'healthy'
    END AS state,
    problem, coalesce(pages, 0) AS pages, crawl_delay_seconds, throttle_seconds, backoff_seconds, latency_seconds,
    last_request_at,
    greatest(ready_at, parked_until_at, to_timestamp(epoch(last_request_at) + throttle_seconds)) AS ready_at,
    addresses, lastmod_trust, shard
FROM internal.hosts FULL JOIN in_force USING (host);

CREATE OR REPLACE VIEW urls AS
SELECT
    u.url, u.host, u.purpose, u.state,
    CASE
        WHEN u.state <> 'queued' OR u.reason = 'purged' THEN u.reason
        WHEN regexp_replace(u.host, '^www\.', '') IN (
            SELECT regexp_replace(host, '^www\.', '') FROM hosts WHERE state = 'blocked'
        ) OR len([p FOR p IN b.patterns IF internal.matches_wildcard(p, u.host)]) > 0 THEN 'blocked'
        ELSE coalesce(u.reason, if(h.state = 'parked', h.problem, NULL), 'waiting')
    END AS reason,
    u.detail, u.status, u.depth, u.priority * coalesce(r.boost, 1) AS priority, u.discovered_from, u.in_sitemap,
    u.lastmod_at, u.hint, u.first_seen_at, u.last_fetched_at, u.next_due_at, u.change_rate_per_day
FROM internal.urls u LEFT JOIN hosts h USING (host)
LEFT JOIN internal.ranks r ON r.url_id = u.url_id
CROSS JOIN (SELECT list(host) AS patterns FROM hosts WHERE state = 'blocked' AND starts_with(host, '*.')) b;

CREATE OR REPLACE VIEW responses AS
SELECT url, host, fetched_at, status, mime_type, headers, body, round
FROM internal.responses
SEMI JOIN (
    SELECT unnest(max(struct_pack(round, fetched_at, url_id))) FROM internal.responses GROUP BY url
) USING (url_id, round, fetched_at);

CREATE OR REPLACE VIEW links AS
SELECT url AS source_url, unnest(targets) AS target_url, kind, unnest(texts) AS anchor_text,
    unnest(in_content) AND kind IN ('link', 'nofollow') AS in_content
FROM internal.outlinks o
SEMI JOIN (SELECT url_id, max((round, fetched_at)) AS version FROM internal.outlinks GROUP BY url_id) latest
    ON o.url_id = latest.url_id AND (o.round, o.fetched_at) = latest.version
WHERE target_purpose <> 'check';

CREATE OR REPLACE VIEW ranks AS
SELECT c.url, r.rank, r.inlinks, md5(c.url) AS doc_id
FROM internal.catalog c JOIN internal.ranks r USING (url_id)
WHERE c.standing = 'kept';

CREATE OR REPLACE VIEW duplicates AS
SELECT url, host, copy_of, similarity
FROM internal.catalog
WHERE standing = 'copy';

CREATE OR REPLACE VIEW held AS
SELECT h.url, h.host, h.reason, h.since_at AS held_at, u.detail, u.last_fetched_at, u.next_due_at
FROM internal.holds h JOIN internal.urls u USING (url_id)
WHERE h.state IN ('doubted', 'held') AND u.content_hash IS NOT NULL AND u.state <> 'excluded'
QUALIFY row_number() OVER (PARTITION BY url_id ORDER BY h.since_at) = 1;

CREATE OR REPLACE VIEW broken_links AS
WITH RECURSIVE unreachable AS (
    SELECT o.origin, o.problem FROM (SELECT unnest(origins) AS o FROM internal.hosts) WHERE o.problem IS NOT NULL
), silent AS (
    SELECT host FROM fetches WHERE purpose = 'robots'
    GROUP BY host HAVING count(status) = 0 AND bool_or(error = 'timeout')
), answers AS MATERIALIZED (
    -- The last that was heard of each URL. One that waits for its first try shares the fate of its origin.
    SELECT url, if(result = 'robots_unavailable' AND host IN (FROM silent), 'timeout', result) AS result, status, target
    FROM (
        SELECT url, host, if(is_checked, check_status, status) AS status,
            if(is_checked, check_target, detail) AS target,
            coalesce(if(is_checked, check_result, reason), if(is_awaited, problem, NULL)) AS result
        FROM (
            SELECT *, reason IN ('scope', 'check_only') AS is_checked,
                last_fetched_at IS NULL AND next_due_at IS NOT NULL AS is_awaited
            FROM internal.urls) u
        LEFT JOIN unreachable ON origin = regexp_extract(url, '^[^/]*//[^/]*'))
    ANTI JOIN held USING (url)
    WHERE result NOT IN ('ok', 'robots')
), redirects AS MATERIALIZED (
    FROM answers WHERE result IN ('redirect', 'cookie_redirect', 'redirect_loop') AND target IS NOT NULL
), steps AS (
    -- A browser gives up after 20 redirects. A loop that sets a cookie may end for one that keeps it.
    SELECT url, target AS final_url, 1 AS hops, result = 'cookie_redirect' AS sets_cookie FROM redirects
    UNION ALL
    SELECT s.url, r.target, hops + 1, sets_cookie OR r.result = 'cookie_redirect'
    FROM steps s JOIN redirects r ON r.url = final_url WHERE hops <= 20
), ends AS MATERIALIZED (
    SELECT url, if(max(hops) > 20, NULL, arg_max(final_url, hops)) AS final_url, bool_or(sets_cookie) AS sets_cookie
    FROM steps GROUP BY url
), failures AS MATERIALIZED (
    SELECT url, result AS problem, result IN ('dns', 'connection', 'tls', 'timeout') AS is_dead,
        if(is_dead, NULL, status) AS status, if(result = 'redirect_loop', NULL, url) AS final_url
    FROM answers
    WHERE is_dead OR result IN ('not_found', 'gone', 'error_page', 'bad_response', 'too_many_hops')
        OR (result = 'redirect_loop' AND target IS NULL)
        OR (result IN ('server_error', 'http_error') AND (status BETWEEN 500 AND 599 OR status IN (400, 414)))
), broken AS (
    SELECT url AS target_url, problem, status, final_url FROM failures
    UNION ALL SELECT e.url, problem, status, f.final_url FROM ends e JOIN failures f ON f.url = e.final_url
    UNION ALL SELECT url, 'redirect_loop', NULL, NULL FROM ends WHERE final_url IS NULL AND NOT sets_cookie
), live AS MATERIALIZED (
    SELECT url_id, url, page_round AS round FROM internal.catalog WHERE standing <> 'removed'
), carried AS NOT MATERIALIZED (
    SELECT url AS source_url, unnest(targets) AS target_url, kind, unnest(texts) AS anchor_text
    FROM internal.outlinks o
    SEMI JOIN (
        SELECT url_id, max((round, fetched_at)) AS version FROM internal.outlinks SEMI JOIN live USING (url_id)
        GROUP BY url_id
    ) latest ON o.url_id = latest.url_id AND (o.round, o.fetched_at) = latest.version
), known_ids AS NOT MATERIALIZED (
    SELECT url, anchor_ids FROM internal.pages SEMI JOIN live USING (url_id, round) WHERE anchor_ids IS NOT NULL
), anchors AS (
    SELECT a.*, if(e.url IS NULL, page, final_url) AS final_url, substr(target_url, length(page) + 2) AS id
    FROM (SELECT *, split_part(target_url, '#', 1) AS page FROM carried WHERE kind = 'anchor') a
    LEFT JOIN ends e ON e.url = page
)
SELECT source_url, target_url, if(kind = 'image', kind, 'link') AS kind, problem, status, anchor_text, final_url
FROM carried JOIN broken USING (target_url) WHERE kind IN ('link', 'nofollow', 'image')
UNION ALL
SELECT source_url, target_url, kind, 'missing_anchor', NULL, anchor_text, final_url
FROM anchors
ANTI JOIN (SELECT url AS final_url, unnest(anchor_ids) AS id FROM known_ids) USING (final_url, id)
SEMI JOIN (SELECT url AS final_url FROM known_ids) USING (final_url);

CREATE OR REPLACE VIEW traps AS
SELECT host, p.pattern, p.fetched, p.novel, p.allowance
FROM (SELECT host, unnest(patterns) AS p FROM internal.hosts);

CREATE OR REPLACE VIEW rounds AS
WITH work AS (
    SELECT
        round, count(DISTINCT shard) AS shards, min(started_at) AS started_at,
        sum(counts['rows']) FILTER (stage = 'fetch_batch')::BIGINT AS requests,
        sum(counts['pages']) FILTER (stage = 'fetch_batch')::BIGINT AS pages,
        sum(counts['bytes'])::BIGINT AS wire_bytes, sum(counts['errors'])::BIGINT AS errors,
        sum(counts['upserts'])::BIGINT AS upserts, sum(counts['deletes'])::BIGINT AS deletes
    FROM internal.stages
    GROUP BY round
)
SELECT round, shards, started_at, measured_at AS committed_at, requests, pages, wire_bytes, errors, upserts, deletes
FROM work JOIN (FROM internal.coverage WHERE host IS NULL) USING (round);

CREATE OR REPLACE VIEW coverage AS
SELECT
    round, host, measured_at, known, fetched, listed, listed_fetched, live, mean_age_hours, overdue, hot_overdue,
    share_current
FROM internal.coverage;

CREATE OR REPLACE VIEW changes AS
SELECT
    concat_ws('-', printf('%08d', c.round), printf('%012x', stamp), printf('%016x', url_id)) AS cursor,
    op, md5(url) AS doc_id, url, c.host, reason, content_hash, c.round, measured_at AS committed_at, kind
FROM internal.changes c JOIN (FROM internal.coverage WHERE host IS NULL) USING (round);

CREATE OR REPLACE VIEW chunk_changes AS
WITH events AS (
    SELECT
        url_id, url, host, round, len(deletes) AS deletes, unnest(list_concat(deletes, upserts)) AS chunk_id,
        unnest(range(len(deletes) + len(upserts))) AS number
    FROM internal.chunk_changes
)
SELECT
    concat_ws('-', printf('%08d', e.round), printf('%012x', stamp), printf('%016x-%06x', url_id, number)) AS cursor,
    if(number < deletes, 'delete', 'upsert') AS op, chunk_id, md5(url) AS doc_id, url, e.host, e.round,
    measured_at AS committed_at
FROM events e JOIN (FROM internal.coverage WHERE host IS NULL) USING (round);

CREATE OR REPLACE VIEW controls AS
SELECT action, host, urls, delay_seconds, shards, who, created_at, reason, until_at, round
FROM internal.controls;

CREATE OR REPLACE VIEW archive AS
WITH superseded AS (
    SELECT url_id, round, lead(fetched_at) OVER (PARTITION BY url_id ORDER BY round) AS superseded_at
    FROM internal.responses
    QUALIFY superseded_at IS NOT NULL
), extracted AS (
    SELECT url_id, fetched_round, max(round) AS page_round FROM internal.pages GROUP BY ALL
)
SELECT
    md5(r.url) AS doc_id, r.url, r.host, r.fetched_at, s.superseded_at, p.title, p.text, p.content_hash,
    r.status, r.mime_type, r.headers, r.body, r.round
FROM internal.responses r
JOIN superseded s ON s.url_id = r.url_id AND s.round = r.round
LEFT JOIN extracted e ON e.url_id = r.url_id AND e.fetched_round = r.round
LEFT JOIN internal.pages p ON p.url_id = e.url_id AND p.round = e.page_round;

CREATE OR REPLACE MACRO documents_at(at_round) AS TABLE
WITH live AS (
    SELECT url_id FROM internal.changes WHERE round <= at_round GROUP BY url_id HAVING arg_max(op, round) = 'upsert'
), version AS (
    SELECT url_id, max(round) AS round FROM internal.pages WHERE round <= at_round GROUP BY url_id
)
SELECT
    md5(url) AS doc_id, url, host, domain, title, text, language, description, published_at, canonical_url,
    word_count, json_ld, fields, details, signals, mime_type, content_hash, fetched_at, markdown,
    headline, authors, modified_at, tags, kind, comments
FROM internal.pages SEMI JOIN version USING (url_id, round) SEMI JOIN live USING (url_id);

COMMENT ON VIEW documents IS 'One row for each live, distinct document. Copies are in `duplicates`.';
COMMENT ON COLUMN documents."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN documents."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN documents."host" IS 'The host name, without a port.';
COMMENT ON COLUMN documents."domain" IS 'The registrable domain.';
COMMENT ON COLUMN documents."title" IS 'The title.';
COMMENT ON COLUMN documents."text" IS 'The main text, without menus and other boilerplate.';
COMMENT ON COLUMN documents."language" IS 'The language, as declared or else as detected.';
COMMENT ON COLUMN documents."description" IS 'The page''s own summary.';
COMMENT ON COLUMN documents."published_at" IS 'The date of publication that the page gives.';
COMMENT ON COLUMN documents."canonical_url" IS 'What `rel=canonical` names.';
COMMENT ON COLUMN documents."word_count" IS 'Words in the text.';
COMMENT ON COLUMN documents."json_ld" IS 'Each JSON-LD block, as JSON text.';
COMMENT ON COLUMN documents."fields" IS 'The values of the site''s CSS selectors, as in `fields[''price'']`.';
COMMENT ON COLUMN documents."details" IS 'Facts about a file, such as its format, width or duration.';
COMMENT ON COLUMN documents."signals" IS 'What the page, its headers and robots.txt say on AI and text-mining use.';
COMMENT ON COLUMN documents."mime_type" IS 'The type of the body, sniffed where the header is missing or wrong.';
COMMENT ON COLUMN documents."content_hash" IS 'A hash of the extracted title, text and comments.';
COMMENT ON COLUMN documents."first_seen_at" IS 'When its first page was fetched.';
COMMENT ON COLUMN documents."last_changed_at" IS 'When its title, text, `fields` or records last changed.';
COMMENT ON COLUMN documents."last_checked_at" IS 'When the server last gave the page, or said that it is the same.';
COMMENT ON COLUMN documents."markdown" IS 'The same as Markdown. Null for a page of format 1, until `reprocess`.';
COMMENT ON COLUMN documents."headline" IS 'The title of the content itself, without the site''s name.';
COMMENT ON COLUMN documents."authors" IS 'The names of those who wrote it.';
COMMENT ON COLUMN documents."modified_at" IS 'The date of the last change that the page gives.';
COMMENT ON COLUMN documents."tags" IS 'The page''s own tags or keywords.';
COMMENT ON COLUMN documents."kind" IS '`article`, `documentation`, `product`, `listing`, `forum`, `file` or `other`.';
COMMENT ON COLUMN documents."comments" IS 'The readers'' comments, as Markdown. They are no part of `text`.';
COMMENT ON VIEW chunks IS 'One row for each chunk of a live document.';
COMMENT ON COLUMN chunks."chunk_id" IS 'An id that stays while the chunk''s words are the same, wherever on its page it moves.';
COMMENT ON COLUMN chunks."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN chunks."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN chunks."host" IS 'The host name, without a port.';
COMMENT ON COLUMN chunks."position" IS 'Its place in the document, from 0.';
COMMENT ON COLUMN chunks."headings" IS 'The headings that it stands under, the outermost first, as plain text.';
COMMENT ON COLUMN chunks."link" IS 'The URL, with `#page=N`, or else the anchor of the nearest of those headings that has one.';
COMMENT ON COLUMN chunks."markdown" IS 'Its part of the document''s Markdown. Part of a long table has the header again.';
COMMENT ON COLUMN chunks."page" IS 'The page of a PDF, or the slide, that it starts on, from 1. Null for other documents.';
COMMENT ON COLUMN chunks."is_comment" IS 'Whether it is from the document''s `comments`, and not from its `markdown`.';
COMMENT ON VIEW records IS 'One row for each record that a `[[site.records]]` rule reads from a live page. Copies are left out.';
COMMENT ON COLUMN records."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN records."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN records."host" IS 'The host name, without a port.';
COMMENT ON COLUMN records."name" IS 'The name of the rule.';
COMMENT ON COLUMN records."position" IS 'Its place among the page''s records of that name, from 0.';
COMMENT ON COLUMN records."data" IS 'The values by field, as in `data->>''title''`.';
COMMENT ON COLUMN records."unreadable" IS 'By field, the texts that could not be read as its type; null if there are none.';
COMMENT ON VIEW entities IS 'One row for each thing that a live page describes in its markup. Copies are left out.';
COMMENT ON COLUMN entities."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN entities."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN entities."host" IS 'The host name, without a port.';
COMMENT ON COLUMN entities."type" IS 'Its first type, without the address of schema.org, such as `Product`. For OpenGraph, `og:type`.';
COMMENT ON COLUMN entities."source" IS '`json-ld`, `microdata`, `rdfa` or `opengraph`.';
COMMENT ON COLUMN entities."data" IS 'Its properties, as in `data->>''name''`. Things within it stay nested.';
COMMENT ON VIEW uses IS 'One row for each document and use: what its site says of that use, whatever the setting `use` is.';
COMMENT ON COLUMN uses."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN uses."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN uses."host" IS 'The host name, without a port.';
COMMENT ON COLUMN uses."use" IS '`search`, `ai-input` or `ai-train`.';
COMMENT ON COLUMN uses."answer" IS '`allowed`, `refused` or `not_said`. In an older store it may be null until the next crawl.';
COMMENT ON COLUMN uses."source" IS 'Where that is said: `robots.txt`, `tdmrep.json`, `header`, `meta` or `recorded`.';
COMMENT ON COLUMN uses."rule" IS 'The rule that says it.';
COMMENT ON COLUMN uses."tdmrep_checked_at" IS 'When the site''s TDMRep file was last asked for. If null, the answer lacks that file.';
COMMENT ON VIEW fetches IS 'One row for each request, robots.txt and failures included.';
COMMENT ON COLUMN fetches."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN fetches."host" IS 'The host name, without a port.';
COMMENT ON COLUMN fetches."purpose" IS '`page`, `sitemap`, `resource`, `robots` (or TDMRep), `key`, `login` or `check` (of a link).';
COMMENT ON COLUMN fetches."method" IS '`GET`, `HEAD`, or `POST` for a login or under `allow_posts`.';
COMMENT ON COLUMN fetches."address" IS 'The IP address that was contacted.';
COMMENT ON COLUMN fetches."started_at" IS 'When the request started.';
COMMENT ON COLUMN fetches."duration_ms" IS 'How long it took, to the end of the body.';
COMMENT ON COLUMN fetches."status" IS 'The HTTP status; null if none arrived.';
COMMENT ON COLUMN fetches."error" IS 'Why there is no whole answer, such as `timeout` or `too_large`.';
COMMENT ON COLUMN fetches."detail" IS 'The error in words.';
COMMENT ON COLUMN fetches."mime_type" IS 'The type of the body, sniffed where the header is missing or wrong.';
COMMENT ON COLUMN fetches."wire_bytes" IS 'Bytes of the body that were received, before decompression.';
COMMENT ON COLUMN fetches."round" IS 'The round that wrote the row.';
COMMENT ON COLUMN fetches."shard" IS 'The shard that owned the host when the row was written.';
COMMENT ON VIEW hosts IS 'One row for each host that has been tried, or that a control in force names.';
COMMENT ON COLUMN hosts."host" IS 'The host name, without a port.';
COMMENT ON COLUMN hosts."state" IS '`healthy`, `throttled` by an operator, `slowed` by back-off, `parked` as unreachable or wholly held, or `blocked`.';
COMMENT ON COLUMN hosts."problem" IS 'The reason that its last request failed.';
COMMENT ON COLUMN hosts."pages" IS 'Distinct pages requested.';
COMMENT ON COLUMN hosts."crawl_delay_seconds" IS 'The `Crawl-delay` of its robots.txt; 0 for none.';
COMMENT ON COLUMN hosts."throttle_seconds" IS 'The delay that an operator has set.';
COMMENT ON COLUMN hosts."backoff_seconds" IS 'The current back-off; 0 while it is well.';
COMMENT ON COLUMN hosts."latency_seconds" IS 'A moving mean of its response times.';
COMMENT ON COLUMN hosts."last_request_at" IS 'When its last request ended.';
COMMENT ON COLUMN hosts."ready_at" IS 'When it may next be contacted, by its pace, its parking and any throttle.';
COMMENT ON COLUMN hosts."addresses" IS 'What DNS answered.';
COMMENT ON COLUMN hosts."lastmod_trust" IS 'From 0 to 1: how often its sitemaps'' `lastmod` has lately proved true.';
COMMENT ON COLUMN hosts."shard" IS 'The shard that owned the host when the row was written.';
COMMENT ON VIEW urls IS 'One row for each known URL, fetched or not.';
COMMENT ON COLUMN urls."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN urls."host" IS 'The host name, without a port.';
COMMENT ON COLUMN urls."purpose" IS 'What the URL is fetched as: `page`, `sitemap`, or `check` if it is only checked.';
COMMENT ON COLUMN urls."state" IS '`queued`, `fetched`, `redirected`, `failed` or `excluded`.';
COMMENT ON COLUMN urls."reason" IS 'Why it has no document or has not been fetched.';
COMMENT ON COLUMN urls."detail" IS 'The robots line, trap pattern, redirect target or error behind the reason.';
COMMENT ON COLUMN urls."status" IS 'The HTTP status of the last fetch.';
COMMENT ON COLUMN urls."depth" IS 'Links from the nearest seed. A redirect adds none.';
COMMENT ON COLUMN urls."priority" IS 'Its importance, from depth, links by other domains, the site''s priority and its rank.';
COMMENT ON COLUMN urls."discovered_from" IS 'The URL that led here; null for a seed or a ping.';
COMMENT ON COLUMN urls."in_sitemap" IS 'Whether a sitemap has listed it.';
COMMENT ON COLUMN urls."lastmod_at" IS 'The latest `lastmod` that a sitemap gave.';
COMMENT ON COLUMN urls."hint" IS 'What moved it up the queue: `operator`, `ping`, `sitemap`, `hot` or `probe`.';
COMMENT ON COLUMN urls."first_seen_at" IS 'When it became known.';
COMMENT ON COLUMN urls."last_fetched_at" IS 'When it was last requested.';
COMMENT ON COLUMN urls."next_due_at" IS 'When it is next to be fetched; null for never.';
COMMENT ON COLUMN urls."change_rate_per_day" IS 'The estimated rate of change.';
COMMENT ON VIEW responses IS 'The latest stored response of each URL, with its headers and body. Earlier ones are in `archive`.';
COMMENT ON COLUMN responses."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN responses."host" IS 'The host name, without a port.';
COMMENT ON COLUMN responses."fetched_at" IS 'When the response arrived.';
COMMENT ON COLUMN responses."status" IS 'The HTTP status.';
COMMENT ON COLUMN responses."mime_type" IS 'The type of the body, sniffed where the header is missing or wrong.';
COMMENT ON COLUMN responses."headers" IS 'The response headers, in order.';
COMMENT ON COLUMN responses."body" IS 'The body, with its `Content-Encoding` undone.';
COMMENT ON COLUMN responses."round" IS 'The round that wrote the row.';
COMMENT ON VIEW links IS 'One row for each link, redirect and sitemap entry, as of the latest fetch of its source.';
COMMENT ON COLUMN links."source_url" IS 'The page, sitemap or robots.txt that carries the link.';
COMMENT ON COLUMN links."target_url" IS 'Where it leads, in normal form.';
COMMENT ON COLUMN links."kind" IS '`link`, `nofollow`, `canonical`, `redirect`, `sitemap`, `feed` or `listed` (in one).';
COMMENT ON COLUMN links."anchor_text" IS 'The text of the link.';
COMMENT ON COLUMN links."in_content" IS 'Whether it stands in the content that the extractor kept, and not only in a menu or the like. Null under the extractors `fast` and `trafilatura`, and for a page of an older format until `reprocess`.';
COMMENT ON VIEW ranks IS 'One row for each document, as of the last ranking. It is empty before the first.';
COMMENT ON COLUMN ranks."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN ranks."rank" IS 'Its PageRank, scaled so that the documents have a mean of 1.';
COMMENT ON COLUMN ranks."inlinks" IS 'The other documents that link to it, with no `nofollow`.';
COMMENT ON COLUMN ranks."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON VIEW duplicates IS 'One row for each live page that is left out of `documents` as a copy.';
COMMENT ON COLUMN duplicates."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN duplicates."host" IS 'The host name, without a port.';
COMMENT ON COLUMN duplicates."copy_of" IS 'The URL of the copy that is kept.';
COMMENT ON COLUMN duplicates."similarity" IS 'The estimated share of text in common with it; 1 for an exact copy.';
COMMENT ON VIEW held IS 'One row for each page whose change is held. Its document stays as it was, and the feed says nothing.';
COMMENT ON COLUMN held."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN held."host" IS 'The host name, without a port.';
COMMENT ON COLUMN held."reason" IS 'What it has turned into: `not_found`, `redirect`, `empty`, `bot_check`, `sign_in`, `error_page`, or `stand_in` for any other text that is not its own.';
COMMENT ON COLUMN held."held_at" IS 'When the hold began.';
COMMENT ON COLUMN held."detail" IS 'The robots line, trap pattern, redirect target or error behind the reason.';
COMMENT ON COLUMN held."last_fetched_at" IS 'When it was last requested.';
COMMENT ON COLUMN held."next_due_at" IS 'When it is next to be fetched; null for never.';
COMMENT ON VIEW broken_links IS 'One row for each live page and each link, image or anchor on it that is [broken](broken-links.md).';
COMMENT ON COLUMN broken_links."source_url" IS 'The page that carries it.';
COMMENT ON COLUMN broken_links."target_url" IS 'Where it leads, in normal form. That of an anchor has its fragment, decoded.';
COMMENT ON COLUMN broken_links."kind" IS '`link`, `image` or `anchor`.';
COMMENT ON COLUMN broken_links."problem" IS 'What is wrong, such as `not_found`, `server_error`, `dns` or `missing_anchor`.';
COMMENT ON COLUMN broken_links."status" IS 'The HTTP status at `final_url`, if one came. Null for an anchor.';
COMMENT ON COLUMN broken_links."anchor_text" IS 'The text of the link, or the `alt` of the image.';
COMMENT ON COLUMN broken_links."final_url" IS 'Where its redirects end, or else its own URL. Null for a loop.';
COMMENT ON VIEW traps IS 'One row for each URL pattern of a host that is being counted, whether or not it has proved a trap.';
COMMENT ON COLUMN traps."host" IS 'The host name, without a port.';
COMMENT ON COLUMN traps."pattern" IS 'The shape of the URLs, or the section or host that holds several shapes.';
COMMENT ON COLUMN traps."fetched" IS 'First fetches of URLs that fit it.';
COMMENT ON COLUMN traps."novel" IS 'Those that gave new content.';
COMMENT ON COLUMN traps."allowance" IS 'The number of first fetches that it has earned.';
COMMENT ON VIEW rounds IS 'One row for each committed round.';
COMMENT ON COLUMN rounds."round" IS 'Its number, from 0.';
COMMENT ON COLUMN rounds."shards" IS 'The shards that it ran on.';
COMMENT ON COLUMN rounds."started_at" IS 'When its first stage started.';
COMMENT ON COLUMN rounds."committed_at" IS 'When the round was committed.';
COMMENT ON COLUMN rounds."requests" IS 'Its rows in `fetches`.';
COMMENT ON COLUMN rounds."pages" IS 'Pages that servers gave, or said were the same.';
COMMENT ON COLUMN rounds."wire_bytes" IS 'Bytes of bodies that were received, before decompression.';
COMMENT ON COLUMN rounds."errors" IS 'Requests that failed. A missing robots.txt or sitemap is no error.';
COMMENT ON COLUMN rounds."upserts" IS 'Documents that it added or changed.';
COMMENT ON COLUMN rounds."deletes" IS 'Documents that it removed.';
COMMENT ON VIEW coverage IS 'Coverage and freshness at the end of each round: of the whole store, and of each host that the round touched.';
COMMENT ON COLUMN coverage."round" IS 'The round that wrote the row.';
COMMENT ON COLUMN coverage."host" IS 'The host; null for the whole store.';
COMMENT ON COLUMN coverage."measured_at" IS 'When the round was committed.';
COMMENT ON COLUMN coverage."known" IS 'Known page URLs that are not excluded.';
COMMENT ON COLUMN coverage."fetched" IS 'Those that have been requested.';
COMMENT ON COLUMN coverage."listed" IS 'Those that a sitemap lists.';
COMMENT ON COLUMN coverage."listed_fetched" IS 'The listed ones that have been requested.';
COMMENT ON COLUMN coverage."live" IS 'URLs that have a live page, copies included.';
COMMENT ON COLUMN coverage."mean_age_hours" IS 'The mean time since a live page was checked.';
COMMENT ON COLUMN coverage."overdue" IS 'Live pages that are past their next visit.';
COMMENT ON COLUMN coverage."hot_overdue" IS 'Hot pages that have not been checked for an hour.';
COMMENT ON COLUMN coverage."share_current" IS 'The estimated share of live pages that have not changed since their check.';
COMMENT ON VIEW changes IS 'The feed: one row for each time that a document was added, changed or removed.';
COMMENT ON COLUMN changes."cursor" IS 'The event''s place in the feed. Cursors sort in the feed''s order.';
COMMENT ON COLUMN changes."op" IS '`upsert` or `delete`.';
COMMENT ON COLUMN changes."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN changes."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN changes."host" IS 'The host name, without a port.';
COMMENT ON COLUMN changes."reason" IS '`new`, `changed`, `reprocessed`, `promoted`, `copy`, or why the page is gone.';
COMMENT ON COLUMN changes."content_hash" IS 'A hash of the extracted title, text and comments.';
COMMENT ON COLUMN changes."round" IS 'The round that wrote the row.';
COMMENT ON COLUMN changes."committed_at" IS 'When the round was committed.';
COMMENT ON COLUMN changes."kind" IS '`article`, `documentation`, `product`, `listing`, `forum`, `file` or `other`.';
COMMENT ON VIEW chunk_changes IS 'The chunk feed, without its text: one row for each time that a chunk came or went.';
COMMENT ON COLUMN chunk_changes."cursor" IS 'The event''s place in the chunk feed.';
COMMENT ON COLUMN chunk_changes."op" IS '`upsert` or `delete`.';
COMMENT ON COLUMN chunk_changes."chunk_id" IS 'An id that stays while the chunk''s words are the same, wherever on its page it moves.';
COMMENT ON COLUMN chunk_changes."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN chunk_changes."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN chunk_changes."host" IS 'The host name, without a port.';
COMMENT ON COLUMN chunk_changes."round" IS 'The round that wrote the row.';
COMMENT ON COLUMN chunk_changes."committed_at" IS 'When the round was committed.';
COMMENT ON VIEW controls IS 'One row for each thing that an operator asked for, once a round has taken it from the inbox.';
COMMENT ON COLUMN controls."action" IS 'The command''s name.';
COMMENT ON COLUMN controls."host" IS 'The host that it concerns.';
COMMENT ON COLUMN controls."urls" IS 'The URLs that it concerns. A recrawl with no host and none covers all.';
COMMENT ON COLUMN controls."delay_seconds" IS 'The delay of a throttle.';
COMMENT ON COLUMN controls."shards" IS 'The shard count of a reshard.';
COMMENT ON COLUMN controls."who" IS 'Who gave it.';
COMMENT ON COLUMN controls."created_at" IS 'When it was given.';
COMMENT ON COLUMN controls."reason" IS 'Why.';
COMMENT ON COLUMN controls."until_at" IS 'When it ends by itself.';
COMMENT ON COLUMN controls."round" IS 'The round that wrote the row.';
COMMENT ON VIEW archive IS 'One row for each response that a newer one has replaced, kept for `archive_days`.';
COMMENT ON COLUMN archive."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN archive."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN archive."host" IS 'The host name, without a port.';
COMMENT ON COLUMN archive."fetched_at" IS 'When the response arrived.';
COMMENT ON COLUMN archive."superseded_at" IS 'When the next version arrived.';
COMMENT ON COLUMN archive."title" IS 'The title.';
COMMENT ON COLUMN archive."text" IS 'The main text, without menus and other boilerplate.';
COMMENT ON COLUMN archive."content_hash" IS 'A hash of the extracted title, text and comments.';
COMMENT ON COLUMN archive."status" IS 'The HTTP status.';
COMMENT ON COLUMN archive."mime_type" IS 'The type of the body, sniffed where the header is missing or wrong.';
COMMENT ON COLUMN archive."headers" IS 'The response headers, in order.';
COMMENT ON COLUMN archive."body" IS 'The body, with its `Content-Encoding` undone.';
COMMENT ON COLUMN archive."round" IS 'The round that wrote the row.';
