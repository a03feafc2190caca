-- The hosts with the most failed requests, and their commonest failure. Inputs: fetches, $most.
SELECT host, count(failure) AS errors, count(*), mode(failure) FROM fetches
GROUP BY host HAVING errors > 0 ORDER BY errors DESC, host LIMIT $most
