-- The chunks of each event's version. If that has expired, those of the oldest that is left: a chunk that is still
-- alive is in it.
-- Inputs: events.
WITH versions AS (
    SELECT cursor, url_id, min(c.round) AS round
    FROM internal.chunks c JOIN events e ON c.url_id = md5_number_lower(e.url) AND c.round >= e.round
    WHERE len(upserts) > 0 GROUP BY ALL
)
SELECT cursor, chunk_ids, headings, anchors, markdowns, pages, are_comments
FROM internal.chunks JOIN versions USING (url_id, round)
