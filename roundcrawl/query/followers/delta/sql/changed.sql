-- The documents that may have changed after a round, in no order. One that has gone has only its keys, and `is_gone`.
-- `part` numbers ranges of URLs that have about $part_words words each.
-- Inputs: $after, $columns, $first_page_round (no later than that of any such document's page), $part_words.
WITH pages AS NOT MATERIALIZED (
    FROM internal.pages WHERE round >= $first_page_round
), entries AS MATERIALIZED (
    SELECT
        c.url_id, if(standing = 'kept', NULL, url) AS gone_url, page_round, first_seen_at, last_changed_at,
        (sum(100 + coalesce(p.word_count, 0)) OVER (ORDER BY url) // $part_words)::INTEGER AS part
    FROM (FROM internal.catalog WHERE round > $after) c
    LEFT JOIN (SELECT url_id, round, word_count FROM pages) p ON p.url_id = c.url_id AND p.round = page_round
), kept AS (
    SELECT md5(url) AS doc_id, p.*, first_seen_at, last_changed_at, part
    FROM pages p JOIN (FROM entries WHERE gone_url IS NULL) e ON p.url_id = e.url_id AND p.round = e.page_round
)
SELECT COLUMNS(lambda name: name IN $columns), false AS is_gone, part FROM kept
UNION ALL BY NAME
SELECT md5(gone_url) AS doc_id, gone_url AS url, true AS is_gone, part FROM entries WHERE gone_url IS NOT NULL
