-- From the store's folder: duckdb -init views.sql
-- The schema `internal` serves the views, and may change in any release.

CREATE SCHEMA IF NOT EXISTS internal;

CREATE OR REPLACE VIEW internal.urls AS FROM (FROM (FROM (FROM read_parquet(['data/urls/00000000-ef799802b5644133b8f97e6c069df4db.parquet', 'data/urls/00000001-5bc6a7320013482686a031651d2784d8.parquet', 'data/urls/00000002-048301c24fcb4513b8dfdb5afd08478c.parquet', 'data/urls/00000003-6ebffd67b2644e358d9a4f115f5f22b5.parquet'], hive_partitioning = false, explicit_cardinality = 8)) WHERE true) r ANTI JOIN (SELECT url_id AS id, max(round) AS round FROM (FROM read_parquet(['data/urls/00000001-5bc6a7320013482686a031651d2784d8.parquet', 'data/urls/00000002-048301c24fcb4513b8dfdb5afd08478c.parquet', 'data/urls/00000003-6ebffd67b2644e358d9a4f115f5f22b5.parquet'], hive_partitioning = false, explicit_cardinality = 5)) WHERE true GROUP BY 1) n ON r.url_id = n.id AND r.round < n.round);

CREATE OR REPLACE VIEW internal.hosts AS FROM (FROM (FROM (FROM read_parquet(['data/hosts/00000000-896efde4f1ff41579cb740a58a9a232d.parquet', 'data/hosts/00000001-2fc57685cef34e39a5ecdb5501902ff0.parquet', 'data/hosts/00000002-afd01b9eef904f2da5f3a3da4ba109df.parquet', 'data/hosts/00000003-4a6eb5189f0d4928ba42267c63272e8d.parquet'], hive_partitioning = false, explicit_cardinality = 4)) WHERE true) r ANTI JOIN (SELECT host AS id, max(round) AS round FROM (FROM read_parquet(['data/hosts/00000001-2fc57685cef34e39a5ecdb5501902ff0.parquet', 'data/hosts/00000002-afd01b9eef904f2da5f3a3da4ba109df.parquet', 'data/hosts/00000003-4a6eb5189f0d4928ba42267c63272e8d.parquet'], hive_partitioning = false, explicit_cardinality = 3)) WHERE true GROUP BY 1) n ON r.host = n.id AND r.round < n.round);

CREATE OR REPLACE VIEW internal.seeds AS FROM (FROM (FROM (FROM read_parquet(['data/seeds/00000000-620673eacef74ebebf6b1b533fc017e4.parquet', 'data/seeds/00000003-8b76693a81e443f9bfad2c528ccd5496.parquet'], hive_partitioning = false, explicit_cardinality = 2)) WHERE true) r ANTI JOIN (SELECT url AS id, max(round) AS round FROM (FROM read_parquet(['data/seeds/00000003-8b76693a81e443f9bfad2c528ccd5496.parquet'], hive_partitioning = false, explicit_cardinality = 1)) WHERE true GROUP BY 1) n ON r.url = n.id AND r.round < n.round);

CREATE OR REPLACE VIEW internal.pings AS FROM (FROM (SELECT NULL::VARCHAR AS "ping_id", NULL::VARCHAR AS "host", NULL::VARCHAR AS "key", NULL::VARCHAR AS "key_url", NULL::VARCHAR[] AS "urls", NULL::TIMESTAMPTZ AS "received_at", NULL::VARCHAR AS "state", NULL::TIMESTAMPTZ AS "next_due_at", NULL::VARCHAR AS "detail", NULL::INTEGER AS "shard", NULL::INTEGER AS "round" WHERE false) WHERE true);

CREATE OR REPLACE VIEW internal.fetches AS FROM (FROM read_parquet(['data/fetches/00000000-6c24c8027d8c475c8e67a4a9427e1e92.parquet', 'data/fetches/00000001-bac05cae9dcd4c8b8423bc6172bee000.parquet', 'data/fetches/00000002-cf586829d95a4f998874162cc5684426.parquet', 'data/fetches/00000003-d2c4b814e74e4c7eb4a6d2dc4d4eaa8b.parquet'], hive_partitioning = false, explicit_cardinality = 6));

CREATE OR REPLACE VIEW internal.responses AS FROM (FROM read_parquet(['data/responses/00000000-3cf8c8946aa4410388d5c7f1af7bab4b.parquet', 'data/responses/00000001-878fa7d5c53c4f6599c702ad368650e0.parquet', 'data/responses/00000002-073a57b5a4b4433cb2aed979558acc45.parquet', 'data/responses/00000003-cf3ac06278c74c8e89919ac7988206e6.parquet'], hive_partitioning = false, explicit_cardinality = 4));

CREATE OR REPLACE VIEW internal.pages AS FROM (FROM read_parquet(['data/pages/00000000-f676c36965f74ee1bc0d0c4af64188d0.parquet', 'data/pages/00000002-72fd3a5d4682411b86d54d410a64bbbb.parquet', 'data/pages/00000003-a51b0c4756de409db5695e46a930c756.parquet'], hive_partitioning = false, explicit_cardinality = 3));

CREATE OR REPLACE VIEW internal.outlinks AS FROM (FROM read_parquet(['data/outlinks/00000000-99696431848b4751ad328e46a0945d92.parquet', 'data/outlinks/00000002-2201afef33ca411b96de77a3dca970ef.parquet', 'data/outlinks/00000003-42719415c26249b3b01725988e945828.parquet'], hive_partitioning = false, explicit_cardinality = 4));

CREATE OR REPLACE VIEW internal.catalog AS FROM (FROM (FROM (FROM read_parquet(['data/catalog/00000000-cfcff8c932d344e39917af7321f51c0d.parquet', 'data/catalog/00000002-cee0145c59414e78acac334abb065809.parquet', 'data/catalog/00000003-62991ee79b3a4ab5b592deeca3c3b8ba.parquet'], hive_partitioning = false, explicit_cardinality = 3)) WHERE true) r ANTI JOIN (SELECT url_id AS id, max(round) AS round FROM (FROM read_parquet(['data/catalog/00000002-cee0145c59414e78acac334abb065809.parquet', 'data/catalog/00000003-62991ee79b3a4ab5b592deeca3c3b8ba.parquet'], hive_partitioning = false, explicit_cardinality = 2)) WHERE true GROUP BY 1) n ON r.url_id = n.id AND r.round < n.round);

CREATE OR REPLACE VIEW internal.changes AS FROM (FROM read_parquet(['data/changes/00000000-441c57794b9e4b3fb24047510411b159.parquet', 'data/changes/00000002-cd4b30d764be4a34988ce719b0e27ab2.parquet', 'data/changes/00000003-e9083663835b4ba28c8473d734219ac9.parquet'], hive_partitioning = false, explicit_cardinality = 3));

CREATE OR REPLACE VIEW internal.controls AS FROM (FROM read_parquet(['data/controls/00000000-69d90c53c53f42f3801a415a118d2a7c.parquet', 'data/controls/00000003-44c7b05b87b541918f7562ec7a96fc2d.parquet'], hive_partitioning = false, explicit_cardinality = 2));

CREATE OR REPLACE VIEW internal.stages AS FROM (FROM read_parquet(['data/stages/00000000-de2c03b5b7f94480b5c0b04b6d364349.parquet', 'data/stages/00000001-6177d2af3ba9457a8a251051018bae24.parquet', 'data/stages/00000002-641909c0725645698e51854e68a45fe8.parquet', 'data/stages/00000003-29354e3df0ad48db9246616654f882cc.parquet'], hive_partitioning = false, explicit_cardinality = 20));

CREATE OR REPLACE VIEW internal.coverage AS FROM (FROM read_parquet(['data/coverage/00000000-b64fd0abe0f441b585ad38c226435205.parquet', 'data/coverage/00000001-6074794eefdb4cb09e012768df93efb3.parquet', 'data/coverage/00000002-d72022be7cff492c92cbff8918222f45.parquet', 'data/coverage/00000003-87712fe92dca4c29bbeb26a33d605c00.parquet'], hive_partitioning = false, explicit_cardinality = 8));

CREATE OR REPLACE VIEW internal.renders AS FROM (FROM (FROM (FROM read_parquet(['data/renders/00000000-7e3f86e6f5be4dbb8e2954659f4af915.parquet', 'data/renders/00000001-2fa21bf36ea34122817be07db9ffe102.parquet', 'data/renders/00000002-636e8ec1bbb84c9e89db20aaa99a3892.parquet', 'data/renders/00000003-14ca96c42d814773ab084e1702da64da.parquet'], hive_partitioning = false, explicit_cardinality = 4)) WHERE true) r ANTI JOIN (SELECT url_id AS id, max(round) AS round FROM (FROM read_parquet(['data/renders/00000001-2fa21bf36ea34122817be07db9ffe102.parquet', 'data/renders/00000002-636e8ec1bbb84c9e89db20aaa99a3892.parquet', 'data/renders/00000003-14ca96c42d814773ab084e1702da64da.parquet'], hive_partitioning = false, explicit_cardinality = 3)) WHERE true GROUP BY 1) n ON r.url_id = n.id AND r.round < n.round);

CREATE OR REPLACE VIEW internal.rendered AS FROM (FROM read_parquet(['data/rendered/00000002-7ec2e45553464f6ab2231f3fbbc1de43.parquet'], hive_partitioning = false, explicit_cardinality = 1));

CREATE OR REPLACE VIEW documents AS
SELECT
    md5(c.url) AS doc_id, c.url, c.host, p.domain, p.title, p.text, p.language, p.description, p.published_at,
    p.canonical_url, p.word_count, p.json_ld, p.fields, p.details, p.signals, p.mime_type, p.content_hash,
    c.first_seen_at, c.last_changed_at, u.last_checked_at
FROM internal.pages p
JOIN internal.catalog c ON p.url_id = c.url_id AND p.round = c.page_round
JOIN internal.urls u ON u.url_id = c.url_id
WHERE c.standing = 'kept';

CREATE OR REPLACE VIEW fetches AS
SELECT
    url, host, purpose, method, address, started_at, duration_ms, status, error, detail, mime_type, wire_bytes,
    round, shard
FROM internal.fetches;

CREATE OR REPLACE VIEW hosts AS
WITH latest AS (
    FROM internal.controls
    WHERE action IN ('block', 'unblock', 'purge', 'throttle')
    QUALIFY row_number() OVER (PARTITION BY host, action = 'throttle' ORDER BY created_at DESC) = 1
), in_force AS (
    SELECT
        host, bool_or(action IN ('block', 'purge')) AS is_blocked,
        max(delay_seconds) FILTER (action = 'throttle') AS throttle_seconds
    FROM latest
    WHERE until_at IS NULL OR until_at > now()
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
        WHEN h.state = 'blocked' THEN 'blocked'
        ELSE coalesce(u.reason, if(h.state = 'parked', h.problem, NULL), 'waiting')
    END AS reason,
    u.detail, u.status, u.depth, u.priority, u.discovered_from, u.in_sitemap, u.lastmod_at, u.hint, u.first_seen_at,
    u.last_fetched_at, u.next_due_at, u.change_rate_per_day
FROM internal.urls u LEFT JOIN hosts h USING (host);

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
    word_count, json_ld, fields, details, signals, mime_type, content_hash, fetched_at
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
COMMENT ON COLUMN documents."last_changed_at" IS 'When its title or text last changed.';
COMMENT ON COLUMN documents."last_checked_at" IS 'When the server last gave the page, or said that it is the same.';
COMMENT ON VIEW fetches IS 'One row for each request, robots.txt and failures included.';
COMMENT ON COLUMN fetches."url" IS 'The URL in normal form, as it is requested.';
COMMENT ON COLUMN fetches."host" IS 'The host name, without a port.';
COMMENT ON COLUMN fetches."purpose" IS '`page`, `sitemap`, `resource`, `robots` or `key`.';
COMMENT ON COLUMN fetches."method" IS '`GET` or `HEAD`.';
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
COMMENT ON COLUMN hosts."state" IS '`healthy`, `throttled` by an operator, `slowed` by back-off, `parked` as unreachable, or `blocked`.';
COMMENT ON COLUMN hosts."problem" IS 'The reason that its last request failed.';
COMMENT ON COLUMN hosts."pages" IS 'Distinct pages requested.';
COMMENT ON COLUMN hosts."crawl_delay_seconds" IS 'The `Crawl-delay` of its robots.txt; 0 for none.';
COMMENT ON COLUMN hosts."throttle_seconds" IS 'The delay that an operator has set.';
COMMENT ON COLUMN hosts."backoff_seconds" IS 'The current back-off; 0 while it is well.';
COMMENT ON COLUMN hosts."latency_seconds" IS 'A moving mean of its response times.';
COMMENT ON COLUMN hosts."last_request_at" IS 'When its last request ended.';
COMMENT ON COLUMN hosts."ready_at" IS 'When it may next be contacted, a throttle aside.';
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
COMMENT ON COLUMN urls."hint" IS 'What moved it up the queue: `operator`, `ping`, `sitemap` or `hot`.';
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
