-- The hosts that have the most documents.
-- Inputs: $most.
SELECT host, state, coalesce(documents, 0) AS documents, requests, milliseconds
FROM (SELECT host, count(*) AS requests, approx_quantile(duration_ms, 0.5) AS milliseconds FROM fetches GROUP BY host)
LEFT JOIN (SELECT host, count(*) AS documents FROM internal.catalog WHERE standing = 'kept' GROUP BY host) USING (host)
LEFT JOIN hosts USING (host)
ORDER BY documents DESC, requests DESC, host LIMIT $most
