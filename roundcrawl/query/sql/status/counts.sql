-- What `status` counts by name, the commonest first.
-- Inputs: failures, $host (null for all).
WITH counted AS (
    SELECT 'standings' AS figure, standing AS name, host FROM internal.catalog
    UNION ALL SELECT 'urls', state, host FROM internal.urls WHERE purpose = 'page'
    UNION ALL SELECT 'reasons', reason, host FROM urls WHERE purpose = 'page' AND reason IS NOT NULL
    UNION ALL SELECT 'errors', outcome, host FROM failures
    UNION ALL SELECT 'hosts', state, host FROM hosts
)
SELECT figure, name, count(*) AS total FROM counted WHERE $host IS NULL OR host = $host
GROUP BY ALL ORDER BY total DESC, name
