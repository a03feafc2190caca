-- Each document that may have changed after a round, with all its chunks. One that has gone has none.
-- A document that was never cut, such as one of format 1, has its text as one chunk. Inputs: $after.
WITH entries AS MATERIALIZED (
    SELECT url_id, page_round AS round, standing = 'kept' AS is_kept FROM internal.catalog WHERE round > $after
), kept AS MATERIALIZED (
    SELECT url_id, round, url, host, title, kind, language
    FROM internal.pages SEMI JOIN (FROM entries WHERE is_kept) USING (url_id, round)
), latest AS MATERIALIZED (
    SELECT url_id, max(round) AS round FROM internal.chunks SEMI JOIN kept USING (url_id) GROUP BY url_id
)
SELECT kept.*, chunk_ids, headings, anchors, markdowns, pages
FROM internal.chunks JOIN latest USING (url_id, round) JOIN kept USING (url_id)
UNION ALL BY NAME
SELECT uncut.*, [coalesce(text, '')] AS markdowns
FROM internal.pages JOIN (FROM kept ANTI JOIN latest USING (url_id)) uncut USING (url_id, round)
UNION ALL BY NAME
SELECT url_id FROM entries WHERE NOT is_kept
