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
FROM events e JOIN (FROM internal.coverage WHERE host IS NULL) USING (round)
