-- One row: what is due, and what has been requested. The rate is that of the last round that had requests.
-- Inputs: planned, $host (null for all), $admitted (the ids of the imported URLs that are in scope).
WITH queue AS (
    SELECT count(*) FILTER (next_due_at <= now()) AS due, min(next_due_at) AS next_due_at
    FROM planned WHERE is_imported IS NOT TRUE OR url_id IN (SELECT unnest($admitted::UBIGINT[]))
), by_round AS (
    SELECT
        round, count(*) AS requests, max(started_at) AS last_at,
        max(epoch(started_at) + duration_ms / 1000) - min(epoch(started_at)) AS seconds
    FROM fetches WHERE $host IS NULL OR host = $host GROUP BY round
), traffic AS (
    SELECT
        coalesce(sum(requests), 0)::BIGINT AS requests, max(last_at) AS last_request_at,
        arg_max(requests / nullif(seconds, 0), round) AS requests_per_second
    FROM by_round
)
FROM queue, traffic
