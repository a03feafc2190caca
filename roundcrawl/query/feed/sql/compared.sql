-- For each upsert that follows an upsert, two rows: the version that it brought, and the one before.
-- Inputs: events.
WITH earlier AS (
    SELECT cursor, url_id, arg_max({op: c.op, content_hash: c.content_hash, round: c.round}, c.round) AS previous
    FROM internal.changes c JOIN events e ON c.url_id = md5_number_lower(e.url) AND c.round < e.round
    WHERE e.op = 'upsert' GROUP BY cursor, url_id
), sides AS (
    SELECT cursor, 'before' AS side, url_id, previous.content_hash, previous.round FROM earlier WHERE previous.op = 'upsert'
    UNION ALL
    SELECT cursor, 'after', url_id, content_hash, round FROM events JOIN earlier USING (cursor)
), versions AS (
    SELECT cursor, side, p.url_id, max(p.round) AS round
    FROM internal.pages p
    JOIN sides s ON p.url_id = s.url_id AND p.content_hash = s.content_hash AND p.round <= s.round
    GROUP BY ALL
)
SELECT cursor, side, title, text, markdown, comments, fields, records FROM internal.pages JOIN versions USING (url_id, round)
