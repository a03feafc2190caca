-- The events of the chunk feed, in one row for each document and round. Their cursors start with the row's.
-- Inputs: $first, $last, $after.
SELECT
    concat_ws('-', printf('%08d', c.round), printf('%012x', stamp), printf('%016x', url_id)) AS cursor,
    md5(url) AS doc_id, url, c.host, c.round, measured_at AS committed_at, deletes, upserts
FROM internal.chunk_changes c JOIN (FROM internal.coverage WHERE host IS NULL) USING (round)
WHERE c.round BETWEEN $first AND $last AND cursor >= $after
