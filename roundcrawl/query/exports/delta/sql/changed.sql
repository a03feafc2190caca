-- The documents that may have changed after a round. One that has gone has only its keys, and `is_gone`.
-- Inputs: $after, $columns, $first_page_round (no later than that of any such document's page).
WITH entries AS (
    SELECT url_id, url, standing = 'kept' AS is_kept, page_round, first_seen_at, last_changed_at
    FROM internal.catalog WHERE round > $after
), kept AS (
    SELECT md5(p.url) AS doc_id, p.*, first_seen_at, last_changed_at
    FROM (FROM internal.pages WHERE round >= $first_page_round) p
    JOIN (FROM entries WHERE is_kept) e ON p.url_id = e.url_id AND p.round = e.page_round
)
SELECT COLUMNS(lambda name: name IN $columns), false AS is_gone FROM kept
UNION ALL BY NAME
SELECT md5(url) AS doc_id, url, true AS is_gone FROM entries WHERE NOT is_kept
ORDER BY url
