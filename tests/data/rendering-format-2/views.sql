-- From the store's folder: duckdb -init views.sql
-- The schema `internal` serves the views, and may change in any release.

CREATE SCHEMA IF NOT EXISTS internal;

CREATE OR REPLACE VIEW internal.urls AS FROM (FROM (SELECT * FROM read_parquet(['data/urls/00000000-20ec950ef7144e31a7b86385182d2544.parquet', 'data/urls/00000001-3973d84934f742969d97d5398ac5f046.parquet', 'data/urls/00000002-85db1f8bf7ce4ac280680a6241a7cd44.parquet', 'data/urls/00000003-d8616f93d32747b4b35865e03e09ed48.parquet'], hive_partitioning = false, explicit_cardinality = 8)) WHERE true) r ANTI JOIN (SELECT url_id AS id, max(round) AS round FROM (SELECT * FROM read_parquet(['data/urls/00000001-3973d84934f742969d97d5398ac5f046.parquet', 'data/urls/00000002-85db1f8bf7ce4ac280680a6241a7cd44.parquet', 'data/urls/00000003-d8616f93d32747b4b35865e03e09ed48.parquet'], hive_partitioning = false, explicit_cardinality = 5)) WHERE true GROUP BY 1) n ON r.url_id = n.id AND r.round < n.round;

CREATE OR REPLACE VIEW internal.hosts AS FROM (FROM (SELECT * FROM read_parquet(['data/hosts/00000000-a298ff07f2bb4fcca6bde8b351b51f04.parquet', 'data/hosts/00000001-634e5a187a9f4d419b336d635636ca05.parquet', 'data/hosts/00000002-d2a4cfc2764241daaadf15aa70eabdc7.parquet', 'data/hosts/00000003-33ede640a37145ddb22694ed2cea58af.parquet'], hive_partitioning = false, explicit_cardinality = 4)) WHERE true) r ANTI JOIN (SELECT host AS id, max(round) AS round FROM (SELECT * FROM read_parquet(['data/hosts/00000001-634e5a187a9f4d419b336d635636ca05.parquet', 'data/hosts/00000002-d2a4cfc2764241daaadf15aa70eabdc7.parquet', 'data/hosts/00000003-33ede640a37145ddb22694ed2cea58af.parquet'], hive_partitioning = false, explicit_cardinality = 3)) WHERE true GROUP BY 1) n ON r.host = n.id AND r.round < n.round;

CREATE OR REPLACE VIEW internal.seeds AS FROM (FROM (SELECT * FROM read_parquet(['data/seeds/00000000-c2e4345d7a634012ac709d5db02096c6.parquet', 'data/seeds/00000003-39eb46c0f48440b691ad424dc3995cce.parquet'], hive_partitioning = false, explicit_cardinality = 2)) WHERE true) r ANTI JOIN (SELECT url AS id, max(round) AS round FROM (SELECT * FROM read_parquet(['data/seeds/00000003-39eb46c0f48440b691ad424dc3995cce.parquet'], hive_partitioning = false, explicit_cardinality = 1)) WHERE true GROUP BY 1) n ON r.url = n.id AND r.round < n.round;

CREATE OR REPLACE VIEW internal.suffixes AS SELECT * FROM read_parquet(['data/suffixes/00000000-1a268148d17c470bb09f35f33755624f.parquet'], hive_partitioning = false, explicit_cardinality = 10602);

CREATE OR REPLACE VIEW internal.pings AS FROM (SELECT (NULL)::VARCHAR AS "ping_id", (NULL)::VARCHAR AS "host", (NULL)::VARCHAR AS "key", (NULL)::VARCHAR AS "key_url", (NULL)::VARCHAR[] AS "urls", (NULL)::TIMESTAMPTZ AS "received_at", (NULL)::VARCHAR AS "state", (NULL)::TIMESTAMPTZ AS "next_due_at", (NULL)::VARCHAR AS "detail", (NULL)::INTEGER AS "shard", (NULL)::INTEGER AS "round" WHERE false) WHERE true;

CREATE OR REPLACE VIEW internal.fetches AS SELECT * FROM read_parquet(['data/fetches/00000000-e6e528aca6be408dab16bd4b1e513688.parquet', 'data/fetches/00000001-116bee17f351408c878e4e8bcbc6d890.parquet', 'data/fetches/00000002-68ac78a4ed26412d8c82fb975f05cd45.parquet', 'data/fetches/00000003-d6dec2f17ce2495389084af093adb37e.parquet'], hive_partitioning = false, explicit_cardinality = 6);

CREATE OR REPLACE VIEW internal.responses AS SELECT * FROM read_parquet(['data/responses/00000000-483309de72f7413eaa49b170fa5630f2.parquet', 'data/responses/00000001-5bb7a412ee384ef5b56cab78b90bd7b9.parquet', 'data/responses/00000002-e0df4c2d83b346d8b85e2a0aaf7bbf19.parquet', 'data/responses/00000003-e0cb34c894734963b7a09b680991c689.parquet'], hive_partitioning = false, explicit_cardinality = 4);

CREATE OR REPLACE VIEW internal.pages AS SELECT * FROM read_parquet(['data/pages/00000000-e4441139a65e498e82692de92c55256a.parquet', 'data/pages/00000002-79de7900940c4afaacb078b15358d6ce.parquet', 'data/pages/00000003-acce6a9b0fce43bca99b57ae0cba898b.parquet'], hive_partitioning = false, explicit_cardinality = 3);

CREATE OR REPLACE VIEW internal.outlinks AS SELECT * FROM read_parquet(['data/outlinks/00000000-6c963dea6bbe4f2282c69eb0527fa09e.parquet', 'data/outlinks/00000002-d4eb3bf812814c61b88137f4223da729.parquet', 'data/outlinks/00000003-72d2a0169341470d92e378087a30cf41.parquet'], hive_partitioning = false, explicit_cardinality = 4);

CREATE OR REPLACE VIEW internal.catalog AS FROM (FROM (SELECT * FROM read_parquet(['data/catalog/00000000-ed4206db3ce340c1be6e204395413adb.parquet', 'data/catalog/00000002-0074b207a1dc4719bdf85f77639f0886.parquet', 'data/catalog/00000003-04d3c1858b4d4c3791e1c76d589d4227.parquet'], hive_partitioning = false, explicit_cardinality = 3)) WHERE true) r ANTI JOIN (SELECT url_id AS id, max(round) AS round FROM (SELECT * FROM read_parquet(['data/catalog/00000002-0074b207a1dc4719bdf85f77639f0886.parquet', 'data/catalog/00000003-04d3c1858b4d4c3791e1c76d589d4227.parquet'], hive_partitioning = false, explicit_cardinality = 2)) WHERE true GROUP BY 1) n ON r.url_id = n.id AND r.round < n.round;

CREATE OR REPLACE VIEW internal.changes AS SELECT * FROM read_parquet(['data/changes/00000000-4ed9c2a4d3944877a08b2217dee88bc0.parquet', 'data/changes/00000002-607c77311ec6404abc555c23a8642f3d.parquet', 'data/changes/00000003-87468616cf10410dad1f4f01611c9008.parquet'], hive_partitioning = false, explicit_cardinality = 3);

CREATE OR REPLACE VIEW internal.controls AS SELECT * FROM read_parquet(['data/controls/00000000-d80eb25b45ea4e26a1ed153ad019e40f.parquet', 'data/controls/00000003-3fd6c9459eb64e1c97647ed5f417e21d.parquet'], hive_partitioning = false, explicit_cardinality = 2);

CREATE OR REPLACE VIEW internal.stages AS SELECT * FROM read_parquet(['data/stages/00000000-057eb86a0a0843428067288350dec2cf.parquet', 'data/stages/00000001-92a01ad15cd74c72b1aff97ad8bc3a84.parquet', 'data/stages/00000002-4c78b791605d44f9861257744751e169.parquet', 'data/stages/00000003-b80d39f9055443a6ae138c2aadfe5554.parquet'], hive_partitioning = false, explicit_cardinality = 20);

CREATE OR REPLACE VIEW internal.coverage AS SELECT * FROM read_parquet(['data/coverage/00000000-ee012c462f84445a8dadf24026336249.parquet', 'data/coverage/00000001-20be4d3b4d664509a0e98f62a576f039.parquet', 'data/coverage/00000002-5a72551883914192b358f2075b2281d4.parquet', 'data/coverage/00000003-cb3af58ccb484431a40a6a1c0e1cee9a.parquet', 'data/coverage/00000000-fa10431319eb4bbeb71a9dbb01189959.parquet', 'data/coverage/00000001-01df26359ef540e2b0fa5a225956a361.parquet', 'data/coverage/00000002-763904830a4f4bd79fc7d31594b70b1c.parquet', 'data/coverage/00000003-b25c0766b55740768ec24b95650f74ab.parquet'], hive_partitioning = false, explicit_cardinality = 8);

CREATE OR REPLACE VIEW internal.renders AS FROM (FROM (SELECT * FROM read_parquet(['data/renders/00000000-0a18565abc874114b2485580533e6ffb.parquet', 'data/renders/00000001-f75f23669c3747909d11ad8136a6d575.parquet', 'data/renders/00000002-3afb7d2386b04866965bfaa65f7caaad.parquet', 'data/renders/00000003-d52b5797de674e6b98317c77a382aa05.parquet'], hive_partitioning = false, explicit_cardinality = 4)) WHERE true) r ANTI JOIN (SELECT url_id AS id, max(round) AS round FROM (SELECT * FROM read_parquet(['data/renders/00000001-f75f23669c3747909d11ad8136a6d575.parquet', 'data/renders/00000002-3afb7d2386b04866965bfaa65f7caaad.parquet', 'data/renders/00000003-d52b5797de674e6b98317c77a382aa05.parquet'], hive_partitioning = false, explicit_cardinality = 3)) WHERE true GROUP BY 1) n ON r.url_id = n.id AND r.round < n.round;

CREATE OR REPLACE VIEW internal.rendered AS SELECT * FROM read_parquet(['data/rendered/00000002-ee09309c375a418fa3ef7269bf5d8755.parquet'], hive_partitioning = false, explicit_cardinality = 1);

CREATE OR REPLACE VIEW internal.holds AS FROM (SELECT (NULL)::UBIGINT AS "hold_id", (NULL)::UBIGINT AS "url_id", (NULL)::VARCHAR AS "url", (NULL)::VARCHAR AS "host", (NULL)::VARCHAR AS "state", (NULL)::TIMESTAMPTZ AS "since_at", (NULL)::UBIGINT AS "change_id", (NULL)::VARCHAR AS "reason", (NULL)::VARCHAR AS "target", (NULL)::BIGINT[] AS "sketch", (NULL)::VARCHAR AS "document", (NULL)::BOOLEAN AS "is_rendered", (NULL)::TIMESTAMPTZ AS "seen_at", (NULL)::INTEGER AS "shard", (NULL)::INTEGER AS "round" WHERE false) WHERE true;

CREATE OR REPLACE VIEW internal.chunks AS SELECT * FROM read_parquet(['data/chunks/00000000-e120ff445e5641feafd9bf2ebd91bad6.parquet', 'data/chunks/00000002-7f628f53a092442bb0e45dc5fb16ff5b.parquet', 'data/chunks/00000003-b8491c7c70184c23a00b0f7e3442a000.parquet'], hive_partitioning = false, explicit_cardinality = 3);

CREATE OR REPLACE VIEW internal.chunk_changes AS SELECT * FROM read_parquet(['data/chunk_changes/00000000-26f048ce6d39413f82a57674165ae05d.parquet', 'data/chunk_changes/00000002-e0dfa2321b6d4771bf09e4d71066e868.parquet', 'data/chunk_changes/00000003-bf4d4da4d6724165a8a4424d26f63717.parquet'], hive_partitioning = false, explicit_cardinality = 3);

CREATE OR REPLACE VIEW internal.templates AS FROM (SELECT (NULL)::VARCHAR AS "host", (NULL)::INTEGER AS "version", (NULL)::INTEGER AS "changed_round", (NULL)::STRUCT(key BIGINT, since INTEGER, until INTEGER)[] AS "entries", (NULL)::STRUCT(url_id UBIGINT, title BIGINT, keys BIGINT[], lengths INTEGER[])[] AS "sampled", (NULL)::INTEGER AS "shard", (NULL)::INTEGER AS "round" WHERE false) WHERE true;

CREATE OR REPLACE VIEW internal.standing_controls AS FROM (VALUES (NULL::VARCHAR, NULL::VARCHAR, NULL::DOUBLE, NULL::DOUBLE)) t(action, host, delay_seconds, until_at) WHERE action IS NOT NULL;

CREATE OR REPLACE VIEW documents AS
SELECT
    md5(c.url) AS doc_id, c.url, c.host, p.domain, p.title, p.text, p.language, p.description, p.published_at,
    p.canonical_url, p.word_count, p.json_ld, p.fields, p.details, p.signals, p.mime_type, p.content_hash,
    c.first_seen_at, c.last_changed_at, u.last_checked_at, p.markdown
FROM internal.pages p
JOIN internal.catalog c ON p.url_id = c.url_id AND p.round = c.page_round
JOIN internal.urls u ON u.url_id = c.url_id
WHERE c.standing = 'kept';

CREATE OR REPLACE VIEW chunks AS
WITH latest AS (
    SELECT
        url, host, unnest(chunk_ids) AS chunk_id, unnest(range(len(chunk_ids)))::INTEGER AS position,
        unnest(headings) AS headings, unnest(anchors) AS anchor, unnest(markdowns) AS markdown
    FROM internal.chunks
    SEMI JOIN (SELECT url_id, max(round) AS round FROM internal.chunks GROUP BY url_id) USING (url_id, round)
)
SELECT
    chunk_id, md5(url) AS doc_id, url, host, position, headings, if(anchor = '', url, url || '#' || anchor) AS link,
    markdown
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
    FROM (FROM latest WHERE starts_with(host, '*.')) p JOIN internal.hosts h ON ends_with('.' || h.host, p.host[2:])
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
        WHEN h.state = 'blocked' OR len([s FOR s IN b.suffixes IF ends_with('.' || u.host, s)]) > 0 THEN 'blocked'
        ELSE coalesce(u.reason, if(h.state = 'parked', h.problem, NULL), 'waiting')
    END AS reason,
    u.detail, u.status, u.depth, u.priority, u.discovered_from, u.in_sitemap, u.lastmod_at, u.hint, u.first_seen_at,
    u.last_fetched_at, u.next_due_at, u.change_rate_per_day
FROM internal.urls u LEFT JOIN hosts h USING (host)
CROSS JOIN (SELECT list(host[2:]) AS suffixes FROM hosts WHERE state = 'blocked' AND starts_with(host, '*.')) b;

CREATE OR REPLACE VIEW responses AS
SELECT url, host, fetched_at, status, mime_type, headers, body, round
FROM internal.responses
SEMI JOIN (SELECT url_id, max(round) AS round FROM internal.responses GROUP BY url_id) USING (url_id, round);

CREATE OR REPLACE VIEW links AS
SELECT url AS source_url, unnest(targets) AS target_url, kind, unnest(texts) AS anchor_text
FROM internal.outlinks o
SEMI JOIN (SELECT url_id, max((round, fetched_at)) AS version FROM internal.outlinks GROUP BY url_id) latest
    ON o.url_id = latest.url_id AND (o.round, o.fetched_at) = latest.version;

CREATE OR REPLACE VIEW duplicates AS
SELECT url, host, copy_of, similarity
FROM internal.catalog
WHERE standing = 'copy';

CREATE OR REPLACE VIEW held AS
SELECT h.url, h.host, h.reason, h.since_at AS held_at, u.detail, u.last_fetched_at, u.next_due_at
FROM internal.holds h JOIN internal.urls u USING (url_id)
WHERE h.state IN ('doubted', 'held') AND u.content_hash IS NOT NULL AND u.state <> 'excluded'
QUALIFY row_number() OVER (PARTITION BY url_id ORDER BY h.since_at) = 1;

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
    printf('%08d-%016x', c.round, url_id) AS cursor, op, md5(url) AS doc_id, url, c.host, reason, content_hash,
    c.round, measured_at AS committed_at
FROM internal.changes c JOIN (FROM internal.coverage WHERE host IS NULL) USING (round);

CREATE OR REPLACE VIEW chunk_changes AS
WITH events AS (
    SELECT
        url_id, url, host, round, len(deletes) AS deletes, unnest(list_concat(deletes, upserts)) AS chunk_id,
        unnest(range(len(deletes) + len(upserts))) AS number
    FROM internal.chunk_changes
)
SELECT
    printf('%08d-%016x-%06x', e.round, url_id, number) AS cursor, if(number < deletes, 'delete', 'upsert') AS op,
    chunk_id, md5(url) AS doc_id, url, e.host, e.round, measured_at AS committed_at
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
    word_count, json_ld, fields, details, signals, mime_type, content_hash, fetched_at, markdown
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
COMMENT ON COLUMN documents."content_hash" IS 'A hash of the extracted title and text.';
COMMENT ON COLUMN documents."first_seen_at" IS 'When its first page was fetched.';
COMMENT ON COLUMN documents."last_changed_at" IS 'When its title, text, `fields` or records last changed.';
COMMENT ON COLUMN documents."last_checked_at" IS 'When the server last gave the page, or said that it is the same.';
COMMENT ON COLUMN documents."markdown" IS 'The same as Markdown. Null for a page of format 1, until `reprocess`.';
COMMENT ON VIEW chunks IS 'One row for each chunk of a live document.';
COMMENT ON COLUMN chunks."chunk_id" IS 'A hash of the URL and the chunk''s Markdown, so it stays wherever the chunk moves.';
COMMENT ON COLUMN chunks."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN chunks."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN chunks."host" IS 'The host name, without a port.';
COMMENT ON COLUMN chunks."position" IS 'Its place in the document, from 0.';
COMMENT ON COLUMN chunks."headings" IS 'The headings that it stands under, the outermost first, as plain text.';
COMMENT ON COLUMN chunks."link" IS 'The URL, with the fragment of the nearest of those headings that has an anchor.';
COMMENT ON COLUMN chunks."markdown" IS 'Its part of the document''s Markdown. Part of a long table has the header again.';
COMMENT ON VIEW records IS 'One row for each record that a `[[site.records]]` rule reads from a live page. Copies are left out.';
COMMENT ON COLUMN records."doc_id" IS '`md5(url)`: the document''s id, here, in the feed and in exports.';
COMMENT ON COLUMN records."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN records."host" IS 'The host name, without a port.';
COMMENT ON COLUMN records."name" IS 'The name of the rule.';
COMMENT ON COLUMN records."position" IS 'Its place among the page''s records of that name, from 0.';
COMMENT ON COLUMN records."data" IS 'The values by field, as in `data->>''title''`.';
COMMENT ON COLUMN records."unreadable" IS 'By field, the texts that could not be read as its type; null if there are none.';
COMMENT ON VIEW fetches IS 'One row for each request, robots.txt and failures included.';
COMMENT ON COLUMN fetches."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN fetches."host" IS 'The host name, without a port.';
COMMENT ON COLUMN fetches."purpose" IS '`page`, `sitemap`, `resource`, `robots`, `key` or `login`.';
COMMENT ON COLUMN fetches."method" IS '`GET`, `HEAD`, or `POST` for a login.';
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
COMMENT ON COLUMN urls."purpose" IS 'What the URL is fetched as: `page`, `sitemap` or a render''s `resource`.';
COMMENT ON COLUMN urls."state" IS '`queued`, `fetched`, `redirected`, `failed` or `excluded`.';
COMMENT ON COLUMN urls."reason" IS 'Why it has no document or has not been fetched.';
COMMENT ON COLUMN urls."detail" IS 'The robots line, trap pattern, redirect target or error behind the reason.';
COMMENT ON COLUMN urls."status" IS 'The HTTP status of the last fetch.';
COMMENT ON COLUMN urls."depth" IS 'Links from the nearest seed. A redirect adds none.';
COMMENT ON COLUMN urls."priority" IS 'Its importance, from depth, links by other domains and the site''s priority.';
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
COMMENT ON COLUMN links."kind" IS '`link`, `nofollow`, `canonical`, `redirect`, `sitemap` or `listed` (in a sitemap).';
COMMENT ON COLUMN links."anchor_text" IS 'The text of the link.';
COMMENT ON VIEW duplicates IS 'One row for each live page that is left out of `documents` as a copy.';
COMMENT ON COLUMN duplicates."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN duplicates."host" IS 'The host name, without a port.';
COMMENT ON COLUMN duplicates."copy_of" IS 'The URL of the copy that is kept.';
COMMENT ON COLUMN duplicates."similarity" IS 'The estimated share of text in common with it; 1 for an exact copy.';
COMMENT ON VIEW held IS 'One row for each page whose change is held. Its document stays as it was, and the feed says nothing.';
COMMENT ON COLUMN held."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN held."host" IS 'The host name, without a port.';
COMMENT ON COLUMN held."reason" IS 'What it has turned into: `not_found`, `redirect`, `empty`, `bot_check`, `sign_in`, `error_page`, or `stand_in` for any other text that is not its own.';
COMMENT ON COLUMN held."held_at" IS 'When the hold began. It ends `hold_days` later.';
COMMENT ON COLUMN held."detail" IS 'The robots line, trap pattern, redirect target or error behind the reason.';
COMMENT ON COLUMN held."last_fetched_at" IS 'When it was last requested.';
COMMENT ON COLUMN held."next_due_at" IS 'When it is next to be fetched; null for never.';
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
COMMENT ON COLUMN changes."content_hash" IS 'A hash of the extracted title and text.';
COMMENT ON COLUMN changes."round" IS 'The round that wrote the row.';
COMMENT ON COLUMN changes."committed_at" IS 'When the round was committed.';
COMMENT ON VIEW chunk_changes IS 'The chunk feed, without its text: one row for each time that a chunk came or went.';
COMMENT ON COLUMN chunk_changes."cursor" IS 'The event''s place in the chunk feed.';
COMMENT ON COLUMN chunk_changes."op" IS '`upsert` or `delete`.';
COMMENT ON COLUMN chunk_changes."chunk_id" IS 'A hash of the URL and the chunk''s Markdown, so it stays wherever the chunk moves.';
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
COMMENT ON COLUMN archive."content_hash" IS 'A hash of the extracted title and text.';
COMMENT ON COLUMN archive."status" IS 'The HTTP status.';
COMMENT ON COLUMN archive."mime_type" IS 'The type of the body, sniffed where the header is missing or wrong.';
COMMENT ON COLUMN archive."headers" IS 'The response headers, in order.';
COMMENT ON COLUMN archive."body" IS 'The body, with its `Content-Encoding` undone.';
COMMENT ON COLUMN archive."round" IS 'The round that wrote the row.';
