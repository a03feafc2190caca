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
FROM work JOIN (FROM internal.coverage WHERE host IS NULL) USING (round)
