-- The title and text of each upsert, where its version is still stored.
-- Inputs: events.
WITH versions AS (
    SELECT cursor, url_id, max(p.round) AS round
    FROM internal.pages p JOIN events e ON p.url_id = md5_number_lower(e.url) AND p.content_hash = e.content_hash
    WHERE op = 'upsert' GROUP BY ALL
)
SELECT cursor, title, text, markdown, comments FROM internal.pages JOIN versions USING (url_id, round)
