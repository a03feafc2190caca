-- One row: what is due, and what has been requested. The rate is that of the last round that had requests.
-- Inputs: $host (null for all), $blocked, $wildcards (those of $blocked that are like '*.example.org').
WITH queue AS (
    SELECT count(*) FILTER (next_due_at <= now()) AS due, min(next_due_at) AS next_due_at
    FROM internal.urls WHERE ($host IS NULL OR host = $host) AND host NOT IN (SELECT unnest($blocked::VARCHAR[]))
        AND len([p FOR p IN $wildcards::VARCHAR[] IF internal.matches_wildcard(p, host)]) = 0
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
